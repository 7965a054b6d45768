"""Gives a config's tokenizer and encoder, from its bundle or from Hugging Face.

Imports wait until they are needed, since torch and transformers each take seconds.
"""

from typing import TYPE_CHECKING

from newslink.models.encoders.bundle import bundle_shape, bundled_tokenizer
from newslink.models.encoders.cached_bert import cached_folder, read_encoder, read_tokenizer
from newslink.models.encoders.config import EncoderConfig, LongformerShape
from newslink.models.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from newslink.models.encoders.packed import Encoder


def tokenizer_for(config: EncoderConfig) -> Tokenizer:
    if config.bundle:
        return bundled_tokenizer(config.bundle)
    if folder := cached_folder(config):
        return read_tokenizer(folder, config)
    from newslink.models.encoders.hub import load_tokenizer

    return load_tokenizer(config)


def encoder_for(
    config: EncoderConfig, longformer: LongformerShape | None = None, *, trained: bool = False
) -> "Encoder":
    """The pretrained encoder, made a Longformer if a shape is given, and ready to be tuned.

    Args:
        trained: The caller will load trained weights, so a bundled encoder's layers may be blank.
    """
    from newslink.models.encoders.from_bundle import blank_encoder, bundled_embeddings
    from newslink.models.encoders.tuning import build_encoder, tunable

    if (bundle := config.bundle) and trained:
        return blank_encoder(config, bundle_shape(bundle), bundled_embeddings(bundle), longformer)
    if not bundle and (folder := cached_folder(config)):
        return tunable(read_encoder(folder, config, longformer), config)
    from newslink.models.encoders.hub import load_pretrained
    from newslink.models.encoders.longformer import as_longformer

    model = load_pretrained(config)
    if config.bundle:
        # Training then allows for the rounding of the bundle's embeddings.
        model.get_input_embeddings().weight.data = bundled_embeddings(config.bundle)["words"]
    if longformer:
        model = as_longformer(model, pad_id=tokenizer_for(config).pad_id, **longformer._asdict())
    return build_encoder(model, config)
