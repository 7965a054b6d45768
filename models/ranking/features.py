"""The ranker's features, by name.

Trained linkers depend on the order of each tuple of names here, and on that of `Column`: it is
the order of the columns of their weights.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from newslink.models.candidates.columns import Column
from newslink.models.ranking.batch import LinkerBatch
from newslink.models.ranking.inputs import TYPES, MentionShape

_TYPE_NAMES = tuple(name.lower() for name in TYPES)
# Counts, whose scale depends on the KB. The other columns are used as they are.
_COUNT_COLUMNS = tuple(Column)[: Column.ALIAS]

MENTION_FEATURES = (
    "mention_is_untyped",
    *(f"mention_is_{name}" for name in _TYPE_NAMES),
    *MentionShape._fields,
)
# Of a candidate, from the KB and the document's words alone.
PRIOR_FEATURES = (
    *(column.name.lower() for column in tuple(Column)[Column.ALIAS : Column.PROMINENCE]),
    "log_count",
    "log_gold_count",
    "log_entity_gold_count",
    "share_of_count",
    "share_of_gold_count",
    "share_of_entity_gold_count",
    "share_of_popularity",
    "share_of_alias_popularity",
    "share_of_alias_matches",
    "log_total_count",
    "log_total_gold_count",
    "log_total_alias_matches",
    "log_total_candidates",
    "popularity_against_best",
    "has_popularity",
    "same_type",
    "different_type",
    *(f"entity_is_{name}" for name in _TYPE_NAMES),
)
# These come last of all, in a linker whose config asks for them.
LARGE_KB_FEATURES = (
    "prominence",
    "prominence_if_alias",
    "prominence_if_person",
    "best_alias_prominence",
    "name_in_related",
    "description_in_related",
    "related_to_others",
)
# Cosines between the encoder's states and a candidate's texts, and between their projections.
SIMILARITY_FEATURES = (
    "mention_to_name",
    "mention_to_description",
    "context_to_name",
    "context_to_description",
    "chunk_to_name",
    "chunk_to_description",
    "projected",
)
# It follows those in a linker that has a name decoder.
NAME_LIKELIHOOD = "name_likelihood"
# What the first round of ranking gave a candidate's entity, here and elsewhere in the chunk.
VOTE_FEATURES = (
    "probability",
    "mean_in_group",
    "sum_in_other_groups",
    "mean_in_group_less_own",
    "log_group_size",
)
# Similarities between a candidate and the entities that the first round chose for other mentions.
COHERENCE_FEATURES = (
    "name_to_other_groups",
    "description_to_other_groups",
    "projection_to_other_groups",
    "projection_to_neighbours",
)


def columns(names: Sequence[str], features: Mapping[str, Tensor]) -> Tensor:
    """[rows, len(names)], from a [rows] tensor for each name."""
    return torch.stack([features[name].float() for name in names], 1)


def mention_features(batch: LinkerBatch) -> Tensor:
    """[mentions, len(MENTION_FEATURES)]."""
    features = dict(zip(MentionShape._fields, batch.mention_shape.unbind(1), strict=True))
    features["mention_is_untyped"] = batch.mention_type == 0
    for name, number in TYPES.items():
        features[f"mention_is_{name.lower()}"] = batch.mention_type == number
    return columns(MENTION_FEATURES, features)


def prior_features(batch: LinkerBatch) -> Tensor:
    """[pairs, len(PRIOR_FEATURES)]."""
    features = {column.name.lower(): batch.evidence[:, column] for column in Column}
    return columns(PRIOR_FEATURES, features | _count_features(batch) | _type_features(batch))


def large_kb_features(batch: LinkerBatch) -> Tensor:
    """[pairs, len(LARGE_KB_FEATURES)]. In a large KB, most names have an obscure namesake."""
    prominence = batch.evidence[:, Column.PROMINENCE]
    if_alias = prominence * (batch.evidence[:, Column.ALIAS] != 0)
    features = {
        "prominence": prominence,
        "prominence_if_alias": if_alias,
        "prominence_if_person": prominence
        * (batch.mention_type[batch.pair_mention] == TYPES["PER"]),
        "best_alias_prominence": max_by_mention(if_alias[:, None], batch, 0)[batch.pair_mention, 0],
        "name_in_related": batch.evidence[:, Column.NAME_IN_RELATED] / 2,
        "description_in_related": batch.evidence[:, Column.DESCRIPTION_IN_RELATED] / 2,
        "related_to_others": batch.evidence[:, Column.RELATED_TO_OTHERS] / 2,
    }
    return 3 * columns(LARGE_KB_FEATURES, features)


def _count_features(batch: LinkerBatch) -> dict[str, Tensor]:
    """Mostly relative to the mention's other candidates, since KBs count on different scales."""
    mention, visible = batch.pair_mention, batch.candidate_mask
    counts = {column.name.lower(): batch.evidence[:, column] * visible for column in _COUNT_COLUMNS}
    popularity = counts["popularity"]
    counts["alias_matches"] = (batch.evidence[:, Column.ALIAS] != 0) & visible
    counts["alias_popularity"] = popularity * counts["alias_matches"]
    counts["candidates"] = visible
    own = columns(list(counts), counts)
    totals = sum_by(own, mention, batch.mention_count)[mention]
    derived = {
        "log": own.log1p() / 4,
        "share_of": own / totals.clamp(min=1e-20),
        "log_total": totals.log1p() / 4,
    }
    features = {
        f"{kind}_{name}": column
        for kind, values in derived.items()
        for name, column in zip(counts, values.unbind(1), strict=True)
    }
    # If the KB has gold counts, a zero count is evidence against the candidate. If no candidate
    # in the chunk has one, the KB probably has none, and all get a middling value instead.
    chunk = batch.mention_chunk[mention]
    uncounted = sum_by(counts["entity_gold_count"], chunk, len(batch.chunks))[chunk] == 0
    features["log_entity_gold_count"] = features["log_entity_gold_count"] + 0.5 * uncounted
    # From 1 for the most popular candidate down to about 0 for one a million times less so.
    best = max_by_mention(popularity[:, None], batch, 0)[mention, 0]
    ratio = (popularity / best.clamp(min=1e-20)).clamp(min=1e-6)
    features["has_popularity"] = popularity > 0
    features["popularity_against_best"] = (popularity > 0) * (1 + ratio.log() / 14)
    return features


