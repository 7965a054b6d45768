"""Look-ups in one version of a KB."""

import bisect
import functools
import math
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self, TypeVar

from newslink.models.core.errors import UserError
from newslink.models.kb.corrections import Corrections
from newslink.models.kb.entities import AliasMatch, Entity, EntityRecord
from newslink.models.kb.facts import IDENTIFIERS
from newslink.models.kb.packed_segment import AnySegment, PackedSegment
from newslink.models.kb.rulings import Ruling
from newslink.models.kb.segment import Segment, match_if_unblocked
from newslink.models.kb.versions import PACKED_SUFFIX, read_manifest, segment_path

_RANK_STEP = 1.2
_Found = TypeVar("_Found", AliasMatch, tuple[Entity, bool])


def _by_popularity(entity: Entity) -> tuple[float, str]:
    return (1 if entity.popularity is None else -entity.popularity, entity.id)


def _best_first(match: AliasMatch) -> tuple[float, float, float, str]:
    count = -1 if match.count is None else match.count
    return (-match.gold_count, -count, *_by_popularity(match.entity))


class KnowledgeBase:
    """Never changes once open, and is safe to share among threads."""

    def __init__(self, version: str, segments: Sequence[AnySegment]) -> None:
        self.version = version
        self.segments = tuple(segments)
        self.counts_all_names = any(segment.counts_all_names for segment in segments)

    @classmethod
    def open(cls, path: str | Path, version: str | None = None) -> Self:
        """Opens the current version, or one that was replaced less than a day ago."""
        manifest = read_manifest(Path(path), version)
        paths = [segment_path(Path(path), name) for name in manifest.segments]
        try:
            segments = [(PackedSegment if p.suffix == PACKED_SUFFIX else Segment)(p) for p in paths]
        except (sqlite3.Error, ValueError) as error:
            raise UserError(
                f"the knowledge base {path} is damaged ({error}); rebuild it"
            ) from error
        return cls(manifest.version, segments)

    def close(self) -> None:
        for segment in self.segments:
            segment.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def matches(self, key: str, limit: int = 30) -> list[AliasMatch]:
        """Entities with a name or alias whose `name_key` is `key`, the likeliest first."""
        if len(self.segments) == 1:
            found = self.segments[0].matches(key, limit)
        else:
            found = self._collect(lambda segment, most: segment.matches(key, most), limit)
            found = sorted(found, key=_best_first)[:limit]
        stand_ins = self.corrections.stand_ins
        if not (stand_ins and any(match.entity.id in stand_ins for match in found)):
            return found
        matches = {match.entity: match for match in found}
        for other, own in self._stand_ins(list(matches), key):
            if (
                own not in matches
                or _best_first(matches[other])[:2] < _best_first(matches[own])[:2]
            ):
                matches[own] = matches[other]._replace(entity=own)
        return sorted(matches.values(), key=_best_first)[:limit]

    def _stand_ins(self, found: Sequence[Entity], key: str) -> Iterator[tuple[Entity, Entity]]:
        """A user's entity is found wherever its likeliest look-alike is, in any language."""
        corrections = self.corrections
        for other in found:
            own_id = corrections.stand_ins.get(other.id)
            is_allowed = own_id not in corrections.blocks.get(key, ())
            if own_id and is_allowed and (own := self.get(own_id)):
                yield other, own

    def containing(self, key: str, limit: int = 30) -> list[Entity]:
        """Entities whose name holds all the key's words, the most popular first.

        A Chinese key of two characters or more is sought within Chinese names and aliases.
        """
        return self._containing(key, limit, lambda item: item[1])

    def _containing(
        self, key: str, limit: int, is_blocked: Callable[[tuple[Entity, bool]], bool]
    ) -> list[Entity]:
        found = self._collect(
            lambda segment, most: segment.containing(key, most), limit, is_blocked
        )
        entities = sorted((entity for entity, _ in found), key=_by_popularity)[:limit]
        if self.corrections.stand_ins:
            for other, own in list(self._stand_ins(entities, key)):
                if own not in entities:
                    entities.insert(entities.index(other) + 1, own)
        return entities[:limit]

    def get(self, entity_id: str) -> Entity | None:
        for segment in reversed(self.segments):
            if (entity := segment.get(entity_id)) or segment.hides(entity_id):
                return entity
        return None

    def ids_in_any_case(self, entity_id: str) -> list[str]:
        """It reads every id. SQLite folds only ASCII letters."""
        found = {one for segment in self.segments for one in segment.ids_in_any_case(entity_id)}
        return sorted(filter(self.get, found))

    def is_own(self, entity_id: str) -> bool:
        """Whether the entity is on a list of the user's, or is merged with one that is."""
        return any(record.is_own for record in self.find("id", entity_id))

    def current_id(self, entity_id: str) -> str:
        """The id of the entity that has replaced this one, or else the same id."""
        replacement = self.corrections.current_ids.get(entity_id)
        return replacement if replacement and not self.get(entity_id) else entity_id

    @functools.cached_property
    def corrections(self) -> Corrections:
        corrected = (
            record
            for index, segment in enumerate(self.segments)
            for record in segment.corrected()
            if self._is_current(index, record.id)
        )
        return Corrections.of(corrected, self.rulings)

    @property
    def rulings(self) -> list[Ruling]:
        return self.segments[-1].rulings() if self.segments else []

    def find(self, column: str, value: str) -> list[EntityRecord]:
        """Whole records by `id`, `wikidata`, `wikipedia` or an identifier such as `cik`."""
        if column not in ("id", "wikidata", "wikipedia", *IDENTIFIERS):
            raise ValueError(f"entities are not indexed by {column}")
        return [
            record
            for index, segment in enumerate(self.segments)
            for record in segment.find(column, value)
            if self._is_current(index, record.id)
        ]

    def records(self) -> Iterator[EntityRecord]:
        for index, segment in enumerate(self.segments):
            yield from (item for item in segment.records() if self._is_current(index, item.id))

    def count_entities(self) -> int:
        total = sum(segment.size for segment in self.segments)
        for index, segment in enumerate(self.segments):
            earlier = KnowledgeBase(self.version, self.segments[:index])
            total -= sum(earlier.get(entity_id) is not None for entity_id in segment.hidden())
        return total

    def rank_of(self, popularity: float) -> int:
        """Roughly where an entity of this popularity stands in the KB, with 1 for the first."""
        numbers, negated = self._quantiles
        return 1 + numbers[bisect.bisect_left(negated, -popularity)]

    @functools.cached_property
    def _quantiles(self) -> tuple[list[int], list[float]]:
        """Ranks that are a fifth apart, and the popularity at each but rank 0.

        They are those of the largest segment, so that a change to one entity moves no other.
        """
        segment = max(self.segments, key=lambda one: one.size)
        steps = range(int(math.log(segment.size, _RANK_STEP)) + 1) if segment.size else ()
        numbers = sorted({int(_RANK_STEP**step) for step in steps})
        return [0, *numbers], [-segment.popularity_at(number) for number in numbers]

    def _is_current(self, index: int, entity_id: str) -> bool:
        return not any(later.hides(entity_id) for later in self.segments[index + 1 :])

    def _collect(
        self,
        search: Callable[[AnySegment, int], list[_Found]],
        limit: int,
        is_blocked: Callable[[_Found], bool] = lambda _: False,
    ) -> list[_Found]:
        """At least the best `limit` of each segment, after those hidden or blocked are gone."""
        collected = []
        for index, segment in enumerate(self.segments):
            is_last = index == len(self.segments) - 1
            most = limit
            while True:
                found = search(segment, most)
                visible = [
                    item
                    for item in found
                    if not is_blocked(item) and (is_last or self._is_current(index, item[0].id))
                ]
                if len(found) < most or len(visible) >= limit:
                    break
                most *= 2
            collected += visible
        return collected


class WithoutBlocks:
    """A KB's look-ups as they would be if it had no blocks."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self.rank_of = kb.rank_of

    def matches(self, key: str, limit: int = 30) -> list[AliasMatch]:
        found = self._kb.matches(key, limit)
        if blocked := self._kb.corrections.blocks.get(key):
            # A block that only a ruling holds has taken no alias out of the index.
            blocked = blocked - {match.entity.id for match in found}
            records = (record for one in blocked for record in self._kb.find("id", one))
            restored = filter(None, (match_if_unblocked(record, key) for record in records))
            return sorted([*found, *restored], key=_best_first)[:limit]
        return found

    def containing(self, key: str, limit: int = 30) -> list[Entity]:
        return self._kb._containing(key, limit, lambda _: False)
