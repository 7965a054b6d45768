"""An output folder's log: a checkpoint, and the numbered records since.

A record is written only where its number is still free, which is what orders all writers.
docs/buckets.md has the argument.
"""

import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.transforms.store.state import CommitRecord, State

CHECKPOINT_FILE = "_checkpoint.json"
COMMITS = "_commits"
_MOST_LOST_RACES = 1000

Stored = TypeVar("Stored", bound=BaseModel)


class TakenOverError(UserError):
    """Another writer has fenced this one out."""

    @classmethod
    def of(cls, folder: files.Place) -> "TakenOverError":
        return cls(f"another newslink process has taken over {folder}, so this one stops")


@dataclass(frozen=True)
class LogReading:
    checkpoint: State
    records: list[CommitRecord]

    def state(self) -> State:
        state = self.checkpoint.model_copy(deep=True)
        for record in self.records:
            state.apply(record)
        return state


class CommitLog:
    def __init__(self, folder: files.Place) -> None:
        self._folder = folder
        self._checkpoint = folder / CHECKPOINT_FILE

    def read(self, meanwhile: Callable[[], object] = lambda: None) -> LogReading:
        """Needs no lock. The records name all that changed during the last `meanwhile`."""
        while True:
            content = files.read_if_present(self._checkpoint)
            checkpoint = State(file_counts={}, kb_versions=set())
            if content is not None:
                checkpoint = _parsed(State, content, self._checkpoint)
            meanwhile()
            records = list(self._records_after(checkpoint.entry))
            # Records are deleted only after a new checkpoint holds them.
            if files.read_if_present(self._checkpoint) == content:
                return LogReading(checkpoint, records)

    def append(self, record: CommitRecord) -> bool:
        """False if another writer has taken its place."""
        content = record.model_dump_json(exclude_defaults=True).encode()
        return files.write_new(self._path(record.entry), content)

    def fence(self, reading: LogReading, publish: Callable[[CommitRecord], None]) -> LogReading:
        """Takes the next place in the log, which is the only one that an earlier writer can try.

        The last record of `reading` must be published, and `publish` is given each later one.
        """
        last: State | CommitRecord = reading.records[-1] if reading.records else reading.checkpoint
        writer = uuid.uuid4().hex
        for _ in range(_MOST_LOST_RACES):
            fence = CommitRecord(
                entry=last.entry + 1,
                commit_seq=last.commit_seq,
                processed_at=last.processed_at,
                attempt=writer,
                files=[],
                spans=[],
                sources={},
                is_fence=True,
            )
            if self.append(fence) or (winner := self._record(fence.entry)) is None:
                break
            publish(winner)
            last = winner
        # After a long pause the place may be one that a checkpoint has emptied, and of no effect.
        reading = self.read()
        if reading.state().writer != writer:
            raise TakenOverError.of(self._folder)
        return reading

    def fold(self, state: State, records: list[CommitRecord]) -> bool:
        """Replaces `records`, which are all published, with a checkpoint. Never goes backwards."""

        def is_no_later(content: bytes) -> bool:
            return _parsed(State, content, self._checkpoint).entry <= state.entry

        content = state.model_dump_json(exclude_defaults=True).encode()
        if not files.overwrite_if(self._checkpoint, content, is_no_later):
            return False
        # A fence stays for good, since the writer before it may wake up at any time.
        for record in records:
            if not record.is_fence:
                files.remove(self._path(record.entry))
        return True

    def _records_after(self, entry: int) -> Iterator[CommitRecord]:
        stems = (name.removesuffix(".json") for name in files.names(self._folder / COMMITS))
        for listed in (int(stem) for stem in stems if stem.isdigit()):
            # A listing can miss a record that is written meanwhile. Format 1 also has true gaps.
            while entry < listed and (record := self._record(entry + 1) or self._record(listed)):
                entry = record.entry
                yield record

    def _record(self, entry: int) -> CommitRecord | None:
        content = files.read_if_present(self._path(entry))
        return None if content is None else _parsed(CommitRecord, content, self._path(entry))

    def _path(self, entry: int) -> files.Place:
        return self._folder / COMMITS / f"{entry:012d}.json"


def _parsed(kind: type[Stored], content: bytes, path: files.Place) -> Stored:
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        raise UserError(f"{path} is damaged; restore it, or write to a new folder") from error
