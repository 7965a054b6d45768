"""Wraps a pretrained model as an `Encoder`, with the chosen weights left trainable."""

from typing import Any

from torch import nn

from newslink.models.encoders.config import EncoderConfig
from newslink.models.encoders.linear import AdaptedLinear, replace_modules
from newslink.models.encoders.packed import PACKABLE, Encoder, PackedEncoder, PaddedEncoder


def build_encoder(model: Any, config: EncoderConfig) -> Encoder:
    """Embeddings are always frozen, so that they come from the hub and need not be stored."""
    packable = model.config.model_type in PACKABLE
    encoder = PackedEncoder(model, config.dropout) if packable else PaddedEncoder(model)
    encoder.requires_grad_(False)
    tuned = encoder.layers[config.frozen_layers :] if packable else encoder.layers
    if config.tuning == "full":
        tuned.requires_grad_(True)
        model.get_input_embeddings().requires_grad_(False)
    elif config.tuning == "adapter":
        replace_modules(tuned, nn.Linear, lambda base: AdaptedLinear(base, config.adapter_rank))
    return encoder
