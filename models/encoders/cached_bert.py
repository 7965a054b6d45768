"""Reads a pinned BERT from Hugging Face's cache without transformers, whose import takes seconds.

Any other encoder, and one that has yet to be fetched, goes through `hub`.
"""

import functools
import json
from pathlib import Path
from typing import TYPE_CHECKING

import tokenizers

from newslink.models.encoders.bundle import EncoderShape
from newslink.models.encoders.config import EncoderConfig, LongformerShape
from newslink.models.encoders.pruning import pruned_vocabulary
from newslink.models.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from newslink.models.encoders.packed import PackedEncoder

# The shipped models' own, which a test compares with what transformers makes of them.
KNOWN = {
    "google-bert/bert-base-chinese": "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}
_FILES = ("config.json", "model.safetensors", "tokenizer.json")
_LAYER_PARTS = {
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "feed_forward_in": "intermediate.dense",
    "feed_forward_out": "output.dense",
    "feed_forward_norm": "output.LayerNorm",
}


def cached_folder(config: EncoderConfig) -> Path | None:
    if not config.revision or KNOWN.get(config.name) != config.revision:
        return None
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(config.name, name, revision=config.revision) for name in _FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


@functools.lru_cache(maxsize=4)
def read_tokenizer(folder: Path, config: EncoderConfig) -> Tokenizer:
    if config.pieces_by_script:
        return pruned_vocabulary(folder / "tokenizer.json", config.pieces_by_script).tokenizer
    backend = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    ids = backend.get_vocab()
    return Tokenizer(backend, *(ids[f"[{name}]"] for name in ("CLS", "SEP", "PAD", "UNK")))


def read_encoder(
    folder: Path, config: EncoderConfig, longformer: LongformerShape | None
) -> "PackedEncoder":
    import safetensors
    import torch

    from newslink.models.encoders.from_bundle import blank_encoder

    about = json.loads((folder / "config.json").read_bytes())
    shape = EncoderShape(
        layers=about["num_hidden_layers"],
        heads=about["num_attention_heads"],
        feed_forward_width=about["intermediate_size"],
        norm_epsilon=about["layer_norm_eps"],
    )
    with safetensors.safe_open(folder / "model.safetensors", "pt") as file:
        stored = {_usual_name(name): name for name in file.keys()}  # noqa: SIM118

        def weights(name: str) -> torch.Tensor:
            return file.get_tensor(stored[name])  # type: ignore[no-any-return]

        words = weights("embeddings.word_embeddings.weight")
        if limits := config.pieces_by_script:
            words = words[pruned_vocabulary(folder / "tokenizer.json", limits).original_ids]
        # Every token is of type 0, so that type's embedding is added to the positions once.
        first_type = weights("embeddings.token_type_embeddings.weight")[0]
        embeddings = {
            "words": words,
            "positions": weights("embeddings.position_embeddings.weight") + first_type,
            **{f"norm.{end}": weights(f"embeddings.LayerNorm.{end}") for end in ("weight", "bias")},
        }
        encoder = blank_encoder(config, shape, embeddings, longformer)
        for number, layer in enumerate(encoder.layers):
            state = {}
            for end, suffix in (("weight", ""), ("bias", "_bias")):
                own = f"encoder.layer.{number}.{{}}.{end}".format
                qkv = {
                    one: weights(own(f"attention.self.{one}")) for one in ("query", "key", "value")
                }
                state[f"qkv.{end}"] = torch.cat(list(qkv.values()))
                state |= {f"{part}.{end}": weights(own(at)) for part, at in _LAYER_PARTS.items()}
                state |= {f"global_attention.{one}{suffix}": qkv[one] for one in qkv}
            layer.load_state_dict({name: state[name] for name in layer.state_dict()})
    return encoder


def _usual_name(name: str) -> str:
    """Older checkpoints have a prefix, and other words for a norm's weights."""
    return name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")
