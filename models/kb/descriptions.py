"""Reads a type and facts out of a short English description, such as Wikipedia's."""

import functools
import re
from typing import NamedTuple

from newslink.models.kb.countries import COUNTRY_BY_ADJECTIVE, COUNTRY_BY_NAME, COUNTRY_BY_REGION
from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.kb.kinds import THING_TYPES, TYPE_BY_KIND

# The last word before this says what the subject is: "2005 American film by Ang Lee".
_AFTER_HEAD = re.compile(
    r" ?[(;:]| (?:of|in|from|by|for|on|at|to|with|between|near|during|under|since|about|within"
    r"|across|against|off|along|that|which|who|serving|based|located|founded|formed"
    r"|headquartered|established|owned|published|held|known|active|born|written|directed"
    r"|produced|developed|made|used|(?:co-)?(?:founded|created|designed)) "
)
# A country after these is not the subject's own: "ambassador to France".
_ELSEWHERE = re.compile(
    r";| (?:to|against|between|about|by|with|during|who|that|which|for|born|known|off) "
)
_CONJUNCTION = re.compile(r",? (?:and|&) |, |/")
_LIFE = re.compile(
    r"\b(?:born|b\.) (?:c\. ?)?(?:in )?(?:[\w ,]{0,15} )?(?P<born>\d{4})\b(?! BC)"
    r"|\b(?:died|d\.) (?:c\. ?)?(?P<died>\d{3,4})\b(?! BC)"
)
_YEARS = re.compile(r"\((?:c\. ?)?(\d{3,4}) ?[–—-] ?(?:c\. ?)?(\d{3,4})\)")
_LIFE_SIGN = re.compile(r"\((?:born|died|b\.|d\.|fl\.) ")
# Years after an office are more often a term than a life, so a short span is not believed.
_OFFICES = {
    "archbishop", "bishop", "chancellor", "emperor", "empress", "governor", "king", "leader",
    "mayor", "monarch", "pope", "premier", "president", "prime minister", "queen", "ruler",
    "senator", "sultan",
}  # fmt: skip
_SHORTEST_LIFE, _LONGEST_TERM, _LONGEST_LIFE = 15, 50, 115
# These hold a country's name or adjective, and mean something else.
_NO_COUNTRY = (
    "Latin American", "South American", "North American", "Central American", "Pan American",
    "Pan-American", "Indian Ocean", "West Indian", "Ancient Greek", "Ancient Egyptian",
    "South China Sea", "East China Sea", "Sea of Japan", "Gulf of Mexico", "Gulf of Guinea",
    "Gulf of Oman", "Gulf of Finland", "English Channel", "Irish Sea", "New Guinea", "New England",
    "British Isles", "British India", "New Spain", "New France", "Jordan River", "Niger River",
    "Lake Chad", "Greek Orthodox", "Baja California",
)  # fmt: skip
_PLACES = {**COUNTRY_BY_REGION, **COUNTRY_BY_NAME, **COUNTRY_BY_ADJECTIVE}
_LONGEST_FIRST: dict[str, list[str]] = {}
_CAPITALIZED = re.compile(r"(?<!\w)[A-ZÅ]\w*")
for _place in sorted([*_PLACES, *_NO_COUNTRY], key=len, reverse=True):
    _LONGEST_FIRST.setdefault(_CAPITALIZED.findall(_place)[0], []).append(_place)
_NO_ORIGIN = ("-language", " language", "-speaking", "-born", " descent", " origin")


class Described(NamedTuple):
    type: str | None
    facts: Facts


