"""The shape of a linker."""

from typing import Literal

from pydantic import Field, PositiveInt

from newslink.models.core.settings import Settings
from newslink.models.encoders.config import EncoderConfig


class Calibration(Settings):
    """A link's score is the chance that its span is right, times the chance that its entity is.

    Each is a sigmoid of `slope * logit(the model's own probability) + bias`, in which the bias
    also has the shift of each trait that the link has: its name's type, and `own_name` if the
    text has the entity's own name and no mere alias.
    """

    entity_slope: float = 1.0
    entity_bias: float = 0.0
    span_slope: float = 0.0
    span_bias: float = 20.0
    entity_shifts: dict[str, float] = Field(default_factory=dict)
    span_shifts: dict[str, float] = Field(default_factory=dict)


class LinkerConfig(Settings):
    # The codes of the languages that it links. If none are given, training takes those of its data.
    languages: tuple[str, ...] = ()
    # A Longformer, or a BERT-like encoder to make one from.
    encoder: EncoderConfig
    # What reads entities' names and descriptions: an untuned copy of the encoder, or a trained map
    # of its pooled word embeddings, which is far quicker when the KB offers many candidates.
    entity_vectors: Literal["encoder", "embeddings"] = "encoder"
    # If true, the ranker sees how high a candidate stands in the whole KB's order of popularity,
    # and the words that it shares with the other names' likeliest entities.
    large_kb_features: bool = False
    # If true, it also sees how common a name is, the cues beside it, and how a candidate's country,
    # region and kind fit the article and the sentence.
    setting_features: bool = False
    # If true, each word is tokenized alone, which is quicker, since words repeat.
    tokenize_by_word: bool = False
    train_positions: bool = False
    max_tokens: int = Field(default=4096, ge=64)
    # The whole width of the sliding window, in tokens.
    attention_window: int = Field(default=256, ge=2, multiple_of=2)
    # If false, the ranker sees none of the Longformer's states.
    context: bool = True
    # If false, the states are used only through their cosines with entities. With a frozen
    # multilingual encoder, those carry over to languages that the linker was not trained on.
    projection: bool = True
    # If true, a second round of ranking looks at the chunk's other mentions.
    coherence: bool = True
    # "states" is an LSTM over the encoder's output; "name" decodes each candidate's name.
    lstm: Literal["none", "states", "name"] = "none"
    lstm_width: PositiveInt = 128
    span_heads: bool = True
    width: PositiveInt = 128
    dropout: float = 0.1
    calibration: Calibration = Calibration()
