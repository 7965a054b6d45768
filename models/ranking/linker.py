"""Scores the candidates of every name in a text, and can find the names too."""

import bisect
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from newslink.models.encoders.config import EncoderConfig, LongformerShape
from newslink.models.encoders.loading import encoder_for, tokenizer_for
from newslink.models.encoders.packed import PackedEncoder
from newslink.models.encoders.positions import TrainedPositions
from newslink.models.encoders.transfers import download, upload
from newslink.models.ranking.bag_of_words import BagOfWords
from newslink.models.ranking.batch import TextVectors, collate
from newslink.models.ranking.config import LinkerConfig
from newslink.models.ranking.entity_vectors import EntityVectors
from newslink.models.ranking.inputs import LinkerInput
from newslink.models.ranking.network import LinkerNetwork
from newslink.models.runtime.batching import map_batches
from newslink.models.runtime.device import Runtime
from newslink.models.text.chunks import ChunkedText, TokenChunk
from newslink.models.text.windows import WordSpan, join_spans

# [names, MAX_CANDIDATES + 1]; the last column is NIL.
Probabilities = NDArray[np.float32]


class TextChunk(NamedTuple):
    text: ChunkedText
    chunk: TokenChunk


def capitals_of(parts: Sequence[TextChunk], device: torch.device) -> Tensor:
    """[tokens]: 1 where a token starts with a capital, and 0 elsewhere."""
    flags = [
        start < end and text.text[start].isupper()
        for text, chunk in parts
        for start, end in zip(chunk.starts.tolist(), chunk.ends.tolist(), strict=True)
    ]
    return upload(np.array(flags, dtype=np.int64), device)


class Linker:
    def __init__(self, config: LinkerConfig, runtime: Runtime, *, trained: bool = False) -> None:
        """A linker on its pretrained encoder, or one that `trained` weights will fill."""
        self.config = config
        self.runtime = runtime
        self.tokenizer = tokenizer_for(config.encoder)
        shape = LongformerShape(config.max_tokens, config.attention_window)
        encoder = encoder_for(config.encoder, shape, trained=trained)
        assert isinstance(encoder, PackedEncoder)
        if config.train_positions:
            assert isinstance(encoder.position_embeddings, torch.nn.Embedding)
            encoder.position_embeddings = TrainedPositions(encoder.position_embeddings)
        self._embeddings = encoder.word_embeddings
        bag_of_words = None
        if config.entity_vectors == "embeddings":
            bag_of_words = BagOfWords(self._embeddings, self.tokenizer)
        self.network = LinkerNetwork(config, encoder, bag_of_words)
        self.vectors: TextVectors = bag_of_words or self.untuned_encoder(config.encoder.layers)

    def untuned_encoder(self, layers: int | None) -> EntityVectors:
        """A second copy of the pretrained encoder, which shares the word embeddings."""
        base = self.config.encoder.model_dump(include={"name", "revision", "pieces_by_script"})
        untuned = EncoderConfig(**base, layers=layers, tuning="frozen")
        encoder = encoder_for(untuned)
        encoder.word_embeddings = self._embeddings
        self.runtime.prepare(encoder)
        return EntityVectors(encoder, self.tokenizer, self.runtime)

    def rank(self, chunks: Sequence[LinkerInput]) -> list[Probabilities]:
        """For each chunk, the probabilities of its names' candidates."""

        def launch(part: list[LinkerInput]) -> Callable[[], list[Probabilities]]:
            batch = collate(part, self.vectors, self.runtime.device)
            ranking = self.network.rank(*self.network.encode(batch.chunks, self.runtime), batch)
            wait = download(ranking.logits[-1].softmax(1))
            ends = np.cumsum([len(one.mention_type) for one in part])
            return lambda: np.split(wait(), ends[:-1])

        # A name's candidates take about as much memory as eight tokens, which matters in a text
        # that is nearly all names.
        weights = [max(len(one.chunk.ids), 8 * len(one.mention_type)) for one in chunks]
        return map_batches(launch, chunks, weights, self.runtime)

    def find(self, texts: Sequence[ChunkedText]) -> list[list[WordSpan]]:
        """Finds names with the start and end heads, which give no types."""
        parts = [TextChunk(text, chunk) for text in texts for chunk in text.chunks]
        lengths = [len(part.chunk.ids) for part in parts]
        found = iter(map_batches(self._launch_find, parts, lengths, self.runtime))
        return [join_spans((c.window, next(found)) for c in text.chunks) for text in texts]

    def _launch_find(self, parts: list[TextChunk]) -> Callable[[], list[list[WordSpan]]]:
        heads = self.network.spans
        assert heads is not None
        states, packing = self.network.encode([part.chunk for part in parts], self.runtime)
        logits, states = heads.start_logits(states, capitals_of(parts, self.runtime.device))
        starts = (logits > 0).nonzero()[:, 0]
        rows = torch.searchsorted(packing.starts, starts, right=True) - 1
        limits = (packing.starts + packing.mask.sum(1) - 1)[rows]
        end_probabilities, extents = heads.end_logits(states, starts, limits).softmax(1).max(1)
        columns = (
            rows,
            packing.positions[starts],
            extents,
            end_probabilities * logits[starts].sigmoid(),
        )

        def collect() -> list[list[WordSpan]]:
            spans: list[list[WordSpan]] = [[] for _ in parts]
            for row, first, extent, score in zip(*(c.tolist() for c in columns), strict=True):
                text, chunk = parts[row]
                if first > 0 and first + extent < len(chunk.ids) - 1:
                    start = bisect.bisect_right(text.words.ends, int(chunk.starts[first]))
                    end = bisect.bisect_left(text.words.starts, int(chunk.ends[first + extent]))
                    origin = chunk.window.start
                    spans[row].append(WordSpan(start - origin, end - origin, None, score))
            return spans

        return collect
