"""Finds each name's candidates, and then works out their evidence for all the articles at once."""

import functools
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newslink.models.candidates.columns import Column
from newslink.models.candidates.lookup import LOOKUP_COLUMNS, Found, NameLookup, Query
from newslink.models.candidates.name_evidence import fill_name_evidence
from newslink.models.candidates.overlaps import fill_overlaps
from newslink.models.candidates.pairs import Pairs
from newslink.models.candidates.setting import Setting, fill_settings
from newslink.models.kb import Entity
from newslink.models.spans.known_names import KnownNames, Lookup
from newslink.models.spans.names import Name


@dataclass(frozen=True)
class Candidates:
    entities: list[Entity]
    # [entities, len(Column)].
    evidence: NDArray[np.float32]


class ArticleNames(NamedTuple):
    names: list[Name]
    # By a name's key: the keys of the article's longer names that it may be short for.
    longer: dict[str, list[str]]
    words: Iterable[str]
    # By a place's key: the keys of the regions that it is named with.
    regions: Mapping[str, tuple[str, ...]] = {}


class CandidateFinder:
    def __init__(self, kb: Lookup) -> None:
        self._kb = kb
        self._lookup = NameLookup(kb)
        self._prominence = functools.lru_cache(maxsize=10_000)(self._prominence_of)
        self.known = KnownNames(kb)

    def find(self, articles: Sequence[ArticleNames]) -> list[dict[str, Candidates]]:
        """For each article, the candidates of each distinct key among its names."""
        looked_up = list(map(self._look_up, articles))
        found = [one for _, by_key in looked_up for one in by_key.values()]
        pairs = Pairs.of([by_key for _, by_key in looked_up], [one.entities for one in found])
        # Filled a column at a time, and read a row at a time.
        evidence = np.zeros((len(pairs.entity), len(Column)), np.float32, order="F")
        if pairs.entities:
            rows = np.frombuffer(b"".join([one.rows for one in found]), np.float32)
            evidence[:, LOOKUP_COLUMNS] = rows.reshape(len(evidence), -1)
            prominence = np.array([self._prominence(one.popularity) for one in pairs.entities])
            evidence[:, Column.PROMINENCE] = prominence[pairs.entity]
            words = [itertools.chain(one.words, *one.regions.values()) for one in articles]
            fill_overlaps(evidence, pairs, words)
            fill_name_evidence(evidence, pairs)
            fill_settings(evidence, pairs, [setting for setting, _ in looked_up])
        evidence = np.ascontiguousarray(evidence)
        parts = (evidence[start:end] for start, end in itertools.pairwise(pairs.starts.tolist()))
        return [
            {key: Candidates(one.entities, next(parts)) for key, one in by_key.items()}
            for _, by_key in looked_up
        ]

    def _look_up(self, article: ArticleNames) -> tuple[Setting, dict[str, Found]]:
        names, longer, _, regions = article
        lookup, first = self._lookup, {name.key: name for name in reversed(names)}
        # A surname's usual bearer is seldom the one that the article has named in full.
        surnames = {key for key, one in first.items() if one.entity_type == "PER" and longer[key]}
        whole = (key for key in first if key not in surnames)
        setting = Setting({key: anchor for key in whole if (anchor := lookup.anchor(key))})
        queries = {}
        for key, name in first.items():
            offered = () if key in surnames else lookup.offered(key, setting)
            is_person = name.entity_type == "PER"
            queries[key] = Query(key, name.surface, is_person, regions.get(key, ()), offered)
        return setting, {
            key: lookup.candidates(query, [queries[one] for one in longer[key]])
            for key, query in queries.items()
        }

    def _prominence_of(self, popularity: float | None) -> float:
        return max(1e-3, 1 - math.log10(self._kb.rank_of(popularity)) / 7) if popularity else 0.0
