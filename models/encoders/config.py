"""Which pretrained encoder a model stands on, and how it was tuned."""

from typing import Literal, NamedTuple, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from newslink.models.core.settings import Settings


class EncoderConfig(Settings):
    # A Hugging Face name, or a folder.
    name: str
    revision: str | None = None
    # Use only this many of the encoder's first layers.
    layers: PositiveInt | None = None
    tuning: Literal["frozen", "adapter", "full"] = "adapter"
    adapter_rank: PositiveInt = 16
    # This many of the first layers are left untuned.
    frozen_layers: NonNegativeInt = 0
    dropout: float = 0.0
    # A folder in the package that has this encoder's tokenizer and embeddings.
    bundle: str | None = None
    # Pairs such as ["Latin", 30000]. If given, the vocabulary keeps no other script, and only so
    # many pieces of each.
    pieces_by_script: tuple[tuple[str, PositiveInt], ...] = ()

    @model_validator(mode="after")
    def _holds_its_own_layers(self) -> Self:
        if self.bundle and (self.tuning != "full" or self.frozen_layers):
            raise ValueError('a bundle has no layers, so it needs tuning = "full" on all of them')
        return self


class LongformerShape(NamedTuple):
    max_tokens: int
    attention_window: int
