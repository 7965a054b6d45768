"""Finds the Wikipedia title of an entity whose source gave none."""

from collections.abc import Callable, Collection

from starter.drafts import Catalog, Draft
from starter.world.newer_titles import folded


def is_titled_by_name(
    draft: Draft, catalog: Catalog, titles: Collection[str], is_common: Callable[[str], bool]
) -> bool:
    """The name must be one of the newer titles, and no other entity's.

    Those have no qualifiers, so the title may be of any bearer. A brand of one word often has
    others, and a town of the US always has its state in its title.
    """
    is_distinct = " " in draft.name or (draft.type == "LOC" and not is_common(draft.name))
    is_us_town = draft.facts.country == "US" and draft.facts.kind in ("city", "town", "district")
    return (
        is_distinct
        and not is_us_town
        and draft.type != "PER"
        and folded(draft.name) in titles
        and all(other is draft for other in catalog.named(draft.name))
    )