@functools.lru_cache(maxsize=1 << 16)
def read_description(text: str | None) -> Described:
    """Of "Danish politician (born 1971)" it reads PER, DK, politician and 1971.

    Whatever the text leaves in doubt is None.
    """
    if not text:
        return Described(None, NO_FACTS)
    head = _AFTER_HEAD.split(text, 1)[0]
    has_life = "(" in text and _LIFE_SIGN.search(text) is not None
    entity_type, kind = _kind(head.lower(), has_life)
    born, died = _years(text, kind) if entity_type == "PER" else (None, None)
    country, region = _place_of(head, text[len(head) :], entity_type)
    if kind == "state" and not country:  # As in "state of matter".
        return Described(None, NO_FACTS)
    if entity_type in ("PER", "MISC"):  # The Prince of Wales need not be from there.
        region = None
    return Described(entity_type, Facts(country, region, None, None, kind, born, died))


def _kind(head: str, has_life: bool) -> tuple[str | None, str | None]:
    parts = [_part_kind(part, has_life) for part in _CONJUNCTION.split(head)]
    # In "film and television producer" only the last noun is the subject's.
    entity_type = parts[-1][0] or ("PER" if has_life else parts[0][0])
    if parts[0][0] == "PER" and ", " in head:
        entity_type = "PER"
    if not parts[-1][0] and entity_type != "PER" and ", " not in head:
        return None, None
    return entity_type, next((kind for own, kind in parts if own == entity_type), None)


def _part_kind(part: str, has_life: bool) -> tuple[str | None, str | None]:
    words = part.rstrip(".,").rsplit(" ", 2)
    pair = " ".join(words[-2:])
    if not has_life and pair in THING_TYPES:
        return THING_TYPES[pair], pair
    for kind in (pair, words[-1]):
        if (found := TYPE_BY_KIND.get(kind)) and (found == "PER" or not has_life):
            return found, kind
    return None, None


def _years(text: str, kind: str | None) -> tuple[int | None, int | None]:
    if span := _YEARS.search(text):
        born, died = int(span[1]), int(span[2])
        shortest = _LONGEST_TERM if kind in _OFFICES else _SHORTEST_LIFE
        return (born, died) if shortest <= died - born <= _LONGEST_LIFE else (None, None)
    years = {match.lastgroup: int(match[match.lastgroup or 0]) for match in _LIFE.finditer(text)}
    return years.get("born"), years.get("died")


def _places(text: str) -> list[str]:
    found = []
    end = 0
    for word in _CAPITALIZED.finditer(text):
        if (start := word.start()) < end:
            continue
        for place in _LONGEST_FIRST.get(word[0], ()):
            stop = start + len(place)
            if text.startswith(place, start) and not text[stop : stop + 1].isalnum():
                end = stop
                # "Washington County" and "Jordan Valley" are other places.
                is_part = place not in COUNTRY_BY_ADJECTIVE and text.startswith(
                    (" County", " River", " Valley", " Township", " Parish"), stop
                )
                if place in _PLACES and not is_part and not text.startswith(_NO_ORIGIN, stop):
                    found.append(place)
                break
    return found


def _place_of(head: str, rest: str, entity_type: str | None) -> tuple[str | None, str | None]:
    before = _places(head)
    rest = _ELSEWHERE.split(rest, 1)[0]
    # "of Italian descent" and "of the Spanish Civil War" do not say where the subject is.
    after = [place for place in _places(rest) if place not in COUNTRY_BY_ADJECTIVE]
    # "Italian-American singer" is American, and "Chinese restaurant in London, England" British.
    places = (before[-1:] or after) if entity_type in ("PER", "MISC") else (after or before)
    countries = {_PLACES[place] for place in places if place != "Georgia"}
    if not countries and "Georgia" in places:
        if "US" in map(_PLACES.get, before):
            return "US", "Georgia"
        return ("GE", None) if "(country)" in rest or "Georgian" in before else (None, None)
    if len(countries) != 1:
        return None, None
    (country,) = countries
    regions = {place for place in after if COUNTRY_BY_REGION.get(place) == country}
    if "Washington" in regions and re.search(r"Washington,? D\.?C", rest):
        regions = {"District of Columbia"}
    return country, regions.pop() if len(regions) == 1 else None
