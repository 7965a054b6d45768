"""A span with its text."""

from collections.abc import Iterable
from typing import NamedTuple

from newslink.models.text.chunks import ChunkedText
from newslink.models.text.names import name_key
from newslink.models.text.windows import WordSpan


class Name(NamedTuple):
    """A mention, as the linker sees it. `key` is the surface's normal form."""

    start_char: int
    end_char: int
    surface: str
    key: str
    entity_type: str | None
    score: float


def names_of(text: ChunkedText, spans: Iterable[WordSpan]) -> list[Name]:
    names = []
    for span in spans:
        start, end = text.words.starts[span.start], text.words.ends[span.end - 1]
        surface = text.text[start:end]
        names.append(Name(start, end, surface, name_key(surface), span.entity_type, span.score))
    return names
