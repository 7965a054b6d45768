"""`newslink query`."""

from typing import Annotated

from typer import Argument, Option, Typer

from newslink.models.core.errors import UserError
from newslink.pipeline.cli.folder_flags import DEFAULT_MEMORY_MB, MemoryFlag, TrustIdsFlag


def register(app: Typer) -> None:
    app.command()(query)


def query(
    folders: Annotated[list[str], Argument(metavar="DIR...", help="Output of run or stream.")],
    sql: Annotated[
        str, Argument(metavar="SQL", help="A query of documents, mentions and rejects.")
    ],
    output: Annotated[
        str | None, Option(metavar="FILE", help="Write all rows to a .csv or .parquet file.")
    ] = None,
    max_rows: Annotated[int, Option(min=1, help="The most rows to print.")] = 1000,
    trust_ids: TrustIdsFlag = False,
    memory_mb: MemoryFlag = DEFAULT_MEMORY_MB,
) -> None:
    """Ask DuckDB about the current version of each article."""
    import duckdb

    from newslink.pipeline.store import results
    from newslink.pipeline.store.query import open_tables
    from newslink.pipeline.store.scratch import scratch_folder
    from newslink.pipeline.store.snapshot import check_paths

    path = check_paths(folders, output)[1] if output else None
    if path and path.suffix.lower() not in results.SUFFIXES:
        raise UserError(f"--output takes a name that ends in .csv or .parquet, not {output}")
    try:
        with open_tables(*folders, memory_mb=memory_mb, trust_ids=trust_ids) as tables:
            rows = results.select(tables, sql)
            if path:
                with scratch_folder(path.parent, ".newslink-query-") as scratch:
                    results.write_rows(rows, scratch / "rows", path.suffix.lower())
                    (scratch / "rows").replace(path)
            lines = [f"Wrote {output}"] if path else list(results.table_lines(rows, max_rows))
    except duckdb.Error as error:
        raise UserError(" ".join(str(error).partition("\n\nLINE")[0].split())) from None
    except OSError as error:
        raise UserError(f"cannot answer the query: {error}") from None
    print("\n".join(lines))
