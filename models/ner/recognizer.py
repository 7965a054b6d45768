"""Finds names in runs of words of any length."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from newslink.models.encoders.loading import encoder_for, tokenizer_for
from newslink.models.encoders.transfers import download
from newslink.models.ner.config import TaggerConfig
from newslink.models.ner.decoding import Transitions, decode
from newslink.models.ner.inputs import EncodedPassage, TaggerInput, WordPieces
from newslink.models.ner.network import TaggerNetwork
from newslink.models.runtime.batching import map_batches
from newslink.models.runtime.device import Runtime
from newslink.models.text.windows import WordSpan, join_spans

# The words of a passage, and the gap before each.
Passage = tuple[Sequence[str], Sequence[int]]
Emissions = NDArray[np.float32]


class Recognizer:
    def __init__(self, config: TaggerConfig, runtime: Runtime, *, trained: bool = False) -> None:
        """A recognizer on its pretrained encoder, or one that `trained` weights will fill."""
        self.config = config
        self.runtime = runtime
        self.pieces = WordPieces(tokenizer_for(config.encoder), config)
        self.network = TaggerNetwork(config, encoder_for(config.encoder, trained=trained))
        self._fixed_transitions: dict[str, Transitions] = {}

    def fix_transitions(self) -> None:
        """Copies the CRFs to the host once, for a model that is trained no further."""
        self._fixed_transitions = {h: self.network.crf(h).on_host() for h in self.config.heads}

    def find(self, passages: Sequence[Passage], head: str | None = None) -> list[list[WordSpan]]:
        """The names in each passage, by the given head or else the first."""
        encoded = [self.pieces.encode_passage(*passage) for passage in passages]
        return self.decode(encoded, self.emissions(encoded, head), head)

    def emissions(self, passages: Sequence[EncodedPassage], head: str | None) -> list[Emissions]:
        """On the device: the [words, tags] scores of every window of every passage."""

        def launch(batch: list[TaggerInput]) -> Callable[[], list[Emissions]]:
            wait = download(self.network(batch, self._head(head), self.runtime)[0])
            return lambda: [rows[: len(one.gaps)] for rows, one in zip(wait(), batch, strict=True)]

        inputs = [one for passage in passages for _, one in passage]
        return map_batches(launch, inputs, [len(one.ids) for one in inputs], self.runtime)

    def decode(
        self, passages: Sequence[EncodedPassage], emissions: Sequence[Emissions], head: str | None
    ) -> list[list[WordSpan]]:
        """On the host: the names in each passage."""
        head = self._head(head)
        transitions = self._fixed_transitions.get(head) or self.network.crf(head).on_host()
        found = iter(decode(emissions, transitions, self.config.heads[head]))
        return [join_spans((window, next(found)) for window, _ in passage) for passage in passages]

    def _head(self, head: str | None) -> str:
        return head or next(iter(self.config.heads))
