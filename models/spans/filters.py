"""Rules that drop what is no name."""

import bisect

import regex

from newslink.models.spans.context import SpanContext, Spans

_ADDRESS = regex.compile(
    r"(?:https?://|\bwww\.)[!-~]+|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+",
    regex.ASCII,
)


def drop_names_in_urls(context: SpanContext, spans: Spans) -> Spans:
    """And those in e-mail addresses."""
    text, starts = context.text, context.words.starts
    if not any(mark in text for mark in ("://", "www.", "@")):
        return spans
    edges = [edge for address in _ADDRESS.finditer(text) for edge in address.span()]
    return [span for span in spans if bisect.bisect_right(edges, starts[span.start]) % 2 == 0]


def drop_lower_case_names(context: SpanContext, spans: Spans) -> Spans:
    """A name with no capital is mostly a common noun, unless a well-known company has it."""
    if not context.profile.capitalizes_names or context.text.islower():
        return spans
    texts = context.words.texts
    return [
        span
        for span in spans
        if texts[span.start][0].isupper()
        or not context.surface(span).islower()
        or (span.entity_type == "ORG" and context.known.is_brand(context.key(span)))
    ]
