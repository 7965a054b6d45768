import random

import pytest

from newslink.models.kb import Entity
from newslink.models.resolution.calibration import link_scores
from newslink.models.spans.names import Name
from newslink.models.training.linking.calibration import Outcome, fit_calibration

KENYA = Entity(id="Kenya", name="Kenya")


def test_a_score_is_the_share_of_such_links_that_are_right():
    rng = random.Random(0)
    # The models are equally sure of both, but the adjective is often part of a longer name.
    chance_of_span = {
        Name(0, 5, "Kenya", "kenya", "LOC", 0.9): 0.95,
        Name(0, 6, "Kenyan", "kenyan", "MISC", 0.9): 0.6,
    }
    outcomes = []
    for name, chance in [*chance_of_span.items()] * 2_000:
        has_right_span = rng.random() < chance
        is_right = has_right_span and rng.random() < 0.9
        outcomes.append(Outcome(name, KENYA, 0.99, has_right_span, is_right))
    calibration = fit_calibration([outcomes], [1])
    for name, chance in chance_of_span.items():
        [score] = link_scores([(KENYA, 0.99)], name, calibration)
        assert score == pytest.approx(0.9 * chance, abs=0.03)
