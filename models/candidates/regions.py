"""Places that are named with their region, as in "Paris, Texas" and "BIRMINGHAM, Ala."."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import regex

from newslink.models.kb import Entity
from newslink.models.languages import Cues
from newslink.models.languages.descriptions import regions_in
from newslink.models.spans.names import Name
from newslink.models.text.names import name_key

_COMMA = regex.compile(r" ?, ")
_ABBREVIATION = regex.compile(r"\p{Lu}\.\p{Lu}\p{Ll}?\.|\p{Lu}\p{Ll}+ ?\.|\p{Lu}{2,3}\b")


class NamedRegion(NamedTuple):
    key: str
    # The index of the name that is the region, if the recognizer found it.
    mention: int | None


def named_regions(text: str, names: Sequence[Name], cues: Cues) -> dict[int, NamedRegion]:
    """For each name that a comma and a possible region follow, that region in full."""
    regions = {}
    for index, name in enumerate(names):
        comma = name.entity_type != "PER" and _COMMA.match(text, name.end_char)
        if not comma:
            continue
        is_named = index + 1 < len(names) and names[index + 1].start_char == comma.end()
        short = _ABBREVIATION.match(text, comma.end())
        full = short and cues.region_abbreviations.get(short[0].replace(" ", ""))
        if short and full and not (is_named and names[index + 1].end_char > short.end()):
            regions[index] = NamedRegion(name_key(full), index + 1 if is_named else None)
        elif is_named and names[index + 1].entity_type in ("LOC", None):
            regions[index] = NamedRegion(names[index + 1].key, index + 1)
    return regions


def lies_in(entity: Entity, region: str) -> bool:
    if entity.type not in ("LOC", None):
        return False
    return region in _regions_of(entity)


def is_unplaced(entity: Entity) -> bool:
    """A place of which the KB does not say where it lies."""
    return entity.type == "LOC" and not _regions_of(entity)


@functools.lru_cache(maxsize=20_000)
def _regions_of(entity: Entity) -> frozenset[str]:
    found = regions_in(entity.wikipedia or entity.name, entity.description or "")
    found += filter(None, [entity.facts.region])
    return frozenset(map(name_key, found))
