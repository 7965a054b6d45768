"""The link rules, in the order in which they apply. They hold for any linker and KB."""

from collections.abc import Callable

from newslink.models.resolution import (
    coreference,
    look_alikes,
    organizations,
    people,
    places,
    repeats,
)
from newslink.models.resolution.ranked_names import RankedNames

LinkRule = Callable[[RankedNames], RankedNames]

LINK_RULES: list[LinkRule] = [
    repeats.pool_repeats,
    look_alikes.prefer_own_entities,
    organizations.favour_known_organizations,  # Soft evidence.
    places.place_in_regions,
    people.rule_out_ageless,  # Soft evidence.
    people.rule_out_private_people,  # Soft evidence.
    coreference.follow_defined_acronyms,
    coreference.follow_full_names,
]


def apply_link_rules(ranked: RankedNames) -> RankedNames:
    for rule in LINK_RULES:
        ranked = rule(ranked)
    return ranked
