"""CSV as people and spreadsheets save it, for articles and entity files alike."""

import csv
import functools
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from newslink.models.core.errors import UserError
from newslink.models.formats.csv_header import Header, find_headers
from newslink.models.formats.csv_quoting import (
    MAX_ROW_CHARACTERS,
    AmbiguousQuotingError,
    OpenLines,
    detect_quoting,
    split_rows,
)
from newslink.models.formats.lines import LINE_ENDS, NOT_UTF8, is_utf8
from newslink.models.formats.records import Quoting

# How MySQL, PostgreSQL and Hive write a null.
_NULL = "\\N"


class CsvRow(NamedTuple):
    line: int
    cells: list[str]
    problem: str | None
    last_line: int
    # False only for the last row of a file, which may have been cut in it.
    has_line_end: bool
    # The cells before they were cut or padded to the header's width.
    as_written: list[str]


class CsvTable:
    """The header of a file, and the means to read the rows below it."""

    def __init__(
        self,
        open_lines: OpenLines,
        name: str,
        *,
        required: Collection[str],
        known: Collection[str] = (),
        quoting: Quoting | None = None,
        quoting_advice: str = "",
        column_advice: str = "",
    ) -> None:
        """`required` and `known` are column keys. Each advice ends the errors of its kind."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
        self._open_lines = open_lines
        self._name = name
        self._quoting = quoting
        self._advice = quoting_advice and f"; {quoting_advice}"
        advice = column_advice and f"; {column_advice}"
        with open_lines() as lines:
            self.first_header, self.header = find_headers(lines, name, required, known, advice)

    @functools.cached_property
    def quoting(self) -> Quoting:
        """Finding it out takes a pass over the file."""
        try:
            return self._quoting or detect_quoting(self._open_lines, self.header)
        except AmbiguousQuotingError as error:
            raise UserError(f"{self._name}, {error}{self._advice}") from error

    def rows(self, lines: Iterable[str], header: Header, quoting: Quoting) -> Iterator[CsvRow]:
        """`lines` are the whole file's. Blank rows and repeats of the header are left out."""
        columns, width = header.columns, len(header.columns)
        named_width = max((index + 1 for index, name in enumerate(columns) if name), default=0)
        for line, taken, cells, error in split_rows(lines, header, quoting) if columns else ():
            if error:
                # Going on could leave a quote open, and every later row misread.
                raise UserError(f"{self._name}, line {line}: {error}{self._advice}")
            if not any(map(str.strip, cells)) or _repeats_header(cells, columns):
                continue
            problem = None
            if not all(map(is_utf8, taken)):
                problem = NOT_UTF8
            elif len(cells) < named_width or any(map(str.strip, cells[width:])):
                problem = f"it has {len(cells)} cells, but the header has {named_width}"
            fitted = ["" if cell == _NULL else cell for cell in cells[:width]]
            fitted += [""] * (width - len(fitted))
            last_line = line + len(taken) - 1
            yield CsvRow(line, fitted, problem, last_line, taken[-1].endswith(LINE_ENDS), cells)

    def __iter__(self) -> Iterator[CsvRow]:
        with self._open_lines() as lines:
            yield from self.rows(lines, self.header, self.quoting)


def _repeats_header(cells: list[str], columns: list[str]) -> bool:
    """As it does in files that were joined end to end."""
    return len(cells) == len(columns) > 1 and all(
        cell.lstrip("\ufeff").strip() == name for cell, name in zip(cells, columns, strict=True)
    )
