"""A famous person is not the plumber of the same name."""

from newslink.models.candidates.columns import Column
from newslink.models.resolution.ranked_names import RankedNames


def rule_out_private_people(ranked: RankedNames) -> RankedNames:
    """Where the text gives a name an ordinary job, and nothing in it fits the KB's bearer."""
    ruled_out = {}
    for key, found in ranked.document.candidates.items():
        if any((evidence := found.evidence)[:, Column.HAS_OTHER_JOB].tolist()):
            # An entity with no popularity is a user's own, who may well be a private person.
            is_other = evidence[:, [Column.HAS_OTHER_JOB, Column.PROMINENCE]].all(1)
            ruled_out[key] = is_other & (evidence[:, Column.DESCRIPTION_IN_DOCUMENT] == 0)
    rows = {
        index: ranked.probabilities[index] * ~ruled_out[name.key]
        for index, name in enumerate(ranked.names)
        if name.key in ruled_out
    }
    return ranked.with_rows(rows)
