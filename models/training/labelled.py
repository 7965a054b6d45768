"""Gold documents as words with labelled spans."""

import bisect
import re
from dataclasses import dataclass

from newslink.models.formats.gold import GoldDocument, GoldMention
from newslink.models.text.windows import WordSpan
from newslink.models.text.words import Words, split_words


@dataclass
class LabelledWords:
    texts: list[str]
    gaps: list[int]
    spans: list[WordSpan]

    def drop(self, pattern: re.Pattern[str]) -> None:
        """Takes the label off each span whose words, joined by spaces, match."""
        texts = [" ".join(self.texts[span.start : span.end]) for span in self.spans]
        self.spans = [s for s, t in zip(self.spans, texts, strict=True) if not pattern.fullmatch(t)]

    def part(self, start: int, end: int) -> "LabelledWords":
        """A copy of some words. A name that is cut keeps the label on its remaining words."""
        spans = [
            span._replace(start=max(span.start, start) - start, end=min(span.end, end) - start)
            for span in self.spans
            if span.start < end and span.end > start
        ]
        return LabelledWords(self.texts[start:end], self.gaps[start:end], spans)


def aligned_mentions(document: GoldDocument, words: Words) -> list[tuple[WordSpan, GoldMention]]:
    """Each mention with the words that it touches. Of nested ones, the outer is kept."""
    aligned: list[tuple[WordSpan, GoldMention]] = []
    for mention in sorted(document.mentions, key=lambda one: (one.start, -one.end)):
        start = bisect.bisect_right(words.ends, mention.start)
        end = bisect.bisect_left(words.starts, mention.end)
        if start < end and (not aligned or aligned[-1][0].end <= start):
            aligned.append((WordSpan(start, end, mention.type, 1.0), mention))
    return aligned


def label_words(document: GoldDocument) -> LabelledWords:
    words = split_words(document.text)
    return LabelledWords(words.texts, words.gaps, [s for s, _ in aligned_mentions(document, words)])
