"""`WriteTables` and `TableRows`."""

import os
import random
from collections.abc import Iterable
from datetime import UTC, datetime

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.transforms.window import FixedWindows, GlobalWindows

from newslink.models.core.errors import UserError
from newslink.models.core.records import AnnotatedDocument, Reject
from newslink.transforms.batches import BATCH_ARTICLES, BATCH_CHARACTERS, ArticleBatch, characters
from newslink.transforms.sinks.parquet import TableWriter
from newslink.transforms.sinks.rows import Row, RowContext, to_rows
from newslink.transforms.sinks.schemas import FORMAT_FILE, TABLES, OutputFormat
from newslink.transforms.sinks.staging import FileManifest
from newslink.transforms.sinks.write import Write

_EMPTY_FILE = "empty.parquet"


class WriteTables(beam.PTransform):  # type: ignore[misc]
    """Writes the results of `AnnotateEntities` as the mentions, documents and rejects tables.

    Workers write out of view, and a last step moves their files into the tables, so a bundle
    that the runner retries adds its rows once. It gives the paths of those files. Unlike
    `newslink run`, it keeps no record of progress: a job that fails starts from the beginning.

    Args:
        output: A folder, on any of Beam's file systems. `export` and `report` can read it.
        store_text: Keep each article's text in `documents`.
        append: Add to tables that already hold rows. Without it they are refused, since
            running a pipeline twice would double its records.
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
        if not self._append and _holds_rows(self.output):
            raise UserError(f"{self.output} already holds rows; name a new folder, or append")
        if results.is_bounded:
            results = results | "OneWindow" >> beam.WindowInto(GlobalWindows())
            gather = beam.combiners.ToList()
        else:
            # A stream's bundles are small, and would each make files of their own.
            results = (
                results
                | "Window" >> beam.WindowInto(FixedWindows(self._window_seconds))
                | "Shard" >> beam.WithKeys(_random_shard, self._shards)
                | "GatherWindow" >> beam.GroupByKey()
                | "Unshard" >> beam.FlatMapTuple(lambda _, shard: shard)
            )
            gather = beam.combiners.ToList().without_defaults()
        staging = FileSystems.join(self.output, "_staging")
        return (
            results
            | "Batch"
            >> beam.BatchElements(BATCH_CHARACTERS, BATCH_CHARACTERS, element_size_fn=_size)
            | "Wrap" >> beam.Map(_as_batch)
            | "Write" >> beam.ParDo(Write(staging, store_text=self._store_text))
            | "GatherManifests" >> gather
            | "Publish" >> beam.FlatMap(_publish, self.output)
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
    if FileSystems.exists(FileSystems.join(output, FORMAT_FILE)):
        return
    for table in TABLES:
        with FileSystems.create(FileSystems.join(output, table, _EMPTY_FILE)) as file:
            TableWriter(file, table).close()
    with FileSystems.create(FileSystems.join(output, FORMAT_FILE)) as file:
        file.write(OutputFormat().model_dump_json().encode())


def _holds_rows(output: str) -> bool:
    patterns = [FileSystems.join(output, table, "part-*") for table in TABLES]
    return any(match.metadata_list for match in FileSystems.match(patterns))


def _publish(manifests: list[FileManifest], output: str) -> Iterable[str]:
    """Safe to run again after a failure: a file that has been moved is passed over."""
    lay_out(output)
    published = []
    for table in TABLES:
        for manifest in manifests:
            if table in manifest.rows:
                published.append(FileSystems.join(output, table, f"part-{manifest.part}.parquet"))
                if FileSystems.exists(manifest.file(table)) or not FileSystems.exists(
                    published[-1]
                ):
                    FileSystems.rename([manifest.file(table)], published[-1:])
    return published


def _random_shard(result: AnnotatedDocument | Reject, shards: int) -> int:
    return random.randrange(shards)


def _size(result: AnnotatedDocument | Reject) -> int:
    """In characters, with a floor that also bounds the number of articles in a batch."""
    item = result if isinstance(result, Reject) else result.document
    return max(characters(item), BATCH_CHARACTERS // BATCH_ARTICLES)


def _as_batch(results: list[AnnotatedDocument | Reject]) -> ArticleBatch[AnnotatedDocument]:
    return ArticleBatch(results)


def _rows(result: AnnotatedDocument | Reject, table: str, store_text: bool) -> list[Row]:
    context = RowContext(processed_at=datetime.now(UTC), store_text=store_text)
    return to_rows(result, table, context)
