"""Compares each source of a build with the earlier ones, before they are merged."""

import contextlib
import functools
from collections.abc import Sequence
from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.kb.entities import EntityRecord, register_ids
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.look_alikes import score_look_alikes
from newslink.models.kb.news_names import with_news_names
from newslink.models.kb.pool import EntityPool
from newslink.models.kb.same_entities import (
    check_same_as,
    identified,
    is_registered_twice,
    same_entities,
)
from newslink.models.kb.segment import Segment, write_segment

# A larger file is a KB in its own right, unless it is a public register.
MAX_LIST_ENTITIES = 100_000
# Most of the millions in a whole register are never in the news.
_OBSCURE = 1000.0
_SAME_COMPANY_SCORE = 0.6


def compare_sources(
    pool: EntityPool,
    paths: Sequence[Path],
    sizes: Sequence[int],
    scratch: Path,
    known: KnowledgeBase | None,
) -> list[str]:
    """Notes what each entity is or looks like, and returns the ids of those with look-alikes.

    The pool holds the sources, numbered from 1. `known` comes before them all.
    """
    earlier = [known] if known else []
    own_ids: list[str] = []
    unopened = 1
    with contextlib.ExitStack() as stack:
        for number, (path, size) in enumerate(zip(paths, sizes, strict=True), 1):
            is_list = not path.is_dir() and pool.is_own(number)
            has_same_as = not path.is_dir() and pool.former_ids(number)
            is_first = number == 1 and not known
            if not (is_list or has_same_as or (not is_first and pool.has_identifiers(number))):
                continue
            for source in range(unopened, number):
                kb = _searchable(pool, source, paths[source - 1], scratch)
                earlier.append(stack.enter_context(kb))
            unopened = number
            comparison = _Comparison(pool, number, path, earlier, size <= MAX_LIST_ENTITIES)
            if has_same_as:
                check_same_as(pool, number, path, earlier)
            pool.rewrite(number, comparison.of_listed if is_list else comparison.with_identified)
            own_ids += comparison.own_ids
    return own_ids


def _searchable(pool: EntityPool, number: int, path: Path, scratch: Path) -> KnowledgeBase:
    if path.is_dir():
        return KnowledgeBase.open(path)
    write_segment(segment := scratch / f"source-{number}", pool.records(number))
    return KnowledgeBase("", [Segment(segment)])


class _Comparison:
    """Of one source with those before it."""

    def __init__(
        self,
        pool: EntityPool,
        number: int,
        path: Path,
        earlier: Sequence[KnowledgeBase],
        is_small: bool,
    ) -> None:
        self._is_in_source = functools.partial(pool.holds, number)
        self._path, self._earlier, self._is_small = path, earlier, is_small
        self._claimed = {former for _, former in pool.former_ids(number)}
        self.own_ids: list[str] = []

    def with_identified(self, record: EntityRecord) -> EntityRecord:
        return self._absorbing(record, [i for kb in self._earlier for i in identified(kb, record)])

    def _absorbing(self, record: EntityRecord, ids: Sequence[str]) -> EntityRecord:
        """Entities of one source never merge, so the first to claim an earlier one gets it."""
        if not (free := {i for i in ids if i not in self._claimed and not self._is_in_source(i)}):
            return record
        self._claimed |= free
        return record.curated(former_ids=tuple(sorted({*record.curation.former_ids, *free})))

    def of_listed(self, record: EntityRecord) -> EntityRecord:
        if not record.name:
            return self._checked_decision(record)
        is_registered = bool(register_ids(record))
        if not (self._earlier or is_registered):
            return record
        record = self.with_identified(record)
        same = [old for kb in self._earlier for _, _, old in same_entities(kb, record)]
        # The namesakes of an entity that merges are others. But what a register's entry merges with
        # may be only another such entry.
        if not same or (is_registered and not any(old.wikipedia for old in same)):
            record = self._with_look_alikes(record, same)
        if any(one.curation.look_alikes for one in (record, *same)):
            self.own_ids.append(record.id)
        if not self._is_small:
            record = record._replace(popularity=_OBSCURE)
        return with_news_names(record, self._earlier)

    def _with_look_alikes(self, record: EntityRecord, same: Sequence[EntityRecord]) -> EntityRecord:
        scores = score_look_alikes(record, self._earlier, by_parts=self._is_small)
        twins = [
            other
            for other, score in scores.items()
            if score >= _SAME_COMPANY_SCORE
            and any(is_registered_twice(record, old) for old in self._records(other))
        ]
        record = self._absorbing(record, twins[:1])
        for other in (*record.curation.former_ids, *(old.id for old in same)):
            scores.pop(other, None)
        return record.curated(look_alikes=tuple(scores), scores=tuple(scores.values()))

    def _records(self, entity_id: str) -> list[EntityRecord]:
        return [old for kb in self._earlier for old in kb.find("id", entity_id)]

    def _checked_decision(self, decision: EntityRecord) -> EntityRecord:
        """It acts for the entity, so it needs what tells whether the id is a register's."""
        ids = [decision.id, *(kb.current_id(decision.id) for kb in reversed(self._earlier))]
        if not (found := [old for one in ids for old in self._records(one)]):
            raise UserError(
                f"{self._path}: no earlier source has the id {decision.id!r}; "
                "correct its lines or delete them"
            )
        own = found[0]
        absorbed = {*decision.curation.former_ids} - {own.id}
        decision = decision.curated(former_ids=tuple(sorted(absorbed)))
        return decision._replace(id=own.id, facts=own.facts, properties=own.properties)
