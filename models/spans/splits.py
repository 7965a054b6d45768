"""Rules that part names which a recognizer ran together."""

import itertools

from newslink.models.languages import pattern
from newslink.models.spans.context import SpanContext, Spans
from newslink.models.text.names import has_han, name_key
from newslink.models.text.windows import WordSpan

_DASHES = frozenset("-–—/")
_MOST_WORDS = 16


def split_address_levels(context: SpanContext, spans: Spans) -> Spans:
    """Parts "Seoul, South Korea", which some training sets label as one place."""
    return [level for span in spans for level in _levels(context, span) or [span]]


def _levels(context: SpanContext, span: WordSpan) -> Spans:
    words = context.words.texts
    if span.entity_type != "LOC" or span.end - span.start < 3:
        return []
    commas = [index for index in range(span.start + 1, span.end - 1) if words[index] == ","]
    if not commas:
        return []
    # In "Washington, D.C.", the part after the comma names no other place.
    last = context.known.well_known(name_key(context.surface(span).rpartition(",")[2]))
    if last and name_key(last.name) == context.key(span):
        return []
    levels, is_cased = [], not context.surface(span).islower()
    for before, end in itertools.pairwise([span.start - 1, *commas, span.end]):
        # In "Liaoning, northeastern China", a level starts at its first capital.
        starts = (i for i in range(before + 1, end) if not (is_cased and words[i].islower()))
        levels += [span._replace(start=start, end=end) for start in itertools.islice(starts, 1)]
    return levels


def split_place_from_name(context: SpanContext, spans: Spans) -> Spans:
    """Parts an unknown name like "Thailand's Chiang Mai" into a place and another known name."""
    if not context.profile.cues.after_place:
        return spans
    return [part for span in spans for part in _place_and_name(context, span) or [span]]


def _place_and_name(context: SpanContext, span: WordSpan) -> Spans:
    if span.entity_type == "PER" or not 3 <= span.end - span.start <= _MOST_WORDS:
        return []
    words, link = context.words, pattern(context.profile.cues.after_place)
    capitals = [i for i in range(span.start, span.end) if words.texts[i][0].isupper()]
    for last, start in itertools.pairwise(capitals):
        if start > last + 1 and link.fullmatch(
            context.text[words.ends[last] : words.starts[start]]
        ):
            first = WordSpan(capitals[0], last + 1, "LOC", span.score)
            second = span._replace(start=start)
            keys = map(context.key, (span, first, second))
            whole, place, other = map(context.known.likeliest, keys)
            if not whole and place and place.type == "LOC" and other:
                return [first, second._replace(entity_type=other.type or span.entity_type)]
    return []


def split_known_neighbours(context: SpanContext, spans: Spans) -> Spans:
    """Parts an unknown name like "Trump-Putin", if all its parts are well known."""
    joiners = _DASHES | context.profile.cues.conjunctions
    # "Smith-Jones" is one surname if the article also names a Mary Smith-Jones.
    people = (context.surface(span).split() for span in spans if span.entity_type == "PER")
    surnames = {parts[-1] for parts in people if len(parts) > 1}

    def parts_of(span: WordSpan) -> Spans:
        words = context.words.texts[span.start : span.end]
        is_joined = not joiners.isdisjoint(words) or (len(words) >= 4 and has_han(words[0]))
        if not is_joined or len(words) > _MOST_WORDS or context.surface(span) in surnames:
            return []
        return [] if context.known.knows(context.key(span)) else _cover(context, span, joiners)

    return [part for span in spans for part in parts_of(span) or [span]]


def _cover(
    context: SpanContext, span: WordSpan, joiners: frozenset[str], entity_type: str | None = None
) -> Spans:
    """Covers a span with well-known names of one type, each as long as it can be."""
    texts = context.words.texts
    is_unspaced = has_han(texts[span.start])
    for end in range(span.end, span.start + is_unspaced, -1):
        has_joiner = end < span.end and texts[end] in joiners
        if not (is_unspaced or has_joiner or end == span.end):
            continue
        entity = context.known.well_known(context.key(span._replace(end=end)))
        if entity and entity.type and entity_type in (None, entity.type):
            first = span._replace(end=end, entity_type=entity.type)
            if end == span.end:
                return [first]
            rest = span._replace(start=end + has_joiner)
            if rest.start < rest.end and (others := _cover(context, rest, joiners, entity.type)):
                return [first, *others]
    return []
