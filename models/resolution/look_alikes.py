"""A user's entity wins a tie with an earlier entity that looks like it."""

from newslink.models.candidates.columns import Column
from newslink.models.resolution.ranked_names import RankedNames, Row

# How many times likelier the ranker must find the look-alike. Popularity alone can give it as
# much, so the article must also fit its description better.
_CLEAR_LEAD = 4


def prefer_own_entities(ranked: RankedNames) -> RankedNames:
    """The winner takes both probabilities, either of which might be too low for a link."""
    rows: dict[int, Row] = {}
    for index in range(len(ranked.names) if ranked.look_alikes else 0):
        found = ranked.candidates(index)
        slots = {entity.id: slot for slot, entity in enumerate(found.entities)}
        fit = found.evidence[:, Column.DESCRIPTION_IN_DOCUMENT]
        for own, entity in enumerate(found.entities):
            for other in (slots[i] for i in ranked.look_alikes.get(entity.id, ()) if i in slots):
                row = rows.setdefault(index, ranked.probabilities[index].copy())
                is_told_apart = entity.description and fit[other] > fit[own]
                if not (is_told_apart and row[other] > _CLEAR_LEAD * row[own]):
                    row[own], row[other] = row[own] + row[other], 0
    return ranked.with_rows(rows)
