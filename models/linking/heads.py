"""The AT-LOM paper's classifier, its start and end heads, and the LSTM that spells names."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from newslink.models.encoders.attention import to_device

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
        # An uncased encoder cannot tell which tokens start with a capital.
        self.capitals = nn.Embedding(4, width)
        self.start = classifier(width, dropout)
        self.end = classifier(2 * width, dropout)

    def start_logits(self, states: Tensor, capitals: Tensor) -> tuple[Tensor, Tensor]:
        """[tokens] logits, and the states that `end_logits` takes."""
        states = states + self.capitals(capitals + 2 * capitals.roll(-1))
        return self.start(states)[:, 0], states

    def end_logits(self, states: Tensor, starts: Tensor, limits: Tensor) -> Tensor:
        """[starts, MAX_SPAN_TOKENS]. `limits` holds the end of each start's chunk."""
        ends = starts[:, None] + torch.arange(MAX_SPAN_TOKENS, device=states.device)
        last = states.index_select(0, ends.clamp(max=len(states) - 1).flatten())
        last = last.unflatten(0, ends.shape)
        logits: Tensor = self.end(torch.cat([states[starts][:, None].expand_as(last), last], 2))
        return logits[:, :, 0].masked_fill(ends >= limits[:, None], -1e4)


class NameSpeller(nn.Module):
    """How likely a candidate's name is, byte by byte, given its mention."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.prompt = nn.Linear(input_width, width)
        self.letters = nn.Embedding(256, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.output = nn.Linear(width, 256)

    def forward(
        self, mentions: Tensor, names: Sequence[str], pair_mention: Tensor, pair_entity: Tensor
    ) -> Tensor:
        """The mean log-probability of a byte, for each pair."""
        if not names:
            return mentions.new_zeros(0)
        rows = [
            f"\n{name}\n".encode()[:_MAX_NAME_BYTES].ljust(_MAX_NAME_BYTES, b"\0") for name in names
        ]
        spelt = to_device(torch.tensor([list(row) for row in rows]), mentions.device)[pair_entity]
        prompts = self.prompt(mentions)[pair_mention]
        states, _ = self.lstm(self.letters(spelt[:, :-1]) + prompts[:, None])
        wanted = spelt[:, 1:]
        losses = nn.functional.cross_entropy(
            self.output(states).flatten(0, 1), wanted.flatten(), reduction="none", ignore_index=0
        )
        return -losses.view_as(wanted).sum(1) / (wanted > 0).sum(1)
