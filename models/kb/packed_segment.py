"""The segment of `world`: arrays that take seconds to write, where SQLite would take a minute.

It is always a KB's first, and has no blocks, gold counts or properties. `packed_writer` makes it.
"""

import functools
from array import array
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow.compute as pc
from pydantic_core import from_json

from newslink.models.kb.array_file import ArrayFile, Index, Texts
from newslink.models.kb.entities import Alias, AliasMatch, Curation, Entity, EntityRecord
from newslink.models.kb.facts import IDENTIFIERS, NO_FACTS, Facts
from newslink.models.kb.rulings import Ruling
from newslink.models.kb.segment import Segment, terms_in

# They part a row's fields, and the items within a field. An empty one is None.
FIELD, ITEM = "\x1f", "\x1e"
_FACT_TYPES: list[Callable[[str], Any]] = [str, str, float, float, str, int, int, *[str] * 4]


class PackedSegment:
    """Has the look-ups of `Segment`, and is as safe to share among threads."""

    counts_all_names = True

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = file = ArrayFile(path)
        self._entities, self._names = Texts(file, "entities"), Texts(file, "names")
        self._indexes = {name: Index(file, name) for name in ("aliases", "words", "labels")}
        self._word_numbers = file.mapped("words.numbers")
        self.size = self._entities.count

    def close(self) -> None:
        self._file.close()

    def _numbers(self, index: str, rows: range) -> "array[int]":
        return array("I", self._file.read(f"{index}.numbers", 4 * rows.start, 4 * len(rows)))

    def matches(self, key: str, limit: int) -> list[AliasMatch]:
        if not (key and (rows := self._indexes["aliases"].rows(key)[:limit])):
            return []
        counts = array("d", self._file.read("aliases.counts", 8 * rows.start, 8 * len(rows)))
        return [
            AliasMatch(_entity(self._entities[number]), None if count < 0 else count, 0, True)
            for number, count in zip(self._numbers("aliases", rows), counts, strict=True)
        ]

    def containing(self, key: str, limit: int) -> list[tuple[Entity, bool]]:
        runs = sorted(map(self._indexes["words"].rows, set(terms_in(key))), key=len)
        if not runs or not runs[0]:
            return []
        numbers, *longer = (self._word_numbers[rows.start : rows.stop] for rows in runs)
        for others in longer:
            numbers = numbers[others.take(others.searchsorted(numbers), mode="clip") == numbers]
        return [(_entity(self._entities[number]), False) for number in numbers[:limit].tolist()]

    def _labelled(self, label: str) -> Iterator[tuple[int, Entity]]:
        """Those that have it as their id, their title or any identifier."""
        for number in self._numbers("labels", self._indexes["labels"].rows(label)):
            yield number, _entity(self._entities[number])

    def get(self, entity_id: str) -> Entity | None:
        return next((one for _, one in self._labelled(entity_id) if one.id == entity_id), None)

    def ids_in_any_case(self, entity_id: str) -> list[str]:
        starts = functools.partial(pc.starts_with, pattern=entity_id + FIELD, ignore_case=True)
        found = (rows.filter(starts(rows)).to_pylist() for rows in self._entities.batches())
        return [row.partition(FIELD)[0] for rows in found for row in rows]

    def find(self, column: str, value: str) -> list[EntityRecord]:
        return [
            _record(one, self._names[number])
            for number, one in self._labelled(value)
            if getattr(one.facts if column in IDENTIFIERS else one, column) == value
        ]

    def records(self) -> Iterator[EntityRecord]:
        return map(_record, map(_entity, self._entities), self._names)

    def corrected(self) -> Iterator[EntityRecord]:
        numbers = self._numbers("corrected", range(self._file.size("corrected.numbers") // 4))
        return (_record(_entity(self._entities[one]), self._names[one]) for one in numbers)

    def popularity_at(self, number: int) -> float:
        return _entity(self._entities[number - 1]).popularity or 0.0

    def rulings(self) -> list[Ruling]:
        return []

    def property_names(self) -> list[str]:
        return []

    def hides(self, entity_id: str) -> bool:
        return False

    def hidden(self) -> list[str]:
        return []


AnySegment = Segment | PackedSegment


def _entity(row: str) -> Entity:
    key, name, its_type, description, popularity, wikipedia, wikidata, facts = row.split(FIELD)
    return Entity(
        key,
        name,
        its_type or None,
        description or None,
        float(popularity),
        wikipedia or None,
        wikidata or None,
        0,
        _facts(facts) if facts else NO_FACTS,
    )


@functools.lru_cache(maxsize=1 << 14)
def _facts(field: str) -> Facts:
    items = zip(_FACT_TYPES, field.split(ITEM), strict=False)
    return Facts(*[read(item) if item else None for read, item in items])


def _record(one: Entity, names: str) -> EntityRecord:
    texts, counts, curation = names.split(FIELD)
    pairs = zip(texts.split(ITEM), counts.split(ITEM), strict=True)
    return EntityRecord(
        one.id,
        one.name,
        one.type,
        one.description,
        one.popularity,
        one.wikipedia,
        one.wikidata,
        aliases=tuple([Alias(text, float(count) if count else None) for text, count in pairs]),
        curation=Curation(*map(tuple, from_json(curation) if curation else ())),
        facts=one.facts,
    )
