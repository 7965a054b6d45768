"""Gives a user's entity the names that news would use for the ones on their list."""

from collections.abc import Sequence

from newslink.models.kb.company_names import company_names, may_lose_its_start, split_legal_form
from newslink.models.kb.entities import LIKELY, Alias, EntityRecord, register_ids, without_qualifier
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.person_names import is_inverted, person_names
from newslink.models.text.names import name_key

# A name that has meant another entity this often is well known as that one's.
_WELL_KNOWN_COUNT = 20


def countries_of(record: EntityRecord) -> set[str]:
    """OpenSanctions may give several, and then none is the entity's `country`."""
    if record.facts.country:
        return {record.facts.country}
    codes = dict(record.properties).get("countries", "").upper().split(";")
    return {code for code in codes if len(code) == 2}


def news_names(record: EntityRecord, name: str) -> list[str]:
    """For one of the record's names."""
    if record.type == "PER" or (not record.type and is_inverted(name) and not _is_company(name)):
        return person_names(without_qualifier(name), countries_of(record))
    return company_names(name) if record.type not in ("LOC", "MISC") else []


def _is_company(name: str) -> bool:
    return bool(split_legal_form(name).forms)


def with_news_names(record: EntityRecord, earlier: Sequence[KnowledgeBase]) -> EntityRecord:
    written = [record.name, *(alias.text for alias in record.aliases)]
    keys = {name_key(name) for name in (*written, without_qualifier(record.name))}
    added = []
    for name in (name for one in written for name in news_names(record, one)):
        if (key := name_key(name)) not in keys and not any(_is_taken(kb, key) for kb in earlier):
            keys.add(key)
            added.append(Alias(name))
    record = record._replace(aliases=(*record.aliases, *added))
    if not register_ids(record) or (name := _plain(record)) == record.name:
        return record
    is_known = record.curation.former_ids or max(record.curation.scores, default=0) >= LIKELY
    if not is_known and any(_is_taken(kb, name_key(name)) for kb in earlier):
        return record
    # The linker weighs how well a mention matches the entity's own name.
    return record._replace(
        name=name,
        aliases=(Alias(record.name), *record.aliases),
        properties=tuple(sorted([*record.properties, ("listed_name", record.name)])),
    )


def _plain(record: EntityRecord) -> str:
    return next(iter(news_names(record, record.name)), record.name)


def plain_name(name: str, entity_type: str | None) -> str:
    """A name that is plainly written as in a register, as news would write it. Others stay."""
    if entity_type == "PER":
        is_registered = is_inverted(name) and name.partition(",")[0].isupper()
    elif not name.isupper() and not may_lose_its_start(name):
        return name
    else:
        bare, forms = split_legal_form(name)
        is_registered = bool(forms) and (name.isupper() or not name.startswith(bare))
    return _plain(EntityRecord("", name, entity_type)) if is_registered else name


def _is_taken(kb: KnowledgeBase, key: str) -> bool:
    """What is left of "Texas Holdings" or "New York & Co" is not theirs to claim."""
    return any(
        (" " not in key or match.entity.type == "LOC")
        and (match.count is None or match.count >= _WELL_KNOWN_COUNT)
        for match in kb.matches(key, 1)
    )
