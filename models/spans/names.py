"""A span with its text."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import regex

from newslink.models.languages import pattern
from newslink.models.text.chunks import ChunkedText
from newslink.models.text.names import name_key
from newslink.models.text.windows import WordSpan

_CHARACTERS_BEFORE = 40


class Name(NamedTuple):
    """A mention, as the linker sees it. `key` is the surface's normal form."""

    start_char: int
    end_char: int
    surface: str
    key: str
    entity_type: str | None
    score: float

    def preceded_by(self, cue: str, text: str) -> regex.Match[str] | None:
        """Matches a pattern that ends where the name begins, but for white space."""
        start = max(0, self.start_char - _CHARACTERS_BEFORE)
        return _backwards(cue).match(text, start, self.start_char) if cue else None

    def followed_by(self, cue: str, text: str) -> regex.Match[str] | None:
        return pattern(cue).match(text, self.end_char) if cue else None


@functools.cache
def _backwards(cue: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?r)(?:{cue})\s*")


def names_of(text: ChunkedText, spans: Iterable[WordSpan]) -> list[Name]:
    names = []
    for span in spans:
        start, end = text.words.starts[span.start], text.words.ends[span.end - 1]
        surface = text.text[start:end]
        names.append(Name(start, end, surface, name_key(surface), span.entity_type, span.score))
    return names
