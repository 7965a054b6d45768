"""The one writer of an output folder, on a disk or in a bucket.

A change is one durable record, and then renames and removals that anyone can finish. Before the
record nothing is in view and a restart forgets the attempt; after it a restart completes it.
"""

import json
import logging
import threading
import uuid
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from newslink.models.core import files
from newslink.models.core.buckets import BucketPath
from newslink.models.core.errors import JobError
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.sinks.staging import running_ranges
from newslink.transforms.sources.units import SourceRange
from newslink.transforms.store import clock, inventory, layout, upgrade
from newslink.transforms.store.attempt import (
    STAGING,
    Attempt,
    TableChange,
    publish,
    readers_kept_out,
)
from newslink.transforms.store.crashes import CrashLog
from newslink.transforms.store.log import COMMITS, CommitLog, TakenOverError
from newslink.transforms.store.parts import (
    column_bounds,
    in_table,
    last_commit,
    list_parts,
    read_parts,
)
from newslink.transforms.store.state import (
    UNFINISHED_FILE,
    CommitRecord,
    SourceState,
    State,
    advanced,
)

COMMITS_A_CHECKPOINT = 100
_PARTS_AN_UPGRADE = 1000
_log = logging.getLogger(__name__)


class OutputFolder:
    """Entering creates the folder if need be, becomes its writer, and recovers from any crash.

    On a disk a second writer is refused. In a bucket it takes over, and the first is refused at
    its next commit.

    Args:
        checked: Refuse a folder whose tables do not match its state.
        unfinished: Make a folder that nothing else will open until `finish` is called.
        upgraded: Bring a checked folder of an earlier format up to this one.
    """

    def __init__(
        self,
        location: str | files.Place,
        *,
        checked: bool = True,
        unfinished: bool = False,
        upgraded: bool = True,
    ) -> None:
        self.path = files.folder_path(location)
        self.state = State()
        self.crashes = CrashLog(self.path / "_crashes.json")
        # The rows of later commits do not expire: some consumer has yet to get them.
        self.keep_after: int | None = None
        self._checked = checked
        self._unfinished = unfinished
        self._upgraded = upgraded and checked
        self._log = CommitLog(self.path)
        self._held = ExitStack()
        # Commits and upkeep come from different threads.
        self._mutex = threading.RLock()
        self._parts: set[str] = set()
        self._commit_bounds: dict[str, tuple[int, int] | None] = {}
        # The records that the checkpoint does not hold yet.
        self._unfolded: list[CommitRecord] = []
        self._latest: Attempt | None = None
        self._fence = 0
        # By when all records so far were published.
        self._published_at: datetime | None = None
        # What the names of staging folders have begun with since the last recovery.
        self._turn = ""
        self._needs_recovery = True

    def __enter__(self) -> Self:
        layout.refuse_foreign_folder(self.path, self._log, to_fill=self._unfinished)
        self._held = layout.admit_writer(self.path)
        try:
            interrupted = [
                each
                for name in files.names(self.path / STAGING)
                for each in running_ranges(self.path / STAGING / name)
            ]
            self.recover()
            if self._unfinished:
                layout.mark_unfinished(self.path, self._log)
            layout.lay_out(self.path, self.scratch)
            self._parts = list_parts(self.path)
            if self._checked:
                self.check_tables()
            self.crashes.load(interrupted)
            if self._upgraded and layout.needs_upgrade(self.path):
                self._upgrade()
        except BaseException:
            self._held.close()
            raise
        return self

    def __exit__(self, _: object, error: object, __: object) -> None:
        with self._held:
            if self.state.unpublished_since and not (error or self._needs_recovery):
                # The next writer's first record says the same, of a later moment.
                with suppress(TakenOverError, OSError):
                    self.amend(TableChange(self.scratch()))

    def scratch(self) -> files.Place:
        """A new folder that workers can reach. It lasts until the next recovery at most."""
        path = self.path / STAGING / f"{self._turn}-{uuid.uuid4().hex}"
        files.make_folder(path)
        return path

    def parts(self, table: str) -> list[str]:
        """Oldest first."""
        with self._mutex:
            return in_table(self._parts, table)

    def unchanging(self) -> AbstractContextManager[object]:
        """Meanwhile no other thread commits, or merges parts away."""
        return self._mutex

    def newest_commit(self) -> tuple[int, datetime]:
        with self._mutex:
            return self.state.commit_seq, self.state.processed_at

    def begin(self, *, after: State | None = None) -> Attempt:
        """Follows the last attempt, which need not be committed yet.

        `after` is the state of another folder, whose numbering this one carries on.
        """
        before = [self._latest or self.state, *([after] if after else [])]
        commit_seq = max(each.commit_seq for each in (self.state, *before)) + 1
        # The latest reading of an article is found by this time, so it must not run backwards.
        now, last = datetime.now(UTC), max(each.processed_at for each in before)
        if last - now > clock.MOST_DRIFT:
            _log.warning(
                "the last commit in %s is dated %s, which is in the future; "
                "new rows take the time of this machine's clock",
                self.path,
                f"{last:%Y-%m-%d %H:%M} UTC",
            )
            clock.add_resets(self.path, [clock.ClockReset(commit_seq, now)])
            last = now
        processed_at = max(now, last + timedelta(microseconds=1))
        self._latest = Attempt(self.scratch(), commit_seq, processed_at)
        return self._latest

    def commit(
        self,
        attempt: Attempt,
        *,
        ranges: Sequence[SourceRange] = (),
        sources: Mapping[str, SourceState] | None = None,
        **facts: Any,
    ) -> CommitRecord:
        """Sets the state of `sources`, moves past `ranges`, and publishes the attempt's files.

        `facts` are further fields of the record.
        """
        with self._mutex:
            if attempt.commit_seq <= self.state.commit_seq:
                raise RuntimeError(f"commit {attempt.commit_seq} has been made already")
            return self._append(
                attempt,
                commit_seq=attempt.commit_seq,
                processed_at=attempt.processed_at,
                began_at=attempt.began_at if in_table(attempt.names, "documents") else None,
                spans=list(ranges),
                sources=advanced(self.state.sources, sources or {}, ranges),
                **facts,
            )

    def amend(self, change: TableChange, *, wait: bool = True, **facts: Any) -> None:
        """Swaps parts, and reads no new input. `facts` are further fields of the record.

        Without `wait`, raises BlockingIOError while a reader needs the old parts, and may be
        called again.
        """
        readers = readers_kept_out(self.path, wait=wait) if change.removed else nullcontext()
        with readers, self._mutex:
            times = {"commit_seq": self.state.commit_seq, "processed_at": self.state.processed_at}
            self._append(change, spans=[], sources={}, **times, **facts)

    def recover(self) -> None:
        """Finishes what was committed, and throws away all other staging."""
        with self._mutex:
            self._needs_recovery = True
            reading = self._log.read()
            if self._fence and reading.state().writer != self.state.writer:
                # The new writer published all our records before its fence.
                self._clear_staging(self._fence)
                raise TakenOverError.of(self.path)
            if reading.records:
                # The record's writer may have died before it had made the name durable.
                files.sync(self.path / COMMITS)
                self._publish_again(reading.records[-1])
            if isinstance(self.path, BucketPath):
                # This also shuts out a request of our own that is still on its way.
                reading = self._log.fence(reading, self._publish_again)
                self._fence = reading.state().entry
            self.state, self._unfolded, self._latest = reading.state(), reading.records, None
            self._clear_staging(self._fence - 1 if self._fence else None)
            layout.remove_temporary_files(self.path)
            if self._parts:
                self._parts = list_parts(self.path)
            self._turn = f"{self._fence}-{uuid.uuid4().hex[:8]}"
            self._needs_recovery, self._published_at = False, datetime.now(UTC)

    def abandon(self) -> None:
        """Writes nothing more, not even on leaving."""
        self._needs_recovery = True

    def check_writer(self) -> None:
        if self._log.read().state().writer != self.state.writer:
            raise TakenOverError.of(self.path) from None

    def check_tables(self, *, accept_missing: bool = False) -> None:
        try:
            inventory.check_nothing_is_ahead(self.path, self._parts, self.state)
            if not accept_missing:
                inventory.check_nothing_is_missing(
                    self.path, self._parts, self.state, self._unfolded
                )
        except inventory.MismatchError:
            self.check_writer()
            raise
        if accept_missing or self.state.file_counts is None:
            self.state.file_counts = inventory.count_files(self._parts)
            self._checkpoint()

    def kb_versions(self) -> set[str]:
        """The KBs that current documents may have been linked with."""
        with self._mutex:
            if self.state.kb_versions is None:
                columns = read_parts(self.path, self.parts("documents"), ["kb_version"])
                found = {version for rows in columns for version in rows[0].unique().to_pylist()}
                self.state.kb_versions = found - {None}
                self._checkpoint()
            return set(self.state.kb_versions)

    def commit_bounds(self, part: str) -> tuple[int, int] | None:
        """The first and the last commit that the part has rows of."""
        if part not in self._commit_bounds:
            self._commit_bounds[part] = column_bounds(self.path, part, "commit_seq")
        return self._commit_bounds[part]

    def rows_between(
        self, table: str, after: int, until: int, columns: list[str] | None = None
    ) -> pa.Table:
        """The rows of the commits after one and up to another, wherever upkeep has put them."""
        is_wanted = (pc.field("commit_seq") > after) & (pc.field("commit_seq") <= until)
        with self._mutex:
            later = (part for part in self.parts(table) if last_commit(part) > after)
            parts = [p for p in later if (bounds := self.commit_bounds(p)) and bounds[0] <= until]
            near = read_parts(self.path, parts, columns, commits=range(after + 1, until + 1))
            found = [rows.filter(is_wanted) for rows in near]
        empty = TABLES[table].empty_table().select(columns or TABLES[table].names)
        return pa.concat_tables(found or [empty]).sort_by("commit_seq")

    def finish(self) -> None:
        files.remove(self.path / UNFINISHED_FILE)
        files.sync(self.path)

    def write_summary(self, started_at: datetime, summary: Mapping[str, object]) -> files.Place:
        """Writing again with the same `started_at` replaces the file."""
        path = self.path / layout.RUNS / f"{started_at:%Y%m%dT%H%M%S.%fZ}.json"
        files.write(path, json.dumps(summary, indent=2).encode() + b"\n", durable=True)
        return path

    def _append(self, change: TableChange, **fields: Any) -> CommitRecord:
        if self._needs_recovery or not change.path.name.startswith(self._turn):
            raise JobError(f"an earlier write to {self.path} failed; run the same command again")
        record = CommitRecord(
            entry=self.state.entry + 1,
            attempt=change.path.name,
            files=change.names,
            removed=change.removed,
            successors=change.successors,
            published_at=self._published_at if self.state.unpublished_since else None,
            **fields,
        )
        if not self._parts.issuperset(record.removed):
            raise RuntimeError(f"some of {record.removed} have been replaced already")
        files.sync(change.path)
        # No record may follow one that is not wholly published.
        self._needs_recovery = True
        if not self._log.append(record):
            raise TakenOverError.of(self.path)
        self.state.apply(record)
        publish(self.path, record)
        self._needs_recovery, self._published_at = False, datetime.now(UTC)
        self._parts.update(record.files)
        self._parts.difference_update(record.removed)
        for part in record.removed:
            self._commit_bounds.pop(part, None)
        self._unfolded.append(record)
        if len(self._unfolded) >= COMMITS_A_CHECKPOINT:
            self._checkpoint()
        return record

    def _upgrade(self) -> None:
        """Earlier releases refuse the folder from the first step on. Any step can be repeated."""
        layout.write_format(self.path, is_upgrading=True)
        with readers_kept_out(self.path, wait=True):
            parts = list(upgrade.old_rejects(self.path, self.parts("rejects")))
        for start in range(0, len(parts), _PARTS_AN_UPGRADE):
            change = TableChange(self.scratch())
            for part in parts[start : start + _PARTS_AN_UPGRADE]:
                upgrade.rewrite(self.path, part, change)
            self.amend(change)
        records = [*self.parts("documents"), *self.parts("rejects")]
        if appended := upgrade.appended_sources(self.path, records):
            self.amend(TableChange(self.scratch()), appended=appended)
        layout.write_format(self.path)

    def _publish_again(self, record: CommitRecord) -> None:
        with ExitStack() as held:
            if any(files.exists(self.path / part) for part in record.removed):
                held.enter_context(readers_kept_out(self.path, wait=True))
            publish(self.path, record)

    def _clear_staging(self, last_fence: int | None) -> None:
        """Spares the writers after `last_fence`, one of whom may have taken over by now."""
        for name in files.names(self.path / STAGING):
            fence, dash, _ = name.partition("-")
            if last_fence is None or not (dash and fence.isdigit()) or int(fence) <= last_fence:
                files.remove(self.path / STAGING / name)

    def _checkpoint(self) -> None:
        if self._log.fold(self.state, self._unfolded):
            self._unfolded = []
