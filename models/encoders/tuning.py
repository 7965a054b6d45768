"""Wraps a pretrained model as an `Encoder`, with the chosen weights left trainable."""

from typing import TYPE_CHECKING

from torch import nn

from newslink.models.encoders.config import EncoderConfig
from newslink.models.encoders.from_transformers import PACKABLE, packed_encoder
from newslink.models.encoders.lora import LoraLinear, replace_modules
from newslink.models.encoders.packed import Encoder, PaddedEncoder

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def build_encoder(model: "PreTrainedModel", config: EncoderConfig) -> Encoder:
    """Embeddings are always frozen, so that they come from the hub and need not be stored."""
    packable = model.config.model_type in PACKABLE
    encoder = tunable(
        packed_encoder(model, config.dropout) if packable else PaddedEncoder(model), config
    )
    model.get_input_embeddings().requires_grad_(False)
    return encoder


def tunable(encoder: Encoder, config: EncoderConfig) -> Encoder:
    encoder.requires_grad_(False)
    tuned = encoder.layers[0 if isinstance(encoder, PaddedEncoder) else config.frozen_layers :]
    if config.tuning == "full":
        tuned.requires_grad_(True)
    elif config.tuning == "adapter":
        replace_modules(tuned, nn.Linear, lambda base: LoraLinear(base, config.adapter_rank))
    return encoder
