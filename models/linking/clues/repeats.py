"""One name has one meaning in an article."""

from collections import defaultdict

import numpy as np

from newslink.models.linking.clues.evidence import RankedNames


def pool_repeats(ranked: RankedNames) -> None:
    """Gives every mention of a name the mean of their probabilities.

    Mentions of different types stay apart, as Jordan the country and Jordan the player should.
    """
    groups: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for index, name in enumerate(ranked.names):
        groups[name.key, name.entity_type].append(index)
    for indices in groups.values():
        if len(indices) > 1:
            mean = np.add.reduce([ranked.probabilities[index] for index in indices]) / len(indices)
            for index in indices:
                ranked.probabilities[index] = mean
