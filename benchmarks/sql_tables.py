"""Writes rows as MariaDB dumps a table of Wikipedia's."""

import gzip
import itertools
from collections.abc import Iterable
from pathlib import Path

_ROWS_A_STATEMENT = 10_000


def write_table(folder: Path, table: str, columns: str, rows: Iterable[str]) -> Path:
    """Each row is its SQL values, with commas between them."""
    path, rows = folder / f"enwiki-20260901-{table}.sql.gz", iter(rows)
    with gzip.open(path, "wt", 1, "utf-8") as file:
        definitions = ",\n".join(f"  `{column}` blob" for column in columns.split())
        file.write(f"-- MariaDB dump 10.19\nCREATE TABLE `{table}` (\n{definitions}\n);\n")
        while batch := list(itertools.islice(rows, _ROWS_A_STATEMENT)):
            values = "),\n(".join(batch)
            file.write(f"INSERT INTO `{table}` VALUES\n({values});\n")
        file.write("-- Dump completed\n")
    return path


def as_row(*values: str | float | None) -> str:
    return ",".join(map(_literal, values))


def _literal(value: str | float | None) -> str:
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
    return "NULL" if value is None else str(value)
