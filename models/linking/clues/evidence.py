"""What the rules read and change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from newslink.models.core.languages import Cues, pattern
from newslink.models.kb import Entity
from newslink.models.linking.candidates import Candidates
from newslink.models.linking.short_forms import Name

# The least that the candidates singled out by a clue get. The rest allows for a misleading clue.
_CLUE_PROBABILITY = 0.99
_CHARACTERS_BEFORE = 40


@dataclass(frozen=True)
class RankedNames:
    """A document's names, in order, each with its candidates and their probabilities."""

    text: str
    cues: Cues
    names: Sequence[Name]
    candidates: Sequence[Candidates]
    # Changed in place. What a name's row does not sum to is the probability of NIL.
    probabilities: list[NDArray[np.float32]]

    def best(self, index: int) -> Entity | None:
        """The likeliest candidate, unless NIL is likelier."""
        row = self.probabilities[index]
        if not len(row) or row.max() < 1 - row.sum():
            return None
        return self.candidates[index].entities[int(row.argmax())]

    def choose_among(self, index: int, rows: Sequence[int]) -> None:
        """Rules out all other candidates, and keeps the ranker's order among these."""
        chosen = np.zeros_like(self.probabilities[index])
        chosen[rows] = self.probabilities[index][rows] + 1e-9
        # A clue that agrees with a sure ranker must not make it less sure.
        self.probabilities[index] = chosen * max(1.0, _CLUE_PROBABILITY / chosen.sum())

    def before(self, index: int, cue: str) -> regex.Match[str] | None:
        """Matches a cue that ends where the name begins, but for white space."""
        start = self.names[index].start_char
        backwards = pattern(rf"(?r)(?:{cue})\s*")
        return (
            backwards.match(self.text, max(0, start - _CHARACTERS_BEFORE), start) if cue else None
        )

    def after(self, index: int, cue: str) -> regex.Match[str] | None:
        return pattern(cue).match(self.text, self.names[index].end_char) if cue else None
