"""Lays out chunks, their names and their candidates as the tensors that the network reads."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from newslink.models.candidates.pairs import counting_up, numbered
from newslink.models.encoders.transfers import upload
from newslink.models.kb import Entity
from newslink.models.ranking.inputs import LinkerInput
from newslink.models.text.chunks import Integers, TokenChunk

# A mention's context is this many tokens to each side.
_CONTEXT_TOKENS = 20

# Gives [texts, width] unit vectors, on the device.
TextVectors = Callable[[Sequence[str]], Tensor]


@dataclass
class LinkerBatch:
    """The tensors for some chunks.

    A pair is a mention with one of its candidates. A group is the mentions in one chunk that have
    the same key. An entity stands in `entities` once for each chunk in which it is a candidate.
    """

    chunks: list[TokenChunk]
    entities: list[Entity]
    # [mentions, 3, 2]: the start and end of the mention, of its context and of its chunk, among
    # the packed tokens.
    token_ranges: Tensor
    # The same as bags of tokens to pool: the indices of the tokens of each mention, then of each
    # context, then of each chunk; the ids of those tokens; and where each bag starts among them.
    bag_tokens: Tensor
    bag_ids: Tensor
    bag_starts: Tensor
    # [mentions] each: the index of a mention's chunk, of its group and of its type.
    mention_chunk: Tensor
    mention_group: Tensor
    mention_type: Tensor
    # [mentions, fields of MentionShape].
    mention_shape: Tensor
    # [pairs] each: a pair's mention, its position among that mention's candidates, its entity,
    # and a number that it shares with the pairs of the same group and entity.
    pair_mention: Tensor
    pair_slot: Tensor
    pair_entity: Tensor
    pair_group_entity: Tensor
    # [pairs, len(Column)].
    evidence: Tensor
    # [pairs]: false for the candidates that training hides.
    candidate_mask: Tensor
    # [entities].
    entity_type: Tensor
    # [entities, 3]: numbers for the country, the region and the kind, with 0 for unknown; and how
    # many numbers each of the three has.
    entity_facts: Tensor
    fact_counts: tuple[int, ...]
    # [kinds, encoder width], by those numbers.
    kind_vectors: Tensor
    # [entities, encoder width] each.
    name_vectors: Tensor
    description_vectors: Tensor

    @property
    def mention_count(self) -> int:
        return len(self.token_ranges)


def collate(
    parts: Sequence[LinkerInput], vectors: TextVectors, device: torch.device
) -> LinkerBatch:
    def renumbered(indices: Iterable[Integers], counts: Iterable[int]) -> Integers:
        """Each part's indices, counting on from those of the parts before it."""
        starts = np.cumsum([0, *counts])
        return np.concatenate([own + start for own, start in zip(indices, starts, strict=False)])

    sizes = np.array([len(part.chunk.ids) for part in parts])
    chunks = np.stack([sizes.cumsum() - sizes, sizes.cumsum()], 1)
    mention_chunk = np.arange(len(parts)).repeat([len(part.mention_type) for part in parts])
    mentions = renumbered((part.token_ranges for part in parts), sizes)
    limits = chunks[mention_chunk]
    contexts = (mentions + np.array([-1, 1]) * _CONTEXT_TOKENS).clip(limits[:, :1], limits[:, 1:])
    bags = np.concatenate([mentions, contexts, chunks])
    bag_sizes = bags[:, 1] - bags[:, 0]
    bag_tokens = bags[:, 0].repeat(bag_sizes) + counting_up(bag_sizes)

    group_size = np.concatenate([part.group_size for part in parts])
    group = renumbered((p.mention_group for p in parts), (len(p.group_size) for p in parts))
    entity = renumbered((p.candidate_entity for p in parts), (len(p.entities) for p in parts))
    pair_mention = np.arange(len(group)).repeat(group_size[group])
    pair_slot = counting_up(group_size[group])
    pair_candidate = (group_size.cumsum() - group_size)[group][pair_mention] + pair_slot
    indices = {
        "token_ranges": np.stack([mentions, contexts, limits], 1),
        "bag_tokens": bag_tokens,
        "bag_ids": np.concatenate([part.chunk.ids for part in parts])[bag_tokens],
        "bag_starts": bag_sizes.cumsum() - bag_sizes,
        "mention_chunk": mention_chunk,
        "mention_group": group,
        "mention_type": np.concatenate([part.mention_type for part in parts]),
        "pair_mention": pair_mention,
        "pair_slot": pair_slot,
        "pair_entity": entity[pair_candidate],
        "pair_group_entity": pair_candidate,
        "entity_type": np.concatenate([part.entity_type for part in parts]),
    }
    entities = [entity for part in parts for entity in part.entities]
    facts = [entity.facts for entity in entities]
    countries, regions, kinds = distinct = (
        numbered([one.country for one in facts]),
        numbered([one.region for one in facts]),
        numbered([one.kind for one in facts]),
    )
    indices["entity_facts"] = np.stack([countries[0], regions[0], kinds[0]], 1)
    texts = [e.name for e in entities] + [e.description or "" for e in entities] + kinds[1]
    names, descriptions, kind_vectors = vectors(texts).split(
        [len(facts), len(facts), len(kinds[1])]
    )
    evidence = np.concatenate([part.evidence for part in parts])[pair_candidate]
    return LinkerBatch(
        chunks=[part.chunk for part in parts],
        entities=entities,
        mention_shape=upload(np.concatenate([part.mention_shape for part in parts]), device),
        evidence=upload(evidence, device),
        candidate_mask=torch.ones(len(evidence), dtype=torch.bool, device=device),
        fact_counts=tuple(len(values) for _, values in distinct),
        kind_vectors=kind_vectors,
        name_vectors=names,
        description_vectors=descriptions,
        **{name: upload(values, device) for name, values in indices.items()},
    )
