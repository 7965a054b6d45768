"""Keeps emoji and stray punctuation off the ends of names."""

from collections.abc import Iterable

from newslink.models.text.windows import Span
from newslink.models.text.words import Words

_CLOSER_OF = dict(zip('([（《「『“‘"', ')]）》」』”’"', strict=True))
_OPENER_OF = {closer: opener for opener, closer in _CLOSER_OF.items()}
# As in U.S., Yahoo!, Disney+ and US$.
_ENDINGS = frozenset(".!+$")


def trim_spans(words: Words, spans: Iterable[Span]) -> list[Span]:
    """A bracket or quote stays if its partner is in the name. A name with no word is dropped."""
    texts, trimmed = words.texts, []
    for span in spans:
        start, end = span.start, span.end
        inside = set(texts[start + 1 : end - 1])
        while start < end and not (
            texts[start][0].isalnum() or _CLOSER_OF.get(texts[start]) in inside
        ):
            start += 1
        while start < end and not (
            (last := texts[end - 1])[0].isalnum()
            or last in _ENDINGS
            or _OPENER_OF.get(last) in inside
        ):
            end -= 1
        if any(word[0].isalnum() for word in texts[start:end]):
            trimmed.append(span._replace(start=start, end=end))
    return trimmed
