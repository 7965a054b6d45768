"""Changes to single names and entities of a KB. Each returns the new version."""

from collections.abc import Sequence
from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.formats.lines import is_utf8
from newslink.models.kb.change import Change, changing
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.entity_rows import MAX_NAME_CHARACTERS
from newslink.models.kb.priors import with_counts
from newslink.models.kb.rulings import Ruling, in_force
from newslink.models.text.names import name_key, written_form


def remove_entities(kb: str | Path, entity_ids: Sequence[str]) -> str:
    with changing(kb) as change:
        return change.commit(hidden=[change.record(entity_id).id for entity_id in entity_ids])


def block_alias(kb: str | Path, entity_id: str, alias: str, *, blocked: bool = True) -> str:
    """Stops one name from leading to one entity, or allows it again."""
    key = name_key(alias)
    with changing(kb) as change:
        record = change.record(entity_id)
        if not blocked and entity_id not in change.kb.corrections.blocks.get(key, ()):
            raise UserError(f"{alias!r} is not blocked for {entity_id!r}")
        if blocked and (pins := [text for text in record.curation.pinned if name_key(text) == key]):
            raise UserError(f"{pins[0]!r} is pinned to {entity_id!r}; unpin it first")
        others = tuple(text for text in record.blocked if name_key(text) != key)
        changed = record._replace(blocked=(*others, alias) if blocked else others)
        return _commit(change, changed, Ruling("wrong", alias, entity_id), holds=blocked)


def pin_alias(kb: str | Path, entity_id: str, alias: str, *, pinned: bool = True) -> str:
    """Makes a name, as written, always link to one entity, or stops that."""
    if len(alias) > MAX_NAME_CHARACTERS or not is_utf8(alias):
        raise UserError(f"a pinned name must be text of up to {MAX_NAME_CHARACTERS} characters")
    form = written_form(alias)
    with changing(kb) as change:
        record = change.record(entity_id)
        if not pinned and change.kb.corrections.pins.get(form) != entity_id:
            raise UserError(f"{alias!r} is not pinned to {entity_id!r}")
        others = tuple(text for text in record.curation.pinned if written_form(text) != form)
        changed = record.curated(pinned=(*others, alias) if pinned else others)
        return _commit(change, changed, Ruling("pin", alias, entity_id), holds=pinned)


def _commit(change: Change, record: EntityRecord, ruling: Ruling, *, holds: bool) -> str:
    today = (one._replace(entity_id=change.kb.current_id(one.entity_id)) for one in change.rulings)
    change.rulings = [one for one in in_force([*today, ruling]) if holds or one != ruling]
    change.pool.load(1, [(0, record)])
    return change.commit(hidden=[record.id])


def add_rulings(kb: str | Path, rulings: Sequence[Ruling], new: Sequence[EntityRecord]) -> str:
    """Adds those of the `new` entities that the KB lacks. What it has already changes nothing."""
    with changing(kb) as change:
        new = [record for record in new if not change.kb.get(record.id)]
        change.rulings = in_force([*change.rulings, *rulings])
        if not new and change.rulings == change.kb.rulings:
            return change.kb.version
        if change.kb.counts_all_names:
            new = [with_counts(record, is_own=True) for record in new]
        change.pool.load(1, enumerate(new))
        return change.commit(hidden=[])
