"""Rules that correct the type of a name which the recognizer is unsure of."""

from collections import defaultdict

from newslink.models.spans.context import SpanContext, Spans
from newslink.models.text.windows import WordSpan

# At this score, a name's type is final.
SURE_OF_TYPE = 0.9
_KB_TYPES = ("PER", "ORG", "LOC")


def take_type_from_kb(context: SpanContext, spans: Spans) -> Spans:
    """The recognizer may take Fendi for a person, where the KB knows better."""

    def typed(span: WordSpan) -> WordSpan:
        is_open = span.score < SURE_OF_TYPE and span.entity_type in _KB_TYPES
        usual = context.known.usual_type(context.key(span)) if is_open else None
        return span._replace(entity_type=usual) if usual in _KB_TYPES else span

    return list(map(typed, spans))


def agree_on_types(context: SpanContext, spans: Spans) -> Spans:
    """A name takes the type that its occurrences vote for, the surer with more weight."""
    votes: dict[tuple[str, ...], dict[str | None, float]] = defaultdict(lambda: defaultdict(float))
    names = [tuple(context.words.texts[span.start : span.end]) for span in spans]
    for name, span in zip(names, spans, strict=True):
        weight = span.score**2
        votes[name][span.entity_type] += weight
        # A person's full name also speaks for the surname, and less for the first name.
        if span.entity_type == "PER" and len(name) > 1 and name[-1].istitle():
            votes[name[-1:]]["PER"] += weight
            votes[name[:1]]["PER"] += weight / 2
    return [
        span
        if span.score >= SURE_OF_TYPE
        else span._replace(entity_type=max(votes[name], key=votes[name].__getitem__))
        for name, span in zip(names, spans, strict=True)
    ]
