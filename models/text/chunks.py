"""Cuts an article into chunks that fit the linker."""

import functools
from array import array
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from newslink.models.text.tokenizer import MAX_TOKENS_A_WORD, Tokenizer
from newslink.models.text.windows import Window, cover
from newslink.models.text.words import Words, break_before, split_words

Integers = NDArray[np.int64]
# For each token: its id, its start and end in the text, and the index of its word.
_Tokens = tuple[Integers, Integers, Integers, Integers]


@dataclass(frozen=True)
class TokenChunk:
    """A window of words as the linker's tokens, the special ones included."""

    window: Window
    ids: Integers
    # Each token's character offsets in the whole text.
    starts: Integers
    ends: Integers

    def token_ranges(self, offsets: Integers) -> Integers:
        """[spans, 2] character offsets -> the tokens that each span touches: at least one."""
        first = self.ends[:-1].searchsorted(offsets[:, 0], "right")
        last = np.maximum(first + 1, self.starts[:-1].searchsorted(offsets[:, 1]))
        return np.stack([first, last], 1)


@dataclass(frozen=True)
class ChunkedText:
    text: str
    words: Words
    chunks: list[TokenChunk]


class Chunker:
    def __init__(self, tokenizer: Tokenizer, max_tokens: int, *, by_word: bool = False) -> None:
        """`by_word` tokenizes each word alone, and gives all its tokens the word's offsets."""
        self._tokenizer = tokenizer
        self._size = max_tokens - 2
        self._tokenize = self._tokenize_words if by_word else self._tokenize_text

    def split(self, text: str) -> ChunkedText:
        words = split_words(text)
        if not words:
            return ChunkedText(text, words, [])
        ids, starts, ends, word_of = self._tokenize(text, words)
        windows = [Window(0, 0, len(words), len(words))]
        if len(ids) > self._size:
            costs = np.bincount(word_of, minlength=len(words)).tolist()
            strength = functools.partial(break_before, words.texts, words.gaps)
            windows = cover(costs, strength, size=self._size, margin=min(64, self._size // 4))
        chunks = []
        for window in windows:
            part = slice(*word_of.searchsorted([window.start, window.end]))
            chunks.append(
                TokenChunk(
                    window,
                    _between(self._tokenizer.cls_id, ids[part], self._tokenizer.sep_id),
                    _between(0, starts[part], len(text)),
                    _between(0, ends[part], len(text)),
                )
            )
        return ChunkedText(text, words, chunks)

    def _tokenize_text(self, text: str, words: Words) -> _Tokens:
        encoding = self._tokenizer.backend.encode(text, add_special_tokens=False)
        starts, ends = np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2).T
        word_of = np.searchsorted(words.ends, starts, "right")
        # Tokens of white space alone, and the later tokens of a very long word, are dropped, since
        # they would fill the chunk and say nothing.
        kept = np.flatnonzero(np.append(words.starts, len(text))[word_of] < ends)
        index_in_word = np.arange(len(kept)) - word_of[kept].searchsorted(word_of[kept])
        kept = kept[index_in_word < MAX_TOKENS_A_WORD]
        ids = np.array(encoding.ids, dtype=np.int64)[kept]
        return ids, starts[kept], ends[kept], word_of[kept]

    def _tokenize_words(self, _: str, words: Words) -> _Tokens:
        rows = self._tokenizer.word_ids(words.texts)
        ids = np.frombuffer(b"".join(rows), dtype=np.int32).astype(np.int64)
        word_of = np.arange(len(rows)).repeat(np.fromiter(map(len, rows), np.int64) // 4)
        starts, ends = (np.asarray(array("q", offsets)) for offsets in (words.starts, words.ends))
        return ids, starts[word_of], ends[word_of], word_of


def _between(first: int, values: Integers, last: int) -> Integers:
    return np.concatenate([[first], values, [last]])
