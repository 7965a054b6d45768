"""Looks a name's candidates up in the KB, and notes how each was found."""

import functools
import itertools
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from newslink.models.candidates.columns import Column
from newslink.models.candidates.regions import lies_in
from newslink.models.candidates.setting import COUNTRY_KINDS, Anchor, Setting, anchor_among
from newslink.models.candidates.trimming import trimmed_forms
from newslink.models.kb import AliasMatch, Entity
from newslink.models.languages import name_forms
from newslink.models.spans.known_names import Lookup
from newslink.models.text.names import has_han, name_key

MAX_CANDIDATES = 30
# The rest of the room is for the candidates of longer names in the article.
_MAX_OWN_CANDIDATES = MAX_CANDIDATES - 4
_MAX_ALIAS_MATCHES = 16
# Of the entities whose names hold a mention's words, the less popular are almost never meant.
_MAX_CONTAINING = 8
# How many of a name's senses are searched for those that fit the article.
_MAX_SENSES = 300

LOOKUP_COLUMNS = [
    Column.COUNT,
    Column.GOLD_COUNT,
    Column.ALIAS,
    Column.TRIMMED_ALIAS,
    Column.NAME_CONTAINS_MENTION,
    Column.LONGER_NAME,
    Column.IN_STATED_REGION,
]
_COUNT, _GOLD_COUNT, _ALIAS, _TRIMMED, _CONTAINS, _LONGER, _IN_REGION, _WIDTH = range(8)


class Query(NamedTuple):
    key: str
    surface: str
    is_person: bool
    # The keys of the regions that it is named with.
    regions: tuple[str, ...]
    # Its rarer senses that the article's setting suggests.
    offered: tuple[AliasMatch, ...]


class Found(NamedTuple):
    entities: list[Entity]
    # The LOOKUP_COLUMNS of one entity after another.
    rows: "array[float]"


class NameLookup:
    def __init__(self, kb: Lookup) -> None:
        self._kb = kb
        self._senses = functools.lru_cache(maxsize=10_000)(self._usual_senses)
        self._all_senses = functools.lru_cache(maxsize=300)(lambda k: kb.matches(k, _MAX_SENSES))
        self._by_name = functools.lru_cache(maxsize=10_000)(self._look_up)

    def anchor(self, key: str) -> Anchor | None:
        return self._senses(key)[1]

    def offered(self, key: str, setting: Setting) -> tuple[AliasMatch, ...]:
        if len(self._senses(key)[0]) < _MAX_ALIAS_MATCHES:
            return ()
        return setting.offers(self._all_senses(key)[_MAX_ALIAS_MATCHES:])

    def candidates(self, query: Query, of_longer: list[Query]) -> Found:
        """The name's own, and then the best two of each longer name in the article."""
        found = self._by_name(query)
        if not of_longer:
            return found
        entities, rows = found.entities[:], found.rows[:]
        slots = {entity.id: slot for slot, entity in enumerate(entities)}
        for other in map(self._by_name, of_longer):
            for entity, alias in zip(other.entities[:2], other.rows[_ALIAS::_WIDTH], strict=False):
                if entity.id not in slots and len(entities) < MAX_CANDIDATES:
                    slots[entity.id] = len(entities)
                    entities.append(entity)
                    rows.extend([0] * _WIDTH)
                if entity.id in slots:
                    cell = slots[entity.id] * _WIDTH + _LONGER
                    rows[cell] = max(rows[cell], 1 if alias else 0.3)
        return Found(entities, rows)

    def _usual_senses(self, key: str) -> tuple[list[AliasMatch], Anchor | None]:
        matches = self._kb.matches(key, _MAX_ALIAS_MATCHES)
        return matches, anchor_among(matches)

    def _look_up(self, query: Query) -> Found:
        key, surface, is_person, regions, offered = query
        entities: list[Entity] = []
        rows: dict[str, list[float]] = {}

        def add_aliases(matches: Iterable[AliasMatch], column: int) -> None:
            for entity, count, gold_count, is_listed in matches:
                if entity.id not in rows and len(rows) < _MAX_OWN_CANDIDATES:
                    entities.append(entity)
                    rows[entity.id] = row = [count or 0, gold_count, 0, 0, 0, 0, 0]
                    row[column] = 1 if is_listed else -1

        if not key:
            return Found([], array("f"))
        add_aliases(self._senses(key)[0], _ALIAS)
        for region in regions:
            places = [*self._kb.matches(f"{key} {region}", 2), *self._all_senses(key)]
            add_aliases((match for match in places if lies_in(match.entity, region)), _ALIAS)
        add_aliases(offered, _ALIAS)
        for alias in trimmed_forms(surface, key, is_person) if len(rows) < 3 else ():
            add_aliases(self._kb.matches(alias, 4), _TRIMMED)
        if not rows:
            add_aliases(self._national_bodies(key), _TRIMMED)
        for entity in self._kb.containing(key, _MAX_CONTAINING * (1 if rows else 2)):
            if entity.id in rows:
                rows[entity.id][_CONTAINS] = 1
            elif len(rows) < _MAX_OWN_CANDIDATES:
                entities.append(entity)
                rows[entity.id] = [0, 0, 0, 0, 1, 0, 0]
        for entity in entities if regions else ():
            rows[entity.id][_IN_REGION] = 1 if any(lies_in(entity, one) for one in regions) else -1
        return Found(entities, array("f", list(itertools.chain.from_iterable(rows.values()))))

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
