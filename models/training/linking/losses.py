"""What the linker is trained to do, and what is hidden from it meanwhile."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from newslink.models.candidates.columns import Column
from newslink.models.encoders.packing import Packing
from newslink.models.ranking.batch import LinkerBatch
from newslink.models.ranking.heads import MASKED_LOGIT, MAX_SPAN_TOKENS, SpanHeads
from newslink.models.ranking.linker import TextChunk, capitals_of
from newslink.models.ranking.ranker import NIL, Ranking
from newslink.models.training.linking.data import Example

IGNORED = -100
_TEMPERATURE = 0.1


def hide_evidence(batch: LinkerBatch, right: Tensor, rare_rates: Tensor) -> None:
    """Hides candidates and evidence at random, so that the linker also serves a poorer KB.

    Args:
        batch: Changed in place.
        right: [pairs], true where the candidate is the answer.
        rare_rates: [chunks], how often to hide an answer that has no gold count.
    """
    device = batch.evidence.device
    chunk = batch.mention_chunk[batch.pair_mention]
    entity_chunk = torch.zeros_like(batch.entity_type).scatter_(0, batch.pair_entity, chunk)
    # These chunks get a KB of names alone, with no counts, types or descriptions.
    bare = torch.rand(len(batch.chunks), device=device) < 0.06

    def chunks(rate: float) -> Tensor:
        return bare | (torch.rand(len(batch.chunks), device=device) < rate)

    def entities(rate: float) -> Tensor:
        return torch.rand(len(batch.entities), device=device) < rate

    evidence = batch.evidence
    rare = evidence[:, Column.ENTITY_GOLD_COUNT] == 0
    draws = torch.rand(len(batch.entities), device=device)[batch.pair_entity]
    missing = right & (draws < torch.where(rare, rare_rates[chunk], 0.01))
    absent = entities(0).index_fill_(0, batch.pair_entity[missing], True)
    # Such a KB is also small, so most wrong candidates are hidden as well.
    rivals = entities(0.85).index_fill_(0, batch.pair_entity[right], False)
    absent |= rivals & bare[entity_chunk]
    batch.candidate_mask &= ~absent[batch.pair_entity]

    # Without gold counts, a KB also lacks the aliases that only gold files gave it.
    uncounted = chunks(0.12)[chunk]
    aliases = evidence[:, Column.ALIAS : Column.NAME_CONTAINS_MENTION]
    only_from_gold = uncounted[:, None] & (aliases < 0)
    aliases.abs_().masked_fill_(only_from_gold, 0)
    found_otherwise = evidence[:, Column.ALIAS : Column.SAME_NAME].any(1)
    batch.candidate_mask &= found_otherwise
    evidence[uncounted, Column.GOLD_COUNT : Column.POPULARITY] = 0
    evidence[chunks(0.1)[chunk], Column.COUNT] = 0
    unranked = (chunks(0.05)[entity_chunk] | entities(0.03))[batch.pair_entity]
    evidence[unranked, Column.POPULARITY] = evidence[unranked, Column.PROMINENCE] = 0
    undescribed = chunks(0.05)[entity_chunk] | entities(0.1)
    batch.description_vectors = batch.description_vectors * ~undescribed[:, None]
    evidence[undescribed[batch.pair_entity], Column.DESCRIPTION_IN_DOCUMENT : Column.PROMINENCE] = 0
    evidence[undescribed[batch.pair_entity], Column.DESCRIPTION_IN_RELATED] = 0
    evidence[undescribed[batch.pair_entity], Column.HOLDS_OFFICE] = 0
    evidence[bare[chunk], Column.NAME_IN_RELATED : Column.COUNTRY_SHARE] = 0
    without_facts = chunks(0.04)[entity_chunk] | entities(0.03)
    batch.entity_facts[without_facts] = 0
    evidence[without_facts[batch.pair_entity], Column.COUNTRY_SHARE : Column.IS_REGISTERED_NAME] = 0
    batch.entity_type[chunks(0.15)[entity_chunk]] = 0
    batch.mention_type[(torch.rand(len(bare), device=device) < 0.07)[batch.mention_chunk]] = 0


def ranking_loss(ranking: Ranking, batch: LinkerBatch, right: Tensor, labelled: Tensor) -> Tensor:
    """Cross-entropy, averaged over the rounds. If the answer is no candidate, the target is NIL."""
    found = right & batch.candidate_mask
    targets = torch.where(labelled, NIL, IGNORED)
    targets[batch.pair_mention[found]] = batch.pair_slot[found]
    losses = [nn.functional.cross_entropy(one, targets, reduction="sum") for one in ranking.logits]
    loss = torch.stack(losses).mean()
    if ranking.name_log_likelihoods is not None:
        loss = loss - ranking.name_log_likelihoods[found].sum()
    return loss


def kind_loss(kind_logits: Tensor, batch: LinkerBatch, right: Tensor) -> Tensor:
    """Cross-entropy of each answer's kind, against the others in the batch."""
    kinds = batch.entity_facts[batch.pair_entity[right], -1]
    logits = kind_logits[batch.pair_mention[right]]
    return nn.functional.cross_entropy(logits, kinds, ignore_index=0, reduction="sum")


