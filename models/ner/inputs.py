"""Turns words into an encoder's pieces, with the features that an uncased encoder cannot see."""

import functools
import unicodedata
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from newslink.models.ner.config import TaggerConfig
from newslink.models.text.chunks import ChunkedText
from newslink.models.text.names import simplify
from newslink.models.text.tokenizer import Tokenizer
from newslink.models.text.windows import Window, cover
from newslink.models.text.words import Break, Gap, break_before

MAX_PIECES = 8
_SHAPES = 7
# One feature for each shape after each gap, one for each shape in a word's later pieces,
# and one for the special tokens.
FEATURES = _SHAPES * (len(Gap) + 1) + 1
_SPECIAL = FEATURES - 1
# An id and a feature, in 32 bits each.
_BYTES_A_PIECE = 8
# A full stop after a word as short as "Mr" or "Gov" may well be inside a name.
_LONGEST_ABBREVIATION = 4
_PLAIN_PUNCTUATION = str.maketrans("“”‘’–—‐‑•・‧", "\"\"''----···")


@dataclass(frozen=True)
class TaggerInput:
    """One window of words, as the recognizer reads it."""

    # For each piece, special tokens included: its id, and its row of the feature embeddings.
    ids: NDArray[np.int32]
    features: NDArray[np.int32]
    # For each word: the index of its first piece, and the `Gap` before it.
    first_pieces: NDArray[np.int64]
    gaps: NDArray[np.int64]


# A run of words of any length, as overlapping windows that each fit the recognizer.
EncodedPassage = list[tuple[Window, TaggerInput]]


class WordPieces:
    """Words are normalized one by one, so offsets never depend on a tokenizer."""

    def __init__(self, tokenizer: Tokenizer, config: TaggerConfig) -> None:
        self._tokenizer = tokenizer
        self._lowercase = config.lowercase
        self._window_pieces = config.window - 2
        self._always_overlap = config.always_overlap
        self._opening = array("i", [tokenizer.cls_id, _SPECIAL]).tobytes()
        self._closing = array("i", [tokenizer.sep_id, _SPECIAL]).tobytes()
        self._encode = functools.lru_cache(maxsize=200_000)(self._encode_word)

    def encode_chunks(self, text: ChunkedText) -> list[EncodedPassage]:
        parts = (slice(chunk.window.start, chunk.window.end) for chunk in text.chunks)
        return [self.encode_passage(text.words.texts[at], text.words.gaps[at]) for at in parts]

    def encode_passage(self, texts: Sequence[str], gaps: Sequence[int]) -> EncodedPassage:
        encoded, size = list(map(self._encode, texts, gaps)), self._window_pieces
        costs, strength = _costs(encoded), functools.partial(break_before, texts, gaps)

        def is_clean_cut(word: int) -> bool:
            before = texts[max(word - 2, 0)]
            may_abbreviate = before[0].isupper() and len(before) <= _LONGEST_ABBREVIATION
            is_sure = gaps[word] == Gap.PARAGRAPH or not may_abbreviate
            return not self._always_overlap and strength(word) == Break.SENTENCE and is_sure

        windows = cover(
            costs.tolist(), strength, size=size, margin=size // 10, is_clean_cut=is_clean_cut
        )
        parts = [slice(window.start, window.end) for window in windows]
        inputs = (self._window(encoded[part], costs[part], gaps[part]) for part in parts)
        return list(zip(windows, inputs, strict=True))

    def costs(self, texts: Sequence[str], gaps: Sequence[int]) -> list[int]:
        """The number of pieces in each word."""
        return _costs(list(map(self._encode, texts, gaps))).tolist()  # type: ignore[no-any-return]

    def window(self, texts: Sequence[str], gaps: Sequence[int]) -> TaggerInput:
        encoded = list(map(self._encode, texts, gaps))
        return self._window(encoded, _costs(encoded), gaps)

    def _window(
        self, encoded: list[bytes], costs: NDArray[np.int64], gaps: Sequence[int]
    ) -> TaggerInput:
        pieces = np.frombuffer(b"".join([self._opening, *encoded, self._closing]), np.int32)
        return TaggerInput(pieces[::2], pieces[1::2], costs.cumsum() - costs + 1, np.array(gaps))

    def _encode_word(self, word: str, gap: int) -> bytes:
        word = word.replace("\xad", "").translate(_PLAIN_PUNCTUATION)
        if word[0].isalnum():
            word = simplify(unicodedata.normalize("NFKC", word))
        shape = _shape(word)
        if self._lowercase:
            word = word.lower()
        elif word.isupper() and len(word) > 3:
            # A cased vocabulary knows "Germany" but spells out "GERMANY".
            word = word.capitalize()
        pieces = self._tokenizer.ids(f" {word}" if gap else word)[:MAX_PIECES]
        first, *others = pieces or [self._tokenizer.unknown_id]
        later = [value for piece in others for value in (piece, len(Gap) * _SHAPES + shape)]
        return array("i", [first, gap * _SHAPES + shape, *later]).tobytes()


def _costs(encoded: Sequence[bytes]) -> NDArray[np.int64]:
    return np.fromiter(map(len, encoded), np.int64, len(encoded)) // _BYTES_A_PIECE


def _shape(word: str) -> int:
    """Lower case, one capital, all capitals, title case, mixed case, a number, or other."""
    tests = (
        word.islower() and word[0].isalpha(),
        word.isupper() and len(word) == 1,
        word.isupper(),
        word.istitle(),
        word.lower() != word,
        word[0].isdigit(),
        True,
    )
    return tests.index(True)
