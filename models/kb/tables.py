"""Opens a file of entities, whatever its format, as rows under their column keys."""

import contextlib
import functools
import itertools
import json
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from newslink.models.core.errors import UserError
from newslink.models.formats.compression import decompress, format_suffix
from newslink.models.formats.csv_header import MissingColumnError
from newslink.models.formats.csv_table import CsvTable
from newslink.models.formats.json_lines import read_json_lines
from newslink.models.formats.lines import NOT_UTF8, is_utf8, open_lines, read_lines
from newslink.models.kb.entity_rows import field_names

_FORMATS = {
    ".jsonl": "json", ".ndjson": "json", ".json": "json",
    ".csv": "csv", ".tsv": "csv", ".txt": "csv", ".zip": "csv",
    ".parquet": "parquet", ".pq": "parquet",
}  # fmt: skip
# A list of rows, or the two shapes in which the SEC publishes a table.
_JSON_DOCUMENT = re.compile(rb'(\xef\xbb\xbf)?\s*(\[|\{\s*"(\d+"\s*:\s*\{|fields"\s*:\s*\[))')
COLUMN_ADVICE = "`--column id=COLUMN --column name=COLUMN` on `kb build` or `kb add` maps them"
_Rows = Iterator[tuple[int, Mapping[str, Any]]]


class Table(NamedTuple):
    columns: list[str]
    """As written. In JSON, they are the first row's."""
    rows: _Rows
    """Each after its place in the file."""
    separator: str | None = None
    """That of a CSV file."""


def _format_of(path: Path) -> str:
    if format_suffix(path) not in _FORMATS:
        raise UserError(
            f"{path} is not an entity file: its name must end in .jsonl, .csv or .parquet"
        )
    return _FORMATS[format_suffix(path)]


def place_word(path: Path) -> str:
    return "row" if _format_of(path) == "parquet" or _is_json_document(path) else "line"


def open_table(path: Path, required: Collection[str], known: Collection[str]) -> Table:
    """A CSV file's header has one of the `required` keys, and more `known` ones than a title."""
    match _format_of(path):
        case "csv":
            return _csv_table(path, required, known)
        case "parquet":
            return _parquet_table(path)
    rows = _document_rows(path) if _is_json_document(path) else read_json_lines(path)
    first = list(itertools.islice(rows, 1))
    return Table(list(first[0][1]) if first else [], _keyed(path, itertools.chain(first, rows)))


def _keyed(path: Path, rows: _Rows) -> _Rows:
    for place, row in rows:
        try:
            yield place, {key: row[column] for column, key in field_names(tuple(row)).items()}
        except ValueError as error:
            raise UserError(f"{path}, {place_word(path)} {place}: {error}") from error


def _keys(path: Path, columns: list[str]) -> dict[str, str]:
    try:
        return field_names(tuple(columns))
    except ValueError as error:
        raise UserError(f"{path}: {error}") from error


@contextlib.contextmanager
def _zipped_lines(path: Path) -> Iterator[Iterator[str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            # A Mac adds a hidden twin of each file.
            files = (one.filename for one in archive.infolist() if not one.is_dir())
            names = [name for name in files if not Path(name).name.startswith(".")]
            if len(names) != 1 or _FORMATS.get(format_suffix(Path(names[0]))) != "csv":
                raise UserError(f"{path} must hold one CSV file and nothing else; unpack it")
            with read_lines(archive.open(names[0]), Path(names[0])) as lines:
                yield lines
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise UserError(f"cannot read {path}: {error}") from error


def _csv_table(path: Path, required: Collection[str], known: Collection[str]) -> Table:
    opener = _zipped_lines if format_suffix(path) == ".zip" else open_lines
    try:
        table = CsvTable(
            functools.partial(opener, path),
            str(path),
            required=required,
            known=known,
            quoting_advice="remove the quote, or save the file with commas and standard quoting",
        )
    except MissingColumnError as error:
        raise UserError(f"{error}. {COLUMN_ADVICE}") from error
    columns = table.header.columns
    indexes = {key: columns.index(name) for name, key in _keys(path, columns).items()}

    def rows() -> _Rows:
        for line, cells, problem, *_ in table:
            if problem:
                raise UserError(f"{path}, line {line}: {problem}")
            yield line, {key: cells[index] for key, index in indexes.items()}

    return Table(columns, rows(), table.header.separator)


def _parquet_table(path: Path) -> Table:
    from newslink.models.formats.parquet import open_parquet, read_batches

    with path.open("rb") as stream, open_parquet(stream) as file:
        columns = list(_keys(path, file.schema_arrow.names))

    def rows() -> Iterator[dict[str, Any]]:
        with path.open("rb") as stream, open_parquet(stream) as file:
            for group in range(file.num_row_groups):
                for batch in read_batches(file, stream, group, columns, 1000):
                    yield from batch.to_pylist()

    return Table(columns, _keyed(path, enumerate(rows(), 1)))


def _is_json_document(path: Path) -> bool:
    if format_suffix(path) != ".json" or not path.is_file():
        return False
    with path.open("rb") as stream:
        return _JSON_DOCUMENT.match(decompress(stream, path).read(200)) is not None


def _document_rows(path: Path) -> _Rows:
    with open_lines(path) as lines:
        text = "".join(lines)
    if not is_utf8(text):
        raise UserError(f"{path}: {NOT_UTF8}")
    try:
        document = json.loads(text)
        if isinstance(document, dict) and "fields" in document:
            document = [dict(zip(document["fields"], row, strict=True)) for row in document["data"]]
        elif isinstance(document, dict):
            document = [document[number] for number in sorted(document, key=int)]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is cut short, or is no table in JSON: {error}") from error
    for place, row in enumerate(document, 1):
        if not isinstance(row, dict):
            raise UserError(f"{path}, row {place}: expected a JSON object, not {row!r:.60}")
        yield place, row
