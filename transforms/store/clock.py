"""Remembers that rows were dated by a clock that was ahead, so that readers can allow for it.

The latest `processed_at` decides which version of an article is current, and which day's export
holds it. Rows are never changed, so the correction is kept beside them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import TypeAdapter

from newslink.models.core import files

# A clock that goes back by more than this has been put right; by less, it has only drifted.
MOST_DRIFT = timedelta(hours=1)
_FILE = "_clock.json"


@dataclass(frozen=True)
class ClockReset:
    """No commit before `commit_seq` was really made after `time`."""

    commit_seq: int
    time: datetime


_RESETS = TypeAdapter(list[ClockReset])


def read_resets(folder: files.Place) -> list[ClockReset]:
    return _RESETS.validate_json(files.read_if_present(folder / _FILE) or b"[]")


def add_resets(folder: files.Place, resets: Sequence[ClockReset]) -> None:
    if resets:
        files.write(
            folder / _FILE, _RESETS.dump_json([*read_resets(folder), *resets]), durable=True
        )
