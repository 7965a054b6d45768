"""What a link rule takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from newslink.models.candidates.document import DocumentNames
from newslink.models.candidates.finder import Candidates
from newslink.models.kb import Entity
from newslink.models.languages import Cues
from newslink.models.spans.names import Name

# The least that the candidates singled out by a rule get. The rest allows for a misleading text.
_CHOSEN_PROBABILITY = 0.99

# The probabilities of a name's candidates. What they do not sum to is the probability of NIL.
Row = NDArray[np.float32]


@dataclass(frozen=True)
class RankedNames:
    """A document's names, which the rules know by their indices."""

    text: str
    cues: Cues
    document: DocumentNames
    probabilities: Sequence[Row]
    # By the id of a user's entity: the ids of others that may be the same one.
    look_alikes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Whether an entity is on a user's list.
    is_own: Callable[[str], bool] = lambda _: False
    # The short forms, each with the longer name whose link it shares.
    antecedents: Mapping[int, int] = field(default_factory=dict)

    @property
    def names(self) -> list[Name]:
        return self.document.names

    def candidates(self, index: int) -> Candidates:
        return self.document.candidates[self.document.names[index].key]

    def best(self, index: int) -> Entity | None:
        """The likeliest candidate, unless NIL is likelier."""
        row: list[float] = self.probabilities[index].tolist()
        if not row or max(row) < 1 - sum(row):
            return None
        return self.candidates(index).entities[row.index(max(row))]

    def root(self, index: int) -> int:
        """The name whose link this one shares, which is itself if it has no antecedent."""
        while index in self.antecedents:
            index = self.antecedents[index]
        return index

    def link(self, index: int) -> Entity | None:
        return self.best(self.root(index))

    def with_rows(self, rows: Mapping[int, Row]) -> Self:
        if not rows:
            return self
        changed = [rows.get(index, row) for index, row in enumerate(self.probabilities)]
        return replace(self, probabilities=changed)

    def limited_to(self, choices: Mapping[int, list[int]]) -> Self:
        """Rules out all but some candidates of some names, and keeps their order."""
        rows = {}
        for index, kept in choices.items():
            if kept:
                row = np.zeros_like(self.probabilities[index])
                row[kept] = self.probabilities[index][kept] + 1e-9
                # A rule that agrees with a sure ranker must not make it less sure.
                rows[index] = row * max(1.0, _CHOSEN_PROBABILITY / row.sum())
        return self.with_rows(rows)
