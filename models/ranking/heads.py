"""The AT-LOM paper's classifier, its start and end heads, and its LSTM decoder of names."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from newslink.models.encoders.transfers import upload

# So low that a softmax gives it nothing.
MASKED_LOGIT = -1e4
MAX_SPAN_TOKENS = 16
_MAX_NAME_BYTES = 32


def classifier(input_width: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(input_width),
        nn.Dropout(dropout),
        nn.Linear(input_width, 128),
        nn.ReLU(),
        nn.LayerNorm(128),
        nn.Dropout(dropout),
        nn.Linear(128, 1),
    )


class SpanHeads(nn.Module):
    """Scores each token as a name's first, and the tokens from there on as its last."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        # Whether a token, and the next one, start with a capital, which an uncased encoder misses.
        self.capitals = nn.Embedding(4, width)
        self.start = classifier(width, dropout)
        self.end = classifier(2 * width, dropout)

    def start_logits(self, states: Tensor, capitals: Tensor) -> tuple[Tensor, Tensor]:
        """Scores each token as the first of a name.

        Args:
            states: [tokens, width].
            capitals: [tokens], 1 where a token starts with a capital and 0 elsewhere.

        Returns:
            [tokens] logits, and the [tokens, width] states that `end_logits` takes.
        """
        states = states + self.capitals(capitals + 2 * capitals.roll(-1))
        return self.start(states)[:, 0], states

    def end_logits(self, states: Tensor, starts: Tensor, limits: Tensor) -> Tensor:
        """Scores each length that a name could have.

        Args:
            states: [tokens, width], from `start_logits`.
            starts: [names], the index of each name's first token.
            limits: [names], the index at which each name's chunk ends.

        Returns:
            [names, MAX_SPAN_TOKENS] logits; column 0 is for a name of one token.
        """
        ends = starts[:, None] + torch.arange(MAX_SPAN_TOKENS, device=states.device)
        last = states.index_select(0, ends.clamp(max=len(states) - 1).flatten())
        last = last.unflatten(0, ends.shape)
        logits: Tensor = self.end(torch.cat([states[starts][:, None].expand_as(last), last], 2))
        return logits[:, :, 0].masked_fill(ends >= limits[:, None], MASKED_LOGIT)


class NameDecoder(nn.Module):
    """How likely a candidate's name is, byte by byte, given its mention."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.mention_projection = nn.Linear(input_width, width)
        self.byte_embeddings = nn.Embedding(256, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.output = nn.Linear(width, 256)

    def forward(
        self, mentions: Tensor, names: Sequence[str], pair_mention: Tensor, pair_entity: Tensor
    ) -> Tensor:
        """[pairs]: the mean log-probability of the bytes of each candidate's name.

        Args:
            mentions: [mentions, input_width].
            names: Each entity's name.
            pair_mention: [pairs], indices into `mentions`.
            pair_entity: [pairs], indices into `names`.
        """
        if not names:
            return mentions.new_zeros(0)
        rows = [
            f"\n{name}\n".encode()[:_MAX_NAME_BYTES].ljust(_MAX_NAME_BYTES, b"\0") for name in names
        ]
        name_bytes = upload(np.array([list(row) for row in rows]), mentions.device)[pair_entity]
        conditions = self.mention_projection(mentions)[pair_mention]
        states, _ = self.lstm(self.byte_embeddings(name_bytes[:, :-1]) + conditions[:, None])
        targets = name_bytes[:, 1:]
        losses = nn.functional.cross_entropy(
            self.output(states).flatten(0, 1), targets.flatten(), reduction="none", ignore_index=0
        )
        return -losses.view_as(targets).sum(1) / (targets > 0).sum(1)
