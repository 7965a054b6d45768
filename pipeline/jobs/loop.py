"""The loop of `run` and `stream`: plan a bounded batch, run the Beam pipeline on it, commit.

While the workers have one batch, a second thread commits the last and plans the next.
"""

import contextlib
import errno
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from newslink.models.core import files
from newslink.models.core.buckets import BucketError
from newslink.models.core.errors import JobError, UserError
from newslink.models.core.options import ModelOptions
from newslink.models.registry.selection import pin
from newslink.pipeline.jobs import commit
from newslink.pipeline.jobs.options import JobOptions
from newslink.pipeline.jobs.plan import Plan, Planner
from newslink.pipeline.jobs.runners import open_runner
from newslink.pipeline.jobs.summary import summarize
from newslink.pipeline.jobs.work import Work, blame
from newslink.transforms.sinks.rows import RowContext
from newslink.transforms.sinks.staging import FileManifest, TaskContext
from newslink.transforms.sources.read import Task
from newslink.transforms.store import known
from newslink.transforms.store.attempt import Attempt, TableChange
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.history import Arrival
from newslink.transforms.store.state import SourceState, advanced
from newslink.transforms.tally import Tally

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Staged:
    """A plan whose rows the workers have written, and that is not yet committed."""

    plan: Plan
    attempt: Attempt
    model: ModelOptions
    manifests: list[FileManifest]
    seconds: float


