"""A tokenizer, without the transformers library around it."""

import functools
from array import array
from collections.abc import Callable
from dataclasses import dataclass

import tokenizers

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

    @functools.cached_property
    def ids(self) -> Callable[[str], list[int]]:
        """Without the opening and the closing token. Cached, since each model asks for a word."""
        return functools.lru_cache(maxsize=10_000)(
            lambda text: self.backend.encode(text, add_special_tokens=False).ids
        )

    @functools.cached_property
    def word_ids(self) -> Callable[[str], bytes]:
        """Gives a word's ids, at least one, as 32-bit numbers: quick to join, and cached."""

        def encode(word: str) -> bytes:
            ids = self.ids(f" {simplify(word)}")[:MAX_TOKENS_A_WORD]
            return array("i", ids or [self.unknown_id]).tobytes()

        return functools.lru_cache(maxsize=200_000)(encode)
