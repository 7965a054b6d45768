"""Finds which of a KB's blocks, pins and rulings concern one document."""

import bisect
import itertools
import unicodedata
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from newslink.models.candidates.columns import Column
from newslink.models.candidates.document import DocumentNames
from newslink.models.candidates.finder import Candidates
from newslink.models.candidates.trimming import trimmed_forms
from newslink.models.kb import Entity, KnowledgeBase
from newslink.models.kb.rulings import Ruling
from newslink.models.spans.names import Name
from newslink.models.text.chunks import ChunkedText
from newslink.models.text.names import name_key, written_form, written_word
from newslink.models.text.words import Gap

# Below this, what a row does not sum to is mostly rounding.
_LEAST_NIL_PROBABILITY = 1e-5


class PinnedName(NamedTuple):
    name: Name
    entity: Entity


@dataclass(frozen=True)
class DocumentCorrections:
    # By a name's index: the ids that it must not link to.
    blocked: Mapping[int, Set[str]] = field(default_factory=dict)
    # In the order of the text, whether or not the recognizer found them.
    pinned: Sequence[PinnedName] = ()
    # The indices of those that are no names.
    ignored: Set[int] = frozenset()

    def allowed(
        self, index: int, entities: list[Entity], row: list[float]
    ) -> tuple[list[Entity], list[float]]:
        """A name's other candidates and NIL share the probability of the blocked ones."""
        if index not in self.blocked:
            return entities, row
        kept = [slot for slot, one in enumerate(entities) if one.id not in self.blocked[index]]
        left = sum(row[slot] for slot in kept) + max(1 - sum(row), _LEAST_NIL_PROBABILITY)
        return [entities[slot] for slot in kept], [row[slot] / left for slot in kept]


class CorrectionFinder:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._known = kb.corrections
        # The pins' numbers of words, longest first, by each way to encode their first word.
        self._lengths: dict[str, list[int]] = {}
        for words in sorted(self._known.pins, key=len, reverse=True):
            for first in {words[0], unicodedata.normalize("NFD", words[0])}:
                if len(words) not in self._lengths.setdefault(first, []):
                    self._lengths[first].append(len(words))

    def find(
        self, text: ChunkedText, document: DocumentNames, doc_id: str, are_given: bool
    ) -> DocumentCorrections:
        """Where the names are given by the caller, none is added and none is dropped."""
        names, candidates = document.names, document.candidates
        pinned = self._pinned_among if are_given else self._pinned
        found = DocumentCorrections(
            self._blocked(names, candidates) if self._known.blocks else {},
            list(pinned(text, names)) if self._known.pins else (),
        )
        # An article's own rulings come last, and so win.
        for scope in filter(self._known.rulings.__contains__, dict.fromkeys(["", doc_id])):
            found = self._ruled(found, document, self._known.rulings[scope])
        return replace(found, ignored=frozenset()) if are_given else found

    def _ruled(
        self,
        found: DocumentCorrections,
        document: DocumentNames,
        rulings: Mapping[str, list[Ruling]],
    ) -> DocumentCorrections:
        blocked, ignored = dict(found.blocked), set(found.ignored)
        pinned = {one.name[:2]: one for one in found.pinned}
        for span, pin in list(pinned.items()):
            against = rulings.get(name_key(pin.name.surface), ())
            if any(not one.is_block or one.entity_id == pin.entity.id for one in against):
                del pinned[span]
        for index, name in enumerate(document.names):
            for ruling in rulings.get(name_key(name.surface), ()):
                if ruling.is_block:
                    blocked[index] = {*blocked.get(index, ()), ruling.entity_id}
                    continue
                (ignored.add if ruling.verdict == "ignore" else ignored.discard)(index)
                if ruling.verdict != "link":
                    offered = (one.entities for one in document.candidates.values())
                    blocked[index] = {entity.id for own in offered for entity in own}
                elif entity := self._kb.get(ruling.entity_id):
                    pinned[name[:2]] = PinnedName(name, entity)
        return DocumentCorrections(blocked, [pinned[span] for span in sorted(pinned)], ignored)

    def _blocked(
        self, names: Sequence[Name], candidates: Mapping[str, Candidates]
    ) -> dict[int, Set[str]]:
        blocks, blocked = self._known.blocks, dict[int, Set[str]]()
        for index, name in enumerate(names):
            # A block of "Ellison" holds for "Mr Ellison", unless that is an alias of its own.
            found = candidates[name.key]
            trimmed = itertools.compress(found.entities, found.evidence[:, Column.TRIMMED_ALIAS])
            ids = {
                entity.id
                for entity in trimmed
                for form in trimmed_forms(name.surface, name.key, name.entity_type == "PER")
                if entity.id in blocks.get(form, ())
            }
            # Not by `name.key`, which for "Ala." after a town is that of Alabama.
            if ids := ids.union(blocks.get(name_key(name.surface), ())):
                blocked[index] = ids
        return blocked

    def _pinned_among(self, text: ChunkedText, names: Sequence[Name]) -> Iterator[PinnedName]:
        for name in names:
            entity_id = self._known.pins.get(written_form(name.surface))
            if entity_id and (entity := self._kb.get(entity_id)):
                yield PinnedName(name, entity)

    def _pinned(self, text: ChunkedText, names: Sequence[Name]) -> Iterator[PinnedName]:
        """From left to right, the longest pin at each word."""
        words, free = text.words, 0
        for first in [index for index, word in enumerate(words.texts) if word in self._lengths]:
            if first < free:
                continue
            for length in self._lengths[words.texts[first]]:
                form = tuple(map(written_word, words.texts[first : first + length]))
                entity_id, stop = self._known.pins.get(form), first + len(form)
                if entity_id is None or Gap.PARAGRAPH in words.gaps[first + 1 : stop]:
                    continue
                start, end = words.starts[first], words.ends[stop - 1]
                if not _is_in_longer_name(start, end, names) and (one := self._kb.get(entity_id)):
                    surface = text.text[start:end]
                    yield PinnedName(
                        Name(start, end, surface, name_key(surface), one.type, 1.0), one
                    )
                    free = stop
                break


def _is_in_longer_name(start: int, end: int, names: Sequence[Name]) -> bool:
    """A pin of "Ellison" says nothing about "Keith Ellison"."""
    index = bisect.bisect_right(names, start, key=lambda name: name.start_char) - 1
    return index >= 0 and names[index].end_char >= end and names[index][:2] != (start, end)
