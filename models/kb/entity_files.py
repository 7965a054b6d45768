"""Reads entity files: the user's own, under any column names, and public registers."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.formats.compression import READ_ERRORS
from newslink.models.formats.records import column_key
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.entity_rows import FIELDS, NAME_FIELDS, cell_text, field_names, to_record
from newslink.models.kb.facts import Facts
from newslink.models.kb.registries import REGISTER_COLUMNS, RowError, Rows, register_reader
from newslink.models.kb.review import is_review, read_decisions
from newslink.models.kb.tables import COLUMN_ADVICE, Table, open_table, place_word

Columns = Sequence[tuple[str, str]]
"""Pairs of a field and the column that holds it."""

# Fewer than for articles, since `NaN` and `None` are also titles in Wikipedia.
_CSV_NULLS = {"NA", "N/A", "#N/A", "NULL"}
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_LIST_FIELDS = {"aliases", "blocked_aliases", "pinned_aliases", "same_as"}
_OWN_COLUMNS = {*FIELDS, *Facts._fields}


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise UserError(f"{path}, {place_word(path)} {error.place}: {error}") from error
    except READ_ERRORS as error:
        raise UserError(f"cannot read {path}: {error}") from error


def _open(path: Path, columns: Columns) -> tuple[Table, list[str]]:
    """The table, and its column keys."""
    mapped = [column_key(column) for field, column in columns if field in ("id", "name")]
    required = list(dict.fromkeys(["id", "name", *mapped, "cik_str", "entity.legalname"]))
    known = {
        *FIELDS,
        "same",
        "other_id",
        *REGISTER_COLUMNS,
        *(column_key(column) for _, column in columns),
    }
    table = open_table(path, required, known)
    return table, list(field_names(tuple(table.columns)).values())


def check_columns(paths: Sequence[Path], columns: Columns) -> None:
    """Each pair must be of use for some file."""
    found: dict[str, None] = {}
    for path in paths if columns else ():
        if not path.is_dir():
            with _reading(path):
                found |= dict.fromkeys(_open(path, columns)[1])
    for field, column in columns:
        if field not in _OWN_COLUMNS:
            fields = ", ".join(sorted(_OWN_COLUMNS))
            raise UserError(f"--column {field}={column}: the field must be one of {fields}")
        if _key(column) not in found:
            raise UserError(
                f"--column {field}={column}: no entity file has that column; "
                f"they have {', '.join(found)[:300] or 'none'}"
            )


def read_entity_file(path: Path, columns: Columns = ()) -> Iterator[tuple[int, EntityRecord]]:
    """Yields each entity with its line, or its row where the file has no lines."""
    with _reading(path):
        table, keys = _open(path, columns)
        if is_review(keys):
            yield from read_decisions(table.rows)
            return
        mapping = [(field, _key(column)) for field, column in columns if _key(column) in keys]
        keys += [field for field, _ in mapping]
        rows = _mapped(table.rows, mapping) if mapping else table.rows
        is_register = False
        has_own_ids = any(field == "id" for field, _ in mapping)
        if not has_own_ids and (convert := register_reader(keys)):
            rows, is_register = convert(table.rows), True
        else:
            missing = [field for field in ("id", "name") if field not in keys]
            if missing and table.columns:
                raise UserError(
                    f"{path} has no column named {missing[0]}; "
                    f"its columns are {', '.join(table.columns)[:300]}. {COLUMN_ADVICE}"
                )
            rows = _as_meant(rows, table.separator) if table.separator else rows
        for place, row in rows:
            try:
                record = to_record(row)
            except ValueError as error:
                raise RowError(place, str(error)) from error
            yield place, record._replace(is_own=True) if is_register else record


def _key(column: str) -> str:
    return field_names((column,)).get(column, "")


def _mapped(rows: Rows, mapping: Columns) -> Rows:
    """Several columns for one field are joined, such as a first and a last name."""
    sources: dict[str, list[str]] = {}
    for field, column in mapping:
        sources.setdefault(field, []).append(column)
    moved = {column for _, column in mapping} - {*Facts._fields, "id", "name"}
    for place, row in rows:
        mapped = {key: value for key, value in row.items() if key not in moved}
        for field, columns in sources.items():
            if len(columns) == 1:
                mapped[field] = row.get(columns[0])
                continue
            cells = [text for column in columns if (text := cell_text(row.get(column)))]
            cells = [text for text in cells if text not in _CSV_NULLS]
            mapped[field] = "|".join([*cells, ""]) if field in _LIST_FIELDS else " ".join(cells)
        yield place, mapped


def _as_meant(rows: Rows, separator: str) -> Rows:
    """CSV has no nulls and no numbers, only spellings of them."""
    for line, cells in rows:
        row = {
            field: cell
            for field, cell in cells.items()
            if field in NAME_FIELDS or cell.strip() not in _CSV_NULLS
        }
        popularity = row.get("popularity", "").strip()
        # Spreadsheets that separate cells with semicolons write 1234 as 1.234.
        if separator == ";" and _POINT_OR_THOUSANDS.fullmatch(popularity):
            raise RowError(
                line,
                f"the popularity {popularity} is ambiguous; "
                f"write {popularity.replace('.', '')} or {popularity}0",
            )
        yield line, row
