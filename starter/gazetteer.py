"""Finds the country and region that the places named in a title or a description point to."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from newslink.models.kb.countries import COUNTRY_BY_ADJECTIVE, COUNTRY_BY_NAME, COUNTRY_BY_REGION
from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.text.names import name_key
from starter.drafts import Draft
from starter.geography import plain_name

COUNTRY, DIVISION, LISTED, OTHER = range(4)
# These hold the name of a place, and say nothing of where a thing is.
_ELSEWHERE = """
    Latin America, Latin American, South American, North American, Central American, Pan American,
    South America, North America, Central America, Indian Ocean, West Indian, West Indies,
    South China Sea, East China Sea, Sea of Japan, Gulf of Mexico, Gulf of Guinea, Gulf of Oman,
    English Channel, Irish Sea, New Guinea, New England, Persian Gulf,
    Australian rules, Greek Orthodox, Roman Catholic, Nobel, Union, Republic, National, Federal,
    Central, North, South, East, West, Northern, Southern, Eastern, Western, Capital, Liberal, Bank,
    University, Federal District, Commonwealth, Alliance, Independence, Liberty, Enterprise, Unity
"""
_MORE_NAMES = {
    "America": ("US", None), "Korea": ("KR", None), "Korean": ("KR", None), "Gaza": ("PS", None),
    "English": ("GB", "England"), "Scottish": ("GB", "Scotland"), "Welsh": ("GB", "Wales"),
    "Northern Irish": ("GB", "Northern Ireland"), "West Bank": ("PS", "West Bank"),
    "Gaza Strip": ("PS", "Gaza Strip"), "Silicon Valley": ("US", "California"),
    "Washington DC": ("US", "District of Columbia"), "Native American": ("US", None),
    "African American": ("US", None), "American Indian": ("US", None),
    "Californian": ("US", "California"), "Tibetan": ("CN", "Tibet"),
}  # fmt: skip
_TOKEN = re.compile(r"\w[\w.]*|[^\w\s]")
_NOT_AN_ORIGIN = re.compile(r"[- ](?:language|speaking|born|descent|backed|held|occupied|made)\b")
_LONGEST_NAME = 6


class Place(NamedTuple):
    level: int
    country: str
    region: str | None
    popularity: float = 0


class Mention(NamedTuple):
    start: int
    end: int
    places: list[Place]
    """All that the name may mean, the likeliest first."""


class Gazetteer:
    def __init__(self, drafts: Sequence[Draft]) -> None:
        places: dict[str, list[Place]] = defaultdict(list)
        for name, code in {**COUNTRY_BY_NAME, **COUNTRY_BY_ADJECTIVE}.items():
            places[name_key(name)] = [Place(COUNTRY, code, None)]
        for name, (code, region) in _MORE_NAMES.items():
            places[name_key(name)] = [Place(COUNTRY, code, region)]
        for name, code in COUNTRY_BY_REGION.items():
            places[name_key(name)].append(Place(DIVISION, code, name, 1e9))
        # Meta is a department of Colombia too.
        listed = sorted((one for one in drafts if one.is_listed), key=lambda one: one.popularity)
        others = {key: one.popularity for one in listed if one.type != "LOC" for key in one.keys}
        for draft in drafts:
            country, region, kind = draft.facts.country, draft.facts.region, draft.facts.kind
            if draft.type == "LOC" and country and kind not in ("country", "territory"):
                is_division = kind == "first-level division"
                level = DIVISION if is_division else LISTED if draft.is_listed else OTHER
                names = {
                    draft.name.partition(", ")[0],
                    plain_name(draft.name) if is_division else "",
                }
                for name in names:
                    if name and others.get(name_key(name), 0) <= 50 * draft.popularity:
                        places[name_key(name)].append(
                            Place(level, country, region, draft.popularity)
                        )
        self._places = {key: _likely(found) for key, found in places.items()}
        self._places |= {name_key(name): [] for name in _ELSEWHERE.split(",")}

    def named(self, name: str) -> list[Place]:
        return self._places.get(name_key(name), [])

    def mentions(self, text: str, lowest: int = OTHER) -> list[Mention]:
        """The longest names of places, down to the level `lowest`."""
        tokens = list(_TOKEN.finditer(text))
        found = []
        end = 0
        for first, token in enumerate(tokens):
            if token.start() < end or not token[0][0].isupper():
                continue
            for last in reversed(tokens[first : first + _LONGEST_NAME]):
                if not last[0][0].isalnum():
                    continue
                places = self._places.get(_key(text[token.start() : last.end()]))
                if places is not None:
                    end = last.end()
                    places = [place for place in places if place.level <= lowest]
                    is_stance = text.endswith(("pro-", "anti-"), 0, token.start())
                    if places and not is_stance and not _NOT_AN_ORIGIN.match(text, end):
                        found.append(Mention(token.start(), end, places))
                    break
        return found

    def locate(self, text: str, lowest: int = OTHER, *, country: str | None = None) -> Facts:
        """The first country that the text surely names, and its first region in that country."""
        mentions = self.mentions(text, lowest)
        # "Italian-American" is American.
        mentions = [
            one
            for one, following in zip(mentions, [*mentions[1:], None], strict=False)
            if not (following and text[one.end : following.start] == "-")
        ]
        options = [{place.country for place in one.places} for one in mentions]
        if country is None and options:
            surest = min(one.places[0].level for one in mentions)
            sure = (
                countries
                for one, countries in zip(mentions, options, strict=True)
                if len(countries) == 1 and one.places[0].level <= max(surest, DIVISION)
            )
            agreed = next(sure, None) or set.intersection(*options)
            country = next(iter(agreed)) if len(agreed) == 1 else None
        if country is None:
            return NO_FACTS
        for one in sorted(mentions, key=lambda one: one.places[0].level > DIVISION):
            regions = {place.region for place in one.places if place.country == country} - {None}
            if len(regions) == 1:
                return Facts(country, regions.pop())
        return Facts(country)


_key = functools.lru_cache(maxsize=1 << 18)(name_key)


def _likely(places: list[Place]) -> list[Place]:
    """A town gives way to a country, a division or a much larger town of the same name."""
    places = sorted(places, key=lambda place: (place.level > COUNTRY, -place.popularity))
    best = places[0]
    if best.level == COUNTRY:
        return [place for place in places if place.level == COUNTRY or place.popularity >= 1e9]
    is_major = best.popularity >= 1e9
    return [
        place
        for place in places
        if place.popularity * 4 > best.popularity or (is_major and place.popularity >= 1e8)
    ]
