"""Fits link scores to how often links are right on the dev sets."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from newslink.models.kb import Entity
from newslink.models.ranking.config import Calibration
from newslink.models.resolution.calibration import logit, traits_of
from newslink.models.spans.known_names import is_own_name
from newslink.models.spans.names import Name

# The weight of an L2 penalty towards a slope of 1 and biases of 0, which change nothing.
_REGULARIZATION = 2.0


class Outcome(NamedTuple):
    """A labelled name's best candidate."""

    name: Name
    entity: Entity
    probability: float
    has_right_span: bool
    is_right: bool


def fit_calibration(dev_sets: Sequence[Sequence[Outcome]], shares: Sequence[float]) -> Calibration:
    """Platt scaling, in which each dev set counts by its share, whatever its size."""
    outcomes = [one for own in dev_sets for one in own]
    if not outcomes:
        return Calibration()
    scale, shared = len(outcomes) / sum(shares), zip(dev_sets, shares, strict=True)
    weights = torch.tensor([scale * share / len(own) for own, share in shared for _ in own])
    held = [
        traits_of(one.name.entity_type, is_own_name(one.name.key, one.entity)) for one in outcomes
    ]
    traits = sorted({trait for own in held for trait in own})
    flags = torch.tensor([[1.0, *(trait in own for trait in traits)] for own in held])
    spans = torch.tensor([one.has_right_span for one in outcomes])

    def fit(probabilities: list[float], right: Tensor, weights: Tensor) -> list[float]:
        logits = torch.tensor([*map(logit, probabilities)])
        return _fit_sigmoid(torch.column_stack([logits, flags]).double(), right.double(), weights)

    links = torch.tensor([one.is_right for one in outcomes])
    slope, bias, *shifts = fit([one.probability for one in outcomes], links, weights * spans)
    by_trait = dict(zip(traits, shifts, strict=True))
    calibration = Calibration(entity_slope=slope, entity_bias=bias, entity_shifts=by_trait)
    if spans.all():
        return calibration
    slope, bias, *shifts = fit([one.name.score for one in outcomes], spans, weights)
    by_trait = dict(zip(traits, shifts, strict=True))
    return calibration.model_copy(
        update={"span_slope": slope, "span_bias": bias, "span_shifts": by_trait}
    )


def _fit_sigmoid(inputs: Tensor, right: Tensor, weights: Tensor) -> list[float]:
    """The coefficients of a logistic regression, by Newton's method. The first is the slope."""
    identity = torch.eye(inputs.shape[1], dtype=torch.float64)
    unchanged = identity[0]
    fitted = torch.zeros_like(unchanged)
    for _ in range(25):
        guess = (inputs @ fitted).sigmoid()
        gradient = inputs.T @ (weights * (guess - right)) + _REGULARIZATION * (fitted - unchanged)
        curvature = inputs.T * (weights * guess * (1 - guess)) @ inputs
        fitted -= torch.linalg.solve(curvature + _REGULARIZATION * identity, gradient)
    return [round(value, 4) for value in fitted.tolist()]
