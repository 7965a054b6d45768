import functools
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newslink.models.encoders.config import EncoderConfig
from newslink.models.encoders.hub import load_tokenizer
from newslink.models.runtime.batching import batches_by_length
from newslink.models.text.chunks import Chunker
from newslink.models.text.windows import Window, WordSpan, cover, join_spans
from newslink.models.text.words import Break, Gap, break_before, split_words
from tests.tiny_models import build_encoder

seeded = settings(derandomize=True, deadline=None, max_examples=150)
PIECES = [
    "Paris",
    " ",
    ". ",
    "\r\n",
    "\n\n",
    "北京。",
    "😀",
    "e\u0301",
    "\u200b",
    "[SEP]",
    "x" * 90,
    "İ",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=120).map("".join)


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    return load_tokenizer(EncoderConfig(name=build_encoder(tmp_path_factory.mktemp("encoder"))))


@seeded
@given(texts)
def test_words_lie_at_their_offsets_and_miss_no_letter(text):
    words = split_words(text)
    assert [text[a:b] for a, b in zip(words.starts, words.ends, strict=True)] == words.texts
    assert all(a <= b for a, b in zip(words.ends, words.starts[1:], strict=False))
    assert sum(map(str.isalnum, "".join(words.texts))) == sum(map(str.isalnum, text))


def test_plain_text_is_split_as_any_other_text_is():
    for code in range(0x2100):
        text = f"a{chr(code)}b {chr(code)}{chr(code)}"
        plain, other = split_words(text), split_words(f"{text} 京")
        assert (plain.texts, plain.gaps) == (other.texts[:-1], other.gaps[:-1]), hex(code)


def test_gaps_tell_a_wrapped_line_from_a_paragraph():
    gaps = split_words("a b\r\nc\r\n \r\nd,\u200be\xa0f").gaps[1:]
    assert gaps == [Gap.SPACE, Gap.LINE, Gap.PARAGRAPH, Gap.NONE, Gap.NONE, Gap.SPACE]


@seeded
@given(texts, st.booleans())
def test_chunks_cover_every_word_once_within_the_limit(tokenizer, text, by_word):
    chunked = Chunker(tokenizer, 64, by_word=by_word).split(text)
    cores = [range(chunk.window.core_start, chunk.window.core_end) for chunk in chunked.chunks]
    assert list(itertools.chain(*cores)) == list(range(len(chunked.words)))
    for chunk, core in zip(chunked.chunks, cores, strict=True):
        assert len(chunk.ids) <= 64
        assert list(chunk.ids).count(tokenizer.sep_id) == 1
        offsets = np.array([chunked.words.starts, chunked.words.ends]).T[core]
        for first, last in chunk.token_ranges(offsets):
            assert 0 <= first < last <= len(chunk.ids)


@pytest.mark.parametrize(
    "sentence", ['He said "it rained all day." ', "他说：“北京下了一天的雨。”"]
)
def test_cores_end_at_sentence_ends(sentence):
    words = split_words(sentence * 40)
    strength = functools.partial(break_before, words.texts, words.gaps)
    windows = cover([1] * len(words), strength, size=64, margin=8)
    assert len(windows) > 4
    assert all(words.texts[window.core_end - 1] in '"”' for window in windows)
    assert all(strength(window.core_start) == Break.SENTENCE for window in windows)


@seeded
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 6)), max_size=60), st.randoms())
def test_no_name_is_lost_or_doubled_at_an_edge(layout, rng):
    names, length = [], 0
    for before, size in layout:
        names.append(WordSpan(length + before, length + before + size, "PER", 0.9))
        length += before + size
    strengths = [rng.randrange(4) for _ in range(length)]
    windows = cover([1] * length, strengths.__getitem__, size=30, margin=6)

    def seen_in(window):
        for start, end, kind, score in names:
            if start < window.end and end > window.start:
                start, end = max(start, window.start), min(end, window.end)
                yield WordSpan(start - window.start, end - window.start, kind, score)

    assert join_spans((window, seen_in(window)) for window in windows) == names


def test_windows_that_disagree_on_their_border_yield_the_surer_name():
    left, right = Window(0, 0, 10, 14), Window(6, 10, 20, 20)
    found = [(left, [WordSpan(9, 11, "LOC", 0.6)]), (right, [WordSpan(3, 6, "ORG", 0.8)])]
    assert join_spans(found) == [WordSpan(9, 12, "ORG", 0.8)]


@seeded
@given(st.lists(st.integers(1, 50)))
def test_batches_hold_everything_within_the_budget(lengths):
    batches = list(batches_by_length(lengths, 60))
    assert sorted(itertools.chain(*batches)) == list(range(len(lengths)))
    assert all(len(batch) * max(lengths[i] for i in batch) <= 60 for batch in batches)


def test_windows_overlap_only_where_a_cut_is_not_clean():
    windows = cover([1] * 100, lambda _: 0, size=30, margin=5, is_clean_cut=lambda word: word < 50)
    assert [tuple(window) for window in windows[:3]] == [
        (0, 0, 25, 25),
        (25, 25, 50, 55),
        (45, 50, 70, 75),
    ]
