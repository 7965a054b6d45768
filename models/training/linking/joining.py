"""Joins short articles for the encoder, since no labelled one fills a whole chunk."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from newslink.models.encoders.packing import Packing
from newslink.models.ranking.network import LinkerNetwork
from newslink.models.runtime.device import Runtime
from newslink.models.text.chunks import TokenChunk


def encode_joined(
    network: LinkerNetwork, chunks: Sequence[TokenChunk], runtime: Runtime
) -> tuple[Tensor, Packing]:
    """States in the same layout as `network.encode` gives for the chunks apart."""
    joined = [chunks[0]]
    for chunk in chunks[1:]:
        if len(joined[-1].ids) + len(chunk.ids) <= network.config.max_tokens:
            joined[-1] = replace(chunk, ids=np.concatenate([joined[-1].ids, chunk.ids]))
        else:
            joined.append(chunk)
    states, _ = network.encode(joined, runtime)
    return states, Packing([len(chunk.ids) for chunk in chunks], runtime.device)
