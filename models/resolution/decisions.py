"""Links each name, or gives it a NIL id."""

from typing import NamedTuple

from newslink.models.kb import Entity
from newslink.models.resolution.blocks_and_pins import DocumentCorrections
from newslink.models.resolution.calibration import Scored, Scorer
from newslink.models.resolution.coreference import full_forms
from newslink.models.resolution.nil_ids import nil_id
from newslink.models.resolution.ranked_names import RankedNames
from newslink.models.spans.names import Name


class Decision(NamedTuple):
    """The candidates, best first. The first is the link, unless there is a `nil_id`."""

    candidates: Scored
    nil_id: str | None = None

    @property
    def entity(self) -> Entity | None:
        return None if self.nil_id else self.candidates[0][0]


def decide(
    ranked: RankedNames, corrections: DocumentCorrections, scorer: Scorer, doc_id: str
) -> list[tuple[Name, Decision]]:
    """Blocks and pins apply here alone, so that they move no other name. Calibration is last."""
    names, fuller = ranked.names, full_forms(ranked.names, ranked.document.longer)
    pinned = {name[:2]: (name, Decision([(entity, 1.0)])) for name, entity in corrections.pinned}
    decisions: dict[int, Decision] = {}

    def decided(index: int) -> Decision:
        if index not in decisions:
            decisions[index] = (
                pinned.pop(span)[1] if (span := names[index][:2]) in pinned else free(index)
            )
        return decisions[index]

    def free(index: int) -> Decision:
        if index in ranked.antecedents:
            shared = decided(ranked.antecedents[index])
            if not (shared.entity and shared.entity.id in corrections.blocked.get(index, ())):
                return shared
        entities, row = ranked.candidates(index).entities, ranked.probabilities[index].tolist()
        scored = scorer.scored(names[index], *corrections.allowed(index, entities, row))
        if scorer.link(scored):
            return Decision(scored)
        unknown = (decided(one).nil_id for one in fuller[index] if one not in ranked.antecedents)
        return Decision(scored, next(filter(None, unknown), None) or nil_id(ranked, index, doc_id))

    for index in range(len(names)):
        decided(index)
    # A pinned name that the recognizer missed takes the place of those that it overlaps.
    taken = {place for start, end in pinned for place in range(start, end)}
    kept = [
        (name, decisions[index])
        for index, name in enumerate(names)
        if (not taken or taken.isdisjoint(range(*name[:2]))) and index not in corrections.ignored
    ]
    return sorted([*kept, *pinned.values()], key=lambda pair: pair[0].start_char)
