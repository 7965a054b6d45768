"""The DoFns that annotate, cut where work on the host meets work on the device.

Chunk -> RecognizeEntities -> FindCandidates -> LinkEntities -> Decide
host     device               host              device          host
"""

import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.utils.windowed_value import WindowedValue

from newslink.models.core.errors import DeviceError
from newslink.models.core.options import ModelOptions
from newslink.models.core.records import AnnotatedDocument, Document, Reject
from newslink.models.stages import (
    ChunkedDocument,
    DocumentWithCandidates,
    RankedDocument,
    RecognizedDocument,
)
from newslink.transforms.batches import METRICS_NAMESPACE, ArticleBatch
from newslink.transforms.inference.device_thread import device_thread

Before = TypeVar("Before")
After = TypeVar("After")
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class DeviceUse:
    threads: int | None = None
    # Whether host steps go on to the next batch while a network runs.
    overlap: bool = True
    # For runners that start a new worker when one exits.
    exit_on_failure: bool = False


class Step(beam.DoFn):  # type: ignore[misc]
    """All the steps of a process share one annotator, so each model is loaded once."""

    # What the step is called in metrics, and among the times of a summary.
    name: ClassVar[str]

    def __init__(self, options: ModelOptions) -> None:
        self._options = options

    def setup(self) -> None:
        started = time.perf_counter()
        # Imported here, so that a driver whose workers are elsewhere never loads the models.
        from newslink.models.annotator import shared_annotator

        self._annotator = shared_annotator(self._options)
        self._setup_seconds = time.perf_counter() - started

    def _apply(
        self,
        step: Callable[[Sequence[Before | Reject]], Sequence[After | Reject]],
        batch: ArticleBatch[Before],
    ) -> ArticleBatch[After]:
        load_seconds = self._annotator.models.load_seconds_of_this_thread
        started, loaded = time.perf_counter(), load_seconds()
        items = step(batch.items)
        if len(items) != len(batch.items):
            raise RuntimeError(f"{self.name} made {len(items)} of {len(batch.items)} records")
        # A model is loaded when its language first turns up, which is not the step's own work.
        loading = load_seconds() - loaded
        tally = replace(batch.tally, seconds=dict(batch.tally.seconds))
        tally.spend(self.name, time.perf_counter() - started - loading)
        tally.spend("load", loading + self._setup_seconds)
        self._setup_seconds = 0.0
        same: ArticleBatch[Any] = batch
        return replace(same, items=items, tally=tally)

    def _measured(self, batch: ArticleBatch[After]) -> ArticleBatch[After]:
        """Beam takes metrics only from the thread that it calls a DoFn in."""
        milliseconds = round(1000 * batch.tally.seconds[self.name])
        Metrics.distribution(METRICS_NAMESPACE, f"{self.name}_ms").update(milliseconds)
        return batch


class DeviceStep(Step):
    """Starts a batch in the device's thread and passes on the one before, so host steps go on."""

    def __init__(self, options: ModelOptions, use: DeviceUse) -> None:
        super().__init__(options)
        self._use = use
        # Holds the `Future` of the batch at work.
        self._started: WindowedValue | None = None

    def setup(self) -> None:
        super().setup()
        if self._use.threads:
            from newslink.models.annotator import use_threads

            started = time.perf_counter()
            device_thread().submit(use_threads, self._use.threads).result()
            self._setup_seconds += time.perf_counter() - started  # This imports torch.

    def start_bundle(self) -> None:
        self._started = None

    def process(
        self,
        batch: Any,
        timestamp: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Iterator[Any]:
        result = device_thread().submit(self._apply, self._infer, batch)
        earlier, self._started = self._started, WindowedValue(result, timestamp, (window,), pane)
        if earlier:
            yield self._finished(earlier)
        if not self._use.overlap:
            yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[Any]:
        last, self._started = self._started, None
        if last:
            yield self._finished(last)

    def teardown(self) -> None:
        if self._started:
            self._started.value.cancel()

    def _infer(self, items: Sequence[Any]) -> Sequence[Any]:
        raise NotImplementedError

    def _finished(self, started: WindowedValue) -> WindowedValue:
        result: Future[ArticleBatch[Any]] = started.value
        try:
            return started.with_value(self._measured(result.result()))
        except DeviceError as error:
            if self._use.exit_on_failure:
                _log.error("%s; this worker exits, so that a new one takes its place", error)
                logging.shutdown()
                os._exit(1)
            raise


class Chunk(Step):
    """Finds each article's language, and cuts it into chunks of at most 4,096 tokens."""

    name = "chunk"

    def process(self, batch: ArticleBatch[Document]) -> Iterator[ArticleBatch[ChunkedDocument]]:
        Metrics.distribution(METRICS_NAMESPACE, "batch_size").update(len(batch.items))
        yield self._measured(self._apply(self._annotator.chunk, batch))


class RecognizeEntities(DeviceStep):
    """Runs the recognizer and decodes its CRF."""

    name = "recognize"

    def _infer(self, items: Sequence[ChunkedDocument | Reject]) -> Sequence[Any]:
        return self._annotator.recognize(items)


class FindCandidates(Step):
    """Looks each name up in the knowledge base."""

    name = "candidates"

    def process(
        self, batch: ArticleBatch[RecognizedDocument]
    ) -> Iterator[ArticleBatch[DocumentWithCandidates]]:
        yield self._measured(self._apply(self._annotator.find_candidates, batch))


class LinkEntities(DeviceStep):
    """Runs the Longformer, and ranks each name's candidates."""

    name = "link"

    def _infer(self, items: Sequence[DocumentWithCandidates | Reject]) -> Sequence[Any]:
        return self._annotator.rank(items)


class Decide(Step):
    """Calibrates the scores, and links each name or leaves it NIL."""

    name = "decide"

    def process(
        self, batch: ArticleBatch[RankedDocument]
    ) -> Iterator[ArticleBatch[AnnotatedDocument]]:
        decided = self._measured(self._apply(self._annotator.decide, batch))
        tally = decided.tally
        tally.rejects = Counter(item.reason for item in decided.items if isinstance(item, Reject))
        for item in decided.items:
            if not isinstance(item, Reject):
                tally.documents += 1
                tally.characters += len(item.document.text)
                tally.mentions += len(item.mentions)
                tally.linked += sum(mention.entity_id is not None for mention in item.mentions)
        counts = {"documents": tally.documents, "mentions": tally.mentions, "linked": tally.linked}
        counts |= {f"rejects_{reason}": count for reason, count in tally.rejects.items()}
        for name, count in counts.items():
            Metrics.counter(METRICS_NAMESPACE, name).inc(count)
        yield decided


STEPS: Sequence[type[Step]] = (Chunk, RecognizeEntities, FindCandidates, LinkEntities, Decide)
