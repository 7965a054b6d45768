"""Ranks candidates in two rounds: locally, each mention alone; then globally, with coherence."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from newslink.models.candidates.lookup import MAX_CANDIDATES
from newslink.models.ranking import setting
from newslink.models.ranking.batch import LinkerBatch
from newslink.models.ranking.config import LinkerConfig
from newslink.models.ranking.features import (
    COHERENCE_FEATURES,
    LARGE_KB_FEATURES,
    MENTION_FEATURES,
    NAME_LIKELIHOOD,
    PRIOR_FEATURES,
    SIMILARITY_FEATURES,
    VOTE_FEATURES,
    columns,
    large_kb_features,
    max_by_mention,
    mention_features,
    prior_features,
    sum_by,
    with_margins,
)
from newslink.models.ranking.heads import MASKED_LOGIT, NameDecoder, classifier

# The last column of the logits.
NIL = MAX_CANDIDATES
# The scorers see the mention's and the entity's vectors reduced to this width.
_SUMMARY_WIDTH = 32


class Ranking(NamedTuple):
    # For each round, [mentions, MAX_CANDIDATES + 1].
    logits: list[Tensor]
    # [mentions, width] and [entities, width] unit vectors, for the contrastive loss.
    mention_vectors: Tensor
    entity_vectors: Tensor
    # [pairs], from the name decoder if there is one.
    name_log_likelihoods: Tensor | None
    # [mentions, kinds], if the linker has the features of the setting.
    kind_logits: Tensor | None


class _CandidateScorer(nn.Module):
    """Scores each candidate, and scores NIL from the mention and the best of its candidates."""

    def __init__(self, pair_width: int, mention_width: int, config: LinkerConfig) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(pair_width, config.width), nn.GELU())
        self.classifier = classifier(config.width, config.dropout)
        self.shortcut = nn.Linear(pair_width, 1)
        self.nil_classifier = nn.Sequential(
            nn.Linear(config.width + mention_width, 64), nn.GELU(), nn.Linear(64, 1)
        )

    def forward(self, pairs: Tensor, mentions: Tensor, batch: LinkerBatch) -> Tensor:
        """[pairs, pair_width] and [mentions, mention_width] -> [mentions, MAX_CANDIDATES + 1]."""
        hidden = self.hidden(pairs)
        scores = (self.classifier(hidden) + self.shortcut(pairs))[:, 0]
        scores = scores.masked_fill(~batch.candidate_mask, MASKED_LOGIT)
        logits = scores.new_full((len(mentions), MAX_CANDIDATES), MASKED_LOGIT)
        logits = logits.index_put((batch.pair_mention, batch.pair_slot), scores)
        nil = self.nil_classifier(torch.cat([max_by_mention(hidden, batch, -1), mentions], 1))
        return torch.cat([logits, nil], 1)


class Ranker(nn.Module):
    def __init__(self, config: LinkerConfig, encoder_width: int, mention_width: int) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.dropout = nn.Dropout(config.dropout)
        self.mention_projection = nn.Linear(mention_width, width)
        self.entity_projection = nn.Sequential(
            nn.Linear(2 * encoder_width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.mention_summary = nn.Linear(width, _SUMMARY_WIDTH)
        self.entity_summary = nn.Linear(width, _SUMMARY_WIDTH)
        self.name_decoder = None
        self.similarity_features: tuple[str, ...] = SIMILARITY_FEATURES
        if config.lstm == "name":
            self.name_decoder = NameDecoder(mention_width, config.lstm_width)
            self.similarity_features += (NAME_LIKELIHOOD,)
        # Similarities count twice, since each comes with its margin.
        of_mention = len(MENTION_FEATURES) + _SUMMARY_WIDTH
        of_pair = len(PRIOR_FEATURES) + of_mention + 2 * _SUMMARY_WIDTH
        of_pair += 2 * len(self.similarity_features)
        of_pair += len(LARGE_KB_FEATURES) * config.large_kb_features
        of_pair += setting.LOCAL_WIDTH * config.setting_features
        self.local_scorer = _CandidateScorer(of_pair, of_mention, config)
        self.global_scorer = None
        if config.coherence:
            self.coherence_projection = nn.Linear(2 * width, 2 * width)
            of_pair += len(VOTE_FEATURES) + 2 * len(COHERENCE_FEATURES)
            of_pair += setting.VOTE_WIDTH * config.setting_features
            # A mention gains one feature, the first round's probability of NIL.
            self.global_scorer = _CandidateScorer(of_pair, of_mention + 1, config)
        self.kind_head = None
        if config.setting_features:
            self.kind_head = setting.KindHead(mention_width, encoder_width)

    def forward(self, pooled: Tensor, mentions: Tensor, batch: LinkerBatch) -> Ranking:
        """Scores every candidate of every mention.

        Args:
            pooled: [mentions, 3, encoder_width], the mean states of each mention, of its context
                and of its chunk.
            mentions: [mentions, mention_width], what a mention's vector is projected from.
            batch: The candidates and their evidence.
        """
        mention, entity = batch.pair_mention, batch.pair_entity
        texts = torch.stack([batch.name_vectors, batch.description_vectors], 1)
        mention_vectors = normalize(self.mention_projection(self.dropout(mentions)), dim=1)
        # A unit vector times the root of its width has values of about 1, as a layer expects.
        entity_inputs = self.dropout(texts.flatten(1)) * texts.shape[2] ** 0.5
        entity_vectors = normalize(self.entity_projection(entity_inputs), dim=1)
        scale = self.config.width**0.5
        mention_summary = self.mention_summary(mention_vectors * scale) * self.config.projection
        entity_summary = self.entity_summary(entity_vectors * scale).index_select(0, entity)

        pair_texts = texts.index_select(0, entity)
        pair_vectors = entity_vectors.index_select(0, entity)
        cosines = normalize(pooled, dim=2).index_select(0, mention) @ pair_texts.transpose(1, 2)
        projected = (mention_vectors.index_select(0, mention) * pair_vectors).sum(1)
        similarities = {"projected": projected * self.config.projection}
        for row, part in enumerate(("mention", "context", "chunk")):
            similarities[f"{part}_to_name"] = cosines[:, row, 0]
            similarities[f"{part}_to_description"] = cosines[:, row, 1]
        name_log_likelihoods = None
        if self.name_decoder is not None:
            names = [one.name for one in batch.entities]
            name_log_likelihoods = self.name_decoder(mentions, names, mention, entity)
            similarities[NAME_LIKELIHOOD] = name_log_likelihoods.exp()

        of_mention = torch.cat([mention_features(batch), mention_summary], 1)
        of_pair = torch.cat(
            [
                prior_features(batch),
                of_mention.index_select(0, mention),
                entity_summary,
                entity_summary * mention_summary.index_select(0, mention),
                with_margins(columns(self.similarity_features, similarities), batch),
            ],
            1,
        )
        later = [large_kb_features(batch)] if self.config.large_kb_features else []
        kind_logits = None
        if self.kind_head is not None:
            kind_logits = self.kind_head(self.dropout(mentions), batch)
            later.append(setting.local_features(kind_logits, batch))
        logits = [self.local_scorer(torch.cat([of_pair, *later], 1), of_mention, batch)]
        if self.global_scorer is not None:
            local = logits[0].detach().softmax(1)
            probability = local[mention, batch.pair_slot]
            coherence = self._coherence(probability, pair_texts, pair_vectors, batch)
            if self.kind_head is not None:
                vote = probability / _group_sizes(batch)
                later.append(setting.vote_features(probability, vote, batch))
            of_pair = torch.cat([of_pair, coherence, *later], 1)
            of_mention = torch.cat([of_mention, local[:, NIL, None]], 1)
            logits.append(logits[0] + self.global_scorer(of_pair, of_mention, batch))
        return Ranking(logits, mention_vectors, entity_vectors, name_log_likelihoods, kind_logits)

    def _coherence(
        self, probability: Tensor, texts: Tensor, vectors: Tensor, batch: LinkerBatch
    ) -> Tensor:
        """How well each candidate fits the likely entities of the chunk's other mentions.

        Args:
            probability: [pairs], from the first round.
            texts: [pairs, 2, encoder_width], the vectors of a candidate's name and description.
            vectors: [pairs, width], a candidate's projection.
            batch: Says which mentions share a group and a chunk.

        Returns:
            [pairs, n]: VOTE_FEATURES, then COHERENCE_FEATURES with their margins.
        """
        mention, group, chunk = batch.pair_mention, batch.mention_group, batch.mention_chunk
        mentions, pairs = len(group), len(mention)
        group_size = _group_sizes(batch)
        # A name has one vote in its chunk, however often it is repeated.
        vote = probability / group_size
        in_group = sum_by(vote, batch.pair_group_entity, pairs)[batch.pair_group_entity]
        in_chunk = sum_by(vote, batch.pair_entity, pairs)[batch.pair_entity]

        def of_other_groups(values: Tensor) -> Tensor:
            """[pairs, n] -> [mentions, n]: the direction of the other groups' expected values."""
            expected = sum_by(values * vote[:, None], mention, mentions)
            whole = sum_by(expected, chunk, len(batch.chunks))[chunk]
            # The large eps keeps a weak sum short, where normalizing would amplify it.
            return normalize(whole - sum_by(expected, group, mentions)[group], dim=1, eps=0.5)

        by_text = (texts * of_other_groups(texts.sum(1)).index_select(0, mention)[:, None]).sum(2)
        expected = sum_by(vectors * probability[:, None], mention, mentions)
        adjacent = (chunk[1:] == chunk[:-1])[:, None]
        following = pad(expected[1:] * adjacent, (0, 0, 0, 1))
        preceding = pad(expected[:-1] * adjacent, (0, 0, 1, 0))
        others = torch.cat([of_other_groups(vectors), (following + preceding) / 2], 1)
        others = (others + self.coherence_projection(others)).index_select(0, mention)
        by_projection = (others.unflatten(1, (2, -1)) * vectors[:, None]).sum(2)
        features = {
            "probability": probability,
            "mean_in_group": in_group,
            "sum_in_other_groups": (in_chunk - in_group).clamp(0, 1),
            "mean_in_group_less_own": in_group - probability,
            "log_group_size": group_size.log(),
            "name_to_other_groups": by_text[:, 0],
            "description_to_other_groups": by_text[:, 1],
            "projection_to_other_groups": by_projection[:, 0],
            "projection_to_neighbours": by_projection[:, 1],
        }
        similarities = with_margins(columns(COHERENCE_FEATURES, features), batch)
        return torch.cat([columns(VOTE_FEATURES, features), similarities], 1)


def _group_sizes(batch: LinkerBatch) -> Tensor:
    """[pairs]: how many mentions in its chunk have the same key."""
    group = batch.mention_group
    return sum_by(torch.ones_like(group).float(), group, len(group))[group][batch.pair_mention]
