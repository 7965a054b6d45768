"""Corrects the type of a name which the recognizer is unsure of."""

from collections import defaultdict

from newslink.models.spans.context import SpanContext, Spans

# At this score, a name's type is final.
_SURE_OF_TYPE = 0.9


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
        if span.score >= _SURE_OF_TYPE
        else span._replace(entity_type=max(votes[name], key=votes[name].__getitem__))
        for name, span in zip(names, spans, strict=True)
    ]
