"""Features of how a candidate's country, region and kind fit the sentence and the other names.

They come after all others, so that a linker without them can be trained on with them.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from newslink.models.candidates.columns import Column
from newslink.models.candidates.setting import SETTING_COLUMNS
from newslink.models.ranking.batch import LinkerBatch
from newslink.models.ranking.features import sum_by, with_margins
from newslink.models.ranking.inputs import TYPES

_KIND = 2
_KIND_WIDTH = 64
# Two names with no more tokens than this between them are read together, as in "Peru's Congress".
_ADJACENT_TOKENS = 3
LOCAL_WIDTH, VOTE_WIDTH = 28, 36


class KindHead(nn.Module):
    """Scores the kinds of thing that a mention's sentence may want, such as an airport."""

    def __init__(self, mention_width: int, encoder_width: int) -> None:
        super().__init__()
        self.of_mention = nn.Linear(mention_width, _KIND_WIDTH)
        self.of_kind = nn.Linear(encoder_width, _KIND_WIDTH)

    def forward(self, mentions: Tensor, batch: LinkerBatch) -> Tensor:
        """[mentions, mention_width] -> [mentions, kinds] logits."""
        kinds = self.of_kind(batch.kind_vectors * batch.kind_vectors.shape[1] ** 0.5)
        logits: Tensor = self.of_mention(mentions) @ kinds.T / _KIND_WIDTH**0.5
        return logits


def local_features(kind_logits: Tensor, batch: LinkerBatch) -> Tensor:
    """[pairs, LOCAL_WIDTH]."""
    evidence, kind = batch.evidence, batch.entity_facts[batch.pair_entity, _KIND]
    fit = (kind_logits[batch.pair_mention, kind] * (kind > 0) / 20).tanh()
    is_person = batch.mention_type[batch.pair_mention] == TYPES["PER"]
    chance = evidence[:, Column.NAME_CHANCE] * is_person
    is_obscure = 1 - evidence[:, Column.PROMINENCE]
    is_undescribed = 1 - evidence[:, Column.HAS_DESCRIPTION]
    return torch.cat(
        [
            evidence[:, Column.HAS_COUNTRY :],
            with_margins(evidence[:, SETTING_COLUMNS], batch) / 2,
            with_margins(fit[:, None], batch),
            torch.stack([kind > 0, chance, chance * is_obscure, chance * is_undescribed], 1),
        ],
        1,
    )


def vote_features(probability: Tensor, vote: Tensor, batch: LinkerBatch) -> Tensor:
    """[pairs, VOTE_WIDTH]: how much of the first round went to entities with the same facts.

    Args:
        probability: [pairs], from the first round.
        vote: [pairs], the same, shared out among the mentions of a name.
        batch: Says which mentions share a group and a chunk.
    """
    mention, group, chunk = batch.pair_mention, batch.mention_group, batch.mention_chunk
    starts, ends = batch.token_ranges[:, 0].unbind(1)
    in_one_chunk = chunk[1:] == chunk[:-1]
    is_adjacent = starts[1:] - ends[:-1] <= _ADJACENT_TOKENS
    before, after = (pad(in_one_chunk, side)[mention] for side in ((1, 0), (0, 1)))
    just_before, just_after = (pad(is_adjacent, side)[mention] for side in ((1, 0), (0, 1)))
    # What the candidate itself got under other names is no sign that it fits.
    itself = sum_by(vote, batch.pair_entity, len(vote))[batch.pair_entity]
    itself = itself - sum_by(vote, batch.pair_group_entity, len(vote))[batch.pair_group_entity]
    features = []
    for facts, count in zip(batch.entity_facts.unbind(1), batch.fact_counts, strict=True):
        fact = facts[batch.pair_entity]
        is_known = fact > 0
        by_chunk = _table(vote * is_known, chunk[mention], fact, (len(batch.chunks), count))
        by_group = _table(vote * is_known, group[mention], fact, (len(group), count))
        same = by_chunk[chunk[mention], fact] - by_group[group[mention], fact] - itself
        same = same.clamp(min=0) * is_known
        total = (by_chunk.sum(1)[chunk] - by_group.sum(1)[group])[mention]
        by_mention = _table(probability * is_known, mention + 1, fact, (len(group) + 2, count))
        preceding = by_mention[mention, fact] * before
        following = by_mention[mention + 2, fact] * after
        features += [same / (total + 0.5), same.log1p() / 2, preceding, following]
        features += [preceding * just_before, following * just_after]
    return with_margins(torch.stack(features, 1), batch) / 2


def _table(weights: Tensor, row: Tensor, column: Tensor, shape: tuple[int, int]) -> Tensor:
    return sum_by(weights, row * shape[1] + column, shape[0] * shape[1]).view(shape)
