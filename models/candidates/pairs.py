"""The candidates of many articles, laid out so that evidence is gathered by index."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newslink.models.kb import Entity
from newslink.models.kb.facts import Facts
from newslink.models.spans.known_names import bare_key
from newslink.models.text.chunks import Integers
from newslink.models.text.names import has_han


@dataclass(frozen=True)
class Pairs:
    """A pair is one of an article's distinct names with one of its candidates."""

    # The names' keys, article after article, and the number of each one's article.
    keys: list[str]
    key_article: Integers
    # [keys + 1]: where each name's pairs start, and then their number.
    starts: Integers
    # Each entity once, however many articles it is a candidate in.
    entities: list[Entity]
    # [pairs] each: the index of the key, and of the entity.
    key: Integers
    entity: Integers

    @classmethod
    def of(cls, keys: Sequence[Collection[str]], candidates: Sequence[list[Entity]]) -> "Pairs":
        """Takes each article's keys, and each key's candidates."""
        sizes = np.array(list(map(len, candidates)), np.int64)
        entities, numbers = distinct_entities([one for own in candidates for one in own])
        return cls(
            keys=[key for own in keys for key in own],
            key_article=np.arange(len(keys)).repeat(list(map(len, keys))),
            starts=np.append(0, sizes.cumsum()),
            entities=entities,
            key=np.arange(len(sizes)).repeat(sizes),
            entity=numbers,
        )

    @functools.cached_property
    def bare_names(self) -> list[str]:
        """For each entity, the key of its name less any qualifier such as "(band)"."""
        return [bare_key(one.name) for one in self.entities]

    @functools.cached_property
    def facts(self) -> dict[str, tuple[Any, ...]]:
        """By a fact's name, its value for each entity."""
        columns = zip(*[one.facts for one in self.entities], strict=True)
        return dict(zip(Facts._fields, columns, strict=True))

    @functools.cached_property
    def is_chinese(self) -> NDArray[np.bool_]:
        """[pairs]. Such a mention shares no words with an entity's English name."""
        return np.array(list(map(has_han, self.keys)))[self.key]


def distinct_entities(entities: Sequence[Entity]) -> tuple[list[Entity], Integers]:
    """Each once, and the index among those of each that was given."""
    ids = [one.id for one in entities]
    by_id = dict(zip(ids, entities, strict=True))
    return list(by_id.values()), _indices(ids, by_id)


def numbered(values: Sequence[str | None]) -> tuple[Integers, list[str]]:
    """Each value's number, and the distinct values. Number 0 is the empty one."""
    texts = [value or "" for value in values]
    distinct = dict.fromkeys(["", *texts])
    return _indices(texts, distinct), list(distinct)


def _indices(texts: Sequence[str], distinct: Collection[str]) -> Integers:
    numbers = dict(zip(distinct, range(len(distinct)), strict=True))
    return np.fromiter(map(numbers.__getitem__, texts), np.int64, len(texts))


def counting_up(sizes: Integers) -> Integers:
    """[2, 3] -> [0, 1, 0, 1, 2]."""
    starts: Integers = (sizes.cumsum() - sizes).repeat(sizes)
    return np.arange(len(starts)) - starts
