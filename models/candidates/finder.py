"""Finds each name's candidate entities."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newslink.models.candidates.columns import Column, name_evidence
from newslink.models.candidates.overlaps import OVERLAP_COLUMNS, Terms, overlaps, terms_of
from newslink.models.candidates.regions import lies_in
from newslink.models.candidates.trimming import trimmed_forms
from newslink.models.kb import AliasMatch, Entity
from newslink.models.languages import name_forms
from newslink.models.spans.known_names import KnownNames, Lookup
from newslink.models.spans.names import Name
from newslink.models.text.names import has_han, name_key

MAX_CANDIDATES = 30
# The rest of the room is for the candidates of longer names in the article.
_MAX_OWN_CANDIDATES = MAX_CANDIDATES - 4
_MAX_ALIAS_MATCHES = 16
# A town may be one of many of its name, and far from the best known.
_MAX_NAMESAKE_PLACES = 100


@dataclass(frozen=True)
class Candidates:
    entities: list[Entity]
    # [entities, len(Column)].
    evidence: NDArray[np.float32]


# A name's key, its trimmed forms, and the keys of the regions that it is named with.
_Query = tuple[str, tuple[str, ...], tuple[str, ...]]


class _Prepared(NamedTuple):
    """All that is known of a name's candidates before the rest of its document is read."""

    candidates: Candidates
    terms: Terms
    likeliest: Entity | None


class CandidateFinder:
    def __init__(self, kb: Lookup) -> None:
        self._kb = kb
        self._by_name = functools.lru_cache(maxsize=10_000)(self._look_up)
        self._prepared = functools.lru_cache(maxsize=10_000)(self._prepare)
        self._prominence = functools.lru_cache(maxsize=10_000)(self._prominence_of)
        self.known = KnownNames(kb)

    def find(
        self,
        names: Sequence[Name],
        longer: dict[str, list[str]],
        words: Iterable[str],
        regions: Mapping[str, tuple[str, ...]] = {},
    ) -> dict[str, Candidates]:
        """The candidates of each distinct key among a document's names.

        Args:
            regions: For the key of a place, the keys of the regions that it is named with.
        """
        first = {name.key: name for name in reversed(names)}
        queries = {
            key: (key, trimmed_forms(one), regions.get(key, ())) for key, one in first.items()
        }
        prepared = [
            self._prepared(query, *map(queries.get, longer[key])) for key, query in queries.items()
        ]
        if not prepared:
            return {}
        evidence = np.concatenate([one.candidates.evidence for one in prepared])
        evidence[:, OVERLAP_COLUMNS] = overlaps(
            [one.terms for one in prepared],
            {key: one.likeliest for key, one in zip(queries, prepared, strict=True)},
            itertools.chain(words, *regions.values()),
        )
        found, start = {}, 0
        for key, one in zip(queries, prepared, strict=True):
            entities = one.candidates.entities
            found[key] = Candidates(entities, evidence[start : start + len(entities)])
            start += len(entities)
        return found

    def _prepare(self, query: _Query, *of_longer: _Query) -> _Prepared:
        key, found = query[0], self._by_name(*query)
        is_alias = found.entities and found.evidence[0, Column.ALIAS]
        likeliest = found.entities[0] if is_alias else None
        if of_longer:
            found = _with_inherited(key, found, list(itertools.starmap(self._by_name, of_longer)))
        if has_han(key):
            found = _with_aliases_as_names(found)
        return _Prepared(found, terms_of(key, found.entities), likeliest)

    def _look_up(self, key: str, trimmed: tuple[str, ...], regions: tuple[str, ...]) -> Candidates:
        rows: dict[str, tuple[Entity, list[float]]] = {}

        def row(entity: Entity) -> list[float]:
            if entity.id not in rows:
                rows[entity.id] = (
                    entity,
                    name_evidence(key, entity, self._prominence(entity.popularity)),
                )
            return rows[entity.id][1]

        def add_aliases(matches: Iterable[AliasMatch], column: Column) -> None:
            for match in matches:
                if match.entity.id not in rows and len(rows) < _MAX_OWN_CANDIDATES:
                    evidence = row(match.entity)
                    evidence[column] = 1 if match.listed else -1
                    evidence[Column.COUNT] = match.count or 0
                    evidence[Column.GOLD_COUNT] = match.gold_count

        if key:
            add_aliases(self._kb.matches(key, _MAX_ALIAS_MATCHES), Column.ALIAS)
            for region in regions:
                places = self._kb.matches(f"{key} {region}", 2)
                places = [*places, *self._kb.matches(key, _MAX_NAMESAKE_PLACES)]
                add_aliases((m for m in places if lies_in(m.entity, region)), Column.ALIAS)
            for alias in trimmed if len(rows) < 3 else ():
                add_aliases(self._kb.matches(alias, 4), Column.TRIMMED_ALIAS)
            if not rows:
                add_aliases(self._national_bodies(key), Column.TRIMMED_ALIAS)
            for entity in self._kb.containing(key, MAX_CANDIDATES - 10):
                if entity.id in rows or len(rows) < _MAX_OWN_CANDIDATES:
                    row(entity)[Column.NAME_CONTAINS_MENTION] = 1
        evidence = _as_array([values for _, values in rows.values()])
        return Candidates([entity for entity, _ in rows.values()], evidence)

    def _national_bodies(self, key: str) -> Iterator[AliasMatch]:
        """Finds "Ministry of Finance (Iraq)" for "Iraqi Ministry of Finance"."""
        words = key.split()
        for length in (1, 2)[: max(0, len(words) - 2)]:
            country, rest = (
                self.known.well_known(" ".join(words[:length])),
                " ".join(words[length:]),
            )
            if country and country.type == "LOC":
                place = name_key(country.name)
                for form in name_forms().national_bodies:
                    yield from self._kb.matches(form.format(body=rest, country=place), 2)
                namesakes = self._kb.matches(rest, _MAX_ALIAS_MATCHES)
                yield from (m for m in namesakes if country.name in (m.entity.description or ""))

    def _prominence_of(self, popularity: float | None) -> float:
        return max(1e-3, 1 - math.log10(self._kb.rank_of(popularity)) / 7) if popularity else 0.0


