"""Links each name, or gives it a NIL id."""

from typing import NamedTuple

from newslink.models.core.records import stable_id
from newslink.models.kb import Entity
from newslink.models.languages import name_forms, pattern
from newslink.models.resolution.blocks_and_pins import DocumentCorrections
from newslink.models.resolution.calibration import Scored
from newslink.models.resolution.coreference import full_forms
from newslink.models.resolution.ranked_names import RankedNames
from newslink.models.spans.names import Name
from newslink.models.text.names import has_han


class Decision(NamedTuple):
    """The candidates, best first. The first is the link, unless there is a `nil_id`."""

    candidates: Scored
    nil_id: str | None = None

    @property
    def entity(self) -> Entity | None:
        return None if self.nil_id else self.candidates[0][0]


def decide(
    ranked: RankedNames, corrections: DocumentCorrections, doc_id: str
) -> list[tuple[Name, Decision]]:
    """Blocks and pins apply here alone: after the rules, so that they move no other name."""
    names, scorer = ranked.names, ranked.scorer
    pinned = {name[:2]: (name, Decision([(entity, 1.0)])) for name, entity in corrections.pinned}
    fuller = full_forms(names, ranked.document.longer)
    decisions: dict[int, Decision] = {}
    # Longest first, so that a short form finds its full name decided.
    for index in sorted(range(len(names)), key=lambda i: -len(names[i].key)):
        name, blocked = names[index], corrections.blocked.get(index, frozenset())
        shared = decisions.get(ranked.antecedents.get(index, -1))
        if name[:2] in pinned:
            decisions[index] = pinned.pop(name[:2])[1]
        elif shared and not (shared.entity and shared.entity.id in blocked):
            decisions[index] = shared
        else:
            entities, row = ranked.candidates(index).entities, ranked.probabilities[index].tolist()
            scored = scorer.scored(name, *corrections.allowed(index, entities, row))
            unknown = filter(None, (decisions[other].nil_id for other in fuller[index]))
            nil_id = None if scorer.link(scored) else next(unknown, None) or _nil_id(name, doc_id)
            decisions[index] = Decision(scored, nil_id)
    # A pinned name that the recognizer missed takes the place of those that it overlaps.
    taken = {place for start, end in pinned for place in range(start, end)}
    kept = [
        (name, decisions[index])
        for index, name in enumerate(names)
        if not taken or taken.isdisjoint(range(*name[:2]))
    ]
    return sorted([*kept, *pinned.values()], key=lambda pair: pair[0].start_char)


def _nil_id(name: Name, doc_id: str) -> str:
    """An id that is the same in every document, unless the name may be a bare surname."""
    if has_han(name.key):
        is_dotted = len(name.key) > 1 and not name.surface.isalpha()
        is_full = is_dotted or bool(pattern(name_forms().unspaced_full_name).fullmatch(name.key))
    else:
        is_full = " " in name.key
    is_local = not is_full and name.entity_type in ("PER", None)
    return f"nil-{stable_id(name.key or name.surface, doc_id if is_local else '')[:20]}"
