"""The DoFn that writes Parquet on the workers."""

import contextlib
import itertools
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, BinaryIO

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.utils.windowed_value import WindowedValue

from newslink.models.core.records import AnnotatedDocument, Reject, stable_id
from newslink.transforms.batches import METRICS_NAMESPACE, ArticleBatch
from newslink.transforms.sinks.parquet import TableWriter
from newslink.transforms.sinks.rows import RowContext, record_id, to_table
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.sinks.staging import FileManifest, create_staged

# Of rows in memory; compressed, a file takes a third of this or less.
_PART_BYTES = 1 << 30

CreateFile = Callable[[str], contextlib.AbstractContextManager[BinaryIO]]


@beam.typehints.with_input_types(Any)  # Beam does not match ArticleBatch to ArticleBatch[T].
class Write(beam.DoFn):  # type: ignore[misc]
    """Writes a bundle's batches to new files in `staging`, and gives their `FileManifest`.

    A job's batches go to the folder of their task instead.
    Nothing is in view until the driver or `WriteTables` commits the files.
    """

    def __init__(
        self, staging: str = "", *, store_text: bool = True, create: CreateFile = create_staged
    ) -> None:
        self._staging = staging
        self._create = create
        self._store_text = store_text

    def setup(self) -> None:
        self._part: _Part | None = None
        self._processed_at = datetime.now(UTC)

    def process(
        self, batch: ArticleBatch[AnnotatedDocument], window: Any = beam.DoFn.WindowParam
    ) -> Iterator[FileManifest]:
        part = self._part
        if part and batch.index == 0 and (part.size >= _PART_BYTES or part.window != window):
            yield from self.finish_bundle()
        staging = str(batch.context.folder) if batch.context else self._staging
        self._part = self._part or _Part(staging, self._create, window)
        try:
            self._part.add(batch, self._contexts(batch))
        except BaseException:
            self.teardown()
            raise

    def finish_bundle(self) -> Iterator[Any]:
        part, self._part = self._part, None
        if part:
            yield WindowedValue(part.finish(), part.window.max_timestamp(), (part.window,))

    def teardown(self) -> None:
        part, self._part = self._part, None
        if part:
            # Files with no manifest are never used, and the cause is already being raised.
            with contextlib.suppress(OSError):
                part.close()

    def _contexts(self, batch: ArticleBatch[AnnotatedDocument]) -> list[RowContext]:
        if batch.context:
            return [batch.context.rows[_source(item)] for item in batch.items]
        contexts = []
        for _, items in itertools.groupby(batch.items, _source):
            # Of two versions of an article, the one with the later time is current.
            earliest = self._processed_at + timedelta(microseconds=1)
            self._processed_at = max(datetime.now(UTC), earliest)
            context = RowContext(processed_at=self._processed_at, store_text=self._store_text)
            contexts += [context for _ in items]
        return contexts


def _source(item: AnnotatedDocument | Reject) -> str:
    return item.source if isinstance(item, Reject) else item.document.source


class _Part:
    """The open files of one manifest."""

    def __init__(self, staging: str, create: CreateFile, window: Any) -> None:
        self._create = create
        self.window = window
        self.size = 0
        self._manifest = FileManifest(staging, uuid.uuid4().hex)
        self._files = contextlib.ExitStack()
        self._writers: dict[str, TableWriter] = {}
        # The task that is partly written, and the index of its next batch.
        self._expected: tuple[int, int] | None = None
        self._record_ids: set[str] = set()

    def add(self, batch: ArticleBatch[AnnotatedDocument], contexts: list[RowContext]) -> None:
        started = time.perf_counter()
        results = list(zip(batch.items, contexts, strict=True))
        if not batch.context:
            # A user's pipeline may give one record twice.
            results = [each for each in results if self._is_new(record_id(*each))]
        for item, row_context in results:
            self._note(item, row_context)
        for table in TABLES:
            rows = to_table(results, table)
            if rows.num_rows:
                self._writer(table).write(rows)
                self.size += rows.nbytes
        if context := batch.context:
            if (context.number, batch.index) != (self._expected or (context.number, 0)):
                raise RuntimeError("the runner did not keep a task's batches together")
            self._expected = None if batch.is_last else (context.number, batch.index + 1)
            if batch.is_last:
                self._manifest.tasks.append(context.number)
                context.mark_written()
        self._manifest.tally.add(batch.tally)
        self._manifest.tally.spend("write", time.perf_counter() - started)

    def finish(self) -> FileManifest:
        started = time.perf_counter()
        self.close()
        if self._expected:
            raise RuntimeError("the runner did not keep a task's batches together")
        self._manifest.digest = stable_id(*sorted(self._record_ids))
        self._manifest.tally.spend("write", time.perf_counter() - started)
        for table, writer in self._writers.items():
            self._manifest.rows[table] = writer.rows
            Metrics.counter(METRICS_NAMESPACE, f"rows_{table}").inc(writer.rows)
        return self._manifest

    def close(self) -> None:
        self._files.close()

    def _is_new(self, key: str) -> bool:
        is_new = key not in self._record_ids
        self._record_ids.add(key)
        return is_new

    def _note(self, item: AnnotatedDocument | Reject, context: RowContext) -> None:
        record, manifest = item if isinstance(item, Reject) else item.document, self._manifest
        source, at = record.source, record.position
        start, stop = manifest.positions.get(source, (at, at))
        manifest.positions[source] = min(start, at), max(stop, at + 1)
        manifest.began_at = min(manifest.began_at, context.processed_at)
        if record.former_ids and record.doc_id:
            ids = dict.fromkeys(record.former_ids, record.doc_id)
            manifest.former_ids.setdefault(source, {}).update(ids)

    def _writer(self, table: str) -> TableWriter:
        if table not in self._writers:
            file = self._files.enter_context(self._create(self._manifest.file(table)))
            self._writers[table] = TableWriter(file, table)
            self._files.callback(self._writers[table].close)
        return self._writers[table]
