"""The DoFn that reads, whatever the source."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import apache_beam as beam
from apache_beam.metrics import Metrics

from newslink.models.core.records import Document, Reject
from newslink.transforms.batches import (
    BATCH_ARTICLES,
    BATCH_CHARACTERS,
    METRICS_NAMESPACE,
    ArticleBatch,
    characters,
)
from newslink.transforms.sinks.erased import ErasedIds
from newslink.transforms.sinks.staging import TaskContext
from newslink.transforms.sources.column_report import column_counts
from newslink.transforms.sources.units import OpenSource, SourceRange, Unit
from newslink.transforms.tally import Tally


@dataclass(frozen=True)
class Task:
    """Units that one worker reads in turn, so that small files share a batch."""

    units: Iterable[Unit]
    context: TaskContext | None = None


class Read(beam.DoFn):  # type: ignore[misc]
    """From a task to one batch or more. Records within `rejected` become rejects.

    So do those of `erased` articles, of which nothing is kept.
    """

    def __init__(
        self, rejected: Sequence[SourceRange] = (), erased: ErasedIds | None = None
    ) -> None:
        self._erased = erased or ErasedIds()
        self._rejected = rejected

    def setup(self) -> None:
        self._source = OpenSource()

    def process(self, task: Task) -> Iterator[ArticleBatch[Document]]:
        units = list(task.units)
        if task.context:
            task.context.mark_running(task.context.ranges)
        started = time.perf_counter()
        warnings: Counter[str] = Counter()
        items: list[Document | Reject] = []
        size = index = 0
        for item in (item for unit in units for item in unit.read(self._source, warnings)):
            if len(items) >= BATCH_ARTICLES or size >= BATCH_CHARACTERS:
                tally = _tally(items, warnings, started)
                yield ArticleBatch(items, tally, task.context, index, is_last=False)
                items, size, index, started = [], 0, index + 1, time.perf_counter()
            items.append(self._screen(item))
            size += characters(item)
        yield ArticleBatch(items, _tally(items, warnings, started), task.context, index)

    def finish_bundle(self) -> None:
        self._source.close()

    def teardown(self) -> None:
        self._source.close()

    def _screen(self, item: Document | Reject) -> Document | Reject:
        item = self._erased.screened(item)
        for rejected in self._rejected:
            if isinstance(item, Document) and rejected.holds(item.source, item.position):
                return Reject.of(item, "rejected_range", f"named by --reject-range {rejected}")
        return item


def _tally(items: Sequence[Document | Reject], warnings: Counter[str], started: float) -> Tally:
    """Takes the warnings so far, and leaves the counter empty for the next batch."""
    tally = Tally(warnings=warnings.copy(), seconds={"read": time.perf_counter() - started})
    tally.columns = column_counts(items)
    warnings.clear()
    Metrics.counter(METRICS_NAMESPACE, "records_read").inc(len(items))
    for code, count in tally.warnings.items():
        Metrics.counter(METRICS_NAMESPACE, f"warnings_{code}").inc(count)
    return tally
