"""The linker's layers: a Longformer, an optional LSTM, the span heads and the ranker."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from newslink.models.encoders.packed import Encoder
from newslink.models.encoders.packing import Packing
from newslink.models.encoders.transfers import upload
from newslink.models.ranking.bag_of_words import BagOfWords
from newslink.models.ranking.batch import LinkerBatch
from newslink.models.ranking.config import LinkerConfig
from newslink.models.ranking.heads import SpanHeads
from newslink.models.ranking.ranker import Ranker, Ranking
from newslink.models.runtime.device import Runtime
from newslink.models.text.chunks import TokenChunk

# A bag of words has length 1, and normalized states are far longer.
_CORRECTION_SCALE = 0.02


class LinkerNetwork(nn.Module):
    def __init__(
        self, config: LinkerConfig, encoder: Encoder, bag_of_words: BagOfWords | None
    ) -> None:
        super().__init__()
        self.config = config
        self.encoder = encoder
        self.bag_of_words = bag_of_words
        width = encoder.width
        self.lstm = None
        if config.lstm == "states":
            self.lstm = nn.LSTM(width, config.lstm_width, batch_first=True)
        self.spans = SpanHeads(width, config.dropout) if config.span_heads else None
        self.ranker = Ranker(config, width, 3 * width + (config.lstm_width if self.lstm else 0))
        if bag_of_words is not None:
            # Corrects a bag of words from the encoder's states, starting with no effect.
            self.correction = nn.Linear(width, width, bias=False)
            nn.init.zeros_(self.correction.weight)

    def encode(self, chunks: Sequence[TokenChunk], runtime: Runtime) -> tuple[Tensor, Packing]:
        """[tokens, width] states of the chunks, end to end."""
        packing = Packing([len(chunk.ids) for chunk in chunks], runtime.device)
        ids = upload(np.concatenate([chunk.ids for chunk in chunks]), runtime.device)
        with runtime.autocast():
            return self.encoder(ids, packing), packing

    def rank(self, states: Tensor, packing: Packing, batch: LinkerBatch) -> Ranking:
        """Pools the [tokens, width] states from `encode` for each mention, and ranks."""
        if not self.config.context:
            states = torch.zeros_like(states)
        means = nn.functional.embedding_bag(batch.bag_tokens, states, batch.bag_starts, mode="mean")
        normalized = nn.functional.layer_norm(means, means.shape[1:])
        if self.bag_of_words is not None:
            means = self.bag_of_words.of_bags(batch.bag_ids, batch.bag_starts)
            means = means + self.correction(normalized) * _CORRECTION_SCALE
        mentions = _by_mention(normalized, batch).flatten(1)
        if self.lstm is not None:
            recurrent = packing.packed(self.lstm(packing.padded(states))[0])
            last_tokens = batch.token_ranges[:, 0, 1] - 1
            mentions = torch.cat([mentions, recurrent.index_select(0, last_tokens)], 1)
        return self.ranker(_by_mention(means, batch), mentions, batch)  # type: ignore[no-any-return]


def _by_mention(bags: Tensor, batch: LinkerBatch) -> Tensor:
    """[bags, width] -> [mentions, 3, width]: each mention's own, its context's and its chunk's."""
    count = batch.mention_count
    chunks = bags[2 * count :].index_select(0, batch.mention_chunk)
    return torch.stack([bags[:count], bags[count : 2 * count], chunks], 1)
