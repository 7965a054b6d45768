"""The Parquet files of the tables: their names, and reading them.

A part is named by its path in the folder, such as `documents/part-000000000007-00002.parquet`.
It never changes, and no name is used twice.
"""

import contextlib
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from newslink.models.core import files
from newslink.models.core.buckets import BucketError
from newslink.models.core.errors import UserError
from newslink.transforms.sinks.payloads import split_detail
from newslink.transforms.sinks.schemas import REJECTS, TABLES

_PART = re.compile(r"\w+/part-(\d{12})-(?:\d{5}|tier(\d+)-[0-9a-f]+)\.parquet")
_ROWS_A_READ = 256
_BYTES_A_READ = 8 << 20
_OLD_REJECTS = REJECTS.names[:-1]


class UnreadablePartError(UserError):
    def __init__(self, message: str, part: str = "") -> None:
        super().__init__(message)
        self.part = part


def committed_name(table: str, commit_seq: int, number: int) -> str:
    return f"{table}/part-{commit_seq:012d}-{number:05d}.parquet"


def rewritten_name(table: str, originals: Sequence[str], tier: int) -> str:
    last = max(map(last_commit, originals))
    return f"{table}/part-{last:012d}-tier{tier}-{uuid.uuid4().hex}.parquet"


def table_of(part: str) -> str:
    return part.partition("/")[0]


def last_commit(part: str) -> int:
    """No row of the part is of a later commit. 0 for a file that no commit added."""
    match = _PART.fullmatch(part)
    return int(match[1]) if match else 0


def tier_of(part: str) -> int:
    """How many times its rows have been merged."""
    match = _PART.fullmatch(part)
    return int(match[2] or 0) if match else 0


def list_parts(folder: files.Place) -> set[str]:
    """Those that readers see: pyarrow and Spark pass over names that begin with _ or a dot."""
    # A commit's documents appear last, so listing them first finds all their mentions.
    return {
        f"{table}/{name}"
        for table in reversed(TABLES)
        for name in files.names(folder / table)
        if name[0] not in "._"
    }


def in_table(parts: Iterable[str], table: str) -> list[str]:
    """Oldest first."""
    return sorted(part for part in parts if table_of(part) == table)


def open_part(folder: files.Place, part: str) -> contextlib.AbstractContextManager[pq.ParquetFile]:
    return _open(folder / part, part)


@contextlib.contextmanager
def _open(path: files.Place, part: str) -> Iterator[pq.ParquetFile]:
    table = table_of(part)
    try:
        with (
            files.open_to_read(path) as stream,
            pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False) as file,
        ):
            names = file.schema_arrow.names
            if names != TABLES[table].names and (table, names) != ("rejects", _OLD_REJECTS):
                raise UnreadablePartError(f"{path} does not have the columns of its table", part)
            yield file
    except BucketError:
        raise
    except (OSError, pa.ArrowInvalid) as error:
        cause = str(error).splitlines()[0]
        raise UnreadablePartError(f"cannot read {path}: {cause}", part) from error


def read_parts(
    folder: files.Place,
    parts: Iterable[str],
    columns: list[str] | None = None,
    *,
    commits: range | None = None,
) -> Iterator[pa.Table]:
    """A few rows at a time. Row groups that have no row of `commits` may be left out."""
    for part in parts:
        yield from read_file(folder / part, part, columns, commits=commits)


def read_file(
    path: files.Place, part: str, columns: list[str] | None = None, *, commits: range | None = None
) -> Iterator[pa.Table]:
    """The same for a part that lies elsewhere. `part` may be only its table's name."""
    with _open(path, part) as file:
        footer = file.metadata
        lacks_ids = not columns and file.schema_arrow.names == _OLD_REJECTS
        groups = range(footer.num_row_groups) if commits is None else _groups_with(footer, commits)
        # One at a time, since a batch across row groups could hold hundreds of long articles.
        for number in groups:
            group = footer.row_group(number)
            fitting = _BYTES_A_READ * group.num_rows // max(group.total_byte_size, 1)
            size = max(1, min(_ROWS_A_READ, fitting))
            for batch in file.iter_batches(size, [number], columns, use_threads=False):
                yield _with_ids(batch) if lacks_ids else pa.Table.from_batches([batch])


def _with_ids(rejects: pa.RecordBatch) -> pa.Table:
    rows = rejects.to_pylist()
    for row in rows:
        row["detail"], row["doc_id"] = split_detail(row["detail"], row["payload"])
    return pa.Table.from_pylist(rows, REJECTS)


def _groups_with(footer: pq.FileMetaData, commits: range) -> list[int]:
    index = footer.schema.names.index("commit_seq")
    bounds = (footer.row_group(n).column(index).statistics for n in range(footer.num_row_groups))
    return [
        n for n, b in enumerate(bounds) if b and b.min < commits.stop and b.max >= commits.start
    ]


def column_bounds(folder: files.Place, part: str, column: str) -> tuple[Any, Any] | None:
    """The least and the greatest value, from the footer. None for a part with no rows."""
    with open_part(folder, part) as file:
        footer = file.metadata
    index = footer.schema.names.index(column)
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    bounds = [group.column(index).statistics for group in groups if group.num_rows]
    return (min(b.min for b in bounds), max(b.max for b in bounds)) if bounds else None
