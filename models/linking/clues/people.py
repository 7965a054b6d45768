"""What stands beside a person's name: a job, an age, a title, or a word that gives the sex."""

import functools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import regex

from newslink.models.core.languages import pattern
from newslink.models.kb import Entity
from newslink.models.linking.clues.evidence import RankedNames
from newslink.models.linking.evidence import Column
from newslink.models.text.names import has_han

# A title can overrule the ranker only for someone nearly as well known: here, within a factor of
# about fifty in the KB's order of popularity.
_FAME_MARGIN = 0.25
_STEM_LETTERS = 4
_FEMALE_IN_DESCRIPTION = regex.compile(
    r"\b(?:actress|wife|widow|daughter|sister|mother|first lady|queen|princess|\w*woman)\b"
)


def rule_out_strangers(ranked: RankedNames) -> None:
    """A famous entity is not the plumber of the same name, and a town has no age."""
    cues = ranked.cues
    ruled_out: dict[str, set[int]] = defaultdict(set)
    for index, name in enumerate(ranked.names):
        entities, evidence = ranked.candidates[index].entities, ranked.candidates[index].evidence
        if ranked.after(index, cues.age):
            others = (row for row, one in enumerate(entities) if one.type in ("LOC", "ORG"))
            ruled_out[name.key].update(others)
        if name.entity_type not in ("PER", None):
            continue
        if cue := ranked.after(index, cues.private_after) or ranked.before(
            index, cues.private_before
        ):
            stem = (cue.groupdict().get("role") or "")[:_STEM_LETTERS].lower()
            ruled_out[name.key].update(
                row
                for row, entity in enumerate(entities)
                # An entity with no popularity is a user's own, who may well be a private person.
                if evidence[row, Column.FAME]
                and not evidence[row, Column.DESCRIPTION_IN_DOCUMENT]
                and not (stem and stem in (entity.description or ""))
            )
    for index, name in enumerate(ranked.names):
        if rows := ruled_out.get(name.key):
            kept = ~np.isin(np.arange(len(ranked.probabilities[index])), list(rows))
            ranked.probabilities[index] = ranked.probabilities[index] * kept


def apply_titles(ranked: RankedNames) -> None:
    """Takes "Senator Paul" for the Paul who is a senator, if the ranker took one who is not."""
    for index, name in enumerate(ranked.names):
        is_short = name.entity_type == "PER" and (" " not in name.key or has_han(name.key))
        if not is_short or not (titles := titles_of(ranked, index)):
            continue
        best = ranked.best(index)
        if best is None or holds_title(best, titles):
            continue
        entities, evidence = ranked.candidates[index].entities, ranked.candidates[index].evidence
        least = evidence[entities.index(best), Column.FAME] - _FAME_MARGIN
        holders = [
            row
            for row, entity in enumerate(entities)
            if entity.type == "PER"
            and holds_title(entity, titles)
            and evidence[row, Column.FAME] >= least
        ]
        if holders:
            ranked.choose_among(index, holders)


def titles_of(ranked: RankedNames, index: int) -> list[str]:
    """The offices named just before a mention, in the words of the KB's descriptions."""
    titles = ranked.cues.titles
    found = ranked.before(index, _run_of_titles(ranked.cues.title_run, *titles))
    return [office for title, office in titles.items() if title in found[0]] if found else []


@functools.cache
def _run_of_titles(form: str, *titles: str) -> str:
    return form.format(title="|".join(map(regex.escape, titles)))


def holds_title(entity: Entity, titles: Sequence[str]) -> bool:
    """Not so the "daughter of President X", whose description only mentions the office."""
    own = pattern(r"\b(?:of|to)\b").split(entity.description or "", maxsplit=1)[0]
    return any(pattern(rf"\b{title}\b").search(own) for title in titles)


def may_hold(entity: Entity | None, titles: Sequence[str]) -> bool:
    """Nothing speaks against it for a person whom the KB lacks or does not describe."""
    return entity is None or not entity.description or holds_title(entity, titles)


def sex_of(ranked: RankedNames, index: int, entity: Entity | None) -> str | None:
    if ranked.before(index, ranked.cues.female):
        return "female"
    if ranked.before(index, ranked.cues.male):
        return "male"
    return "female" if entity and _FEMALE_IN_DESCRIPTION.search(entity.description or "") else None
