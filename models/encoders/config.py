"""Which pretrained encoder a model stands on, and how it was tuned."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt


class Settings(BaseModel):
    """A block of a config file. A misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class EncoderConfig(Settings):
    name: str
    revision: str | None = None
    layers: PositiveInt | None = None
    tuning: Literal["frozen", "adapter", "full"] = "adapter"
    adapter_rank: PositiveInt = 16
    frozen_layers: NonNegativeInt = 0
    dropout: float = 0.0
