"""Finds the longer names in a document that a short one may stand for."""

import functools
from collections.abc import Iterable, Iterator

from newslink.models.languages import name_forms
from newslink.models.text.names import has_han

_MAX_LONGER = 4
_MAX_PARTS = 12


def initials(key: str) -> str:
    words = [word for word in key.split() if word not in name_forms().minor_words]
    return "".join([word[0] for word in words]) if len(words) > 1 else ""


def _short_forms(key: str) -> Iterator[str]:
    chinese = has_han(key)
    parts = list(key) if chinese else key.split()
    if len(parts) > _MAX_PARTS:
        return
    for length in range(1, len(parts)):
        # Without his "Jr.", a son's full name is his father's.
        if parts[-1] in name_forms().generations and length == len(parts) - 1 > 1:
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
