import itertools
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from newslink.models.spans.repeats import mark_repeats
from newslink.models.spans.types import agree_on_types
from newslink.models.text.windows import WordSpan
from newslink.models.text.words import Gap, Words


def with_repeats(words, gaps, spans):
    return mark_repeats(SimpleNamespace(words=Words(words, gaps, [], [])), spans)


def test_a_sure_name_is_found_where_it_was_missed_or_cut_but_not_within_another():
    words = ["Red", "Bay", "said", "Red", "Bay", "and", "Red", "Bay", "beat", "Red", "Bay", "Mills"]
    spans = [WordSpan(0, 2, "ORG", 0.95), WordSpan(7, 8, "LOC", 0.5), WordSpan(9, 12, "ORG", 0.4)]
    found = with_repeats(words, [Gap.SPACE] * len(words), spans)
    assert [span[:3] for span in found] == [
        (0, 2, "ORG"),
        (3, 5, "ORG"),
        (6, 8, "ORG"),
        (9, 12, "ORG"),
    ]
    assert found[1].score < found[0].score
    unsure = [spans[0]._replace(score=0.6)]
    assert with_repeats(words, [Gap.SPACE] * len(words), unsure) == unsure


def test_a_repeat_does_not_cross_a_blank_line():
    spans, gaps = [WordSpan(0, 2, "ORG", 0.95)], [Gap.SPACE] * 3 + [Gap.PARAGRAPH]
    assert with_repeats(["Red", "Bay"] * 2, gaps, spans) == spans


def test_an_unsure_type_follows_the_article_and_a_sure_one_stays():
    words = ["Ann", "Vale", "met", "Vale", "in", "Vale"]
    spans = [WordSpan(0, 2, "PER", 0.99), WordSpan(3, 4, "ORG", 0.5), WordSpan(5, 6, "LOC", 0.92)]
    typed = agree_on_types(SimpleNamespace(words=Words(words, [], [], [])), spans)
    assert [span.entity_type for span in typed] == ["PER", "PER", "LOC"]


@settings(derandomize=True, deadline=None)
@given(st.data())
def test_repeats_never_overlap_and_uncover_no_word(data):
    words = data.draw(st.lists(st.sampled_from(["Ab", "Cd", "of"]), min_size=1, max_size=20))
    cuts = sorted(data.draw(st.sets(st.integers(0, len(words)))))
    scored = [(pair, data.draw(st.floats(-1, 1))) for pair in itertools.pairwise(cuts)]
    spans = [WordSpan(*pair, "ORG", score) for pair, score in scored if score > 0]
    covered = [
        word
        for span in with_repeats(words, [Gap.SPACE] * len(words), spans)
        for word in range(*span[:2])
    ]
    assert covered == sorted(set(covered))
    assert set(covered) >= {word for span in spans for word in range(*span[:2])}
