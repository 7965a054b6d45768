"""The link rules, in the order in which they apply.

A rule is for what a text or a user states outright. Softer evidence is a feature of the ranker.
"""

from collections.abc import Callable

from newslink.models.resolution import coreference, own_entities, people, places, repeats
from newslink.models.resolution.ranked_names import RankedNames

LinkRule = Callable[[RankedNames], RankedNames]

LINK_RULES: list[LinkRule] = [
    repeats.pool_repeats,
    own_entities.prefer_own_entities,
    own_entities.rule_out_namesakes_abroad,
    places.place_in_regions,
    people.rule_out_private_people,
    coreference.follow_defined_acronyms,
    coreference.follow_glosses,
    coreference.follow_full_names,
]


def apply_link_rules(ranked: RankedNames) -> RankedNames:
    for rule in LINK_RULES:
        ranked = rule(ranked)
    return ranked
