"""What a KB's titles and descriptions, which are in English, say about an entity."""

from collections.abc import Sequence

import regex

from newslink.models.languages import pattern

_PLACE_KIND = regex.compile(r"\b(?:state|province|country|capital|city|town|university)\b")
_FEMALE = regex.compile(
    r"\b(?:actress|wife|widow|daughter|sister|mother|first lady|queen|princess|\w*woman)\b"
)
_AFTER_TITLE = regex.compile(r"(?:, | \()([^,()]+)")
_IN_DESCRIPTION = regex.compile(
    r"(?:\b(?:in|of) (?:\p{Ll}+ ){0,2}|, )(\p{Lu}[\w.]*(?: \p{Lu}[\w.]*)*)"
)


def is_region(description: str) -> bool:
    found = _PLACE_KIND.search(description)
    return found is not None and found[0] in ("state", "province", "country")


def regions_in(title: str, description: str) -> list[str]:
    """Those of "Paris, Texas", "Perth (Scotland)" and "town in Texas, United States"."""
    return [*_AFTER_TITLE.findall(title), *_IN_DESCRIPTION.findall(description)]


def is_female(description: str) -> bool:
    return _FEMALE.search(description) is not None


def holds_office(description: str, offices: Sequence[str]) -> bool:
    """Not so the "daughter of President X", whose description only mentions the office."""
    own = pattern(r"\b(?:of|to)\b").split(description, maxsplit=1)[0]
    return any(pattern(rf"\b{office}\b").search(own) for office in offices)
