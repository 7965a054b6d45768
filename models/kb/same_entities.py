"""Finds the earlier entities that one of a later source is known to be."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.kb.company_names import split_legal_form
from newslink.models.kb.entities import EntityRecord, register_ids
from newslink.models.kb.facts import IDENTIFIERS
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.look_alikes import are_distinct, bare_key, have_distinct_types
from newslink.models.kb.pool import SHARED_FIELDS, EntityPool
from newslink.models.kb.tables import place_word
from newslink.models.text.names import name_key


def same_entities(
    kb: KnowledgeBase, record: EntityRecord
) -> Iterator[tuple[str, str, EntityRecord]]:
    """Those that the record merges with, each after the field and the value that say so."""
    for field in SHARED_FIELDS:
        if value := getattr(record, field):
            yield from ((field, value, old) for old in kb.find(field, value))
    for value in record.curation.former_ids:
        yield from (("same_as", value, old) for old in kb.find("id", kb.current_id(value)))


def identified(kb: KnowledgeBase, record: EntityRecord) -> Iterator[str]:
    """The ids of the entities that share an identifier with the record."""
    for scheme in IDENTIFIERS:
        if value := getattr(record.facts, scheme):
            holders = kb.find(scheme, value)
            # Where the KB already holds this id apart from others with the value, they stay apart.
            if all(old.id != record.id for old in holders):
                yield from (old.id for old in holders if _is_identified(record, old, scheme))
    if register_ids(record):
        # It may be one part of an id, since it was merged with an entry of another register.
        joined = kb.find("id", kb.current_id(record.id))
        yield from (old.id for old in joined if record.id in register_ids(old))
    if record.is_own:
        yield from (old.id for old in _formerly_called(kb, record) if not old.is_own)


def _formerly_called(kb: KnowledgeBase, record: EntityRecord) -> Iterator[EntityRecord]:
    """A user's list may give an id or a title that `world` has since replaced."""
    for field in SHARED_FIELDS:
        if (value := getattr(record, field)) and not kb.find(field, value):
            yield from kb.find("id", kb.current_id(value))


def _is_identified(record: EntityRecord, old: EntityRecord, scheme: str) -> bool:
    """A list of people or offices may give the identifier of their company or their town."""
    if scheme != "ticker":
        return not have_distinct_types(record, old.entity())
    # Each exchange has its own tickers, so the names must agree too.
    own, theirs = (
        {bare_key(name).partition(" ")[0] for name in (one.name, *(a.text for a in one.aliases))}
        - {name_key(record.facts.ticker or "")}
        | {bare_key(one.name).partition(" ")[0]}
        for one in (record, old)
    )
    return bool(own & theirs - {"the"}) and not are_distinct(record, old.entity())


def is_registered_twice(record: EntityRecord, old: EntityRecord) -> bool:
    """Whether two registers have a company under the same name and legal form."""
    if not (register_ids(record) and register_ids(old)) or record.type != "ORG":
        return False
    if all(dict(one.properties).get("opensanctions") for one in (record, old)):
        return False
    bare, forms = split_legal_form(record.name)
    names = map(split_legal_form, [old.name, *(alias.text for alias in old.aliases)])
    return bool(forms) and any((name_key(b), f) == (name_key(bare), forms) for b, f in names)


def check_same_as(
    pool: EntityPool, source: int, path: Path, earlier: Sequence[KnowledgeBase]
) -> None:
    """With no earlier source, the ids are only remembered, for the export."""
    places: dict[str, int] = {}
    for place, entity_id in pool.former_ids(source):
        word = place_word(path)
        if places.setdefault(entity_id, place) != place:
            problem = f"as {word} {places[entity_id]} does too"
        elif pool.holds(source, entity_id):
            problem = "which is in the same file; make the two one entity"
        elif earlier and not any(kb.get(kb.current_id(entity_id)) for kb in earlier):
            problem = "which no earlier source has; `newslink kb lookup NAME` shows a name's ids"
        else:
            continue
        raise UserError(f"{path}, {word} {place}: same_as names {entity_id!r}, {problem}")
