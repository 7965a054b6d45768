"""Turns words into an encoder's pieces, with the features that an uncased encoder cannot see."""

import functools
import unicodedata
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newslink.models.core.batch_cache import BatchCache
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
# Marks a word that no space comes before. No word has this character.
_GLUED = "\0"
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


class _Pieces(NamedTuple):
    # [2, pieces]: ids and features.
    rows: NDArray[np.int32]
    # Where each word starts among them, and then their number.
    starts: NDArray[np.int64]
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
        self._ends = np.array([[tokenizer.cls_id, tokenizer.sep_id], [_SPECIAL] * 2], np.int32)
        self._words = BatchCache(self._encode_words, 200_000)

    def encode_chunks(self, text: ChunkedText) -> list[EncodedPassage]:
        parts = (slice(chunk.window.start, chunk.window.end) for chunk in text.chunks)
        return [self.encode_passage(text.words.texts[at], text.words.gaps[at]) for at in parts]

    def encode_passage(self, texts: Sequence[str], gaps: Sequence[int]) -> EncodedPassage:
        pieces, size = self._pieces(texts, gaps), self._window_pieces
        strength = functools.partial(break_before, texts, gaps)

        def is_clean_cut(word: int) -> bool:
            before = texts[max(word - 2, 0)]
            may_abbreviate = before[0].isupper() and len(before) <= _LONGEST_ABBREVIATION
            is_sure = gaps[word] == Gap.PARAGRAPH or not may_abbreviate
            return not self._always_overlap and strength(word) == Break.SENTENCE and is_sure

        costs = np.diff(pieces.starts).tolist()
        windows = cover(costs, strength, size=size, margin=size // 10, is_clean_cut=is_clean_cut)
        return [(window, self._window(pieces, window.start, window.end)) for window in windows]

    def costs(self, texts: Sequence[str], gaps: Sequence[int]) -> list[int]:
        """The number of pieces in each word."""
        return np.diff(self._pieces(texts, gaps).starts).tolist()  # type: ignore[no-any-return]

    def window(self, texts: Sequence[str], gaps: Sequence[int]) -> TaggerInput:
        return self._window(self._pieces(texts, gaps), 0, len(texts))

    def _window(self, pieces: _Pieces, start: int, end: int) -> TaggerInput:
        first, last = pieces.starts[start], pieces.starts[end]
        parts = self._ends[:, :1], pieces.rows[:, first:last], self._ends[:, 1:]
        ids, features = np.concatenate(parts, 1)
        first_pieces = pieces.starts[start:end] - (first - 1)
        return TaggerInput(ids, features, first_pieces, pieces.gaps[start:end])

    def _pieces(self, texts: Sequence[str], gaps: Sequence[int]) -> _Pieces:
        if self._tokenizer.reads_spaces:
            texts = [text if gap else _GLUED + text for text, gap in zip(texts, gaps, strict=True)]
        rows = np.frombuffer(b"".join(self._words(texts)), np.int32).reshape(-1, 2).T.copy()
        # Only a word's first piece has a bare shape, to which its gap is now added.
        firsts = np.flatnonzero(rows[1] < _SHAPES)
        gap_array = np.frombuffer(bytes(gaps), np.uint8).astype(np.int64)
        rows[1, firsts] += gap_array * _SHAPES
        return _Pieces(rows, np.append(firsts, rows.shape[1]), gap_array)

    def _encode_words(self, words: list[str]) -> Iterator[bytes]:
        forms, shapes = zip(*(self._form(word.removeprefix(_GLUED)) for word in words), strict=True)
        spaced = self._tokenizer.word_ids(forms)
        glued = self._tokenizer.ids(list(forms)) if self._tokenizer.reads_spaces else spaced
        for word, shape, *either in zip(words, shapes, spaced, glued, strict=True):
            ids = array("i", either[word[0] == _GLUED])[:MAX_PIECES]
            pieces = array("i", [0, len(Gap) * _SHAPES + shape]) * len(ids)
            pieces[::2], pieces[1] = ids, shape
            yield pieces.tobytes()

    def _form(self, word: str) -> tuple[str, int]:
        """As the encoder should read it, and its shape."""
        if not word.isascii():
            word = word.replace("\xad", "").translate(_PLAIN_PUNCTUATION)
            word = simplify(unicodedata.normalize("NFKC", word)) if word[0].isalnum() else word
        if self._lowercase:
            return word.lower(), _shape(word)
        # A cased vocabulary knows "Germany" but spells out "GERMANY".
        return word.capitalize() if word.isupper() and len(word) > 3 else word, _shape(word)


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
