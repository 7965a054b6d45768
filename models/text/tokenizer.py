"""A tokenizer, without the transformers library around it."""

import functools
import itertools
from array import array
from dataclasses import dataclass

import numpy as np
import tokenizers

from newslink.models.core.batch_cache import BatchCache
from newslink.models.text.names import simplify

MAX_TOKENS_A_WORD = 16


@dataclass(frozen=True)
class Tokenizer:
    """The ids are those of the tokens that open and close a sequence, pad it, and are unknown."""

    backend: tokenizers.Tokenizer
    cls_id: int
    sep_id: int
    pad_id: int
    unknown_id: int

    def __post_init__(self) -> None:
        self.backend.no_truncation()
        self.backend.no_padding()
        # If an article holds "[SEP]", that is ordinary text and not the special token.
        self.backend.encode_special_tokens = True

    def ids(self, texts: list[str]) -> list[bytes]:
        """The first tokens of each, at least one, as 32-bit numbers, which are quick to join."""
        encoding = self.backend.encode(texts, is_pretokenized=True, add_special_tokens=False)
        ids, unknown = array("i", encoding.ids).tobytes(), array("i", [self.unknown_id]).tobytes()
        ends = (
            4 * np.bincount(np.array(encoding.word_ids, np.int64), minlength=len(texts)).cumsum()
        ).tolist()
        most = 4 * MAX_TOKENS_A_WORD
        return [ids[start:end][:most] or unknown for start, end in itertools.pairwise([0, *ends])]

    @functools.cached_property
    def word_ids(self) -> BatchCache[bytes]:
        """`ids` of words that follow a space. Cached, since each model asks for them."""
        return BatchCache(lambda words: self.ids([f" {simplify(one)}" for one in words]), 200_000)

    @functools.cached_property
    def reads_spaces(self) -> bool:
        """Whether a word has other tokens where no space comes before it."""
        return self.ids([" a"]) != self.ids(["a"])
