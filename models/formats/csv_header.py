"""Finds the header of a CSV file, which may stand below a title."""

import csv
import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from newslink.models.core.errors import UserError
from newslink.models.formats.lines import NOT_UTF8, is_utf8
from newslink.models.formats.records import column_key

_SEARCH_LINES = 30
_LONGEST_HEADER = 1_000_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")
_COLUMN_NAME = re.compile(r"[^\W\d][\w .:-]{0,39}(?<![.:])")


class Header(NamedTuple):
    line: int
    separator: str
    columns: list[str]
    text: str

    @property
    def names(self) -> list[str]:
        return [name for name in self.columns if name]

    def count_of(self, keys: Collection[str]) -> int:
        return sum(key in keys for key in set(map(column_key, self.columns)))


def find_headers(
    lines: Iterable[str], name: str, required: Collection[str], known: Collection[str], advice: str
) -> tuple[Header, Header]:
    """The first line that names one of `required`, and the header, which is mostly that line.

    A title may name a column by chance, as `Export,Content,2025-03-14` does. It gives way to a
    line below it that names more of the `known` columns. A blank file has no columns.
    """
    readings = _split_lines(lines, name, required)
    widest = Header(_SEARCH_LINES, ",", [], "")
    for first in readings:
        if first.count_of(required):
            return first, _header_below(first, readings, required, known) or first
        if first.names and len(widest.columns) < min(2, len(first.columns)):
            widest = first
    if not widest.columns:
        return widest, widest
    if not is_utf8(widest.text):
        raise UserError(f"{name}: {NOT_UTF8}")
    raise MissingColumnError(
        f"{name} has no column named {' or '.join(required)}; "
        f"its columns are {', '.join(widest.columns)[:300]}{advice}"
    )


class MissingColumnError(UserError):
    """A file lacks a column that is needed, or has it twice."""


def _split_lines(lines: Iterable[str], name: str, required: Collection[str]) -> Iterator[Header]:
    """Each line, cut at the separator that suits it best."""
    # The first wins where there is only one column.
    separators = "\t,;|" if ".tsv" in name.lower().rpartition("/")[2] else ",;\t|"
    for number, line in enumerate(itertools.islice(lines, _SEARCH_LINES), 1):
        if number == 1 and "\0" in line:
            raise UserError(f"{name}: {NOT_UTF8}")
        if number == 1 and (hint := _EXCEL_HINT.fullmatch(line)):
            separators = hint[1]
            continue
        line = line[:_LONGEST_HEADER].lstrip("\ufeff")
        cuts = (Header(number, each, _cells(line, each), line) for each in separators)
        yield max(cuts, key=lambda cut: (cut.count_of(required) > 0, len(cut.columns)))


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _header_below(
    first: Header, below: Iterable[Header], required: Collection[str], known: Collection[str]
) -> Header | None:
    if first.count_of(known) > 1:
        return None
    is_like_a_title = len(first.names) == 1 or any(map(_DATE.search, first.names))
    for line in below:
        # An open quote, or a line as wide as `first`, shows that the rows have begun.
        if line.text.count('"') % 2:
            return None
        is_all_names = len(line.names) > 1 and all(map(_COLUMN_NAME.fullmatch, line.names))
        if line.count_of(required) and (
            line.count_of(known) > 1 or (is_like_a_title and is_all_names)
        ):
            return line
        if len(line.names) == len(first.names) and len(first.columns) > 1:
            return None
    return None
