"""One name has one meaning in an article."""

from collections import defaultdict

import numpy as np

from newslink.models.resolution.ranked_names import RankedNames, Row


def pool_repeats(ranked: RankedNames) -> RankedNames:
    """Gives every mention of a name the mean of their probabilities.

    Mentions of different types stay apart, as Jordan the country and Jordan the player should.
    """
    groups: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for index, name in enumerate(ranked.names):
        groups[name.key, name.entity_type].append(index)
    rows: dict[int, Row] = {}
    for indices in groups.values():
        if len(indices) > 1:
            mean = np.add.reduce([ranked.probabilities[index] for index in indices]) / len(indices)
            rows |= dict.fromkeys(indices, mean)
    return ranked.with_rows(rows)
