"""Splits text into the words that are tagged, keeping their offsets in the untouched text."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import regex

# A word is a run of letters and digits, or one other visible character, so each Chinese
# character is a word. The bound on a run keeps the work on an endless word linear.
_WORD = regex.compile(
    r"(?V1)([[\p{L}\p{N}]--\p{Han}][[\p{L}\p{N}\p{M}\xad]--\p{Han}]{0,63}|[^\s\p{M}\p{Cf}\p{Cc}])"
)
# The same for the characters of most English text, where the standard library is much quicker.
_PLAIN_WORD = re.compile(r"([0-9A-Za-zÀ-ÖØ-öø-ſ]{1,64}|[^\s\x00-\x1f])")
_NOT_PLAIN = re.compile(r"[^\x00-~\xa0£©°À-ſ‐-‧€]")
_LINE_BREAK = regex.compile(r"\r\n|[\n\r\x0b\x0c\x85\u2028]")
_FULL_STOPS = frozenset(".!?…")
_CHINESE_STOPS = frozenset("。！？")
_CLOSERS = frozenset("\"'”’)）」』")
_PAUSES = frozenset(",;，；")


class Gap(IntEnum):
    """What stands between a word and the one before it."""

    NONE = 0
    SPACE = 1
    LINE = 2
    PARAGRAPH = 3


class Break(IntEnum):
    """How good a place to cut lies before a word."""

    INSIDE = 0
    SPACE = 1
    PAUSE = 2
    SENTENCE = 3


@dataclass(frozen=True)
class Words:
    texts: list[str]
    gaps: list[int]
    starts: list[int]
    ends: list[int]

    def __len__(self) -> int:
        return len(self.texts)


def split_words(text: str) -> Words:
    parts = (_WORD if _NOT_PLAIN.search(text) else _PLAIN_WORD).split(text)
    offsets = list(itertools.accumulate(map(len, parts)))
    betweens = parts[:-1:2]
    gaps = list(map({between: _gap(between) for between in set(betweens)}.__getitem__, betweens))
    if gaps:
        gaps[0] = Gap.PARAGRAPH.value
    return Words(parts[1::2], gaps, offsets[:-1:2], offsets[1::2])


def _gap(between: str) -> int:
    line_breaks = len(_LINE_BREAK.findall(between))
    if line_breaks > 1 or "\u2029" in between:
        return Gap.PARAGRAPH.value
    if line_breaks:
        return Gap.LINE.value
    return (Gap.SPACE if any(character.isspace() for character in between) else Gap.NONE).value


def break_before(texts: Sequence[str], gaps: Sequence[int], index: int) -> Break:
    gap = gaps[index]
    if not gap and texts[index] in _CLOSERS:
        return Break.INSIDE
    before = index - 1
    while before >= 0 and not gaps[before] and texts[before] in _CLOSERS:
        before -= 1
    last = texts[before] if before >= 0 else ""
    if gap == Gap.PARAGRAPH or last in _CHINESE_STOPS or (gap and last in _FULL_STOPS):
        return Break.SENTENCE
    if gap == Gap.LINE or last in _PAUSES:
        return Break.PAUSE
    return Break.SPACE if gap else Break.INSIDE
