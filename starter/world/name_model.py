"""How likely a title in lower case is to be a person's name.

Each word has a rate of people among the titles that it opens, and one among those that it ends.
Known entities give the first rates. The unknown titles then spread them to rarer words: a word that
follows many given names is a surname.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from starter.world.vocabulary import MINOR

_PRIOR = 0.4
_ROUNDS = 6
_LEAST_BEARERS = 3
# An ordinary word starts as if it had been seen in this many titles of other things.
_ORDINARY_WEIGHT = 3.0
_SUFFIXES = ("jr.", "sr.", "ii", "iii")
_NO_PARTICLES = frozenset({
    "a", "an", "and", "as", "at", "by", "for", "from", "in", "into", "of", "on", "or", "the", "to",
    "with", "v", "vs",
})  # fmt: skip


def _logit(rate: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log(rate / (1 - rate))


class NameModel:
    def __init__(
        self, known: Mapping[str, bool], unknown: Sequence[str], common: Collection[str]
    ) -> None:
        """`known` says of each title whether it is a person's. Only those of two words count."""
        pairs = [words for title in (*known, *unknown) if len(words := title.split()) == 2]
        labels = [is_person for title, is_person in known.items() if len(title.split()) == 2]
        self._numbers: dict[str, int] = {}
        words = np.array(
            [[self._numbers.setdefault(word, len(self._numbers)) for word in two] for two in pairs]
        ).T
        size = len(self._numbers)
        ordinary = _ORDINARY_WEIGHT * np.array([word in common for word in self._numbers])
        chances = np.concatenate([labels, np.full(len(pairs) - len(labels), _PRIOR)])
        # An unknown title counts only as far as its chance has moved from the prior.
        weights = (np.arange(len(pairs)) < len(labels)).astype(float)
        for _ in range(_ROUNDS):
            odds = -_logit(np.array(_PRIOR))
            self._rates = []
            for side in words:
                people = np.bincount(side, chances * weights, size) + _PRIOR
                titles = np.bincount(side, weights, size) + 1 + ordinary
                self._rates.append(people / titles)
                # A title is no evidence for itself.
                odds = odds + _logit((people[side] - chances * weights) / (titles[side] - weights))
            guessed = 1 / (1 + np.exp(-odds[len(labels) :]))
            chances[len(labels) :] = guessed
            weights[len(labels) :] = np.minimum(np.abs(guessed - _PRIOR) / _PRIOR, 1) / 2
        self._common = common
        people = [title.split() for title, is_person in known.items() if is_person and title]
        self._seen = [Counter(words[side] for words in people) for side in (0, -1)]

    def _rate(self, word: str, side: int) -> float:
        number = self._numbers.get(word)
        if number is None:
            return _PRIOR / (1 + _ORDINARY_WEIGHT * (word in self._common))
        return float(self._rates[side][number])

    def chance(self, title: str) -> float:
        words = title.split()
        if len(words) == 3 and words[-1] in _SUFFIXES:
            words.pop()
        # Genera and species vouch for each other as names do, so one word must be a known name.
        if self._seen[0][words[0]] < _LEAST_BEARERS and self._seen[1][words[-1]] < _LEAST_BEARERS:
            return 0.0
        first, last = self._rate(words[0], 0), self._rate(words[-1], 1)
        if len(words) == 3 and not self._is_middle_name(words[1]):
            return 0.0
        # Things are called after people, so a sure given name does not make up for the last word.
        if last < (0.5 if len(words) == 3 and words[-1] in self._common else 0.3) or first < 0.3:
            return 0.0
        odds = first / (1 - first) * last / (1 - last) * (1 - _PRIOR) / _PRIOR
        return odds / (1 + odds)

    def _is_middle_name(self, word: str) -> bool:
        is_initial = len(word) == 2 and word[1] == "."
        if is_initial or word in MINOR:
            return word not in _NO_PARTICLES
        return max(self._rate(word, 0), self._rate(word, 1)) >= 0.55
