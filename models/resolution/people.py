"""What stands beside a person's name: a job, an age or a title."""

import functools
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import regex

from newslink.models.candidates.columns import Column
from newslink.models.resolution.ranked_names import RankedNames

_STEM_LETTERS = 4


def offices_before(ranked: RankedNames, index: int) -> list[str]:
    """The offices named just before a mention, in the words of the KB's descriptions."""
    titles = ranked.cues.titles
    found = ranked.before(index, _run_of_titles(ranked.cues.title_run, *titles))
    return [office for title, office in titles.items() if title in found[0]] if found else []


@functools.cache
def _run_of_titles(form: str, *titles: str) -> str:
    return form.format(title="|".join(map(regex.escape, titles)))


def rule_out_ageless(ranked: RankedNames) -> RankedNames:
    """In "Virginia, 90, has nine grandchildren", no place or organization is meant."""
    slots: dict[str, set[int]] = {}
    for index, name in enumerate(ranked.names):
        if ranked.after(index, ranked.cues.age):
            entities = enumerate(ranked.candidates(index).entities)
            slots[name.key] = {slot for slot, one in entities if one.type in ("LOC", "ORG")}
    return _without(ranked, slots)


def rule_out_private_people(ranked: RankedNames) -> RankedNames:
    """A famous person is not the plumber of the same name."""
    cues, slots = ranked.cues, defaultdict[str, set[int]](set)
    for index, name in enumerate(ranked.names):
        cue = name.entity_type in ("PER", None) and (
            ranked.after(index, cues.private_after) or ranked.before(index, cues.private_before)
        )
        if cue:
            found = ranked.candidates(index)
            stem = (cue.groupdict().get("role") or "")[:_STEM_LETTERS].lower()
            slots[name.key].update(
                slot
                for slot, entity in enumerate(found.entities)
                # An entity with no popularity is a user's own, who may well be a private person.
                if found.evidence[slot, Column.PROMINENCE]
                and not found.evidence[slot, Column.DESCRIPTION_IN_DOCUMENT]
                and not (stem and stem in (entity.description or ""))
            )
    return _without(ranked, slots)


def _without(ranked: RankedNames, slots: Mapping[str, set[int]]) -> RankedNames:
    """Rules some candidates out for every mention of some keys."""
    return ranked.with_rows(
        {
            index: row * ~np.isin(np.arange(len(row)), list(slots[name.key]))
            for index, (name, row) in enumerate(
                zip(ranked.names, ranked.probabilities, strict=True)
            )
            if slots.get(name.key)
        }
    )
