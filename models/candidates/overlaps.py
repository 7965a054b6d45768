"""The words that candidates share with a document, counted for all its names at once.

A name's candidates are turned into hashes once, and cached with them. Python's hashes differ
between processes, so `Terms` must stay in the process that made them.
"""

import itertools
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newslink.models.candidates.columns import Column, stems_of, words_of
from newslink.models.kb import Entity
from newslink.models.text.names import has_han, name_key

# Where a term is sought: among the document's names; among its words; in the names and the
# descriptions of its names' likeliest entities; or in those descriptions alone.
_NAMES, _WORDS, _RELATED, _DESCRIBED = range(4)
# For each column: where its terms are sought, and whether it is the share of them that is found.
# Otherwise it is the root of their number.
_COLUMNS = {
    Column.NAME_IN_DOCUMENT: (_NAMES, True),
    Column.REST_OF_NAME_IN_DOCUMENT: (_WORDS, True),
    Column.DESCRIPTION_IN_DOCUMENT: (_WORDS, False),
    Column.DESCRIPTION_NAMES_IN_DOCUMENT: (_WORDS, False),
    Column.NAME_IN_RELATED: (_RELATED, True),
    Column.DESCRIPTION_IN_RELATED: (_RELATED, False),
    Column.RELATED_TO_OTHERS: (_DESCRIBED, True),
}
OVERLAP_COLUMNS = np.array(list(_COLUMNS))
_PLACES, _IS_SHARE = map(np.array, zip(*_COLUMNS.values(), strict=True))
_NO_ENTITY, _THE_DOCUMENT = -1, -2


class Terms(NamedTuple):
    """As 64-bit numbers, which are quick to join."""

    hashes: bytes
    # How many terms each candidate has for each column.
    sizes: bytes


def terms_of(key: str, entities: Iterable[Entity]) -> Terms:
    """What to seek for each candidate of a name. The name's own words are no evidence."""
    own_words = frozenset(key.split())
    own_stems = stems_of(own_words)
    # A mention in Chinese characters shares no words with an entity's English name.
    is_chinese = has_han(key)
    sought: list[Collection[str]] = []
    for entity in entities:
        one = words_of(entity.name, entity.description)
        if is_chinese:
            sought += ((),) * 4
        else:
            sought += (
                () if one.bare_name == key else (one.bare_name,),
                one.name_words - own_words,
                one.description_words - own_words,
                one.description_names - own_words,
            )
        sought += (one.name_stems - own_stems, one.description_stems - own_stems, one.name_stems)
    return Terms(_hashes(sought).tobytes(), array("q", map(len, sought)).tobytes())


def overlaps(
    terms: Sequence[Terms], likeliest: Mapping[str, Entity | None], words: Iterable[str]
) -> NDArray[np.float64]:
    """[candidates, OVERLAP_COLUMNS], for one name after another.

    Args:
        terms: Those of each distinct name in the document.
        likeliest: The same names' keys, each with the entity that it usually means.
        words: The document's words.
    """
    meant = [(one.name, one.description) if one else None for one in likeliest.values()]
    numbers = {one: number for number, one in enumerate(dict.fromkeys(filter(None, meant)))}
    known, sources = _known_terms(likeliest, _vocabulary(words), numbers)

    sizes = np.frombuffer(b"".join([one.sizes for one in terms]), np.int64)
    cells = np.arange(len(sizes)).repeat(sizes)
    sought = np.frombuffer(b"".join([one.hashes for one in terms]), np.int64)
    sought = sought + _PLACES[cells % len(_COLUMNS)]
    own = np.array([numbers[one] if one else _NO_ENTITY for one in meant])
    own = own.repeat([len(one.hashes) // 8 for one in terms])
    at = known[:-2].searchsorted(sought)
    # A name's own likeliest entity is no evidence for itself, so its terms need a second source.
    found = known[at + (sources[at] == own)] == sought
    counts = np.bincount(cells[found], minlength=len(sizes)).reshape(-1, len(_COLUMNS))
    return np.where(_IS_SHARE, counts / np.maximum(sizes, 1).reshape(counts.shape), counts**0.5)


def _known_terms(
    names: Collection[str], words: Collection[str], entities: Collection[tuple[str, str | None]]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Sorted terms, and the number of the entity that each is from. Two fillers end them."""
    groups = [names, words]
    for one in itertools.starmap(words_of, entities):
        groups += (one.name_stems | one.description_stems, one.description_stems)
    sizes = list(map(len, groups))
    places = np.array([_NAMES, _WORDS, *(_RELATED, _DESCRIBED) * len(entities)]).repeat(sizes)
    sources = np.append(_THE_DOCUMENT, np.arange(len(entities))).repeat(2).repeat(sizes)
    known = np.frombuffer(_hashes(groups), np.int64) + places
    order = known.argsort()
    # No string has the hash -1.
    return np.append(known[order], [-1, -1]), np.append(sources[order], [_THE_DOCUMENT] * 2)


def _hashes(groups: Iterable[Iterable[str]]) -> "array[int]":
    return array("q", list(map(hash, itertools.chain.from_iterable(groups))))


def _vocabulary(words: Iterable[str]) -> set[str]:
    """The normal forms of a document's words, less its Chinese characters."""
    distinct = set(words)
    # One call for all the ASCII words is quicker. The others must go alone, because `name_key`
    # drops the space beside a Chinese character, and would join words in the set's random order.
    keys = [name_key(" ".join(filter(str.isascii, distinct)))]
    others = itertools.filterfalse(str.isascii, distinct)
    keys += map(name_key, itertools.filterfalse(has_han, others))
    return set(" ".join(keys).split())
