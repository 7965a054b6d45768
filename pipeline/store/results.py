"""Runs a user's query, and prints or writes its rows."""

from collections.abc import Iterator
from pathlib import Path

import duckdb
from rich.cells import cell_len

from newslink.models.core.errors import UserError

SUFFIXES = (".csv", ".parquet")
_SHOWN_CHARACTERS = 80
# A spreadsheet would run a cell that begins with one of these.
_AS_TEXT = r"regexp_replace({}::VARCHAR, '^(\s*[=+\-@]|[\t\r])', '''\1')"


def select(connection: duckdb.DuckDBPyConnection, query: str) -> duckdb.DuckDBPyRelation:
    statements = connection.extract_statements(query)
    # A PIVOT first creates a type, so only the last statement must give rows.
    if not statements or statements[-1].type != duckdb.StatementType.SELECT:
        raise UserError("the SQL must be a query, such as: SELECT count(*) FROM documents")
    return connection.sql(query)


def table_lines(rows: duckdb.DuckDBPyRelation, limit: int) -> Iterator[str]:
    columns = (f"#{n}::VARCHAR" for n in range(1, len(rows.columns) + 1))
    cut = ", ".join(f"({column})[:{_SHOWN_CHARACTERS + 1}]" for column in columns)
    found = rows.limit(limit + 1).project(cut).fetchall()
    cells = [list(map(_shown, row)) for row in (rows.columns, *found[:limit])]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        yield "  ".join(padded).rstrip()
    if len(found) > limit:
        yield f"There are more than these {limit:,} rows; raise --max-rows, or give an --output."


def write_rows(rows: duckdb.DuckDBPyRelation, path: Path, suffix: str) -> None:
    if suffix == ".parquet":
        rows.write_parquet(str(path), compression="zstd", row_group_size=2048)
        return
    cells = []
    for number, (name, kind) in enumerate(zip(rows.columns, rows.types, strict=True), 1):
        is_text = kind.id in ("varchar", "enum", "blob", "union", "variant")
        header = "'" + name if name.lstrip().startswith(tuple("=+-@")) else name
        quoted = header.replace('"', '""')
        cells.append(f'{_AS_TEXT.format(f"#{number}") if is_text else f"#{number}"} AS "{quoted}"')
    rows.project(", ".join(cells)).write_csv(str(path), header=True)


def _shown(value: str | None) -> str:
    """An article's text must not move a terminal's cursor."""
    text = "".join(c if c.isprintable() else " " for c in value or "")
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"
