"""Merges small parts and expires old rows, in a thread beside a job that is writing.

Ten small parts of one tier become one of the next. So a row is copied once for each tenfold growth
of its part, and never again once that part is full.
"""

import contextlib
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

import pyarrow.compute as pc

from newslink.models.core import files
from newslink.models.core.buckets import BucketError
from newslink.models.core.errors import JobError
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.store.attempt import TableChange
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.parts import (
    UnreadablePartError,
    column_bounds,
    last_commit,
    read_parts,
    rewritten_name,
    tier_of,
)

PARTS_A_MERGE = 10
FULL_BYTES = 64 << 20
_MOST_PARTS_A_MERGE = 1000
_LOOK_SECONDS = 1
# Each expiry copies the rest of the oldest parts, so it is not done often.
_EXPIRY_SECONDS = 3600
_log = logging.getLogger(__name__)


class Upkeep:
    """`expire_after` is the age, by `processed_at`, at which rows go."""

    def __init__(self, folder: OutputFolder, expire_after: timedelta | None = None) -> None:
        self._folder = folder
        self._expire_after = expire_after
        self._next_expiry_at = 0.0
        self._sizes: dict[str, int] = {}
        self._times: dict[str, tuple[datetime, datetime] | None] = {}
        self._damaged: set[str] = set()
        # A change that is written, with the further fields of its record.
        self._ready: tuple[TableChange, dict[str, Any]] | None = None

    @contextlib.contextmanager
    def in_background(self) -> Iterator[Callable[[], bool]]:
        """Gives a function that tells if upkeep has failed. Leaving then raises its error."""
        stop = threading.Event()

        def work() -> None:
            while not stop.wait(0 if self.step() else _LOOK_SECONDS):
                pass

        with ThreadPoolExecutor(1, "upkeep") as thread:
            working = thread.submit(work)
            try:
                yield working.done
            finally:
                stop.set()
            working.result()

    def step(self) -> bool:
        """Makes one change. False if none is due, or a reader holds it up."""
        try:
            return self._step()
        except BucketError:
            raise
        except OSError as error:
            raise JobError(
                f"cannot merge the files of {self._folder.path}: {error.strerror}; what is "
                "committed is whole, so put that right and run the same command again"
            ) from error

    def close(self) -> None:
        """Throws away a change that a reader has held up."""
        if self._ready:
            files.remove(self._ready[0].path)
        self._ready = None

    def _step(self) -> bool:
        try:
            self._ready = self._ready or self._merge() or self._expire()
        except UnreadablePartError as error:
            # The part may also have gone with a takeover, which the next commit will report.
            _log.warning("%s; upkeep leaves that file alone", error)
            is_new = error.part not in self._damaged
            self._damaged.add(error.part)
            return is_new
        if not self._ready:
            return False
        change, facts = self._ready
        try:
            self._folder.amend(change, wait=False, **facts)
        except BlockingIOError:
            return False
        self._ready = None
        for part in change.removed:
            self._sizes.pop(part, None)
            self._times.pop(part, None)
        return True

    def _merge(self) -> tuple[TableChange, dict[str, Any]] | None:
        groups = {table: group for table in TABLES if (group := self._next_group(table))}
        if not groups:
            return None
        with self._change() as change:
            for table, group in groups.items():
                name = rewritten_name(table, group, tier_of(group[0]) + 1)
                change.add_part(name, read_parts(self._folder.path, group))
                change.removed += group
        return change, {}

    def _next_group(self, table: str) -> list[str]:
        """The oldest small parts of the first tier that has enough of them."""
        tiers: dict[int, list[str]] = defaultdict(list)
        for part in self._sound_parts(table):
            tiers[tier_of(part)].append(part)
        for _, parts in sorted(tiers.items()):
            group: list[str] = []
            size = 0
            for part in (part for part in parts if self._size(part) < FULL_BYTES):
                group.append(part)
                size += self._size(part)
                if size >= FULL_BYTES or len(group) == _MOST_PARTS_A_MERGE:
                    return group
            if len(group) >= PARTS_A_MERGE:
                return group
        return []

    def _expire(self) -> tuple[TableChange, dict[str, Any]] | None:
        if self._expire_after is None or time.monotonic() < self._next_expiry_at:
            return None
        self._next_expiry_at = time.monotonic() + _EXPIRY_SECONDS
        folder = self._folder
        first_kept = self._first_commit_to_keep(datetime.now(UTC) - self._expire_after)
        if folder.keep_after is not None:
            first_kept = min(first_kept, folder.keep_after + 1)
        is_kept = pc.field("commit_seq") >= first_kept
        with self._change() as change:
            for table in TABLES:
                for part in filter(last_commit, folder.parts(table)):
                    first, last = folder.commit_bounds(part) or (first_kept, first_kept)
                    if first < first_kept:
                        change.removed.append(part)
                    if first < first_kept <= last:
                        kept = (rows.filter(is_kept) for rows in read_parts(folder.path, [part]))
                        change.add_part(rewritten_name(table, [part], tier_of(part)), kept)
        if change.removed:
            return change, {"expired_before": first_kept}
        files.remove(change.path)
        return None

    def _first_commit_to_keep(self, limit: datetime) -> int:
        """Only documents have a time, so mentions and rejects expire by their commit."""
        folder = self._folder
        newest, newest_time = folder.newest_commit()
        if newest_time < limit:
            return newest + 1
        # The commits at the ends of each part that is wholly old, or wholly young; else all.
        old: set[int] = set()
        young: set[int] = set()
        for part in filter(last_commit, folder.parts("documents")):
            if part not in self._times:
                self._times[part] = column_bounds(folder.path, part, "processed_at")
            earliest, latest = self._times[part] or (limit, limit)
            if latest < limit or earliest >= limit:
                (old if latest < limit else young).update(folder.commit_bounds(part) or ())
                continue
            for rows in read_parts(folder.path, [part], ["commit_seq", "processed_at"]):
                for row in rows.to_pylist():
                    (old if row["processed_at"] < limit else young).add(row["commit_seq"])
        first_young = min(young, default=newest)
        return max((commit for commit in old if commit < first_young), default=0) + 1

    @contextlib.contextmanager
    def _change(self) -> Iterator[TableChange]:
        change = TableChange(self._folder.scratch())
        try:
            yield change
        except Exception:
            files.remove(change.path)
            raise

    def _sound_parts(self, table: str) -> list[str]:
        return [p for p in self._folder.parts(table) if last_commit(p) and p not in self._damaged]

    def _size(self, part: str) -> int:
        if part not in self._sizes:
            try:
                self._sizes[part] = files.size(self._folder.path / part)
            except FileNotFoundError as error:
                raise UnreadablePartError(f"{self._folder.path / part} is gone", part) from error
        return self._sizes[part]