def contrastive_loss(ranking: Ranking, batch: LinkerBatch, right: Tensor, *, hard: bool) -> Tensor:
    """InfoNCE against one wrong candidate drawn at random, or against all the batch's entities."""
    mentions, answers = batch.pair_mention[right], batch.pair_entity[right]
    logits = ranking.mention_vectors[mentions] @ ranking.entity_vectors.T / _TEMPERATURE
    if hard:
        # The same entity may stand in the batch once for each chunk.
        numbers: dict[str, int] = {}
        same = [numbers.setdefault(entity.id, len(numbers)) for entity in batch.entities]
        identity = torch.tensor(same, dtype=torch.long, device=logits.device)
        allowed = identity[answers, None] != identity
    else:
        draws = logits.new_zeros(batch.mention_count, len(batch.entities))
        wrong = (batch.pair_mention[~right], batch.pair_entity[~right])
        draws[wrong] = 1 + torch.rand(len(wrong[0]), device=logits.device)
        draws = draws[mentions]
        allowed = (draws > 0) & (draws == nn.functional.pad(draws, (0, 1)).amax(1, keepdim=True))
    allowed.scatter_(1, answers[:, None], True)
    return nn.functional.cross_entropy(
        logits.masked_fill(~allowed, MASKED_LOGIT), answers, reduction="sum"
    )


def span_loss(
    heads: SpanHeads,
    states: Tensor,
    packing: Packing,
    examples: Sequence[Example],
    batch: LinkerBatch,
    wanted: Tensor,
) -> Tensor:
    """The loss of the start and end heads, over the chunks in which every name is labelled.

    They learn to pass over the names that are not `wanted`.
    """
    parts = [TextChunk(example.text, example.mentions.chunk) for example in examples]
    complete = torch.tensor([example.complete for example in examples], device=states.device)
    judged = complete.repeat_interleave(packing.mask.sum(1))
    first, last = batch.token_ranges[:, 0].unbind(1)
    logits, states = heads.start_logits(states, capitals_of(parts, states.device))
    starts = torch.zeros_like(logits).index_fill_(0, first[wanted], 1)
    loss = nn.functional.binary_cross_entropy_with_logits(logits, starts, judged, reduction="sum")
    usable = wanted & complete[batch.mention_chunk] & (last - first <= MAX_SPAN_TOKENS)
    ends = heads.end_logits(states, first[usable], batch.token_ranges[usable, 2, 1])
    return loss + nn.functional.cross_entropy(ends, (last - first - 1)[usable], reduction="sum")
