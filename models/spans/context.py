"""What a span rule may read."""

from dataclasses import dataclass

from newslink.models.languages import LanguageProfile
from newslink.models.spans.known_names import KnownNames
from newslink.models.text.names import name_key
from newslink.models.text.windows import WordSpan
from newslink.models.text.words import Words

Spans = list[WordSpan]


@dataclass(frozen=True)
class SpanContext:
    text: str
    words: Words
    profile: LanguageProfile
    known: KnownNames

    def surface(self, span: WordSpan) -> str:
        return self.text[self.words.starts[span.start] : self.words.ends[span.end - 1]]

    def key(self, span: WordSpan) -> str:
        return name_key(self.surface(span))
