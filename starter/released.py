"""Keeps every entity under the id that it was released with, whatever the lists say now."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.taxonomy import kind_of
from newslink.models.text.names import has_han, name_key
from starter.drafts import Catalog, Draft

RELEASED_IDS = Path(__file__).parent / "ids.txt"


def tail_ids(tail: pa.Table) -> set[str]:
    """The titles of the rows that are not joined to an entity of the starter."""
    return set(tail.filter(tail["starter_id"].is_null())["title"].to_pylist())


def keep_released(catalog: Catalog, previous: Sequence[EntityRecord]) -> None:
    """Joins a newly listed entity to the released one that it is, and restores any other.

    The other sources leave out what a list seems to name, so a new entry may displace an entity.
    """
    released = {record.id for record in previous}
    for record in previous:
        draft = catalog.by_id.get(record.id)
        if draft and next(key for key in draft.ids if key in released) != record.id:
            draft.ids.remove(record.id)  # It was taken for another released entity.
            if draft.wikidata == record.id:
                draft.wikidata = None
            del catalog.by_id[record.id]
            draft = None
        if draft and draft.is_listed:
            continue
        listed = _newly_listed(catalog, record, released)
        if listed and draft:
            catalog.remove(draft)
        if listed or not draft:
            catalog.add(draft or _as_draft(record), same_as=listed)


def _newly_listed(catalog: Catalog, record: EntityRecord, released: set[str]) -> Draft | None:
    if record.wikipedia:
        return catalog.by_id.get(record.wikipedia)
    chinese = {name_key(alias.text) for alias in record.aliases if has_han(alias.text)}
    for draft in catalog.named(record.name, *chinese):
        if not draft.is_listed or draft.type != record.type or not released.isdisjoint(draft.ids):
            continue
        same_name = name_key(record.name) in draft.keys
        same_chinese = bool(chinese & draft.keys)
        if record.type == "PER":
            is_same = same_chinese or (same_name and not chinese)
        else:
            ours = catalog.countries_in(draft.description)
            theirs = catalog.countries_in(record.description or "")
            is_title = name_key(record.name) == name_key(draft.wikipedia or "")
            is_elsewhere = ours and theirs and not ours & theirs
            is_sure = is_title and (record.type == "ORG" or " " in record.name)
            kinds = {kind_of(one.type, one.description) for one in (draft, record)}
            is_other_kind = len(kinds - {None}) > 1 and kinds != {"city", "town"} and not is_title
            is_same = not (is_elsewhere or is_other_kind) and (
                is_sure or same_name + same_chinese + bool(ours & theirs) > 1
            )
        if is_same:
            return draft
    return None


def _as_draft(record: EntityRecord) -> Draft:
    return Draft(
        ids=[record.id],
        name=record.name,
        type=record.type or "MISC",
        description=record.description or "",
        popularity=0 if record.wikipedia else record.popularity or 0,
        aliases=[] if record.wikipedia else [alias.text for alias in record.aliases],
        wikidata=record.wikidata,
        facts=record.facts,
    )


def choose_ids(drafts: Sequence[Draft], released: set[str]) -> list[str]:
    """An entity keeps the id that it was released under, whichever sources know it now."""
    ids = [next((key for key in draft.ids if key in released), draft.ids[0]) for draft in drafts]
    if lost := sorted(released - set(ids)):
        raise ValueError(f"{len(lost)} released ids would be lost, such as {lost[:10]}")
    return ids
