"""The element that passes between our DoFns: a batch of articles, sized for the models.

Rejects stay in their batch. A second output would need a branch in the pipeline, and Beam's Dask
runner sends every element down every branch.
"""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import apache_beam as beam
from apache_beam.utils.windowed_value import WindowedValue

from newslink.models.core.records import Document, Reject
from newslink.transforms.sinks.staging import TaskContext
from newslink.transforms.tally import Tally

BATCH_ARTICLES = 256
BATCH_CHARACTERS = 1_000_000
METRICS_NAMESPACE = "newslink"
_USUAL_ARTICLE_BYTES = 20_000

Article = TypeVar("Article")


@dataclass(frozen=True)
class ArticleBatch(Generic[Article]):
    items: Sequence[Article | Reject]
    tally: Tally = field(default_factory=Tally)
    # In `run` and `stream`: the task that was read, and which of its batches this is.
    context: TaskContext | None = None
    index: int = 0
    is_last: bool = True
    # After `Batch`: the timestamp, windows and pane of each item, for `Unbatch` to restore.
    windowing: Sequence[tuple[Any, ...]] = ()


class BatchCoder(beam.coders.Coder):  # type: ignore[misc]
    """Pickles a batch that leaves its worker, and only guesses the size of one that stays.

    For its statistics, Beam would encode the first elements out of every step. With batches that
    hold candidates, that costs as much as finding the candidates.
    """

    def encode(self, value: ArticleBatch[Any]) -> bytes:
        return pickle.dumps(value)

    def decode(self, encoded: bytes) -> Any:
        return pickle.loads(encoded)

    def estimate_size(self, value: ArticleBatch[Any]) -> int:
        return _USUAL_ARTICLE_BYTES * len(value.items)


beam.coders.registry.register_coder(ArticleBatch, BatchCoder)


def characters(item: Document | Reject) -> int:
    if isinstance(item, Reject):
        return 0
    return sum(len(text or "") for text in (item.text, item.title, *item.extra.values()))


class Batch(beam.DoFn):  # type: ignore[misc]
    """Gathers a bundle's articles. Beam's BatchElements would forget their timestamps."""

    def __init__(self, batch_size: int) -> None:
        self._batch_size = batch_size

    def start_bundle(self) -> None:
        self._held: list[WindowedValue] = []
        self._characters = 0

    def process(
        self,
        item: Document | Reject,
        timestamp: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Iterator[Any]:
        self._held.append(WindowedValue(item, timestamp, (window,), pane))
        self._characters += characters(item)
        if len(self._held) >= self._batch_size or self._characters >= BATCH_CHARACTERS:
            yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[Any]:
        held = self._held
        self.start_bundle()
        if held:
            windowing = [(value.timestamp, value.windows, value.pane_info) for value in held]
            earliest = min(held, key=lambda value: value.timestamp)
            yield earliest.with_value(ArticleBatch([v.value for v in held], windowing=windowing))


@beam.typehints.with_input_types(Any)  # Beam does not take Any for a type variable.
class Unbatch(beam.DoFn):  # type: ignore[misc]
    def process(self, batch: ArticleBatch[Any]) -> Iterator[Any]:
        if not batch.windowing:
            yield from batch.items
            return
        for item, windowing in zip(batch.items, batch.windowing, strict=True):
            yield WindowedValue(item, *windowing)
