"""Takes from the long tail's entities the names that are plainly another's."""

from collections.abc import Collection
from difflib import SequenceMatcher

from newslink.models.text.names import has_han, name_key
from starter.drafts import Catalog, Draft
from starter.geography import degrees_apart
from starter.world.aliases import LEGAL_FORM

FIRMS = ("company", "bank", "airline")
_KNOWN_PLACE = 10_000
_NEAR_DEGREES = 1.0
# From here on, two names may be spellings of one, as Pilsen and Plzeň are.
_ALIKE = 0.6


def drop_false_names(draft: Draft, catalog: Catalog) -> None:
    if draft.aliases and draft.type != "PER":
        false = [name for name in draft.aliases if _is_anothers(name, draft, catalog)]
        catalog.drop_names(draft, false)


def drop_names_of_far_places(draft: Draft, catalog: Catalog, listed: Collection[str] = ()) -> None:
    """Travel pages link any town's name to any other: Dover to Minorca. `listed` names stay."""
    if draft.type != "LOC" or draft.facts.latitude is None or not draft.aliases:
        return
    keys = {name: name_key(name) for name in draft.aliases if name not in listed}
    own = [name_key(name) for name in (draft.name.partition(",")[0], *listed)]
    far = [
        key
        for key in keys.values()
        if not has_han(key)
        and any(_is_far_place(other, draft, key) for other in catalog.named(key))
        and not any(_are_alike(key, one) for one in own)
    ]
    false = [name for name, key in keys.items() if any(f" {one} " in f" {key} " for one in far)]
    catalog.drop_names(draft, false)


def _is_far_place(other: Draft, draft: Draft, key: str) -> bool:
    ours, theirs = draft.facts, other.facts
    return (
        theirs.latitude is not None
        and (other.popularity >= _KNOWN_PLACE or theirs.kind == "airport")
        and name_key(other.name.partition(",")[0]) == key
        and degrees_apart(ours, theirs) > _NEAR_DEGREES
    )


def _are_alike(key: str, own: str) -> bool:
    shares_a_word = not set(key.split()).isdisjoint(own.split())
    return shares_a_word or SequenceMatcher(None, key, own).ratio() >= _ALIKE


def _is_anothers(name: str, draft: Draft, catalog: Catalog) -> bool:
    key = name_key(name)
    return any(
        _is_maker(other, draft, key) or (has_han(name) and _is_elsewhere(other, draft))
        for other in catalog.named(name)
        if other is not draft and other.popularity > draft.popularity
    )


def _is_maker(other: Draft, draft: Draft, key: str) -> bool:
    """A link that reads `Nvidia` may lead to `Nvidia Tegra`, but news means the firm by it."""
    if other.facts.kind not in FIRMS or draft.type == "LOC":
        return False
    own, theirs = (name_key(LEGAL_FORM.sub("", one.name)) for one in (draft, other))
    # A club or a firm may be known by the same word: Bayer, Delta.
    is_product = draft.type != "ORG" or draft.facts.kind is None
    return is_product and own.startswith(f"{theirs} ") and (key == theirs or has_han(key))


def _is_elsewhere(other: Draft, draft: Draft) -> bool:
    """A listed place's Chinese name for a thing that is in it, or is named after it."""
    is_place = other.is_listed and other.facts.kind in ("country", "first-level division", "city")
    is_team = (draft.facts.kind or "").endswith((" team", " club"))
    return (
        is_place
        and not is_team
        and name_key(draft.name).startswith(f"{name_key(other.name)} ")
        and ", " not in draft.name
    )
