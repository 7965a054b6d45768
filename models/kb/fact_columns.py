"""Tells the facts in an entity file from the user's own cells under the same column names."""

import functools
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

import langcodes
from langcodes.data_dicts import TERRITORY_REPLACEMENTS

from newslink.models.formats.records import is_placeholder
from newslink.models.kb.countries import COUNTRY_BY_NAME, COUNTRY_NAMES
from newslink.models.kb.descriptions import read_description
from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.text.names import name_key

# Its sign may be a minus on either side, brackets, or a point of the compass.
_DEGREES = re.compile(r"([-−+(]?)((?:\d+[.,]?\d*|[.,]\d+)(?:E[+-]\d+)?) ?°? ?([-)NSEW]?)")
_GROUPED = re.compile(r"\d{1,3}([,. ])\d{3}(\1\d{3})*")
_WHOLE_NUMBER = re.compile(r"-?\d{1,10}([.,]0+)?")
_TICKER = re.compile(r"[A-Z0-9]+([.-][A-Z0-9]+)*|[a-z]{1,5}")
_LEI = re.compile(r"[A-Z0-9]{20}")
# Sales regions, which are no divisions of a country.
_MARKET = re.compile(
    r"[A-Z&/ ]{2,5}|(?i:((north|south|east|west|central|mid|middle|latin)(ern)?[ -]?)*"
    r"(africa|americas?|asia|europe|global|oceania)?([ -]pacific)?)"
)


def split_facts(cells: Mapping[str, str]) -> tuple[Facts, Mapping[str, str]]:
    """The facts among the cells, and the cells that stay properties."""
    found: dict[str, Any] = {
        name: value
        for name, read in _READERS.items()
        if name in cells and (value := read(unicodedata.normalize("NFKC", cells[name]))) is not None
    }
    if ("latitude" in found) != ("longitude" in found):
        found.pop("latitude" if "latitude" in found else "longitude")
    if not found:
        return NO_FACTS, cells
    # "Germany" tells the country, and is still what the user's queries ask for.
    taken = {
        name
        for name, value in found.items()
        if not (name == "country" and value != cells[name].upper())
        and not (name in ("kind", "ticker") and value != cells[name])
    }
    return Facts(**found), {name: text for name, text in cells.items() if name not in taken}


@functools.lru_cache(maxsize=1024)
def country_code(text: str) -> str | None:
    """Of a code of two or three letters, or a name in English or Chinese."""
    if text.upper() in COUNTRY_NAMES:
        return text.upper()
    return _codes_by_name().get(name_key(text).removeprefix("the "))


@functools.cache
def _codes_by_name() -> dict[str, str]:
    codes: dict[str, str] = {}
    for code in COUNTRY_NAMES:
        territory = langcodes.Language.make(territory=code)
        codes |= {name_key(territory.territory_name(lang)): code for lang in ("en", "zh")}
    for old, code in TERRITORY_REPLACEMENTS.items():
        if len(old) == 3 and old.isalpha() and code in COUNTRY_NAMES:
            codes[old.lower()] = code
    return codes | {name_key(name): code for name, code in COUNTRY_BY_NAME.items()}


def _degrees(text: str, most: int) -> float | None:
    found = _DEGREES.fullmatch(text.upper())
    if not found or (value := float(found[2].replace(",", "."))) > most:
        return None
    return -value if found[1] in ("-", "−", "(") or found[3] in ("-", "S", "W") else value


def _whole_number(text: str) -> int | None:
    if _GROUPED.fullmatch(text):
        return int(re.sub(r"\D", "", text))
    return round(float(text.replace(",", "."))) if _WHOLE_NUMBER.fullmatch(text) else None


def _year(text: str) -> int | None:
    year = _whole_number(text)
    return year if year and -5000 < year < 2200 else None


def _numeric_id(text: str) -> str | None:
    number = _whole_number(text)
    return str(number) if number and number > 0 else None


def _ticker(text: str) -> str | None:
    text = text.removesuffix(".")
    return text.upper() if _TICKER.fullmatch(text) and not is_placeholder(text) else None


def _kind(text: str) -> str | None:
    """A word such as Client is the user's own category."""
    is_kind = text.islower() or read_description(text).type is not None
    return text.lower() if is_kind else None


_READERS: dict[str, Callable[[str], str | float | None]] = {
    "country": country_code,
    "region": lambda text: None if _MARKET.fullmatch(text) else text,
    "latitude": functools.partial(_degrees, most=90),
    "longitude": functools.partial(_degrees, most=180),
    "kind": _kind,
    "birth_year": _year,
    "death_year": _year,
    "ticker": _ticker,
    "cik": _numeric_id,
    "lei": lambda text: text.upper() if _LEI.fullmatch(text.upper()) else None,
    "geonames": _numeric_id,
}
