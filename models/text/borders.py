"""Tidies what a recognizer found: stray punctuation and emoji."""

from collections.abc import Iterable

from newslink.models.text.windows import WordSpan
from newslink.models.text.words import Words

_CLOSER_OF = dict(zip('([（《「『“‘"', ')]）》」』”’"', strict=True))
_OPENER_OF = {closer: opener for opener, closer in _CLOSER_OF.items()}
# Punctuation that may end a name, as in U.S., Yahoo!, Disney+ and US$.
_ENDINGS = frozenset(".!+$")


def trim_spans(words: Words, spans: Iterable[WordSpan]) -> list[WordSpan]:
    """A bracket or quote stays if its partner is in the name. A name with no word is dropped."""
    texts, trimmed = words.texts, []
    for span in spans:
        start, end = span.start, span.end
        if texts[start][0].isalnum() and texts[end - 1][0].isalnum():
            trimmed.append(span)
            continue
        while start < end:
            first, last, inside = texts[start], texts[end - 1], texts[start + 1 : end - 1]
            if not (first[0].isalnum() or _CLOSER_OF.get(first) in inside):
                start += 1
            elif not (last[0].isalnum() or last in _ENDINGS or _OPENER_OF.get(last) in inside):
                end -= 1
            else:
                break
        if any(word[0].isalnum() for word in texts[start:end]):
            trimmed.append(span._replace(start=start, end=end))
    return trimmed
