"""What workers leave in a staging folder: Parquet files, manifests, and notes of what is at work.

A runner may run a task twice, as Dask does when a worker dies. So every file has a name of its
own, and counts only through its manifest, which says which tasks it holds.
"""

from collections.abc import Container, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import BinaryIO

from pydantic import TypeAdapter, ValidationError

from newslink.models.core import files
from newslink.transforms.sinks.rows import RowContext
from newslink.transforms.sources.units import SourceRange
from newslink.transforms.tally import Tally

# Output folders of version 0.1.0 have notes of a single range.
_RANGES: TypeAdapter[list[SourceRange] | SourceRange] = TypeAdapter(list[SourceRange] | SourceRange)


@dataclass(frozen=True, kw_only=True)
class TaskContext:
    """A task's place in a commit of `run` or `stream`."""

    folder: files.Place
    number: int
    ranges: Sequence[SourceRange]
    # By source.
    rows: Mapping[str, RowContext]

    def mark_running(self, ranges: Sequence[SourceRange]) -> None:
        """Notes the records that are at work, so that a crash can be traced to them."""
        files.write(self._path("running"), _RANGES.dump_json(list(ranges)), durable=False)

    def mark_written(self) -> None:
        files.write(self._path("written"), b"", durable=False)
        self.unmark()

    def unmark(self) -> None:
        files.remove(self._path("running"))

    def running(self) -> list[SourceRange]:
        return _noted_ranges(self._path("running"))

    def is_written(self) -> bool:
        """For showing progress only: the rows count once they have a manifest."""
        return files.exists(self._path("written"))

    def _path(self, kind: str) -> files.Place:
        return self.folder / f"{self.number}.{kind}"


@dataclass
class FileManifest:
    """A part: one finished Parquet file for each table that it has rows of."""

    folder: str
    part: str
    rows: dict[str, int] = field(default_factory=dict)
    # The numbers of the tasks whose rows are all in this part.
    tasks: list[int] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    # No row is dated earlier.
    began_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    # A hash of the ids of its records, in any order.
    digest: str = ""
    # By source: the range of the records' positions, and the present id for each former one.
    positions: dict[str, tuple[int, int]] = field(default_factory=dict)
    former_ids: dict[str, dict[str, str]] = field(default_factory=dict)

    def new_ids(self, but_for: Container[str] = ()) -> dict[str, str]:
        wanted = (ids for source, ids in self.former_ids.items() if source not in but_for)
        return {former: new for ids in wanted for former, new in ids.items()}

    def file(self, table: str) -> str:
        # Not *.parquet, so that no recursive search of the output finds it.
        return f"{self.folder}/{self.part}.{table}"


_MANIFEST = TypeAdapter(FileManifest)


def create_staged(path: str) -> AbstractContextManager[BinaryIO]:
    """The driver syncs the files that it takes."""
    return files.create(files.place(path), durable=False)


def save_manifest(manifest: FileManifest) -> None:
    files.write(
        files.place(manifest.file("manifest")), _MANIFEST.dump_json(manifest), durable=False
    )


def saved_manifests(folder: files.Place) -> list[FileManifest]:
    names = [name for name in files.names(folder) if name.endswith(".manifest")]
    return [_MANIFEST.validate_json(files.read(folder / name)) for name in names]


def running_ranges(folder: files.Place) -> list[SourceRange]:
    """The records that were at work when an attempt ended."""
    names = [name for name in files.names(folder) if name.endswith(".running")]
    return [each for name in names for each in _noted_ranges(folder / name)]


def _noted_ranges(path: files.Place) -> list[SourceRange]:
    try:
        noted = _RANGES.validate_json(files.read(path))
    except (FileNotFoundError, ValidationError):  # A power cut can leave it empty.
        return []
    return noted if isinstance(noted, list) else [noted]
