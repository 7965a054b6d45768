"""An output folder as it was at one entry of its log, taken while a writer goes on."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from newslink.models.core import files
from newslink.transforms.store.attempt import has_arrived, parts_kept, unpublished_parts
from newslink.transforms.store.log import CommitLog, LogReading
from newslink.transforms.store.parts import last_commit, list_parts
from newslink.transforms.store.state import CommitRecord, State


@dataclass(frozen=True)
class FolderView:
    folder: files.Place
    state: State
    # The records since the checkpoint.
    records: list[CommitRecord]
    # Where each part can be read on this machine.
    files: dict[str, Path]
    # Parts that were committed, and are not there.
    lost: set[str]
    # The last record, if it removes parts and its writer has not finished doing so.
    unfinished: CommitRecord | None


@contextlib.contextmanager
def open_view(folder: files.Place, downloads: Path) -> Iterator[FolderView]:
    with parts_kept(folder):
        absent: set[str] = set()
        while True:
            reading, parts, unfinished = _live_parts(folder)
            elsewhere = {}
            if unfinished and isinstance(folder, Path):
                elsewhere = unpublished_parts(folder, unfinished)
            local = {}
            # The newest are the next to be merged away.
            for part in sorted(parts - absent, key=last_commit, reverse=True):
                try:
                    local[part] = files.local_file(
                        elsewhere.get(part, folder / part), downloads / part
                    )
                except FileNotFoundError:
                    absent.add(part)
                    break
            else:
                # No name is used twice, so a part that is absent, and live after that, is lost.
                state = reading.state()
                state.erased.update(unfinished.erased if unfinished else {})
                yield FolderView(folder, state, reading.records, local, parts & absent, unfinished)
                return


def _live_parts(folder: files.Place) -> tuple[LogReading, set[str], CommitRecord | None]:
    """A listing can be wrong only about parts that came or went meanwhile. Records name those."""
    listings: list[set[str]] = []
    reading = CommitLog(folder).read(meanwhile=lambda: listings.append(list_parts(folder)))
    parts = listings[-1]
    # Only the last record can be half published.
    last = reading.records[-1] if reading.records else None
    unfinished = last if last and not parts.isdisjoint(last.removed) else None
    # On a disk no part is removed while we read, so such a record stays as its writer left it.
    if last and not (unfinished and isinstance(folder, Path)) and not has_arrived(folder, last):
        unpublished = reading.records.pop()
        parts.difference_update(unpublished.files)
        parts.update(unpublished.removed)
    for record in reading.records:
        parts.update(record.files)
        parts.difference_update(record.removed)
    return reading, parts, unfinished
