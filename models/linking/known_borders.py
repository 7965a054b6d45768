"""Moves a name's borders to those of a name in the KB, in a language that has capitals.

A recognizer may cut "Jammu and Kashmir" in two, or run "Thailand's Chiang Mai" into one. Neither
would be linked.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from newslink.models.core.languages import Cues, pattern
from newslink.models.kb import Entity
from newslink.models.linking.candidates import CandidateFinder
from newslink.models.text.names import name_key
from newslink.models.text.windows import WordSpan
from newslink.models.text.words import Gap, Words

# How many words a name may gain on each side, and how many it may have and still be split.
_REACH = 4
_MOST_WORDS_TO_SPLIT = 12


@dataclass(frozen=True)
class KnownBorders:
    text: str
    words: Words
    cues: Cues
    finder: CandidateFinder

    def joined(self, spans: Sequence[WordSpan]) -> list[WordSpan]:
        """Grows each name, over its neighbours too, if that makes it an entity's own name."""
        inner = {word for span in spans for word in range(span.start + 1, span.end)}
        joined: list[WordSpan] = []
        for span in spans:
            floor = joined[-1].end if joined else 0
            if span.start >= floor:
                joined.append(next(self._longer_names(span, floor, inner), span))
        return joined

    def _longer_names(self, span: WordSpan, floor: int, inner: set[int]) -> Iterator[WordSpan]:
        """The longest first. `inner` has the words that go on a name, where none may be cut."""
        texts, gaps = self.words.texts, self.words.gaps
        starts, ends = [span.start], [span.end]
        for index in range(span.start - 1, max(floor, span.start - _REACH) - 1, -1):
            if not self._may_be_in_name(index, gaps[index + 1]):
                break
            if texts[index][0].isupper():
                starts.append(index)
        for index in range(span.end, min(len(texts), span.end + _REACH)):
            if not self._may_be_in_name(index, gaps[index]):
                break
            if texts[index] not in self.cues.name_joiners and index + 1 not in inner:
                ends.append(index + 1)
        if len(starts) == len(ends) == 1:
            return
        for start, end in sorted(itertools.product(starts, ends), key=lambda one: one[0] - one[1]):
            entity = (start, end) != span[:2] and self.finder.named(self._key(start, end))
            # The KB gives no type to offices, such as "Governor of Virginia".
            if entity and entity.type and not self._is_chance(span, start, entity):
                yield WordSpan(start, end, entity.type, span.score)

    def _is_chance(self, span: WordSpan, start: int, entity: Entity) -> bool:
        """A sentence may open with "The French", which is also some band's name."""
        gains_article = (
            start < span.start and self.words.texts[start].lower() in self.cues.name_joiners
        )
        return gains_article and not entity.type == span.entity_type == "LOC"

    def _may_be_in_name(self, index: int, gap: int) -> bool:
        word = self.words.texts[index]
        is_part = word[0].isupper() or word.isdigit()
        is_part = is_part or word in self.cues.name_joiners or word in self.cues.place_kinds
        return is_part and gap in (Gap.NONE, Gap.SPACE)

    def split(self, span: WordSpan) -> list[WordSpan]:
        """The two known names in an unknown one that is a place, a link word and another name."""
        if span.entity_type == "PER" or not 3 <= span.end - span.start <= _MOST_WORDS_TO_SPLIT:
            return [span]
        words = self.words
        capitals = [i for i in range(span.start, span.end) if words.texts[i][0].isupper()]
        for last, start in itertools.pairwise(capitals):
            between = self.text[words.ends[last] : words.starts[start]]
            if start == last + 1 or not pattern(self.cues.after_place).fullmatch(between):
                continue
            first, second = (
                WordSpan(capitals[0], last + 1, "LOC", span.score),
                span._replace(start=start),
            )
            whole, place, other = (
                self.finder.likeliest(self._key(*one[:2])) for one in (span, first, second)
            )
            if not whole and place and place.type == "LOC" and other:
                return [first, second._replace(entity_type=other.type or span.entity_type)]
        return [span]

    def _key(self, start: int, end: int) -> str:
        return name_key(self.text[self.words.starts[start] : self.words.ends[end - 1]])
