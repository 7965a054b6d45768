"""Finds the longer names in a document that a short one may stand for."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from newslink.models.text.names import has_han

_MAX_LONGER = 4
_MAX_PARTS = 12
_GENERATIONS = frozenset({"jr", "jnr", "ii", "iii", "iv"})
_MINOR_WORDS = frozenset({"of", "the", "and", "for", "de", "on", "in", "&"})


class Name(NamedTuple):
    """A mention, as the linker sees it. `key` is the surface's normal form."""

    start_char: int
    end_char: int
    surface: str
    key: str
    entity_type: str | None
    score: float


def initials(key: str) -> str:
    words = [word for word in key.split() if word not in _MINOR_WORDS]
    return "".join([word[0] for word in words]) if len(words) > 1 else ""


def _short_forms(key: str) -> Iterator[str]:
    chinese = has_han(key)
    parts = list(key) if chinese else key.split()
    if len(parts) > _MAX_PARTS:
        return
    for length in range(1, len(parts)):
        # Without his "Jr.", a son's full name is his father's.
        if parts[-1] in _GENERATIONS and length == len(parts) - 1 > 1:
            continue
        for start in range(len(parts) - length + 1):
            # Chinese marks no word borders, so only a name's start or its end is taken as a
            # short form. A run of characters from its middle is seldom one.
            if not chinese or start == 0 or (start + length == len(parts) and length > 1):
                yield ("" if chinese else " ").join(parts[start : start + length])
    if not chinese and (letters := initials(key)):
        yield letters


@functools.lru_cache(maxsize=10_000)
def _distinct_short_forms(key: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_short_forms(key)))


def longer_names(keys: Iterable[str]) -> dict[str, list[str]]:
    """For each key, the first few keys that hold it or that it is the acronym of."""
    longer: dict[str, list[str]] = {key: [] for key in keys}
    for key in longer:
        for short in _distinct_short_forms(key):
            if short in longer and len(longer[short]) < _MAX_LONGER:
                longer[short].append(key)
    return longer


def full_forms(names: Sequence[Name], longer: dict[str, list[str]]) -> list[list[int]]:
    """For each name, the first mention of each longer name of its own type that it shortens.

    Places are left out: "Sudan" is not short for "South Sudan".
    """
    first: dict[tuple[str, str | None], int] = {}
    for index, name in enumerate(names):
        first.setdefault((name.key, name.entity_type), index)
    return [
        [
            first[key, name.entity_type]
            for key in longer[name.key]
            if (key, name.entity_type) in first
            and (
                name.entity_type == "PER"
                or name.key == initials(key)
                or (name.entity_type != "LOC" and key.startswith(name.key))
            )
        ]
        for name in names
    ]
