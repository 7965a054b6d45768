"""Compares a user's entities with those of the earlier sources, before they are merged."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from newslink.models.kb.entities import Entity, EntityRecord, without_qualifier
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.pool import SHARED_FIELDS, EntityPool
from newslink.models.kb.same_as import check_same_as
from newslink.models.kb.segment import Segment, write_segment
from newslink.models.languages.legal_forms import without_legal_form
from newslink.models.text.names import name_key

# A larger file is a KB in its own right, and has namesakes in any other.
MAX_COMPARED_ENTITIES = 100_000
_MATCHES_A_NAME = 10
_DISTINCT_TYPES = {"PER", "ORG", "LOC"}


class LookAlike(NamedTuple):
    """An entity of the user's, and the earlier ones that it may be, the likeliest first."""

    entity: Entity
    others: tuple[Entity, ...]


def same_entities(
    kb: KnowledgeBase, record: EntityRecord
) -> Iterator[tuple[str, str, EntityRecord]]:
    """Those that the record merges with, each after the field and the value that say so."""
    for field in SHARED_FIELDS:
        if value := getattr(record, field):
            yield from ((field, value, old) for old in kb.find(field, value))
    for value in record.curation.former_ids:
        yield from (("same_as", value, old) for old in kb.find("id", kb.current_id(value)))


def compare_sources(
    pool: EntityPool,
    paths: Sequence[Path],
    sizes: Sequence[int],
    scratch: Path,
    known: KnowledgeBase | None,
) -> list[str]:
    """Notes the look-alikes of the entity files' entities, and returns those entities' ids.

    The pool holds the sources, numbered from 1. `known` comes before them all.
    """
    earlier = [known] if known else []
    own_ids: list[str] = []
    unopened = 1
    with contextlib.ExitStack() as stack:
        for number, (path, size) in enumerate(zip(paths, sizes, strict=True), 1):
            is_small = size <= MAX_COMPARED_ENTITIES
            if path.is_dir() or not (is_small or pool.former_ids(number)):
                continue
            for source in range(unopened, number):
                kb = _searchable(pool, source, paths[source - 1], scratch)
                earlier.append(stack.enter_context(kb))
            unopened = number
            check_same_as(pool, number, path, earlier)
            if earlier and is_small:
                pool.rewrite(number, functools.partial(_with_look_alikes, earlier=earlier))
                own_ids += [record.id for record in pool.records(number)]
    return own_ids


def _searchable(pool: EntityPool, number: int, path: Path, scratch: Path) -> KnowledgeBase:
    if path.is_dir():
        return KnowledgeBase.open(path)
    write_segment(segment := scratch / f"source-{number}", pool.records(number))
    return KnowledgeBase("", [Segment(segment)])


def _with_look_alikes(record: EntityRecord, earlier: Sequence[KnowledgeBase]) -> EntityRecord:
    """An entity that merges with an earlier one has none: its namesakes are known to be others."""
    if any(any(same_entities(kb, record)) for kb in earlier):
        return record
    found = [other.id for kb in earlier for other in _namesakes(kb, record)]
    return record.curated(look_alikes=tuple(dict.fromkeys(found)))


def listed(kb: KnowledgeBase, entity_ids: Sequence[str]) -> tuple[LookAlike, ...]:
    """Of these entities, the ones that the finished KB still holds apart from a look-alike."""
    known = kb.corrections.look_alikes
    return tuple(
        LookAlike(entity, others)
        for entity_id in dict.fromkeys(entity_ids)
        if (others := tuple(filter(None, map(kb.get, known.get(entity_id, ())))))
        and (entity := kb.get(entity_id))
    )


def _namesakes(kb: KnowledgeBase, record: EntityRecord) -> Iterator[Entity]:
    """One's name is the other's name or alias. A shared alias, like a surname, is too weak."""
    own = _bare_key(record.name)
    for text in (without_qualifier(record.name), *(alias.text for alias in record.aliases)):
        bare = _bare_key(text)
        keys = dict.fromkeys([name_key(text), bare])
        named = [match.entity for key in keys for match in kb.matches(key, _MATCHES_A_NAME)]
        # "Acme" is a part of the name "Acme Ltd", and need not be its alias.
        in_full = (e for e in kb.containing(bare, _MATCHES_A_NAME) if _bare_key(e.name) == bare)
        for other in (*named, *in_full):
            if bare in (own, _bare_key(other.name)) and not _are_distinct(record, other):
                yield other


def _bare_key(name: str) -> str:
    return without_legal_form(name_key(without_qualifier(name)))


def _are_distinct(record: EntityRecord, other: Entity) -> bool:
    """The two do not merge, so Wikidata items or articles that both have are different ones."""
    return bool(
        len({record.type, other.type} & _DISTINCT_TYPES) == 2
        or (record.wikidata and other.wikidata)
        or (record.wikipedia and other.wikipedia)
    )
