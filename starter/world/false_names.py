"""Takes from the long tail's entities the names that are plainly another's."""

from newslink.models.text.names import has_han, name_key
from starter.drafts import Catalog, Draft
from starter.world.aliases import LEGAL_FORM

_FIRMS = ("company", "bank", "airline")


def drop_false_names(draft: Draft, catalog: Catalog) -> None:
    if draft.aliases and draft.type != "PER":
        false = [name for name in draft.aliases if _is_anothers(name, draft, catalog)]
        catalog.drop_names(draft, false)


def _is_anothers(name: str, draft: Draft, catalog: Catalog) -> bool:
    key = name_key(name)
    return any(
        _is_maker(other, draft, key) or (has_han(name) and _is_elsewhere(other, draft))
        for other in catalog.named(name)
        if other is not draft and other.popularity > draft.popularity
    )


def _is_maker(other: Draft, draft: Draft, key: str) -> bool:
    """A link that reads `Nvidia` may lead to `Nvidia Tegra`, but news means the firm by it."""
    if other.facts.kind not in _FIRMS or draft.type == "LOC":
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
