"""A recognizer reads a window at a time, so it may miss a name that was plain in another."""

import itertools
from collections import defaultdict

from newslink.models.spans.context import SpanContext, Spans
from newslink.models.text.windows import WordSpan
from newslink.models.text.words import Gap

# At this score a name is looked for in the rest of the article.
_SURE_OF_NAME = 0.8
# A repeat was not the recognizer's own choice, so it gets this share of the sure name's score.
_REPEAT_SHARE = 0.6


def mark_repeats(context: SpanContext, spans: Spans) -> Spans:
    """Adds the other occurrences of sure names, each in place of any less sure parts of it."""
    words, gaps = context.words.texts, context.words.gaps
    sure: dict[tuple[str, ...], WordSpan] = {}
    for span in spans:
        name = tuple(words[span.start : span.end])
        written = "".join(name)
        if span.score >= _SURE_OF_NAME and len(written) > 1 and not written.islower():
            sure.setdefault(name, span)
    by_first_word = defaultdict(list)
    for name in sorted(sure, key=len, reverse=True):
        by_first_word[name[0]].append(name)
    owners = {word: span for span in spans for word in range(span.start, span.end)}
    for start in itertools.compress(itertools.count(), map(by_first_word.__contains__, words)):
        for name in by_first_word[words[start]]:
            original, end = sure[name], start + len(name)
            if start in owners and owners[start].end >= end:
                break
            if tuple(words[start:end]) != name or Gap.PARAGRAPH in gaps[start + 1 : end]:
                continue
            rivals = {owners[word] for word in range(start, end) if word in owners}
            if all(_gives_way(rival, start, end, original.score) for rival in rivals):
                repeat = WordSpan(start, end, original.entity_type, original.score * _REPEAT_SHARE)
                owners.update(dict.fromkeys(range(start, end), repeat))
                break
    return sorted(set(owners.values()), key=lambda span: span.start)


def _gives_way(rival: WordSpan, start: int, end: int, score: float) -> bool:
    is_part = start <= rival.start and rival.end <= end and rival[:2] != (start, end)
    return is_part and rival.score < score
