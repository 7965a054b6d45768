"""Finds the parts of an article among a record's columns."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

from newslink.models.formats.records import Malformed, Record, column_key
from newslink.transforms.sources.column_names import (
    STANDARD,
    InputColumn,
    Part,
    is_details,
    known_columns,
    may_hold_articles,
)
from newslink.transforms.sources.html_text import looks_like_html
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.values import as_string, joined, unwrapped

ABSENT: Any = object()
AMBIGUOUS_TEXT = "ambiguous_text"

# More than a site's address, which would give all its articles one id.
_PAGE_URL = re.compile(r"\s*((https?:)?//[^/?\s]+|[\w-]+(\.[\w-]+)+)?[/?][^/\s].*\s*", re.I)
_PICTURE = re.compile(r"image|img|photo|thumb|\.(jpe?g|png|gif|webp)\b", re.IGNORECASE)
_DATE = re.compile(
    r"\s*(?:[a-z]+,? )?(?:\d{4}[-/.年]\d\d?[-/.月]\d|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|[a-z]{3,9}\.? \d\d?,? \d{4}|\d\d? [a-z]{3,9},? \d{4}|(?:19|20)\d\d[01]\d[0-3]\dT).{0,30}",
    re.IGNORECASE,
)
_TIME_NAME = re.compile(r"date|time|epoch|publi|(\b|_)(ts|at)$|时间|日期", re.IGNORECASE)
_TIME_NUMBER = re.compile(r"[12]\d{7}(\d\d|\d{5,6})?")
# trafilatura writes these together. Elsewhere `source` is an outlet or a feed, and no URL.
_TRAFILATURA = ("source", "source-hostname")


class Cell(NamedTuple):
    column: str
    value: Any


class Fields:
    """Looks up a record's values by name, in any letter case, or by dotted path."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._folded = {column_key(str(name)): value for name, value in record.items()}

    def get(self, name: str) -> Any:
        """ABSENT where there is no such column. The exact spelling wins over another."""
        value = self._record.get(name, self._folded.get(column_key(name), ABSENT))
        if value is ABSENT and "." in name:
            head, _, rest = name.partition(".")
            inner = self.get(head)
            return Fields(inner).get(rest) if isinstance(inner, Mapping) else ABSENT
        return value


