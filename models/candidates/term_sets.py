"""Many small sets of words in one array, so that they are compared without Python's help."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from newslink.models.candidates.pairs import counting_up
from newslink.models.text.chunks import Integers

Mask = NDArray[np.bool_]


class TermSets(NamedTuple):
    """For each member, the number of its set and of its term. The sets are in order."""

    owners: Integers
    terms: Integers
    size: int

    def where(self, is_kept: Mask) -> "TermSets":
        return TermSets(self.owners[is_kept], self.terms[is_kept], self.size)

    def distinct(self) -> "TermSets":
        members = pc.unique(_joined(self.owners, self.terms)).to_numpy()
        return TermSets(members >> 32, members & 0xFFFF_FFFF, self.size)

    def renamed(self, numbers: Integers) -> "TermSets":
        """With each term's new number. Those whose number is negative are left out."""
        terms = numbers[self.terms]
        return self._replace(terms=terms).where(terms >= 0).distinct()

    def sizes(self) -> Integers:
        return np.bincount(self.owners, minlength=self.size)

    def take(self, chosen: Integers) -> "TermSets":
        all_sizes = self.sizes()
        sizes, starts = all_sizes[chosen], (all_sizes.cumsum() - all_sizes)[chosen]
        terms = self.terms[starts.repeat(sizes) + counting_up(sizes)]
        return TermSets(np.arange(len(chosen)).repeat(sizes), terms, len(chosen))

    def are_in(self, others: "TermSets", which: Integers) -> Mask:
        """For each member, whether its term is in the other set that `which` has for its own."""
        sought = _joined(which[self.owners], self.terms)
        found = pc.is_in(sought, _joined(others.owners, others.terms))
        return found.to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def _joined(owners: Integers, terms: Integers) -> pa.Array:
    return pa.array(owners << 32 | terms)


def word_sets(*groups: Sequence[str]) -> tuple[list[TermSets], pa.Array]:
    """The words of each text of each group, and all the distinct words by their numbers."""
    texts = pa.array([text for group in groups for text in group], pa.large_string())
    lists = pc.ascii_split_whitespace(texts)
    words = lists.flatten().dictionary_encode()
    owners = pc.list_parent_indices(lists).to_numpy()
    whole = TermSets(owners, words.indices.to_numpy().astype(np.int64), len(texts))
    whole = whole.where(pc.binary_length(words.dictionary).to_numpy()[whole.terms] > 0).distinct()
    sets, first = [], 0
    for group in groups:
        part = slice(*whole.owners.searchsorted([first, first + len(group)]))
        sets.append(TermSets(whole.owners[part] - first, whole.terms[part], len(group)))
        first += len(group)
    return sets, words.dictionary
