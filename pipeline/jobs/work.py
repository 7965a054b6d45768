"""Runs the Beam pipeline on one plan's tasks, and traces a failure to the records at fault."""

import logging
import math
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import apache_beam as beam

from newslink.models.core.errors import DeviceError, JobError, UserError
from newslink.models.core.files import Place
from newslink.models.core.options import ModelOptions
from newslink.models.core.records import Document
from newslink.pipeline.jobs.options import JobOptions
from newslink.pipeline.jobs.runners import Runner
from newslink.transforms.batches import ArticleBatch
from newslink.transforms.inference.annotate import AnnotateBatches
from newslink.transforms.inference.steps import DeviceUse
from newslink.transforms.sinks.erased import ErasedIds
from newslink.transforms.sinks.staging import (
    FileManifest,
    TaskContext,
    save_manifest,
    saved_manifests,
)
from newslink.transforms.sinks.write import Write
from newslink.transforms.sources.files.units import DamagedFileError
from newslink.transforms.sources.read import Read, Task
from newslink.transforms.sources.units import SourceRange

_TRIES = 3
# A bundle's tasks share their Parquet files, but Dask holds all of a bundle in memory.
_MOST_TASKS_A_BUNDLE = 8
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Work:
    runner: Runner
    options: JobOptions
    model: ModelOptions
    staging: Place
    contexts: Sequence[TaskContext]
    tasks: Sequence[Task]
    erased: ErasedIds

    def run(self, suspects: Collection[int]) -> list[FileManifest]:
        """Manifests that hold every task once, in the tasks' order.

        A task that was at work in a failure, or is among the `suspects` of an earlier crash, is
        first tried record by record. Before its last try, it also runs alone.
        """
        manifests: list[FileManifest] = []
        failures: Counter[int] = Counter()
        pending = list(range(len(self.tasks)))
        restarts = 0
        while pending:
            chosen = [n for n in pending if failures[n] == _TRIES - 1][:1] or pending
            try:
                self._run_pipeline(chosen, {*suspects, *failures})
            except (UserError, OSError, DamagedFileError):
                raise
            except DeviceError as error:
                for context in self.contexts:
                    context.unmark()
                restarts += 1
                if restarts > _TRIES:
                    # Not a DeviceError, for which the driver too would start again.
                    raise JobError(str(error)) from error
                if not self.runner.restart_failed_workers():
                    raise
                _log.warning("%s; its worker was restarted", error)
                pending = self._take_manifests(manifests, pending)
            except Exception as error:
                self._count_failure(error, chosen, failures)
                pending = self._take_manifests(manifests, pending)
            else:
                if (left := self._take_manifests(manifests, pending)) == pending:
                    raise JobError(
                        f"the workers' files are not in {self.staging}; "
                        "every machine must mount the output folder at the same path"
                    )
                pending = left
        return sorted(manifests, key=lambda manifest: manifest.tasks)

    def _run_pipeline(self, numbers: Sequence[int], suspects: Collection[int]) -> None:
        rejected, threads = self.options.rejected, self.runner.threads
        steps = _Steps(rejected, self.erased, self.model, frozenset(suspects), threads)
        share = math.ceil(len(numbers) / self.runner.workers())
        size = 1 if suspects else min(share, _MOST_TASKS_A_BUNDLE)
        self.runner.run([self.tasks[number] for number in numbers], steps, bundle_size=size)

    def _take_manifests(self, taken: list[FileManifest], pending: Sequence[int]) -> list[int]:
        """Adds the manifests that repeat no task, and returns the tasks that still have none."""
        left = Counter(pending)
        for manifest in saved_manifests(self.staging):
            if Counter(manifest.tasks) <= left:
                taken.append(manifest)
                left -= Counter(manifest.tasks)
        return list(left)

    def _count_failure(
        self, error: Exception, numbers: Sequence[int], failures: Counter[int]
    ) -> None:
        running = {n: ranges for n in numbers if (ranges := self.contexts[n].running())}
        if not running:
            raise error
        _log.warning("a batch failed and will be tried again", exc_info=not failures)
        for number, ranges in running.items():
            self.contexts[number].unmark()
            failures[number] += 1
            if failures[number] == _TRIES:
                cause = f"{type(error).__name__}: {error}".splitlines()[0]
                raise JobError(blame(ranges, f"failed {_TRIES} times ({cause})")) from error


@dataclass(frozen=True)
class _Steps:
    """From tasks to their saved manifests."""

    rejected: Sequence[SourceRange]
    erased: ErasedIds
    model: ModelOptions
    suspects: Collection[int]
    threads: int | None

    def __call__(self, tasks: beam.PCollection) -> beam.PCollection:
        batches = tasks | "Read" >> beam.ParDo(Read(self.rejected, self.erased))
        if self.suspects:
            batches = batches | "Probe" >> beam.ParDo(_Probe(self.model, self.suspects))
        # With one batch at work at a time, a failure points to the right task.
        use = DeviceUse(threads=self.threads, overlap=not self.suspects)
        return (
            batches
            | AnnotateBatches(self.model, use)
            | "Write" >> beam.ParDo(Write())
            | "SaveManifest" >> beam.Map(save_manifest)
        )


class _Probe(beam.DoFn):  # type: ignore[misc]
    """Annotates a suspect task's records one by one, noting each before it starts."""

    def __init__(self, model: ModelOptions, suspects: Collection[int]) -> None:
        self._model = model
        self._suspects = suspects

    def process(self, batch: ArticleBatch[Document]) -> Iterator[ArticleBatch[Document]]:
        from newslink.models.annotator import shared_annotator

        if batch.context and batch.context.number in self._suspects:
            for item in batch.items:
                record = SourceRange(item.source, item.position, item.position + 1)
                batch.context.mark_running([record])
                shared_annotator(self._model).annotate_documents([item])
            batch.context.mark_running(batch.context.ranges)
        yield batch


def blame(ranges: Sequence[SourceRange], what: str) -> str:
    flags = " ".join(f"--reject-range {shlex.quote(str(each))}" for each in ranges)
    return (
        f"the records {', '.join(map(str, ranges))} {what}; if they are at fault, "
        f"go on without them by adding {flags}"
    )
