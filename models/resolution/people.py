"""A famous person is not the plumber of the same name."""

from newslink.models.candidates.columns import Column
from newslink.models.resolution.ranked_names import RankedNames


def rule_out_private_people(ranked: RankedNames) -> RankedNames:
    """Where the text gives a name an ordinary job, and nothing in it fits the KB's bearer."""
    rows = {}
    for index, found in enumerate(ranked.document.by_name):
        evidence = found.evidence
        if evidence[:, Column.HAS_OTHER_JOB].any():
            # An entity with no popularity is a user's own, who may well be a private person.
            is_other = evidence[:, [Column.HAS_OTHER_JOB, Column.PROMINENCE]].all(1)
            is_other &= evidence[:, Column.DESCRIPTION_IN_DOCUMENT] == 0
            rows[index] = ranked.probabilities[index] * ~is_other
    return ranked.with_rows(rows)
