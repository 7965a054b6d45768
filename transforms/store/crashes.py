"""Remembers which records were in the models when a driver died."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from newslink.models.core import files
from newslink.transforms.sources.units import SourceRange


@dataclass(frozen=True)
class Suspect:
    # The name of this field is part of the stored format.
    span: SourceRange
    deaths: int


_SUSPECTS = TypeAdapter(list[Suspect])


class CrashLog:
    def __init__(self, path: files.Place) -> None:
        self._path = path
        self.suspects: list[Suspect] = []

    def load(self, interrupted: Sequence[SourceRange]) -> None:
        """Reads the log, and counts one more death against each of `interrupted`."""
        self.suspects = _SUSPECTS.validate_json(files.read_if_present(self._path) or b"[]")
        new = [Suspect(span, self.deaths(span) + 1) for span in interrupted]
        self._save([*self._apart_from(interrupted), *new])

    def deaths(self, span: SourceRange) -> int:
        return max((s.deaths for s in self.suspects if s.span.overlaps(span)), default=0)

    def forget(self, committed: Sequence[SourceRange]) -> None:
        self._save(self._apart_from(committed))

    def _apart_from(self, spans: Sequence[SourceRange]) -> list[Suspect]:
        return [s for s in self.suspects if not any(s.span.overlaps(span) for span in spans)]

    def _save(self, suspects: list[Suspect]) -> None:
        if suspects == self.suspects:
            return
        self.suspects = suspects
        if suspects:
            files.write(self._path, _SUSPECTS.dump_json(suspects), durable=True)
        else:
            files.remove(self._path)
