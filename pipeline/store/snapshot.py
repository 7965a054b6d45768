"""A fixed view of output folders in DuckDB, for the commands that read them."""

import contextlib
import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.pipeline.store.versions import add_versions
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.store.clock import read_resets
from newslink.transforms.store.parts import in_table, read_file
from newslink.transforms.store.state import check_output_folder
from newslink.transforms.store.view import FolderView, open_view

# Each thread holds buffers of its own, which cannot spill.
_MEGABYTES_A_THREAD = 250

# A full disk is a failed transaction or checkpoint, if it strikes as DuckDB writes its own file.
_FILE_ERRORS = (
    duckdb.IOException,
    duckdb.InvalidInputException,
    duckdb.TransactionException,
    duckdb.FatalException,
)


def sql_string(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


class Snapshot:
    """The views all_documents, all_mentions and all_rejects, and those of `add_versions`.

    Their `part` is the folder's number: two folders may hold different readings of one record_id.
    The table `erased` has the `doc_id` and `erased_at` of each erased document.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection, views: Sequence[FolderView]) -> None:
        self.connection = connection
        self.views = views
        self.execute = connection.execute
        self.sql = connection.sql
        self.register = connection.register

    def rows(self, query: str, **parameters: object) -> list[dict[str, Any]]:
        result = self.execute(query, parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def value(self, query: str, **parameters: object) -> Any:
        return self.execute(query, parameters).fetchall()[0][0]

    def read(self, table: str, columns: list[str], part: int | None = None) -> Iterator[pa.Table]:
        """The stored rows, a few megabytes at a time: DuckDB counts rows, however long they are."""
        for view in self.views if part is None else [self.views[part]]:
            for name in _parts(view, table):
                yield from read_file(view.files[name], name, columns)

    def copy(self, query: str, path: Path, options: str) -> None:
        self.execute(f"COPY ({query}) TO {sql_string(path)} ({options})")


def check_paths(
    locations: Sequence[str | files.Place], output: str | Path
) -> tuple[list[files.Place], Path]:
    """The distinct output folders to read, and the absolute path to write to."""
    folders = list(dict.fromkeys(check_output_folder(each) for each in locations))
    if "://" in str(output):
        raise UserError(f"--output takes a local path, not {output}")
    destination = Path(output).expanduser().resolve()
    for table in (folder / name for folder in folders for name in TABLES):
        if files.is_within(destination, table):
            raise UserError(f"--output must lie outside the table {table}")
    return folders, destination


@contextlib.contextmanager
def open_snapshot(
    folders: Sequence[files.Place], scratch: Path, memory_mb: int
) -> Iterator[Snapshot]:
    """Each folder as it was at one commit, whatever a job does to it meanwhile.

    What does not fit in `memory_mb` spills into `scratch`, where a bucket's tables go too.
    """
    with contextlib.ExitStack() as held:
        views = []
        for number, folder in enumerate(folders):
            views.append(held.enter_context(open_view(folder, scratch / f"folder-{number}")))
            if lost := views[-1].lost:
                raise UserError(f"{folder / min(lost)} is gone; `newslink verify` says what to do")
        snapshot = held.enter_context(snapshot_of(views, scratch, memory_mb))
        add_versions(snapshot.connection, views)
        yield snapshot


@contextlib.contextmanager
def snapshot_of(views: Sequence[FolderView], scratch: Path, memory_mb: int) -> Iterator[Snapshot]:
    settings: dict[str, Any] = {
        "memory_limit": f"{memory_mb}MB",
        "threads": max(1, min(os.cpu_count() or 1, memory_mb // _MEGABYTES_A_THREAD)),
        "autoinstall_known_extensions": False,
    }
    try:
        with duckdb.connect(scratch / "snapshot.duckdb", config=settings) as connection:
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            _add_erased(connection, views)
            for table in TABLES:
                scans = (_scan(part, view, table) for part, view in enumerate(views))
                connection.execute(f"CREATE VIEW stored_{table} AS {' UNION ALL '.join(scans)}")
                connection.execute(f"CREATE VIEW all_{table} AS FROM stored_{table}")
            yield Snapshot(connection, views)
    except duckdb.OutOfMemoryException:
        raise UserError(f"{memory_mb} MB is too little for this data: raise --memory-mb") from None
    except RuntimeError as error:
        # This is how DuckDB reports Ctrl-C.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    except _FILE_ERRORS as error:
        raise UserError(str(error).splitlines()[0]) from None


def _add_erased(connection: duckdb.DuckDBPyConnection, views: Sequence[FolderView]) -> None:
    schema = pa.schema([("doc_id", pa.string()), ("erased_at", pa.timestamp("us", tz="UTC"))])
    erased = (item for view in views for item in view.state.erased.items())
    rows = pa.Table.from_pylist([{"doc_id": one, "erased_at": at} for one, at in erased], schema)
    connection.from_arrow(rows).aggregate("doc_id, max(erased_at) AS erased_at").create("erased")


def _parts(view: FolderView, table: str) -> list[str]:
    return [name for name in in_table(view.files, table) if name.endswith(".parquet")]


def _scan(part: int, view: FolderView, table: str) -> str:
    # DuckDB sizes a table by its first file. Given the empty one, it would join by hashing
    # every mention.
    found = [view.files[name] for name in _parts(view, table)]
    largest_first = sorted(found, key=lambda file: -file.stat().st_size)
    paths = ", ".join(sql_string(glob.escape(str(file))) for file in largest_first)
    if not paths:
        raise UserError(f"{view.folder / table} has lost its files; restore them")
    options = f"hive_partitioning = false, union_by_name = {table == 'rejects'}"
    rows = f"SELECT {part} AS part, * FROM read_parquet([{paths}], {options})"
    if table == "rejects":
        # No file has this column before a job has upgraded the folder.
        rows += " UNION ALL BY NAME SELECT NULL::VARCHAR AS doc_id WHERE false"
    if table != "documents":
        return f"FROM ({rows})"
    latest = (
        f"CASE WHEN commit_seq < {reset.commit_seq} THEN TIMESTAMPTZ '{reset.time}' END"
        for reset in read_resets(view.folder)
    )
    true_time = f"least({', '.join(['processed_at', *latest])})"
    return (
        f"SELECT * REPLACE ({true_time} AS processed_at), stored.processed_at AS clock_time "
        f"FROM ({rows}) stored"
    )
