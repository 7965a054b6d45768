"""`WriteTables` and `TableRows`."""

import os
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, BinaryIO

import apache_beam as beam
from apache_beam.transforms.window import FixedWindows, GlobalWindows

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.models.core.options import ModelOptions
from newslink.models.core.records import AnnotatedDocument, Reject
from newslink.transforms.batches import BATCH_ARTICLES, BATCH_CHARACTERS, ArticleBatch, characters
from newslink.transforms.sinks.rows import Row, RowContext, to_rows
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.sinks.staging import FileManifest, create_staged
from newslink.transforms.sinks.write import Write
from newslink.transforms.store.append import append, as_writer
from newslink.transforms.store.history import StoredOptions
from newslink.transforms.store.layout import INCOMING, empty_part
from newslink.transforms.store.parts import list_parts


class WriteTables(beam.PTransform):  # type: ignore[misc]
    """Writes the results of `AnnotateEntities` as the mentions, documents and rejects tables.

    Workers write out of view, and a last step commits their files as `newslink run` does. It
    leaves out erased articles, and records that the folder holds already, so a retry adds nothing.
    It gives the paths of the files. A job that fails starts from the beginning.

    Args:
        output: A folder on a disk or in a bucket.
        store_text: Keep each article's text in `documents`.
        append: Add to tables that already hold rows. Without it they are refused.
        window_seconds: For unbounded input, how often files are added.
        shards: For unbounded input, how many workers can write a window at once.
    """

    def __init__(
        self,
        output: str | os.PathLike[str],
        *,
        store_text: bool = True,
        append: bool = False,
        window_seconds: int = 300,
        shards: int = 1,
    ) -> None:
        super().__init__()
        self.output = os.fspath(output)
        self._store_text = store_text
        self._append = append
        self._window_seconds = window_seconds
        self._shards = shards

    def expand(self, results: beam.PCollection) -> beam.PCollection:
        path, options = files.folder_path(self.output), _options_behind(results)
        if not self._append and _holds_rows(path):
            raise UserError(f"{self.output} already holds rows; name a new folder, or append")
        if results.is_bounded:
            results = results | "OneWindow" >> beam.WindowInto(GlobalWindows())
            gather = beam.combiners.ToList()
        else:
            # A stream's bundles are small, and would each make files of their own.
            results = (
                results
                | "Window" >> beam.WindowInto(FixedWindows(self._window_seconds))
                | "Shard" >> beam.WithKeys(_shard, self._shards)
                | "GatherWindow" >> beam.GroupByKey()
                | "Unshard" >> beam.FlatMapTuple(lambda _, shard: shard)
            )
            gather = beam.combiners.ToList().without_defaults()
        write = Write(str(path / INCOMING), store_text=self._store_text, create=_create)
        return (
            results
            | "Batch"
            >> beam.BatchElements(BATCH_CHARACTERS, BATCH_CHARACTERS, element_size_fn=_size)
            | "Wrap" >> beam.Map(_as_batch)
            | "Write" >> beam.ParDo(write)
            | "GatherManifests" >> gather
            | "Publish" >> beam.FlatMap(_publish, str(path), options)
        )


class TableRows(beam.PTransform):  # type: ignore[misc]
    """From the results of `AnnotateEntities` to the rows of one table, for a sink of your own.

    Args:
        table: "mentions", "documents" or "rejects". The attribute `schema` is its pyarrow schema.
        store_text: Keep each article's text in `documents`.
    """

    def __init__(self, table: str, *, store_text: bool = True) -> None:
        if table not in TABLES:
            raise ValueError(f"no table {table!r}; there are {', '.join(TABLES)}")
        super().__init__(f"TableRows({table})")
        self.schema = TABLES[table]
        self._table = table
        self._store_text = store_text

    def expand(self, results: beam.PCollection) -> beam.PCollection:
        return results | beam.FlatMap(_rows, self._table, self._store_text)


def lay_out(output: str) -> None:
    """Gives each table its schema, and marks the folder as one that newslink can read."""
    as_writer(files.folder_path(output), lambda _: None)


def _holds_rows(path: files.Place) -> bool:
    parts = list_parts(path) - set(map(empty_part, TABLES))
    return any(part.partition("/")[2].startswith("part-") for part in parts)


def _options_behind(results: Any) -> StoredOptions | None:
    """Those of the `AnnotateEntities` that the results come from, for the folder to remember."""
    step = results.producer
    while step:
        outer = step
        while outer:
            if isinstance(options := getattr(outer.transform, "options", None), ModelOptions):
                return StoredOptions.of(replace(options, lang=None))
            outer = outer.parent
        step = step.inputs[0].producer if step.inputs else None
    return None


def _create(path: str) -> AbstractContextManager[BinaryIO]:
    files.make_folder(files.place(path).parent)
    return create_staged(path)


def _publish(
    manifests: list[FileManifest], output: str, options: StoredOptions | None
) -> Iterable[str]:
    return append(files.place(output), manifests, options)


def _shard(result: AnnotatedDocument | Reject, shards: int) -> int:
    """The same on every try."""
    record = result if isinstance(result, Reject) else result.document
    return zlib.crc32(ascii((record.source, record.position, record.doc_id)).encode()) % shards


def _size(result: AnnotatedDocument | Reject) -> int:
    """In characters, with a floor that also bounds the number of articles in a batch."""
    item = result if isinstance(result, Reject) else result.document
    return max(characters(item), BATCH_CHARACTERS // BATCH_ARTICLES)


def _as_batch(results: list[AnnotatedDocument | Reject]) -> ArticleBatch[AnnotatedDocument]:
    return ArticleBatch(results)


def _rows(result: AnnotatedDocument | Reject, table: str, store_text: bool) -> list[Row]:
    context = RowContext(processed_at=datetime.now(UTC), store_text=store_text)
    return to_rows(result, table, context)
