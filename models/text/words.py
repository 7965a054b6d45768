"""Splits text into the words that are tagged, keeping their offsets in the untouched text."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import regex

# A word is a run of letters and digits, or one other visible character, so each Chinese
# character is a word. The bound on a run keeps the work on an endless word linear.
_WORD = regex.compile(
    r"(?V1)[[\p{L}\p{N}]--\p{Han}][[\p{L}\p{N}\p{M}\xad]--\p{Han}]{0,63}|[^\s\p{M}\p{Cf}\p{Cc}]"
)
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
    words = Words([], [], [], [])
    end = 0
    for match in _WORD.finditer(text):
        start = match.start()
        between = text[end:start]
        end = match.end()
        words.texts.append(match[0])
        words.gaps.append(Gap.SPACE if between == " " else _gap(between) if between else Gap.NONE)
        words.starts.append(start)
        words.ends.append(end)
    if words:
        words.gaps[0] = Gap.PARAGRAPH
    return words


def _gap(between: str) -> Gap:
    line_breaks = len(_LINE_BREAK.findall(between))
    if line_breaks > 1 or "\u2029" in between:
        return Gap.PARAGRAPH
    if line_breaks:
        return Gap.LINE
    return Gap.SPACE if any(character.isspace() for character in between) else Gap.NONE


def break_strengths(texts: Sequence[str], gaps: Sequence[int]) -> list[int]:
    strengths: list[int] = []
    last = ""
    for word, gap in zip(texts, gaps, strict=True):
        closes = word in _CLOSERS and gap == Gap.NONE
        if closes:
            strengths.append(Break.INSIDE)
            continue
        if gap == Gap.PARAGRAPH or last in _CHINESE_STOPS or (gap and last in _FULL_STOPS):
            strengths.append(Break.SENTENCE)
        elif gap == Gap.LINE or last in _PAUSES:
            strengths.append(Break.PAUSE)
        else:
            strengths.append(Break.SPACE if gap else Break.INSIDE)
        last = word
    return strengths