def _type_features(batch: LinkerBatch) -> dict[str, Tensor]:
    of_mention = batch.mention_type[batch.pair_mention]
    of_entity = batch.entity_type[batch.pair_entity]
    both_typed = (of_mention > 0) & (of_entity > 0)
    return {
        "same_type": both_typed & (of_mention == of_entity),
        "different_type": both_typed & (of_mention != of_entity),
        **{f"entity_is_{name.lower()}": of_entity == number for name, number in TYPES.items()},
    }


def with_margins(similarities: Tensor, batch: LinkerBatch) -> Tensor:
    """[pairs, n] -> [pairs, 2 * n]: the values, then how far each is below its mention's best.

    Both are tripled, which brings cosines to the scale of the other features.
    """
    best = max_by_mention(similarities.detach(), batch, -1)[batch.pair_mention]
    return 3 * torch.cat([similarities, similarities - best], 1)


def sum_by(values: Tensor, index: Tensor, size: int) -> Tensor:
    """[rows, ...] -> [size, ...]: the sum of the rows that have each index."""
    return values.new_zeros(size, *values.shape[1:]).index_add_(0, index, values)


def max_by_mention(values: Tensor, batch: LinkerBatch, floor: float) -> Tensor:
    """[pairs, n] -> [mentions, n], over the candidates not hidden, and at least `floor`."""
    values = values.masked_fill(~batch.candidate_mask[:, None], floor)
    tops = values.new_full((batch.mention_count, values.shape[1]), floor)
    return tops.scatter_reduce(0, batch.pair_mention[:, None].expand_as(values), values, "amax")
