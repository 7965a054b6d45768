"""Cuts what is left of the input files into units, and deals those into tasks and plans."""

import logging
import math
import pickle
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from newslink.models.core.errors import UserError
from newslink.pipeline.jobs.files.arrivals import carried_over, erased_positions
from newslink.pipeline.jobs.files.resume import Changes, begun, is_finished
from newslink.pipeline.jobs.loop import Job
from newslink.pipeline.jobs.plan import Plan
from newslink.transforms.sources.files.listing import InputFile
from newslink.transforms.sources.files.readers import (
    Reader,
    RowGroup,
    UnreadableFileError,
    open_reader,
)
from newslink.transforms.sources.files.units import (
    DamagedFileError,
    FileUnit,
    RecordsUnit,
    changed_message,
)
from newslink.transforms.sources.units import SourceRange, Unit
from newslink.transforms.store.state import CommitRecord, SourceState
from newslink.transforms.tally import Tally

_TASK_BYTES = 2_000_000
_MOST_TASKS_A_WORKER = 128
_FASTEST_GROWTH = 16
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Pace:
    limit: int | None = None
    unit_rows: int = 256
    commit_seconds: float = 60


class _Piece(NamedTuple):
    """The next records of a file."""

    unit: Unit
    # The share of a task that they fill.
    load: float
    # The share of the file that they take up.
    share: float
    is_last: bool


