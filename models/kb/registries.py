"""Turns the rows of public registers, as they are published, into those of an entity file."""

import csv
import datetime
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from newslink.models.formats.records import is_rounded_id
from newslink.models.kb.entity_rows import MAX_NAME_CHARACTERS, cell_text
from newslink.models.kb.fact_columns import country_code
from newslink.models.text.names import name_key

Row = Mapping[str, Any]
Rows = Iterator[tuple[int, Row]]

_GLEIF_OTHER_NAME = re.compile(r"entity\.(transliterated)?otherentitynames\.\w+\.\d+")
_GLEIF_PROPERTIES = {
    "entity.entitystatus": "entity_status",
    "entity.legaljurisdiction": "legal_jurisdiction",
    "registration.registrationstatus": "registration_status",
}
# From a schema of OpenSanctions to the type and the kind.
_SCHEMAS = {
    "person": ("PER", None),
    "company": ("ORG", None),
    "organization": ("ORG", None),
    "publicbody": ("ORG", None),
    "legalentity": (None, None),
    "vessel": ("MISC", "ship"),
    "airplane": ("MISC", "aircraft"),
}
_LEI = re.compile(r"[A-Z0-9]{18}\d\d")


class RowError(ValueError):
    def __init__(self, place: int, problem: str) -> None:
        super().__init__(problem)
        self.place = place


def _sec_companies(rows: Rows) -> Rows:
    """A company has a row for each of its securities, the main one first."""
    companies: dict[int, tuple[int, str, list[str]]] = {}
    for place, row in rows:
        cik = cell_text(row.get("cik_str", row.get("cik")))
        if not cik.isdecimal():
            raise RowError(place, f"the CIK must be a whole number, not {cik!r:.60}")
        name = cell_text(row.get("title", row.get("name")))
        companies.setdefault(int(cik), (place, name, []))[2].append(cell_text(row.get("ticker")))
    for number, (place, name, (ticker, *others)) in companies.items():
        own = {"cik": number, "ticker": ticker, "other_tickers": others}
        yield place, {"id": f"cik:{number}", "name": name, "type": "ORG", **own}


def _gleif_entities(rows: Rows) -> Rows:
    columns: Collection[str] = ()
    other_names: list[str] = []
    for place, row in rows:
        if row.keys() != columns:
            columns, other_names = row.keys(), list(filter(_GLEIF_OTHER_NAME.fullmatch, row))
        lei = cell_text(row.get("lei")).upper()
        if not _LEI.fullmatch(lei):
            cause = "a spreadsheet has rounded" if is_rounded_id(lei) else "20 characters make"
            raise RowError(place, f"{cause} an LEI, and this one is {lei!r:.60}")
        # The legal address of many a company is only that of an agent.
        country = row.get("entity.headquartersaddress.country")
        entity = {
            "id": f"lei:{lei}",
            "name": row.get("entity.legalname"),
            "type": "ORG",
            "aliases": [row[column] for column in other_names],
            "country": country or row.get("entity.legaladdress.country"),
            "lei": lei,
        }
        yield place, entity | {name: row.get(key) for key, name in _GLEIF_PROPERTIES.items()}


def _opensanctions_targets(rows: Rows) -> Rows:
    for place, row in rows:
        entity_type, kind = _SCHEMAS.get(name_key(cell_text(row.get("schema"))), ("MISC", None))
        aliases = [name for name in _values(row.get("aliases")) if len(name) <= MAX_NAME_CHARACTERS]
        if entity_type == "PER":
            # Lists give bare first names and nicknames, which anyone may bear.
            aliases = [name for name in aliases if " " in name or not name.isascii()]
        entity_id = cell_text(row.get("id"))
        dates = _values(row.get("birth_date"))
        entity = {
            "type": entity_type,
            "kind": kind,
            "aliases": aliases,
            "opensanctions": entity_id,
            "wikidata": entity_id if re.fullmatch(r"Q\d+", entity_id) else None,
            "country": _only(country_code(code[:2]) for code in _countries(row)),
            "birth_year": _only(map(_year, dates)),
            "lei": _only(one for one in _values(row.get("identifiers")) if _is_lei(one)),
        }
        yield place, {**row, **entity}


def _countries(row: Row) -> list[str]:
    """`ua-cri` is a part of Ukraine, whereas `suhh` is the Soviet Union."""
    return [code for code in _values(row.get("countries")) if code[2:3] in ("", "-")]


def _values(cell: object) -> list[str]:
    """Such a cell is itself a row of CSV, with semicolons."""
    if isinstance(cell, list):
        return list(map(cell_text, cell))
    text = " ".join(cell.split()) if isinstance(cell, str) else cell_text(cell)
    return [value.strip() for row in csv.reader([text], delimiter=";") for value in row]


def _year(date: str) -> str | None:
    if len(date) == 5 and date.isdecimal():  # A spreadsheet has made it a number of days.
        return str((datetime.date(1899, 12, 30) + datetime.timedelta(int(date))).year)
    return next(iter(re.findall(r"\b\d{4}\b", date)), None)


def _only(values: Iterable[str | None]) -> str | None:
    distinct = set(filter(None, values))
    return distinct.pop() if len(distinct) == 1 else None


def _is_lei(text: str) -> bool:
    """By its check digits, since the column does not say what each identifier is."""
    digits = "".join(str(int(one, 36)) for one in text) if _LEI.fullmatch(text) else "0"
    return int(digits) % 97 == 1


class _Register(NamedTuple):
    columns: set[str]
    # A file that has this column too is one that the user has made into an entity file.
    unless: str
    convert: Callable[[Rows], Rows]


_REGISTERS = (
    _Register({"cik_str", "title"}, "id", _sec_companies),
    _Register({"cik", "name", "ticker"}, "id", _sec_companies),
    _Register({"lei", "entity.legalname"}, "id", _gleif_entities),
    _Register({"id", "schema", "name", "countries"}, "type", _opensanctions_targets),
)
REGISTER_COLUMNS = {column for register in _REGISTERS for column in register.columns}


def register_reader(columns: Collection[str]) -> Callable[[Rows], Rows] | None:
    """What converts the rows of a file with these column keys, if it is a register's."""
    for register in _REGISTERS:
        if register.columns.issubset(columns) and register.unless not in columns:
            return register.convert
    return None