class ArticleFields(Fields):
    """Looks up the parts of an article: where an option says, or else by their known names."""

    def __init__(self, record: Record, options: InputOptions) -> None:
        super().__init__(record)
        self._options = options
        self._cells = {str(name): value for name, value in record.items()}
        for parent, inner in record.items():
            if isinstance(inner, Mapping):
                self._cells |= {f"{parent}.{name}": value for name, value in inner.items()}
        self._known = known_columns(tuple(self._cells))
        self.text = self._text()
        # The object that holds the text holds the rest too, whatever its name.
        self._holder = self.text.column.rpartition(".")[0] if isinstance(self.text, Cell) else ""

    def has(self, part: Part) -> bool:
        """Whether there is a column for it, even one that is null."""
        if name := self._options.named.get(part):
            return self.get(name) is not ABSENT
        if part != "text":
            return bool(self._columns(part))
        # `story` or `article` is as often an object that holds other columns.
        return any(
            column.is_standard or not _is_container(self._unwrapped(self._cells[column.path]))
            for column in self._known[part]
        )

    def known(self) -> list[str]:
        """The columns that may give a part."""
        return [column.path for columns in self._known.values() for column in columns] + [
            name for name in _TRAFILATURA if name in self._cells
        ]

    def may_be_ambiguous(self) -> bool:
        """Whether a record with these columns can have more than one text."""
        if isinstance(self.text, Malformed):
            return True
        texts = self._known["text"]
        is_settled = self._options.text_column or any(c.is_standard and not c.parent for c in texts)
        return len(texts) > 1 and not is_settled

    def cells(self, part: Part) -> list[Cell]:
        """Those that are not null, best first."""
        if part == "id" and self._options.ignore_ids:
            return []
        if not (name := self._options.named.get(part)):
            return self.found(part)
        value = self._unwrapped(self.get(name))
        return [] if value is None else [Cell(name, value)]

    def found(self, part: Part) -> list[Cell]:
        """As `cells`, if no option named a column."""
        cells = []
        for column in self._columns(part):
            value = self._unwrapped(self._cells[column.path])
            # Under a name that is only likely, the value has to bear it out.
            is_likely = not isinstance(value, Mapping | bool) and (
                part != "url" or _PAGE_URL.fullmatch(as_string(value))
            )
            if value is not None and (is_likely or (column.is_standard and not column.parent)):
                cells.append(Cell(column.path, value))
        return cells

    def unused(self, part: Part) -> str | None:
        """A column that plainly holds a URL, or a date, and is not taken for anything."""
        taken = {column.path for each in STANDARD for column in self._columns(each)}
        named = set(map(column_key, (*self._options.named.values(), *self._options.keep_columns)))
        holds = _holds_url if part == "url" else _holds_date
        for path, value in self._cells.items():
            parent = path.rpartition(".")[0]
            is_own = not parent or is_details(parent) or may_hold_articles(parent)
            is_free = is_own and path not in taken and column_key(path) not in named
            if is_free and holds(path, self._unwrapped(value)):
                return path
        return None

    def _columns(self, part: Part) -> list[InputColumn]:
        columns = [
            column
            for column in self._known[part]
            if column.parent in ("", self._holder) or is_details(column.parent)
        ]
        if part == "url" and all(name in self._cells for name in _TRAFILATURA):
            columns.append(InputColumn("source", "", is_standard=False))
        return columns

    def _unwrapped(self, value: Any) -> Any:
        return None if value is ABSENT else unwrapped(value, self._options.encoding)

    def _text(self) -> Cell | Malformed | None:
        """The value is a string, unless the record has none that is a text."""
        name = self._options.text_column
        columns = [InputColumn(name, "", is_standard=True)] if name else self._known["text"]
        if columns and _is_data_frame(self._record, self._known):
            detail = "it is a whole data frame; write it with to_json(orient='records')"
            return Malformed(AMBIGUOUS_TEXT, detail)
        texts: list[Cell] = []
        unusable: list[Cell] = []
        for column in self._in_order(columns, texts):
            value = self._unwrapped(self.get(name) if name else self._cells[column.path])
            cell = Cell(column.path, joined(value, "\n\n"))
            is_first = column.is_standard and not column.parent
            if isinstance(cell.value, str) and cell.value.strip():
                if is_first:
                    return cell
                texts.append(cell)
            elif value is not None and (column.is_standard or not _is_container(value)):
                unusable.append(cell)
        if not texts:
            return min(unusable, key=_is_blank, default=None)
        # Many feeds give the same article both with and without its markup.
        wants_html = self._options.text_format == "html"
        texts = [each for each in texts if looks_like_html(each.value) == wants_html] or texts
        if len({"".join(each.value.split()) for each in texts}) == 1:
            return texts[0]
        names = " and ".join(each.column for each in texts[:5])
        if len({each.column.rpartition(".")[2] for each in texts}) == 1 and len(texts) > 1:
            names += " (for a data frame, use to_json(orient='records'))"
        return Malformed(
            AMBIGUOUS_TEXT, f"the texts in {names} differ; name one with --text-column"
        )

    @staticmethod
    def _in_order(columns: list[InputColumn], texts: list[Cell]) -> Iterator[InputColumn]:
        """As at the top, a standard name within an object ends the search in that object."""
        settled = set()
        for column in columns:
            if column.parent not in settled:
                yield column
                is_taken = texts and texts[-1].column == column.path
                if is_taken and column.is_standard and not looks_like_html(texts[-1].value):
                    settled.add(column.parent)


def _is_container(value: Any) -> bool:
    return isinstance(joined(value, ""), Mapping | list)


def _is_blank(cell: Cell) -> bool:
    return isinstance(cell.value, str)


def _is_data_frame(record: Record, known: Mapping[Part, list[InputColumn]]) -> bool:
    """Whether each column holds the values of many rows, as a list or by row number."""
    columns = list(record.values())
    if all(isinstance(each, list) and len(each) == len(columns[0]) > 1 for each in columns):
        return any(known[part] for part in known if part != "text")
    return all(
        isinstance(each, dict) and each and each.keys() == columns[0].keys() for each in columns
    ) and all(str(row)[:1].isdigit() for row in columns[0])


def _holds_url(name: str, value: Any) -> bool:
    is_url = isinstance(value, str) and value.startswith("http") and _PAGE_URL.fullmatch(value)
    return bool(is_url) and not _PICTURE.search(f"{name} {value[-5:]}")


def _holds_date(name: str, value: Any) -> bool:
    if not isinstance(value, str | int | float):
        return isinstance(value, date)
    text = as_string(value)
    return bool(_DATE.fullmatch(text) or (_TIME_NUMBER.fullmatch(text) and _TIME_NAME.search(name)))