class FilePlanner:
    """Plans the rows of a Parquet file from its footer. Any other file it has to read."""

    def __init__(self, job: Job, files: Sequence[InputFile], changes: Changes, pace: Pace) -> None:
        """`changes` are committed first and at once, so that a crash leaves no half a --redo."""
        # Why each file could not be read to its end, by path.
        self.unreadable: dict[str, str] = {}
        self._job = job
        self._files = files
        self._restarted = changes.states
        self._arrivals = carried_over(job.folder, changes.earlier)
        states = {**job.folder.state.sources, **changes.states}
        repeats = (f.path for f in files if "repeat" in states.get(f.path, SourceState()).notes)
        self._erased = erased_positions(job.folder, repeats, self._arrivals)
        self._pace = pace
        self._damage: dict[str, DamagedFileError] = {}
        self._tasks_a_worker = 1.0
        self._start()

    def rewind(self, damage: DamagedFileError) -> None:
        """Plans again from the last commit, this time stopping short of what a worker found."""
        self.close()
        self._damage[damage.path] = damage
        self._start()

    def give_up(self, path: str, reason: str) -> None:
        if path not in self.unreadable:
            _log.error("cannot read %s", reason)
        self.unreadable[path] = reason

    def close(self) -> None:
        self._pieces.close()

    def expected_records(self) -> int | None:
        """An estimate of this run's total, from the records in the bytes so far."""
        if not self._bytes_read:
            return None
        estimate = round(self._records * (1 + self._bytes_left / self._bytes_read))
        return max(self._records, min(estimate, self._pace.limit or estimate))

    def plan(self, *, wait: bool) -> Plan | None:
        started = time.perf_counter()
        plan, workers = Plan(self._job.folder), self._job.workers()
        load = 0.0
        if self._restarted:
            plan.sources, self._restarted = dict(self._restarted), {}
            plan.arrivals = self._arrivals
        else:
            while len(plan.tasks) < _MOST_TASKS_A_WORKER * workers and (task := self._fill(plan)):
                load += task / workers
                # Rounded, since a task's pieces seldom fill it exactly.
                if round(load) >= max(self._tasks_a_worker, 1) and len(plan.tasks) % workers == 0:
                    break
        self._job.total.spend("plan", time.perf_counter() - started)
        if not plan.sources:
            return None
        self._loads.append(load)
        return plan

    def committed(self, record: CommitRecord, tally: Tally) -> None:
        """Sizes later plans to take `commit_seconds`."""
        load = self._loads.popleft()
        if tally.records:
            loading = tally.seconds["load"] / self._job.workers()
            seconds = max(tally.seconds["pipeline"] - loading, 1e-3)
            self._tasks_a_worker = load * min(self._pace.commit_seconds / seconds, _FASTEST_GROWTH)

    def _start(self) -> None:
        self._records = self._job.total.records
        self._bytes_read = 0.0
        self._bytes_left = float(sum(file.size for file in self._files))
        self._loads: deque[float] = deque()
        self._pieces = self._cut_files()
        self._held: tuple[_Piece, SourceState] | None = None

    def _fill(self, plan: Plan) -> float:
        """Adds a task of as many pieces as fit. Returns its load, or 0 if no record is left."""
        units: list[Unit] = []
        load = 0.0
        while load < 1 and (taken := self._held or next(self._pieces, None)):
            piece, state = taken
            self._held = taken if units and load + piece.load > 1 + 1e-9 else None
            if self._held:
                break
            source, start = piece.unit.range.source, piece.unit.range.start
            position = plan.sources[source].position if source in plan.sources else start
            plan.sources[source] = state.model_copy(update={"position": position})
            if piece.load:
                units.append(piece.unit)
                load += piece.load
        if units:
            plan.add_task(units)
        return load

    def _cut_files(self) -> Generator[tuple[_Piece, SourceState], None, None]:
        for file in self._files:
            bytes_after = self._bytes_left - file.size
            state = self._job.planned.get(file.path, SourceState())
            if self._room() == 0:
                return
            try:
                if not is_finished(state):
                    yield from self._cut_file(file, state)
            except (UnreadableFileError, UserError) as error:
                self.give_up(file.path, str(error))
            self._bytes_left = bytes_after

    def _cut_file(
        self, file: InputFile, state: SourceState
    ) -> Iterator[tuple[_Piece, SourceState]]:
        with open_reader(file, self._job.options.input) as reader:
            groups = reader.row_groups()
            earlier, state = state, begun(file, state, reader.numbering())
            if "repeat" not in state.notes:
                self._erased.pop(file.path, None)
            pieces = (
                self._read_records(file, reader, earlier)
                if groups is None
                else self._split_rows(file, groups, state.position)
            )
            for piece in pieces:
                # The records before any damage are good, unless the file is being rewritten.
                if file.changed_since_listed():
                    raise UnreadableFileError(changed_message(file))
                rows = piece.unit.range
                self._records += rows.stop - rows.start
                self._bytes_read += piece.share * file.size
                self._bytes_left -= piece.share * file.size
                yield piece, state.with_notes(rows=rows.stop) if piece.is_last else state

    def _split_rows(
        self, file: InputFile, groups: Sequence[RowGroup], start: int
    ) -> Iterator[_Piece]:
        rows = sum(group.rows for group in groups)
        row_bytes = max(1, sum(group.uncompressed_bytes for group in groups) / max(rows, 1))
        step = min(self._pace.unit_rows, math.ceil(_TASK_BYTES / row_bytes))
        damage = self._damage.get(file.path)
        end = damage.position if damage else rows
        self._bytes_left -= file.size * start / max(rows, 1)
        while True:
            stop = start + int(min(step, end - start, self._room()))
            span = SourceRange(file.path, start, stop)
            unit = FileUnit(span, file, self._job.options.input, self._erased_in(span))
            is_last = stop == rows and not damage
            yield _Piece(unit, (stop - start) / step, (stop - start) / max(rows, 1), is_last)
            if stop == end and damage:
                raise UnreadableFileError(str(damage))
            if stop == end or self._room() == 0:
                return
            start = stop

    def _read_records(
        self, file: InputFile, reader: Reader, state: SourceState
    ) -> Iterator[_Piece]:
        start = state.position
        records: list[bytes] = []
        size = 0
        progress: float | None = None if start else 0.0

        def load() -> float:
            return min(1, max(len(records) / self._pace.unit_rows, size / _TASK_BYTES))

        def take(*, is_last: bool) -> _Piece:
            nonlocal records, size, start, progress
            rows = SourceRange(file.path, start, start + len(records))
            unit = RecordsUnit(rows, file, self._job.options.input, records, self._erased_in(rows))
            piece = _Piece(unit, load(), reader.progress() - (progress or 0.0), is_last)
            records, size, start, progress = [], 0, rows.stop, reader.progress()
            return piece

        try:
            for record in reader.records(start, str(state.notes.get("numbering", ""))):
                if progress is None:
                    progress = reader.progress()
                    self._bytes_left -= progress * file.size
                if load() == 1 or len(records) == self._room():
                    yield take(is_last=False)
                    if self._room() == 0:
                        return
                records.append(pickle.dumps(record))
                size += len(records[-1])
        except Exception:
            if records:
                yield take(is_last=False)
            raise
        yield take(is_last=True)

    def _erased_in(self, span: SourceRange) -> frozenset[int]:
        erased = self._erased.get(span.source)
        return erased.intersection(range(span.start, span.stop)) if erased else frozenset()

    def _room(self) -> float:
        """How many more records `--limit` allows."""
        return math.inf if self._pace.limit is None else self._pace.limit - self._records
