"""Rules for the entities on a user's list."""

from newslink.models.candidates.columns import Column
from newslink.models.candidates.commonness import chance_of
from newslink.models.resolution.ranked_names import RankedNames, Row

# How many times likelier the ranker must find the look-alike. Popularity alone can give it as
# much, so the article must also fit its description better.
_CLEAR_LEAD = 4
# From this chance on, about one linked name in three is a namesake's.
_COMMON_NAME = 0.02


def prefer_own_entities(ranked: RankedNames) -> RankedNames:
    """A user's entity wins a tie with one that looks like it, and takes both probabilities."""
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


def rule_out_namesakes_abroad(ranked: RankedNames) -> RankedNames:
    """A listed person of a common name is not meant by an article that is set in other countries.

    The ranker alone decides on a public figure, who may well travel, and on one whose description
    the article bears out.
    """
    rows: dict[int, Row] = {}
    for index, name in enumerate(ranked.names):
        if name.entity_type in ("PER", None) and chance_of(name.key) >= _COMMON_NAME:
            found = ranked.candidates(index)
            for slot, (person, evidence) in enumerate(
                zip(found.entities, found.evidence, strict=True)
            ):
                if (
                    person.facts.country
                    and not person.wikipedia
                    and evidence[Column.SETTING_SIZE]
                    and not evidence[[Column.IN_SAME_COUNTRY, Column.DESCRIPTION_IN_DOCUMENT]].any()
                    and ranked.is_own(person.id)
                ):
                    rows.setdefault(index, ranked.probabilities[index].copy())[slot] = 0
    return ranked.with_rows(rows)
