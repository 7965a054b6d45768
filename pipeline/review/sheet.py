"""The review sheet's columns, as they are written and as they come back."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.models.formats.csv_table import CsvTable
from newslink.models.formats.lines import NOT_UTF8, is_utf8, open_lines
from newslink.models.formats.records import column_key
from newslink.models.formats.spreadsheet import sheet_bytes, text_of_cell

UNLINKED, DOUBTFUL, LOOK_ALIKE = "unlinked", "doubtful link", "look-alike"
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


class Question(NamedTuple):
    """One row. Its fields are the columns."""

    name: str
    decision: str = ""
    only_this_article: str = ""
    question: str = ""
    type: str = ""
    articles: int = 0
    mentions: int = 0
    # What the name is linked to now, or which of the user's entities has look-alikes.
    entity_id: str = ""
    score: float | str = ""
    # It goes to the entity that `new` makes.
    description: str = ""
    candidates: str = ""
    evidence: str = ""
    doc_id: str = ""


class Answer(NamedTuple):
    """What is read of a row that has a decision."""

    row: int
    name: str
    decision: str
    only_this_article: str
    question: str
    type: str
    entity_id: str
    description: str
    doc_id: str


def check_replaceable(path: Path) -> None:
    """A new sheet must not take the place of an analyst's work."""
    if path.is_file() and path.stat().st_size and any(read_answers(path)):
        raise UserError(f"{path} has decisions; delete it once they are applied, or name another")


def write_sheet(path: Path, questions: Iterable[Question]) -> None:
    try:
        files.write(path, sheet_bytes([Question._fields, *questions]), durable=False)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def read_answers(path: Path) -> Iterator[Answer]:
    """The columns may be in any order, and only `name` and `decision` must be there."""
    if path.suffix.lower() in _WORKBOOKS:
        raise UserError(f"{path} is a workbook; save the sheet as CSV in UTF-8")
    known = set(map(column_key, Question._fields))
    try:
        table = CsvTable(
            functools.partial(open_lines, path), str(path), required=["decision"], known=known
        )
        keys = list(map(column_key, table.header.columns))
        if "name" not in keys:
            raise UserError(f"{path} has no column `name`")
        for line, cells, problem, *_ in table:
            by_key = dict(zip(keys, cells, strict=True))
            read = [by_key.get(column_key(field), "").strip() for field in Answer._fields[1:]]
            answer = Answer._make([line, *map(text_of_cell, read)])
            # The other cells are not read, so it does no harm if a spreadsheet has spoilt them.
            if problem == NOT_UTF8 and (not answer.decision or all(map(is_utf8, read))):
                problem = None
            if problem:
                raise UserError(f"{path}, row {line}: {problem}")
            if answer.decision:
                yield answer
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
