"""Covers a run of words with overlapping windows, and joins the names found in them."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from newslink.models.text.words import Break


class Window(NamedTuple):
    """Word indices. Each word is in one window's core; the margins overlap other windows."""

    start: int
    core_start: int
    core_end: int
    end: int


class WordSpan(NamedTuple):
    """A name, as a range of words."""

    start: int
    end: int
    entity_type: str | None
    score: float


def cover(
    costs: Sequence[int],
    strength: Callable[[int], int],
    *,
    size: int,
    margin: int,
    is_clean_cut: Callable[[int], bool] = lambda _: False,
) -> list[Window]:
    """Windows of at most `size` tokens, whose cores end at the best breaks within reach.

    Args:
        costs: The number of tokens in each word. None may exceed `size - 2 * margin`.
        strength: How good a place to cut lies before a word, up to `Break.SENTENCE`.
        size: The most tokens in a window, margins included.
        margin: The most tokens of context on each side of a core.
        is_clean_cut: Whether a cut before this word needs no margin.
    """
    before = [0, *itertools.accumulate(costs)]
    windows = []

    def margin_at(word: int) -> int:
        return 0 if 0 < word < len(costs) and is_clean_cut(word) else margin

    core_start = 0
    while core_start < len(costs):
        start = bisect.bisect_left(before, before[core_start] - margin_at(core_start))
        core_end = len(costs)
        if before[-1] - before[start] > size:
            latest = bisect.bisect_right(before, before[start] + size - margin) - 1
            latest = max(latest, core_start + 1)
            earliest = (core_start + latest) // 2
            if latest < len(costs):
                core_end = _best_cut(range(latest, earliest, -1), strength)
        end = bisect.bisect_right(before, before[core_end] + margin_at(core_end)) - 1
        windows.append(Window(start, core_start, core_end, end))
        core_start = core_end
    return windows


def _best_cut(words: range, strength: Callable[[int], int]) -> int:
    sentence_starts = (word for word in words if strength(word) == Break.SENTENCE)
    return next(sentence_starts, None) or max(words, key=strength)


def join_spans(found: Iterable[tuple[Window, Iterable[WordSpan]]]) -> list[WordSpan]:
    """Each name once, from windows in order. Spans count from their window's start.

    A window's names count only if they touch its core. Where two windows disagree about a name
    on their border, the one with the higher score wins.
    """
    joined: list[WordSpan] = []
    for window, spans in found:
        for start, end, entity_type, score in spans:
            span = WordSpan(start + window.start, end + window.start, entity_type, score)
            if span.end <= window.core_start or span.start >= window.core_end:
                continue
            kept = len(joined)
            if not kept or joined[-1].end <= span.start:
                joined.append(span)
                continue
            while kept and joined[kept - 1].end > span.start:
                kept -= 1
            if all(rival.score < span.score for rival in joined[kept:]):
                joined[kept:] = [span]
    return joined
