"""A change to the tables while it is out of view, and how it comes into view."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from newslink.models.core import files
from newslink.transforms.sinks.parquet import TableWriter
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.store.parts import committed_name, in_table, table_of
from newslink.transforms.store.state import CommitRecord

STAGING = "_staging"
READERS_LOCK = "_readers"
_STAGED = ".staged"


@dataclass
class TableChange:
    """Parts to add, which lie in `path`, and parts to remove."""

    path: files.Place
    names: list[str] = field(default_factory=list, kw_only=True)
    removed: list[str] = field(default_factory=list, kw_only=True)
    # For a removed part, the new one that takes its place alone.
    successors: dict[str, str] = field(default_factory=dict, kw_only=True)

    def add_part(self, name: str, rows: Iterable[pa.Table]) -> int:
        """Writes the rows as one part, unless there are none. Returns their number."""
        count = write_parquet(_staged(self.path, name), table_of(name), rows)
        if count:
            self.names.append(name)
        return count

    def replace_part(self, part: str, name: str, rows: Iterable[pa.Table]) -> None:
        if self.add_part(name, rows):
            self.successors[part] = name
        self.removed.append(part)


@dataclass
class Attempt(TableChange):
    """A commit in the making."""

    commit_seq: int
    processed_at: datetime

    def __post_init__(self) -> None:
        # `processed_at` rises with each task.
        self.began_at = self.processed_at

    def add_file(self, table: str, file: files.Place) -> None:
        """Takes a finished Parquet file in this attempt's folder as the table's next."""
        name = committed_name(table, self.commit_seq, len(self.names))
        files.sync(file)
        files.rename(file, _staged(self.path, name))
        self.names.append(name)

    def add_rows(self, table: str, rows: Iterable[pa.Table]) -> int:
        return self.add_part(committed_name(table, self.commit_seq, len(self.names)), rows)


def write_parquet(path: files.Place, table: str, rows: Iterable[pa.Table]) -> int:
    with (
        files.create(path, durable=True) as file,
        contextlib.closing(TableWriter(file, table)) as writer,
    ):
        for some in rows:
            writer.write(some)
    return writer.rows


def publish(folder: files.Place, record: CommitRecord) -> None:
    """Makes the tables match a durable record. Anyone may, at any time, also twice at once."""
    if record.is_fence:
        return
    staging = folder / STAGING / record.attempt
    # On a disk a successor is renamed over its part, so that no reader sees the rows of both.
    swapped = record.successors if isinstance(folder, Path) else {}
    plain = set(record.files).difference(swapped.values())
    for table in TABLES:
        added = in_table(plain, table)
        for name in added:
            # A staged file of a committed record goes only by arriving in its table.
            with contextlib.suppress(FileNotFoundError):
                files.rename(_staged(staging, name), folder / name)
        if added:
            files.sync(folder / table)
    # A careless backup can lack the new parts, and then the old ones are all that is left.
    if record.removed and all(files.exists(folder / name) for name in plain):
        for table in reversed(TABLES):
            for part in in_table(record.removed, table):
                if part not in swapped:
                    files.remove(folder / part)
                    continue
                with contextlib.suppress(FileNotFoundError):
                    files.rename(_staged(staging, swapped[part]), folder / part)
                with contextlib.suppress(FileNotFoundError):
                    files.rename(folder / part, folder / swapped[part])
            files.sync(folder / table)
    files.remove(staging)


def unpublished_parts(folder: Path, record: CommitRecord) -> dict[str, Path]:
    """Where a killed writer left the parts of its record that are not yet under their names."""
    staging = folder / STAGING / record.attempt
    midway = {name: folder / part for part, name in record.successors.items()}
    staged = {name: _staged(staging, name) for name in record.files}
    return {name: Path(str(at)) for name, at in (*midway.items(), *staged.items()) if at.exists()}


def has_arrived(folder: files.Place, record: CommitRecord) -> bool:
    """Whether all its parts are in the tables. Until then, none that it removes has gone."""
    left = files.names(folder / STAGING / record.attempt)
    return not {_staged(folder, name).name for name in record.files}.intersection(left)


@contextlib.contextmanager
def parts_kept(folder: files.Place) -> Iterator[None]:
    """For a reader: on a disk, no part is removed meanwhile. From a bucket, it takes copies."""
    with contextlib.ExitStack() as held:
        if isinstance(folder, Path) and (folder / READERS_LOCK).exists():
            held.enter_context(files.lock(folder / READERS_LOCK, wait=True, shared=True))
        yield


def readers_kept_out(folder: files.Place, *, wait: bool) -> contextlib.ExitStack:
    """For removing parts. Without `wait`, raises BlockingIOError while one is being read."""
    held = contextlib.ExitStack()
    if isinstance(folder, Path):
        held.enter_context(files.lock(folder / READERS_LOCK, wait=wait))
    return held


def _staged(staging: files.Place, name: str) -> files.Place:
    # Not *.parquet, so that no recursive search of the output finds it.
    return staging / (name.replace("/", ".") + _STAGED)
