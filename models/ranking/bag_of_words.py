"""Vectors of texts from pooled word embeddings, at a small fraction of the cost of an encoder."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from newslink.models.core.batch_cache import BatchCache
from newslink.models.encoders.transfers import upload
from newslink.models.text.tokenizer import Tokenizer

_MAX_WORDS = 24
_MAX_CHARACTERS = 400
_RIDGE = 1e-2
# A token that makes up this share of all text starts with half the weight of a rare one.
_COMMON_SHARE = 2e-3


class BagOfWords(nn.Module):
    """A linear map of the normalized, weighted sum of a text's word embeddings.

    The embeddings are the encoder's own, and stay on its device. Only token ids are cached.
    """

    def __init__(self, embeddings: nn.Embedding, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.embeddings = embeddings
        self.log_weights = nn.Parameter(torch.zeros(embeddings.num_embeddings))
        self.projection = nn.Linear(embeddings.embedding_dim, embeddings.embedding_dim)
        self._word_ids = tokenizer.word_ids
        self._text_ids = BatchCache(self._tokenize, 100_000)

    def forward(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors as [texts, width]. An empty text gives zeros."""
        # Many candidates share a description, or have none.
        rows = {text: row for row, text in enumerate(dict.fromkeys(["", *texts]))}
        vectors = self.of_bags(*self._bags(list(rows)[1:]))
        order = np.array([rows[text] for text in texts], dtype=np.int64)
        padded = nn.functional.pad(vectors, (0, 0, 1, 0))
        return padded.index_select(0, upload(order, vectors.device))

    def of_bags(self, ids: Tensor, starts: Tensor) -> Tensor:
        """Unit vectors as [bags, width], for the runs of `ids` that begin at `starts`."""
        return nn.functional.normalize(self.projection(self._pooled(ids, starts)), dim=1)

    @torch.no_grad()
    def initialize(
        self, counts: Tensor, encode: Callable[[Sequence[str]], Tensor], texts: Sequence[str]
    ) -> None:
        """Weighs common tokens less, and fits the projection to the vectors that `encode` gives.

        Args:
            counts: [vocabulary], how often each token occurs in some running text.
        """
        self.log_weights.copy_(-(counts / counts.sum() / _COMMON_SHARE).log1p())
        pooled = self._pooled(*self._bags(texts))
        inputs = nn.functional.pad(pooled, (0, 1), value=1).double().cpu()
        penalty = _RIDGE * torch.eye(inputs.shape[1])
        solution = torch.linalg.solve(
            inputs.T @ inputs + penalty, inputs.T @ encode(texts).double().cpu()
        )
        # Only the direction counts, and larger weights are less disturbed by early training steps.
        solution /= solution[:-1].std() * len(solution) ** 0.5 / 4
        self.projection.weight.copy_(solution[:-1].T)
        self.projection.bias.copy_(solution[-1])

    def _bags(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        rows = self._text_ids(texts)
        ids = np.frombuffer(b"".join(rows), dtype=np.int32).astype(np.int64)
        starts = np.cumsum([0, *map(len, rows)])[:-1] // 4
        return upload(ids, self.log_weights.device), upload(starts, self.log_weights.device)

    def _pooled(self, ids: Tensor, starts: Tensor) -> Tensor:
        weights = self.log_weights.index_select(0, ids).exp()
        sums = nn.functional.embedding_bag(
            ids, self.embeddings.weight, starts, mode="sum", per_sample_weights=weights
        )
        return nn.functional.normalize(sums, dim=1)

    def _tokenize(self, texts: list[str]) -> list[bytes]:
        words = [text[:_MAX_CHARACTERS].split()[:_MAX_WORDS] for text in texts]
        ids = iter(self._word_ids(list(itertools.chain.from_iterable(words))))
        return [b"".join(itertools.islice(ids, len(own))) for own in words]
