"""An output folder as it was at one entry of its log, taken while a writer goes on."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from newslink.models.core import files
from newslink.transforms.store.attempt import has_arrived, parts_kept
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


@contextlib.contextmanager
def open_view(folder: files.Place, downloads: Path) -> Iterator[FolderView]:
    with parts_kept(folder):
        absent: set[str] = set()
        while True:
            reading, parts = _live_parts(folder)
            local = {}
            # The newest are the next to be merged away.
            for part in sorted(parts - absent, key=last_commit, reverse=True):
                try:
                    local[part] = files.local_file(folder / part, downloads / part)
                except FileNotFoundError:
                    absent.add(part)
                    break
            else:
                # No name is used twice, so a part that is absent, and live after that, is lost.
                yield FolderView(folder, reading.state(), reading.records, local, parts & absent)
                return


def _live_parts(folder: files.Place) -> tuple[LogReading, set[str]]:
    """A listing can be wrong only about parts that came or went meanwhile. Records name those."""
    listings: list[set[str]] = []
    reading = CommitLog(folder).read(meanwhile=lambda: listings.append(list_parts(folder)))
    parts = listings[-1]
    # Only the last record can be half published.
    if reading.records and not has_arrived(folder, reading.records[-1]):
        unpublished = reading.records.pop()
        parts.difference_update(unpublished.files)
        parts.update(unpublished.removed)
    for record in reading.records:
        parts.update(record.files)
        parts.difference_update(record.removed)
    return reading, parts
