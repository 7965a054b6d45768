import pytest

from newslink.models.ner.voting import vote
from newslink.models.text.windows import Span


def test_one_recognizer_keeps_even_its_doubtful_names():
    spans = [Span(0, 1, "PER", 0.1)]
    assert vote([spans]) == spans


def test_agreement_on_the_borders_takes_the_surer_type():
    (span,) = vote([[Span(2, 4, "LOC", 0.2)], [Span(2, 4, "ORG", 0.5)]])
    assert span == Span(2, 4, "ORG", pytest.approx(0.35))


def test_a_name_that_one_alone_found_must_be_sure_and_beat_its_rivals():
    first = [Span(0, 1, "PER", 0.5), Span(2, 3, "LOC", 0.7), Span(6, 7, "ORG", 0.8)]
    second = [Span(2, 5, "ORG", 0.9)]
    assert vote([first, second]) == [Span(2, 5, "ORG", 0.45), Span(6, 7, "ORG", 0.4)]
