"""Reads MediaWiki's tables from the SQL files that MariaDB's dump program writes.

The rows of an INSERT are nearly CSV, so Arrow parses them and Python never sees a single row.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from newslink.models.core.errors import UserError
from newslink.models.kb.dumps.files import MAX_RECORD_BYTES, read_chunks, read_head

# Text is read as bytes, since MediaWiki stores it so and some values are not UTF-8.
_BYTES, _INTEGER = pa.binary(), pa.int64()
NEEDED_COLUMNS = {
    "redirect": {
        "rd_from": _INTEGER,
        "rd_namespace": _INTEGER,
        "rd_title": _BYTES,
        "rd_interwiki": _BYTES,
        "rd_fragment": _BYTES,
    },
    "geo_tags": {
        "gt_page_id": _INTEGER,
        "gt_globe": _BYTES,
        "gt_primary": _INTEGER,
        "gt_lat": pa.float64(),
        "gt_lon": pa.float64(),
        "gt_country": _BYTES,
    },
    "page_props": {"pp_page": _INTEGER, "pp_propname": _BYTES, "pp_value": _BYTES},
    "langlinks": {"ll_from": _INTEGER, "ll_lang": _BYTES, "ll_title": _BYTES},
    "page": {
        "page_id": _INTEGER,
        "page_namespace": _INTEGER,
        "page_title": _BYTES,
        "page_is_redirect": _INTEGER,
    },
}
"""By table, the smallest first, so that a damaged file is likely to be found early."""
OPTIONAL_TABLES = {"geo_tags"}

_CHUNK_BYTES = 16 << 20
_FILE_NAME = re.compile(r"(?P<wiki>[a-z_]+wiki)-(?P<date>\d{8}|latest)-")
_DATABASE = re.compile(rb"^-- Host: .* Database: ([a-z]{2,3}wiki)\s*$", re.MULTILINE)
_CREATE_TABLE = re.compile(
    rb"^CREATE TABLE (?:IF NOT EXISTS )?`(\w+)` \((.*?)^\)", re.MULTILINE | re.DOTALL
)
_COLUMN = re.compile(rb"^\s*`(\w+)`", re.MULTILINE)
_INSERT = re.compile(
    rb"^(?:INSERT|REPLACE)[A-Z ]* INTO `(\w+)`(?: \([^)]*\))? VALUES\s*\(", re.MULTILINE
)
_HEXADECIMAL_ROW = re.compile(rb"VALUES\s*\([\d,-]+0x")
# If a dump has the first of a pair, it has the second after its last row.
_OPENINGS_AND_ENDINGS = (
    (re.compile(rb"^-- (MySQL|MariaDB) dump \d", re.MULTILINE), b"-- Dump completed"),
    (re.compile(rb"DISABLE KEYS \*/;"), b"ENABLE KEYS"),
)
# An escaped backslash is matched too, lest its second half be taken for the start of an escape.
_CONTROL_ESCAPE = re.compile(rb"\\[\\0nrZ]")
_ROW_BREAK = b"),("
_CSV_DIALECT = csv.ParseOptions(quote_char="'", escape_char="\\", newlines_in_values=True)


@dataclass(frozen=True)
class SqlTable:
    path: Path
    name: str
    columns: tuple[str, ...]
    endings: tuple[bytes, ...]
    """What the end of the file holds if it is whole."""


def recognize_table(path: Path) -> SqlTable | None:
    """None unless the file's name ends in .sql, or in that and a compression's suffix."""
    if not path.is_file() or not re.search(r"\.sql(\.(gz|bz2|zst|lz4))?$", path.name.lower()):
        return None
    head = read_head(path)
    if not (created := _CREATE_TABLE.search(head)):
        raise UserError(f"{path} is cut short or is no SQL dump: it has no CREATE TABLE")
    name, columns = created[1].decode(), tuple(map(bytes.decode, _COLUMN.findall(created[2])))
    if name not in NEEDED_COLUMNS:
        raise UserError(f"{path} holds the table {name}; only {', '.join(NEEDED_COLUMNS)} are read")
    if missing := [column for column in NEEDED_COLUMNS[name] if column not in columns]:
        raise UserError(f"{path} has no column {missing[0]}")
    named, database = _FILE_NAME.match(path.name), _DATABASE.search(head)
    wiki = named["wiki"] if named else database[1].decode() if database else "enwiki"
    if wiki != "enwiki":
        raise UserError(f"{path} is from {wiki}; only the English Wikipedia's tables are read")
    if _HEXADECIMAL_ROW.search(head):
        raise UserError(f"{path} has its text in hexadecimal; dump it without --hex-blob")
    endings = tuple(ending for opening, ending in _OPENINGS_AND_ENDINGS if opening.search(head))
    return SqlTable(path, name, columns, endings)


def one_of_each(tables: Sequence[SqlTable]) -> list[SqlTable]:
    """The tables of one dump, in the order to read them."""
    by_name: dict[str, SqlTable] = {}
    for table in tables:
        if (other := by_name.setdefault(table.name, table)) != table:
            raise UserError(f"{other.path} and {table.path} both hold the table {table.name}")
    if missing := [name for name in NEEDED_COLUMNS if name not in {*by_name, *OPTIONAL_TABLES}]:
        raise UserError(f"a build from Wikipedia's tables also needs {' and '.join(missing)}")
    dates = {named["date"] for table in tables if (named := _FILE_NAME.match(table.path.name))}
    if len(dates) > 1:
        raise UserError(f"the tables are from different dumps: {' and '.join(sorted(dates))}")
    return [by_name[name] for name in NEEDED_COLUMNS if name in by_name]


def read_rows(
    table: SqlTable, on_progress: Callable[[int], None], chunk_bytes: int = _CHUNK_BYTES
) -> Iterator[pa.Table]:
    """Yields the needed columns. Line breaks and other escaped controls become spaces."""
    rest = tail = b""
    for chunk in read_chunks(table.path, chunk_bytes, on_progress):
        # A dump escapes the line breaks within values, so those that it has are between them.
        chunk = chunk.replace(b"\r", b"")
        tail = (tail + chunk[-4096:])[-4096:]
        *statements, rest = (rest + chunk).split(b";\n")
        if len(rest) > MAX_RECORD_BYTES:
            raise UserError(f"{table.path} has a statement of over {MAX_RECORD_BYTES >> 20} MB")
        yield from _parse(table, statements)
    if rest.endswith(b";"):
        yield from _parse(table, [rest[:-1]])
    elif any(line.strip() and not line.startswith(b"--") for line in rest.split(b"\n")):
        raise UserError(f"{table.path} is cut short: it ends within a statement")
    if not all(ending in tail for ending in table.endings):
        raise UserError(f"{table.path} is cut short: the lines that end a dump are missing")


def _parse(table: SqlTable, statements: Sequence[bytes]) -> Iterator[pa.Table]:
    values = []
    for statement in statements:
        if insert := _INSERT.search(statement):
            if insert[1].decode() != table.name:
                raise UserError(f"{table.path} holds several tables; dump each to its own file")
            values.append(statement[insert.end() : -1])
        elif statement.startswith(b"("):
            raise UserError(f"{table.path} is damaged: it has rows outside any INSERT")
    if not values:
        return
    text = b"\n".join([*values, b""]).replace(b"),\n(", b"\n").replace(_ROW_BREAK, b"\n")
    text = text.replace(b",_binary '", b",'")  # MySQL marks binary strings so.
    text = _CONTROL_ESCAPE.sub(lambda escape: escape[0] if escape[0] == b"\\\\" else b" ", text)
    types = NEEDED_COLUMNS[table.name]
    try:
        rows = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=table.columns, use_threads=False, block_size=len(text)),
            _CSV_DIALECT,
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=["NULL"],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid as error:
        raise UserError(f"{table.path} is damaged: {str(error)!r:.200}") from error
    yield pa.table([_with_row_breaks(column) for column in rows.columns], rows.column_names)


def _with_row_breaks(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Undoes the marking of rows where it struck within a value."""
    return pc.replace_substring(column, b"\n", _ROW_BREAK) if column.type == _BYTES else column
