"""Rules that move a name's borders."""

import bisect
import itertools
from collections.abc import Iterator

from newslink.models.languages import pattern
from newslink.models.spans.context import SpanContext, Spans
from newslink.models.text.windows import WordSpan
from newslink.models.text.words import Gap

# How many words a name may gain on each side.
_REACH = 4


def grow_to_known_names(context: SpanContext, spans: Spans) -> Spans:
    """Grows "Jammu" to "Jammu and Kashmir", an entity's own name, over other spans too."""
    if not context.profile.capitalizes_names:
        return spans
    inner = {word for span in spans for word in range(span.start + 1, span.end)}
    texts, cues = context.words.texts, context.profile.cues
    minor_words = cues.name_joiners | cues.place_kinds
    grown: Spans = []
    for span in spans:
        floor = grown[-1].end if grown else 0
        if span.start >= floor:
            # Most names stand between two ordinary words.
            beside = texts[span.start - 1], texts[span.end % len(texts)]
            is_closed = minor_words.isdisjoint(beside) and all(map(_is_ordinary, beside))
            longer = None if is_closed else next(_longer_names(context, span, floor, inner), None)
            grown.append(longer or span)
    return grown


def _is_ordinary(word: str) -> bool:
    return not (word[0].isupper() or word.isdigit())


def _longer_names(
    context: SpanContext, span: WordSpan, floor: int, inner: set[int]
) -> Iterator[WordSpan]:
    """The longest first. `inner` has the words that go on a name, where none may be cut."""
    texts, gaps, cues = context.words.texts, context.words.gaps, context.profile.cues

    def may_be_in_name(word: str, gap: int) -> bool:
        is_minor = word in cues.name_joiners or word in cues.place_kinds
        return (is_minor or not _is_ordinary(word)) and gap <= Gap.SPACE

    starts, ends = [span.start], [span.end]
    for index in range(span.start - 1, max(floor, span.start - _REACH) - 1, -1):
        if not may_be_in_name(texts[index], gaps[index + 1]):
            break
        if texts[index][0].isupper():
            starts.append(index)
    for index in range(span.end, min(len(texts), span.end + _REACH)):
        if not may_be_in_name(texts[index], gaps[index]):
            break
        if texts[index] not in cues.name_joiners and index + 1 not in inner:
            ends.append(index + 1)
    # The shortest is the span itself.
    for start, end in sorted(itertools.product(starts, ends), key=lambda one: one[0] - one[1])[:-1]:
        longer = span._replace(start=start, end=end)
        entity = context.known.named(context.key(longer))
        # The KB gives no type to offices, such as "Governor of Virginia".
        if entity and entity.type:
            # A sentence may open with "The French", which is also some band's name.
            gains_article = start < span.start and texts[start].lower() in cues.name_joiners
            if not gains_article or entity.type == span.entity_type == "LOC":
                yield longer._replace(entity_type=entity.type)


def take_generation(context: SpanContext, spans: Spans) -> Spans:
    """Takes "Jr." into a person's name, since it tells a son from his father."""
    words, suffix = context.words, context.profile.cues.generation

    if not suffix:
        return spans
    follows = pattern(suffix).match

    def grown(span: WordSpan) -> WordSpan:
        found = span.entity_type == "PER" and follows(context.text, words.ends[span.end - 1])
        return span._replace(end=bisect.bisect_left(words.starts, found.end())) if found else span

    return [
        span if following and longer.end > following.start else longer
        for span, longer, following in zip(
            spans, map(grown, spans), [*spans[1:], None], strict=False
        )
    ]
