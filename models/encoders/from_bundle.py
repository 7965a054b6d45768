"""Builds an encoder on a bundle's embeddings, with blank layers for trained weights to fill."""

import functools

import torch
from torch import Tensor, nn

from newslink.models.encoders.attention import GlobalAttention
from newslink.models.encoders.bundle import EMBEDDINGS, EncoderShape, bundle_folder
from newslink.models.encoders.compact_weights import expand
from newslink.models.encoders.config import EncoderConfig, LongformerShape
from newslink.models.encoders.packed import EncoderLayer, PackedEncoder


class _BlankLinear(nn.Linear):
    def reset_parameters(self) -> None:
        """Drawing random weights would take longer than loading the real ones."""


# Cached, so that the recognizer and the linker share one table of words.
@functools.cache
def bundled_embeddings(name: str) -> dict[str, Tensor]:
    return expand(bundle_folder(name) / EMBEDDINGS)


def blank_encoder(
    config: EncoderConfig,
    shape: EncoderShape,
    embeddings: dict[str, Tensor],
    longformer: LongformerShape | None,
) -> PackedEncoder:
    positions = embeddings["positions"]
    width = positions.shape[1]
    if longformer:
        positions = positions[torch.arange(longformer.max_tokens) % len(positions)]

    def norm() -> nn.LayerNorm:
        return nn.LayerNorm(width, shape.norm_epsilon)

    def layer() -> EncoderLayer:
        global_attention = None
        if longformer:
            query, key, value = (_BlankLinear(width, width) for _ in range(3))
            global_attention = GlobalAttention(query, key, value, shape.heads)
        return EncoderLayer(
            heads=shape.heads,
            qkv=_BlankLinear(width, 3 * width),
            global_attention=global_attention,
            window_radius=longformer.attention_window // 2 if longformer else 0,
            attention_output=_BlankLinear(width, width),
            attention_norm=norm(),
            feed_forward_in=_BlankLinear(width, shape.feed_forward_width),
            activation=nn.functional.gelu,
            feed_forward_out=_BlankLinear(shape.feed_forward_width, width),
            feed_forward_norm=norm(),
            dropout=config.dropout,
        )

    embedding_norm = norm()
    embedding_norm.load_state_dict(
        {part: embeddings[f"norm.{part}"] for part in ("weight", "bias")}
    )
    return PackedEncoder(
        word_embeddings=nn.Embedding.from_pretrained(embeddings["words"]),
        position_embeddings=nn.Embedding.from_pretrained(positions),
        embedding_norm=embedding_norm.requires_grad_(False),
        layers=[layer() for _ in range(min(config.layers or shape.layers, shape.layers))],
    )
