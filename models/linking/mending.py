"""Corrects the names that a shipped recognizer found, with the KB's help.

A user's own recognizer may be meant to find other things, such as "aspirin", and is left alone.
"""

import bisect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import regex

from newslink.models.core.languages import LanguageProfile, pattern
from newslink.models.linking.candidates import CandidateFinder
from newslink.models.linking.consistency import SURE_OF_TYPE, with_agreed_types, with_repeats
from newslink.models.linking.known_borders import KnownBorders
from newslink.models.linking.missed_names import is_brand, missed_organizations
from newslink.models.text.chunks import ChunkedText
from newslink.models.text.names import has_han, name_key
from newslink.models.text.windows import WordSpan

_ADDRESS = regex.compile(
    r"(?:https?://|\bwww\.)[!-~]+|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+",
    regex.ASCII,
)
_TICKER = regex.compile(r"(\p{L}+) ?: ?[A-Z0-9.]{1,7}\b")
_JOINERS = frozenset([*"-–—/", "and"])
_MOST_WORDS_TO_SPLIT = 16
_KB_TYPES = ("PER", "ORG", "LOC")


@dataclass(frozen=True)
class SpanMender:
    body: ChunkedText
    profile: LanguageProfile
    finder: CandidateFinder
    # Whether the recognizer's vocabulary lacks a word, which is then no everyday one.
    is_rare: Callable[[str], bool] = lambda _: False

    def mend(self, spans: Sequence[WordSpan]) -> list[WordSpan]:
        words = self.body.words.texts
        spans = [part for span in spans for part in self._levels(span)]
        spans = with_repeats(words, self.body.words.gaps, spans)
        if self.profile.capitalizes_names:
            spans = sorted([*spans, *missed_organizations(words, spans, self.finder, self.is_rare)])
        spans = list(self._outside_addresses(spans))
        if self.profile.capitalizes_names and not self.body.text.islower():
            spans = list(filter(self._is_capitalized_or_brand, spans))
        spans = list(map(self._without_ticker, spans))
        if self.profile.capitalizes_names:
            known = KnownBorders(self.body.text, self.body.words, self.profile.cues, self.finder)
            spans = [part for span in known.joined(spans) for part in known.split(span)]
        # "Smith-Jones" is one surname if the article also names a Mary Smith-Jones.
        people = (self._text(span).split() for span in spans if span.entity_type == "PER")
        surnames = {parts[-1] for parts in people if len(parts) > 1}
        limits = [*(span.start for span in spans[1:]), len(self.body.words)]
        mended: list[WordSpan] = []
        for span, limit in zip(spans, limits, strict=False):
            parts = [] if self._text(span) in surnames else self._side_by_side(span)
            mended += parts or [self._with_possessive(self._with_generation(span, limit), limit)]
        return with_agreed_types(words, list(map(self._with_known_type, mended)))

    def _text(self, span: WordSpan) -> str:
        words = self.body.words
        return self.body.text[words.starts[span.start] : words.ends[span.end - 1]]

    def _levels(self, span: WordSpan) -> list[WordSpan]:
        """Parts "Seoul, South Korea", which some training sets label as one place."""
        words, inner = self.body.words.texts, range(span.start + 1, span.end - 1)
        commas = span.entity_type == "LOC" and [index for index in inner if words[index] == ","]
        if not commas or self._is_own_name(span):
            return [span]
        levels, is_cased = [], not self._text(span).islower()
        for before, end in itertools.pairwise([span.start - 1, *commas, span.end]):
            # In "Liaoning, northeastern China", a level starts at its first capital.
            starts = (i for i in range(before + 1, end) if not (is_cased and words[i].islower()))
            levels += [span._replace(start=start, end=end) for start in itertools.islice(starts, 1)]
        return levels

    def _is_own_name(self, span: WordSpan) -> bool:
        """As "Washington, D.C." is, where the part after the comma names no other place."""
        whole, last = name_key(self._text(span)), name_key(self._text(span).rpartition(",")[2])
        entity = self.finder.well_known(last)
        return entity is not None and name_key(entity.name) == whole

    def _outside_addresses(self, spans: Sequence[WordSpan]) -> Sequence[WordSpan]:
        """Leaves out names within URLs and e-mail addresses."""
        text, starts = self.body.text, self.body.words.starts
        if not any(mark in text for mark in ("://", "www.", "@")):
            return spans
        edges = [edge for address in _ADDRESS.finditer(text) for edge in address.span()]
        return [span for span in spans if bisect.bisect_right(edges, starts[span.start]) % 2 == 0]

    def _is_capitalized_or_brand(self, span: WordSpan) -> bool:
        """A name with no capital is mostly a common noun, unless a well-known company has it."""
        surface = self._text(span)
        return not surface.islower() or (
            span.entity_type == "ORG" and is_brand(surface, self.finder)
        )

    def _with_known_type(self, span: WordSpan) -> WordSpan:
        """The recognizer may take Fendi for a person, where the KB knows better."""
        if span.score >= SURE_OF_TYPE or span.entity_type not in _KB_TYPES:
            return span
        known = self.finder.usual_type(name_key(self._text(span)))
        return span._replace(entity_type=known) if known in _KB_TYPES else span

    def _without_ticker(self, span: WordSpan) -> WordSpan:
        """In "NASDAQ: AAPL", the name is that of the exchange, and not of its index."""
        words = self.body.words
        ticker = _TICKER.match(self.body.text, words.starts[span.start])
        if not ticker or ticker.end() < words.ends[span.end - 1]:
            return span
        entity = self.finder.well_known(name_key(ticker[1]))
        if not entity or entity.type != "ORG":
            return span
        return span._replace(end=span.start + 1, entity_type="ORG")

    def _with_generation(self, span: WordSpan, limit: int) -> WordSpan:
        """Takes "Jr." into a person's name, since it tells a son from his father."""
        words, suffix = self.body.words, self.profile.cues.generation
        if span.entity_type != "PER" or not suffix:
            return span
        if not (found := pattern(suffix).match(self.body.text, words.ends[span.end - 1])):
            return span
        end = bisect.bisect_left(words.starts, found.end())
        return span._replace(end=end) if end <= limit else span

    def _with_possessive(self, span: WordSpan, limit: int) -> WordSpan:
        """Keeps the "'s" that is part of a company's own name, as in Macy's."""
        if span.end + 2 > limit or self.body.words.texts[span.end + 1] != "s":
            return span
        if span.entity_type != "ORG" and span.score >= SURE_OF_TYPE:
            return span
        longer = span._replace(end=span.end + 2)
        written = self._text(longer).replace("’", "'")
        entity = self.finder.well_known(name_key(written)) if written.endswith("'s") else None
        return longer if entity and entity.name == written else span

    def _side_by_side(self, span: WordSpan) -> list[WordSpan]:
        """The parts of an unknown name like "Trump-Putin" or 奔驰宝马, if all are well known."""
        words = self.body.words.texts[span.start : span.end]
        is_joined = not _JOINERS.isdisjoint(words) or (len(words) >= 4 and has_han(words[0]))
        if not is_joined or len(words) > _MOST_WORDS_TO_SPLIT:
            return []
        return [] if self.finder.knows(name_key(self._text(span))) else self._parts(span, None)

    def _parts(self, span: WordSpan, entity_type: str | None) -> list[WordSpan]:
        """Covers a span with well-known names of one type, each as long as it can be."""
        texts = self.body.words.texts
        is_unspaced = has_han(texts[span.start])
        for end in range(span.end, span.start + is_unspaced, -1):
            has_joiner = end < span.end and texts[end] in _JOINERS
            if not (is_unspaced or has_joiner or end == span.end):
                continue
            first = span._replace(end=end)
            entity = self.finder.well_known(name_key(self._text(first)))
            if entity and entity.type and entity_type in (None, entity.type):
                first = first._replace(entity_type=entity.type)
                if end == span.end:
                    return [first]
                rest = span._replace(start=end + has_joiner)
                if rest.start < rest.end and (others := self._parts(rest, entity.type)):
                    return [first, *others]
        return []
