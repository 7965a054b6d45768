"""Encodes entities' names and descriptions when first needed, behind a bounded cache."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from newslink.models.encoders.packed import Encoder
from newslink.models.encoders.packing import Packing
from newslink.models.encoders.transfers import upload
from newslink.models.runtime.batching import batches_by_length
from newslink.models.runtime.device import Runtime
from newslink.models.text.tokenizer import Tokenizer

_MAX_TOKENS = 32


class EntityVectors:
    """The vectors stay on the device, in fp16. The host knows only which row each text has."""

    def __init__(self, encoder: Encoder, tokenizer: Tokenizer, runtime: Runtime) -> None:
        self.encoder = encoder
        self.capacity = 100_000
        self._tokenizer = tokenizer.backend
        self._runtime = runtime
        # The least recently used first. Row 0 holds the zeros of the empty text.
        self._rows: OrderedDict[str, int] = OrderedDict()
        self._table = torch.zeros(1, encoder.width, dtype=torch.half, device=runtime.device)
        self._lock = threading.Lock()

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors as [texts, width]. An empty text gives zeros."""
        with self._lock:
            with torch.inference_mode():
                self._add([text for text in dict.fromkeys(texts) if text])
            rows = np.array([self._rows.get(text, 0) for text in texts], dtype=np.int64)
            return self._table.index_select(0, upload(rows, self._runtime.device)).float()

    def _add(self, texts: list[str]) -> None:
        rows, missing = self._rows, []
        for text in texts:
            if text in rows:
                rows.move_to_end(text)
            else:
                missing.append(text)
        if not missing:
            return
        encodings = self._tokenizer.encode_batch_fast([text[:400] for text in missing])
        # A text is cut short, but keeps its closing special token.
        tokens = [one.ids[:-1][: _MAX_TOKENS - 1] + one.ids[-1:] for one in encodings]
        capacity = max(self.capacity, len(texts))
        self._reserve(1 + min(capacity, len(rows) + len(missing)))
        for batch in batches_by_length([len(row) for row in tokens], self._runtime.token_budget):
            vectors = self._encode([tokens[index] for index in batch])
            for index in batch:
                is_full = len(rows) >= capacity
                rows[missing[index]] = rows.popitem(last=False)[1] if is_full else len(rows) + 1
            taken = np.array([rows[missing[index]] for index in batch])
            self._table.index_copy_(0, upload(taken, vectors.device), vectors)

    def _reserve(self, rows: int) -> None:
        if rows > len(self._table):
            more = max(rows, min(2 * len(self._table), self.capacity + 1)) - len(self._table)
            self._table = torch.nn.functional.pad(self._table, (0, 0, 0, more))

    def _encode(self, rows: list[list[int]]) -> Tensor:
        device = self._runtime.device
        packing = Packing([len(row) for row in rows], device)
        with self._runtime.autocast():
            states = self.encoder(upload(np.concatenate(rows), device), packing)
        sums = packing.map_sequences(_sum_tokens, states)
        return torch.nn.functional.normalize(sums, dim=1).half()


def _sum_tokens(states: Tensor, mask: Tensor | None) -> Tensor:
    return (states if mask is None else states * mask[:, :, None]).sum(1, keepdim=True)