def _with_aliases_as_names(found: Candidates) -> Candidates:
    """A mention in Chinese characters shares no words with an entity's English name."""
    evidence = found.evidence.copy()
    aliased = evidence[:, [Column.ALIAS, Column.TRIMMED_ALIAS]].any(1)
    evidence[aliased, Column.SAME_NAME] = 1
    evidence[aliased, Column.MENTION_COVERED : Column.ACRONYM] = 1
    return Candidates(found.entities, evidence)


def _with_inherited(key: str, found: Candidates, of_longer: list[Candidates]) -> Candidates:
    """Adds the best two candidates of each longer name."""
    entities = list(found.entities)
    rows = {entity.id: row for row, entity in enumerate(entities)}
    extra, inherited = [], []
    for other in of_longer:
        for entity, values in zip(other.entities[:2], other.evidence, strict=False):
            if entity.id not in rows and len(entities) < MAX_CANDIDATES:
                rows[entity.id] = len(entities)
                entities.append(entity)
                extra.append(name_evidence(key, entity, values[Column.PROMINENCE]))
            if entity.id in rows:
                inherited.append((rows[entity.id], 1.0 if values[Column.ALIAS] else 0.3))
    evidence = np.concatenate([found.evidence, _as_array(extra)])
    for row, strength in sorted(inherited):
        evidence[row, Column.LONGER_NAME] = strength
    return Candidates(entities, evidence)


def _as_array(rows: list[list[float]]) -> NDArray[np.float32]:
    return np.array(rows, dtype=np.float32).reshape(-1, len(Column))
