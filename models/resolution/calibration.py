"""Turns a ranker's probabilities into scores that say how often such links are right."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from newslink.models.kb import Entity
from newslink.models.ranking.config import Calibration
from newslink.models.spans.known_names import is_own_name
from newslink.models.spans.names import Name

# With calibrated scores, the threshold that gives the best F1 is half of that F1.
DEFAULT_MIN_LINK_SCORE = 0.42
_KEPT_CANDIDATES = 5

Scored = list[tuple[Entity, float]]


class Scorer(NamedTuple):
    calibration: Calibration
    min_link_score: float

    def scored(self, name: Name, entities: Sequence[Entity], row: Sequence[float]) -> Scored:
        """The best candidates, with scores that never rise and that sum to at most 1."""
        slots = sorted(range(len(row)), key=row.__getitem__, reverse=True)[:_KEPT_CANDIDATES]
        best = [(entities[slot], row[slot]) for slot in slots]
        scored: Scored = []
        left = lowest = 1.0
        for (entity, _), score in zip(best, link_scores(best, name, self.calibration), strict=True):
            scored.append((entity, lowest := min(lowest, left, score)))
            left = left - score if score < left else 0.0
        return scored

    def link(self, scored: Scored) -> Entity | None:
        return scored[0][0] if scored and scored[0][1] >= self.min_link_score else None


def logit(probability: float) -> float:
    bounded = 1e-4 if probability < 1e-4 else 1 - 1e-4 if probability > 1 - 1e-4 else probability
    return math.log(bounded / (1 - bounded))


def traits_of(entity_type: str | None, has_own_name: bool) -> list[str]:
    """What `Calibration` may have a shift for."""
    traits = [entity_type] if entity_type else []
    return [*traits, "own_name"] if has_own_name else traits


def link_scores(candidates: Scored, name: Name, calibration: Calibration) -> list[float]:
    """Calibrates the probabilities of a name's candidates."""
    span_logit = calibration.span_slope * logit(name.score) + calibration.span_bias
    by_own_name: dict[bool, tuple[float, float]] = {}
    scores, slope = [], calibration.entity_slope
    for entity, probability in candidates:
        if (has_own_name := is_own_name(name.key, entity)) not in by_own_name:
            of_span, bias = span_logit, calibration.entity_bias
            for trait in traits_of(name.entity_type, has_own_name):
                of_span += calibration.span_shifts.get(trait, 0.0)
                bias += calibration.entity_shifts.get(trait, 0.0)
            by_own_name[has_own_name] = 1 / (1 + math.exp(-of_span)), bias
        span, bias = by_own_name[has_own_name]
        scores.append(span / (1 + math.exp(-slope * logit(probability) - bias)))
    return scores
