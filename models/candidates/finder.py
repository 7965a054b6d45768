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
from newslink.models.candidates.setting import (
    COUNTRY_KINDS,
    SETTING_COLUMNS,
    Anchor,
    Places,
    Setting,
    anchor_among,
    places_of,
)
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
# Of the entities whose names hold a mention's words, the less popular are almost never meant.
_MAX_CONTAINING = 8
# How many of a name's senses are searched for those that fit the article.
_MAX_SENSES = 300
_COLUMNS = len(Column)


@dataclass(frozen=True)
class Candidates:
    entities: list[Entity]
    # [entities, len(Column)].
    evidence: NDArray[np.float32]


class _Query(NamedTuple):
    key: str
    surface: str
    is_person: bool
    # The keys of the regions that it is named with.
    regions: tuple[str, ...]
    # Its rarer senses that the article's setting suggests.
    offered: tuple[AliasMatch, ...]


class _Prepared(NamedTuple):
    """All that is known of a name's candidates before the rest of its document is read."""

    candidates: Candidates
    terms: Terms
    places: Places
    likeliest: Entity | None


class CandidateFinder:
    def __init__(self, kb: Lookup) -> None:
        self._kb = kb
        self._senses = functools.lru_cache(maxsize=10_000)(self._usual_senses)
        self._all_senses = functools.lru_cache(maxsize=300)(lambda k: kb.matches(k, _MAX_SENSES))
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
        # A surname's usual bearer is seldom the one that the article has named in full.
        surnames = {key for key, one in first.items() if one.entity_type == "PER" and longer[key]}
        whole = (key for key in first if key not in surnames)
        setting = Setting({key: anchor for key in whole if (anchor := self._senses(key)[1])})
        queries = {}
        for key, name in first.items():
            has_more = len(self._senses(key)[0]) == _MAX_ALIAS_MATCHES and key not in surnames
            rarer = self._all_senses(key)[_MAX_ALIAS_MATCHES:] if has_more else ()
            offered = setting.offers(rarer) if rarer else ()
            is_person = name.entity_type == "PER"
            queries[key] = _Query(key, name.surface, is_person, regions.get(key, ()), offered)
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
        evidence[:, SETTING_COLUMNS] = setting.features([*first], [one.places for one in prepared])
        found, start = {}, 0
        for key, one in zip(queries, prepared, strict=True):
            entities = one.candidates.entities
            found[key] = Candidates(entities, evidence[start : start + len(entities)])
            start += len(entities)
        return found

    def _usual_senses(self, key: str) -> tuple[list[AliasMatch], Anchor | None]:
        matches = self._kb.matches(key, _MAX_ALIAS_MATCHES)
        return matches, anchor_among(matches)

    def _prepare(self, query: _Query, *of_longer: _Query) -> _Prepared:
        key, found = query.key, self._by_name(query)
        is_alias = found.entities and found.evidence[0, Column.ALIAS]
        likeliest = found.entities[0] if is_alias else None
        if of_longer:
            found = _with_inherited(key, found, list(map(self._by_name, of_longer)))
        if has_han(key):
            found = _with_aliases_as_names(found)
        return _Prepared(found, terms_of(key, found.entities), places_of(found.entities), likeliest)

    def _look_up(self, query: _Query) -> Candidates:
        key, surface, is_person, regions, offered = query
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
            add_aliases(self._senses(key)[0], Column.ALIAS)
            for region in regions:
                places = self._kb.matches(f"{key} {region}", 2)
                places = [*places, *self._all_senses(key)]
                add_aliases((m for m in places if lies_in(m.entity, region)), Column.ALIAS)
            add_aliases(offered, Column.ALIAS)
            for alias in trimmed_forms(surface, key, is_person) if len(rows) < 3 else ():
                add_aliases(self._kb.matches(alias, 4), Column.TRIMMED_ALIAS)
            if not rows:
                add_aliases(self._national_bodies(key), Column.TRIMMED_ALIAS)
            for entity in self._kb.containing(key, _MAX_CONTAINING * (1 if rows else 2)):
                if entity.id in rows or len(rows) < _MAX_OWN_CANDIDATES:
                    row(entity)[Column.NAME_CONTAINS_MENTION] = 1
        for entity, values in rows.values() if regions else ():
            values[Column.IN_STATED_REGION] = 1 if any(lies_in(entity, r) for r in regions) else -1
        evidence = _as_array([values for _, values in rows.values()])
        return Candidates([entity for entity, _ in rows.values()], evidence)

    def _national_bodies(self, key: str) -> Iterator[AliasMatch]:
        """Finds "Ministry of Finance (Iraq)" for "Iraqi Ministry of Finance"."""
        space = "" if has_han(key) else " "
        parts = key.split() if space else list(key)
        for length in range(1, min(len(parts), 3 if space else 6)):
            name, rest = space.join(parts[:length]), space.join(parts[length:])
            for country in (match.entity for match in self._senses(name)[0][:3]):
                if country.facts.kind in COUNTRY_KINDS:
                    place, code = name_key(country.name), country.facts.country
                    for form in name_forms().national_bodies:
                        yield from self._kb.matches(form.format(body=rest, country=place), 2)
                    bodies = (m for m in self._all_senses(rest) if m.entity.type == "ORG")
                    yield from (m for m in bodies if code and m.entity.facts.country == code)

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
    return np.array(rows, dtype=np.float32).reshape(-1, _COLUMNS)
