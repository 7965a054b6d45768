"""Readers of Parquet and Arrow, which take only the columns that are used."""

import itertools
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

from newslink.models.formats.parquet import open_parquet, read_batches
from newslink.models.formats.records import Malformed, Record, column_key
from newslink.transforms.sources.fields import ArticleFields
from newslink.transforms.sources.files.listing import InputFile
from newslink.transforms.sources.files.parquet_rows import batch_records
from newslink.transforms.sources.files.reader import Reader, RowGroup
from newslink.transforms.sources.options import InputOptions

_BATCH_ROWS = 32
_HEAD_ROWS = 100
# A column that takes more bytes a row holds neither dates nor URLs.
_SMALL_CELL_BYTES = 500
_ARROW_FILE_MAGIC = b"ARROW1"


class _Columnar(Reader):
    _schema: pa.Schema

    def samples(self) -> Iterator[Record]:
        yield self._outline(self._schema, "")

    def _outline(self, fields: Any, prefix: str) -> dict[str, Any]:
        outline: dict[str, Any] = {}
        for field in fields:
            path = f"{prefix}{column_key(field.name)}."
            if pa.types.is_struct(field.type):
                outline[field.name] = self._outline(field.type, path)
            elif pa.types.is_map(field.type):  # Any row may have any key.
                wanted = map(column_key, self._options.columns)
                keys = (name.removeprefix(path) for name in wanted if name.startswith(path))
                outline[field.name] = dict.fromkeys(keys)
            else:
                outline[field.name] = None
        return outline

    def _used_columns(self, sizes: dict[str, float]) -> list[str]:
        """`sizes` has the bytes that a cell of each column takes on average."""
        fields = ArticleFields(self._outline(self._schema, ""), self._options)
        wanted = [f"{column_key(name)}." for name in (*self._options.columns, *fields.known())]
        # The dates or the URLs may be under a name that is not known, and that has to be said.
        is_lacking = not (fields.has("published") and fields.has("url"))
        return [
            name
            for name in self._schema.names
            if any(path.startswith(f"{column_key(name)}.") for path in wanted)
            or (is_lacking and sizes.get(name, _SMALL_CELL_BYTES) < _SMALL_CELL_BYTES)
        ]

    def _flat_columns(self) -> set[str]:
        """Those of a type that a date or a URL may have."""
        kinds = [pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view]
        kinds += [pa.types.is_timestamp, pa.types.is_date, pa.types.is_integer]
        return {field.name for field in self._schema if any(is_of(field.type) for is_of in kinds)}


class ParquetReader(_Columnar):
    def __init__(self, file: InputFile, stream: IO[bytes], options: InputOptions) -> None:
        super().__init__(file, stream, options)
        self._parquet = open_parquet(stream)
        self._schema = self._parquet.schema_arrow

    def head(self) -> Iterator[Record | Malformed]:
        return itertools.islice(self.records(0), _HEAD_ROWS)

    def records(self, start: int, numbering: str | None = None) -> Iterator[Record | Malformed]:
        position = 0
        for index, group in enumerate(self.row_groups()):
            end = position + group.rows
            if end > start:
                columns = self._used_columns(self._cell_sizes(index))
                for batch in read_batches(self._parquet, self._stream, index, columns, _BATCH_ROWS):
                    unread = batch.slice(min(max(start - position, 0), len(batch)))
                    position += len(batch)
                    yield from batch_records(unread)
                if position != end:
                    raise OSError(f"row group {index} has fewer rows than its footer says")
            position = end

    def row_groups(self) -> list[RowGroup]:
        groups = map(self._parquet.metadata.row_group, range(self._parquet.num_row_groups))
        return [RowGroup(group.num_rows, group.total_byte_size) for group in groups]

    def _cell_sizes(self, index: int) -> dict[str, float]:
        group, flat = self._parquet.metadata.row_group(index), self._flat_columns()
        return {
            chunk.path_in_schema: chunk.total_uncompressed_size / max(group.num_rows, 1)
            for chunk in map(group.column, range(group.num_columns))
            if chunk.path_in_schema in flat
        }


class ArrowReader(_Columnar):
    def __init__(self, file: InputFile, stream: IO[bytes], options: InputOptions) -> None:
        super().__init__(file, stream, options)
        self._schema, self._batches = _open_arrow(stream)

    def head(self) -> Iterator[Record | Malformed]:
        with self._file.open() as stream:
            yield from itertools.islice(self._rows(_open_arrow(stream)[1], 0), _HEAD_ROWS)

    def records(self, start: int, numbering: str | None = None) -> Iterator[Record | Malformed]:
        return self._rows(self._batches, start)

    def _rows(self, batches: Iterator[pa.RecordBatch], start: int) -> Iterator[Record | Malformed]:
        for batch in batches:
            # Arrow trusts a batch's offsets, and would read outside it if they were damaged.
            batch.validate(full=True)
            sizes = {name: batch[name].nbytes / max(len(batch), 1) for name in self._flat_columns()}
            used = batch.select(self._used_columns(sizes))
            for offset in range(start, len(batch), _BATCH_ROWS):
                yield from batch_records(used.slice(offset, _BATCH_ROWS))
            start = max(start - len(batch), 0)


def _open_arrow(stream: IO[bytes]) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """A file and a stream share their extensions."""
    is_file = stream.read(len(_ARROW_FILE_MAGIC)) == _ARROW_FILE_MAGIC
    stream.seek(0)
    if is_file:
        file = pa.ipc.open_file(stream)
        return file.schema, map(file.get_batch, range(file.num_record_batches))
    batches = pa.ipc.open_stream(stream)
    return batches.schema, iter(batches)