class Job:
    """Entering opens the output folder and starts any workers; leaving writes the summary."""

    def __init__(self, output: str | files.Place, options: JobOptions, model: ModelOptions) -> None:
        self.folder = OutputFolder(output)
        self.options = options
        self.total = Tally()
        self.commits = 0
        self._most_workers = 0
        self.details: dict[str, Any] = {}
        self.summary_path: files.Place | None = None
        # Each source's state as it will be once every plan so far is committed.
        self.planned: dict[str, SourceState] = {}
        self._model = model
        self._started_at = datetime.now(UTC)
        self._started = time.perf_counter()
        self._uncommitted: deque[list[TaskContext]] = deque()
        self.pinned = pin(model)
        self._stored_ids = known.StoredIds(self.folder)

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self._runner = stack.enter_context(open_runner(self.options, self._model.device))
            try:
                stack.enter_context(self.folder)
            except OSError as error:
                if error.errno in _NO_SPACE:
                    raise self._no_space() from error
                raise JobError(f"cannot write to {self.folder.path}: {error}") from error
            self._stack = stack.pop_all()
        self._erased = self.folder.state.erased_ids()
        self.total.spend("start", time.perf_counter() - self._started)
        for suspect in self.folder.crashes.suspects:
            # Someone may have killed it, so these records get another try.
            if suspect.deaths >= 2:
                _log.warning(
                    "%s", blame([suspect.span], f"were at work in {suspect.deaths} crashes")
                )
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with self._stack:
            if isinstance(error, BucketError):
                self.folder.abandon()
            status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
            self.details.setdefault("status", status if error else "done")
            try:
                if not isinstance(error, BucketError):
                    self.write_summary()
            except (OSError, UserError) as failure:
                _log.warning("could not write the summary of this run: %s", failure)

    def workers(self) -> int:
        """How many tasks can be at work at once."""
        return self._runner.workers()

    def run(self, planner: Planner, should_stop: Callable[[], bool] = lambda: False) -> None:
        """After an error the folder is as at its last commit, and this may be called again."""
        self.planned = dict(self.folder.state.sources)
        try:
            with ThreadPoolExecutor(1, "driver") as background:
                self._loop(planner, should_stop, background)
        except (Exception, KeyboardInterrupt) as error:
            self._uncommitted.clear()
            # A store that has just failed us would only hold up the exit.
            if not isinstance(error, BucketError):
                with contextlib.suppress(OSError):
                    self.folder.recover()
            if isinstance(error, OSError) and error.errno in _NO_SPACE:
                raise self._no_space() from error
            raise

    def remember_moved_options(self) -> None:
        """For a job that had nothing to do, and was told where the folder's KB now is."""
        is_same_kb = self.pinned.kb_version in (self.folder.state.kb_versions or ())
        if is_same_kb and (options := commit.changed_options(self.folder.state, self._model)):
            self.folder.amend(TableChange(self.folder.scratch()), options=options)

    def records_staged(self) -> int:
        """Roughly how many records are written but not committed. Another thread may ask."""
        contexts = [context for contexts in self._uncommitted.copy() for context in contexts]
        return sum(r.stop - r.start for each in contexts if each.is_written() for r in each.ranges)

    def summary(self) -> dict[str, Any]:
        return {
            **summarize(self.total, self._started_at, time.perf_counter() - self._started),
            "commits": self.commits,
            "workers": self._most_workers,
            "model_version": self.pinned.model_version,
            "kb_version": self.pinned.kb_version,
            **self.details,
        }

    def write_summary(self) -> None:
        self.summary_path = self.folder.write_summary(self._started_at, self.summary())

    def _no_space(self) -> JobError:
        return JobError(
            f"no space to write in {self.folder.path}; what is committed is whole, "
            "so make room and run the same command again"
        )

    def _loop(
        self, planner: Planner, should_stop: Callable[[], bool], background: ThreadPoolExecutor
    ) -> None:
        committing: Future[None] | None = None
        plan = planner.plan(wait=True)
        while plan:
            # The background thread may still be committing, which does not read `planned`.
            sources = advanced(self.planned, plan.sources, plan.ranges)
            self.planned.update(sources)
            upcoming = background.submit(planner.plan, wait=False)
            try:
                staged = self._stage(plan, sources)
            finally:
                if committing:
                    committing.result()
            committing = background.submit(self._commit, staged, planner)
            plan = upcoming.result()
            if plan and should_stop():
                plan.remove_spool()
                plan = None
            if plan is None:
                committing.result()
                plan = None if should_stop() else planner.plan(wait=True)

    def _stage(self, plan: Plan, sources: Mapping[str, SourceState]) -> _Staged:
        self.pinned = model = pin(self._model)
        self._most_workers = max(self._most_workers, self.workers())
        attempt = self.folder.begin()
        contexts = []
        for number, task in enumerate(plan.tasks):
            rows = {}
            for each in task.ranges:
                source = each.source
                # Of two versions of an article, the later in the input wins on any runner.
                attempt.processed_at += timedelta(microseconds=1)
                if not plan.repeats and each.start == 0 and _is_new_content(sources[source]):
                    arrival = Arrival(since=attempt.commit_seq, time=attempt.processed_at)
                    plan.arrivals[source] = [arrival]
                rows[source] = RowContext(
                    processed_at=attempt.processed_at,
                    commit_seq=attempt.commit_seq,
                    # Record ids hold it, so a repeat needs one that no reading of the source has.
                    reading=-attempt.commit_seq if plan.repeats else sources[source].reading,
                    store_text=self.options.store_text,
                )
            contexts.append(
                TaskContext(folder=attempt.path, number=number, ranges=task.ranges, rows=rows)
            )
        self._uncommitted.append(contexts)
        work = Work(
            runner=self._runner,
            options=self.options,
            model=model,
            staging=attempt.path,
            contexts=contexts,
            erased=self._erased,
            tasks=[Task(t.units, context) for t, context in zip(plan.tasks, contexts, strict=True)],
        )
        suspects = {t.number for t in contexts if any(map(self.folder.crashes.deaths, t.ranges))}
        started = time.perf_counter()
        manifests = work.run(suspects)
        return _Staged(plan, attempt, model, manifests, time.perf_counter() - started)

    def _commit(self, staged: _Staged, planner: Planner) -> None:
        started = time.perf_counter()
        tally = Tally()
        for manifest in staged.manifests:
            rows = manifest.rows.get("documents", 0) + manifest.rows.get("rejects", 0)
            if rows != manifest.tally.records:
                raise RuntimeError(
                    f"{manifest.tally.records} records gave the rows {manifest.rows}"
                )
            tally.add(manifest.tally)
        commit.add_files(self.folder, staged.attempt, staged.plan, staged.manifests)
        state = self.folder.state
        record = self.folder.commit(
            staged.attempt,
            ranges=staged.plan.ranges,
            sources=staged.plan.sources,
            model_version=staged.model.model_version,
            kb_version=staged.model.kb_version,
            arrivals=commit.arrivals_of(state, staged.plan, staged.attempt.commit_seq),
            options=commit.changed_options(state, self._model),
            new_ids=self._stored_ids.held(commit.new_ids_of(staged.plan, staged.manifests)),
        )
        self.folder.crashes.forget([each for task in staged.plan.tasks for each in task.ranges])
        staged.plan.remove_spool()
        tally.spend("pipeline", staged.seconds)
        tally.spend("commit", time.perf_counter() - started)
        self._uncommitted.popleft()
        self.total.add(tally)
        self.commits += 1
        planner.committed(record, tally)


def _is_new_content(state: SourceState) -> bool:
    return state.is_file and "repeat" not in state.notes
