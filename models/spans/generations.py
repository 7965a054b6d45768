"""A recognizer may stop short of "Jr." or "III", which tell a son from his father."""

import bisect

from newslink.models.languages import pattern
from newslink.models.spans.context import SpanContext, Spans


def take_generation(context: SpanContext, spans: Spans) -> Spans:
    words, suffix = context.words, context.profile.cues.generation
    if not suffix:
        return spans
    follows, grown = pattern(suffix).match, list(spans)
    for index, span in enumerate(spans):
        if span.entity_type == "PER" and (found := follows(context.text, words.ends[span.end - 1])):
            end = bisect.bisect_left(words.starts, found.end())
            if all(end <= following.start for following in spans[index + 1 : index + 2]):
                grown[index] = span._replace(end=end)
    return grown
