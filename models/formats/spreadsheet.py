"""CSV for a spreadsheet, in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable

# A spreadsheet would run these, or change them as a number or a date, but for an apostrophe.
_NOT_TEXT = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r]|\d[\d.,:/eE%+-]*$|(?i:true|false)$)")
# Where the separator is a semicolon, a spreadsheet starts a cell after each.
_FORMULA_AFTER_SEMICOLON = re.compile(r';(?=[=+\-@"])')


def sheet_bytes(rows: Iterable[Iterable[str | float]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_cell, row) for row in rows)
    # Without the mark, Excel misreads Chinese.
    return text.getvalue().encode("utf-8-sig")


def _as_cell(value: str | float) -> str | float:
    if not isinstance(value, str):
        return value
    text = _FORMULA_AFTER_SEMICOLON.sub("; ", value)
    return f"'{text}" if _NOT_TEXT.match(text) else text


def text_of_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell) else cell
