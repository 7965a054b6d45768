"""Checks the spans that a caller asks to have linked."""

import itertools
from collections.abc import Iterable
from numbers import Integral

from newslink.models.core.errors import UserError
from newslink.models.spans.names import Name
from newslink.models.text.names import name_key
from newslink.models.text.words import split_words

MAX_SPAN_CHARACTERS = 500

# Character offsets, as in `text[start:end]`, and optionally a type such as "PER".
GivenSpan = tuple[int, int] | tuple[int, int, str | None]


def names_at(text: str, spans: Iterable[GivenSpan]) -> list[Name]:
    """A name for each span, in the order given."""
    names = [_name_at(text, span) for span in spans]
    for first, second in itertools.pairwise(sorted(name[:2] for name in names)):
        if second[0] < first[1]:
            raise UserError(f"the spans {first} and {second} overlap")
    return names


def _name_at(text: str, span: object) -> Name:
    match span:
        case (Integral() as first, Integral() as last):
            entity_type = None
        case (Integral() as first, Integral() as last, str() | None as entity_type):
            pass
        case _:
            raise UserError(f"a span is (start, end) or (start, end, type), not {span!r:.80}")
    start, end = int(first), int(last)
    if not 0 <= start < end <= len(text):
        raise UserError(
            f"the span {start, end} must have 0 <= start < end <= {len(text)}, the text's length"
        )
    if end - start > MAX_SPAN_CHARACTERS:
        raise UserError(f"the span {start, end} is longer than {MAX_SPAN_CHARACTERS} characters")
    surface = text[start:end]
    if not split_words(surface):
        raise UserError(f"the span {start, end} holds no visible character")
    return Name(start, end, surface, name_key(surface), entity_type, 1.0)
