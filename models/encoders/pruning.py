"""Cuts a multilingual vocabulary down to the scripts that one language's model meets.

A Unigram tokenizer of 250,000 pieces takes 300 MB of memory, and its embeddings more than that.
"""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import regex
import tokenizers
from pydantic_core import from_json, to_json

from newslink.models.core.errors import UserError
from newslink.models.text.tokenizer import Tokenizer

# XLM-R's vocabulary opens with these, so pruning leaves their ids as they are.
_SPECIAL_PIECES = ["<s>", "<pad>", "</s>", "<unk>"]


class PrunedVocabulary(NamedTuple):
    tokenizer: Tokenizer
    # For each piece that is left, its id in the whole vocabulary.
    original_ids: list[int]


@functools.lru_cache(maxsize=4)
def pruned_vocabulary(path: Path, limits: tuple[tuple[str, int], ...]) -> PrunedVocabulary:
    return prune(path.read_bytes(), limits)


def prune(tokenizer_json: bytes, limits: Sequence[tuple[str, int]]) -> PrunedVocabulary:
    """Keeps the commonest pieces of each script, up to its limit, and all that have no letter."""
    stored = from_json(tokenizer_json, cache_strings=False)
    vocabulary = stored["model"]["vocab"]
    pieces = [piece for piece, _ in vocabulary] if stored["model"]["type"] == "Unigram" else []
    if pieces[: len(_SPECIAL_PIECES)] != _SPECIAL_PIECES:
        raise UserError("`pieces_by_script` needs an encoder with XLM-R's kind of tokenizer")
    added = {token["id"] for token in stored["added_tokens"]}
    alphabet = "".join(set("".join(pieces)))

    def without(character_class: str) -> set[int]:
        lacks = set(regex.findall(rf"\p{{{character_class}}}", alphabet)).isdisjoint
        return set(itertools.compress(itertools.count(), map(lacks, pieces)))

    kept = (without("L") - added).union(range(len(_SPECIAL_PIECES)))
    for script, limit in limits:
        # Pieces are listed commonest first. Single letters always stay, to spell the others.
        own = list(
            itertools.filterfalse((without(script) | added).__contains__, range(len(pieces)))
        )
        kept.update(own[:limit], (index for index in own if len(pieces[index]) == 1))
    ids = sorted(kept)
    stored["model"]["vocab"] = [vocabulary[index] for index in ids]
    del stored["added_tokens"][len(_SPECIAL_PIECES) :]
    backend = tokenizers.Tokenizer.from_buffer(to_json(stored))
    return PrunedVocabulary(Tokenizer(backend, cls_id=0, pad_id=1, sep_id=2, unknown_id=3), ids)
