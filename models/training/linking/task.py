"""Trains a linker."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from newslink.models.core.settings import Settings
from newslink.models.ranking.batch import collate
from newslink.models.ranking.config import Calibration, LinkerConfig
from newslink.models.ranking.entity_vectors import EntityVectors
from newslink.models.ranking.linker import Linker
from newslink.models.registry.model_folder import read_card
from newslink.models.registry.weights import save_model, trained_weights, warm_start
from newslink.models.resolution.calibration import DEFAULT_MIN_LINK_SCORE, link_scores
from newslink.models.resolution.ranked_names import RankedNames
from newslink.models.resolution.rules import apply_link_rules
from newslink.models.runtime.device import Runtime
from newslink.models.text.chunks import Chunker
from newslink.models.training.batching import random_batches
from newslink.models.training.cached_encoder import CachedEncoder
from newslink.models.training.fine_tuning import check_dev_size, model_folder, with_inherited_model
from newslink.models.training.linking import losses as link_losses
from newslink.models.training.linking.calibration import Outcome, fit_calibration
from newslink.models.training.linking.data import (
    NIL,
    UNLABELLED,
    WRONG_SPAN,
    Example,
    LinkData,
    LinkSet,
    LinkTrainingData,
    read_links,
)
from newslink.models.training.linking.joining import encode_joined
from newslink.models.training.loop import Schedule, fit


class LinkerRecipe(Settings):
    model: LinkerConfig
    train: tuple[LinkTrainingData, ...] = Field(min_length=1)
    dev: tuple[LinkData, ...] = Field(min_length=1)
    schedule: Schedule = Schedule()
    negatives: Literal["none", "random", "hard"] = "hard"
    contrastive_weight: float = 0.2
    kind_weight: float = 0.2
    span_weight: float = 0.5
    # Whether the span heads learn to find NIL names too.
    nil_spans: bool = True
    # The share of batches that are joined into chunks of up to the model's full length.
    join_articles: float = 0.1
    # A trained English recognizer. It gives types to untyped links, and finds the dev sets'
    # names, so that scores are calibrated on its mistakes too. Without it gold spans are used.
    recognizer: str | None = None
    # A trained linker whose weights training starts from. It may lack some features or layers.
    start_from: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, settings: Any) -> Any:
        return with_inherited_model(settings, "linker")


def train_linker(recipe: LinkerRecipe, data: Path, output: Path, runtime: Runtime) -> float:
    runtime = runtime.for_training(recipe.model.encoder)
    torch.manual_seed(recipe.schedule.seed)
    task = _LinkerTask(recipe, data, runtime)
    return fit(task, recipe.schedule, runtime, output, recipe, is_trained=bool(recipe.start_from))


_TEXTS_TO_IMITATE = 12_000
# Fewer hold too few of the rare mistakes that high scores must allow for.
_LEAST_NAMES_TO_CALIBRATE = 800


class _Drawn(NamedTuple):
    """A batch. Each example comes with its source's `hide_rare_answers`."""

    examples: list[tuple[Example, float]]
    is_joined: bool


def _entity_texts(examples: Sequence[Example]) -> list[str]:
    entities = (e for one in examples for found in one.mentions.candidates for e in found.entities)
    return sorted({text for e in entities for text in (e.name, e.description) if text})


class _LinkerTask:
    def __init__(self, recipe: LinkerRecipe, data: Path, runtime: Runtime) -> None:
        self.recipe = recipe
        self.linker = Linker(recipe.model, runtime)
        self.network: nn.Module = self.linker.network
        untrained = set(trained_weights(self.network))
        if recipe.start_from:
            untrained = warm_start(model_folder(recipe.start_from), self.network)
        runtime.prepare(self.network, training=True)
        if recipe.model.encoder.tuning == "frozen":
            identity = recipe.model.model_dump_json(include={"encoder", "attention_window"})
            self.network.encoder = CachedEncoder(self.linker.network.encoder, identity)
        chunker = Chunker(
            self.linker.tokenizer, recipe.model.max_tokens, by_word=recipe.model.tokenize_by_word
        )

        def read(source: LinkData) -> LinkSet:
            return read_links(source, data, chunker, recipe.recognizer, runtime)

        self.dev = [(source, read(source)) for source in recipe.dev]
        answers = [a for _, links in self.dev for one in links.documents for a in one.answers]
        labelled = len(answers) - answers.count(UNLABELLED)
        check_dev_size(recipe.start_from, labelled)
        self.train = [(source, read(source)) for source in recipe.train]
        self.calibration = Calibration()
        self._keeps_calibration = bool(recipe.start_from) and labelled < _LEAST_NAMES_TO_CALIBRATE
        if recipe.start_from:
            start = read_card(model_folder(recipe.start_from)).config
            self.calibration = LinkerConfig.model_validate(start).calibration
        bag_of_words = self.linker.network.bag_of_words
        if bag_of_words and any(name.startswith("bag_of_words.") for name in untrained):
            examples = [one for _, links in self.train for one in links.examples]
            ids = torch.from_numpy(np.concatenate([one.arrays.chunk.ids for one in examples]))
            counts = ids.bincount(minlength=len(bag_of_words.log_weights))
            texts = _entity_texts(examples)
            sample = random.Random(0).sample(texts, min(len(texts), _TEXTS_TO_IMITATE))
            bag_of_words.initialize(counts, self.linker.untuned_encoder(layers=None), sample)

    def batches(self, rng: random.Random) -> list[_Drawn]:
        drawn = [
            (example, source.hide_rare_answers)
            for source, links in self.train
            for example in links.examples
            for _ in range(int(source.share + rng.random()))
        ]
        self._encode_entities([example for example, _ in drawn])
        lengths = [len(example.mentions.chunk.ids) for example, _ in drawn]
        apart = random_batches(drawn, lengths, self.recipe.schedule, rng)
        rng.shuffle(apart)
        joined_count = round(len(apart) * self.recipe.join_articles)
        batches = [_Drawn(batch, is_joined=False) for batch in apart[joined_count:]]
        # It takes several batches to fill a chunk.
        size = max(1, self.recipe.model.max_tokens // self.recipe.schedule.batch_tokens)
        for start in range(0, joined_count, size):
            joined = [
                one for batch in apart[start : min(start + size, joined_count)] for one in batch
            ]
            batches.append(_Drawn(joined, is_joined=True))
        return rng.sample(batches, len(batches))

    def _encode_entities(self, examples: Sequence[Example]) -> None:
        """Fills the cache of entity vectors in large batches, which is several times quicker."""
        if isinstance(vectors := self.linker.vectors, EntityVectors):
            vectors.capacity = 2_000_000
            texts = _entity_texts(examples)
            for start in range(0, min(len(texts), vectors.capacity), 20_000):
                vectors(texts[start : start + 20_000])

    def loss(self, drawn: _Drawn) -> Tensor:
        recipe, network, runtime = self.recipe, self.linker.network, self.linker.runtime
        examples = [example for example, _ in drawn.examples]
        batch = collate([one.arrays for one in examples], self.linker.vectors, runtime.device)
        pairs = [
            entity.id == answer
            for example in examples
            for answer, found in zip(example.answers, example.mentions.candidates, strict=True)
            for entity in found.entities
        ]
        right = torch.tensor(pairs, dtype=torch.bool, device=runtime.device)
        answers = [answer for example in examples for answer in example.answers]
        labelled = [answer != UNLABELLED for answer in answers]
        rates = torch.tensor([rate for _, rate in drawn.examples], device=runtime.device)
        link_losses.hide_evidence(batch, right, rates)
        if drawn.is_joined:
            states, packing = encode_joined(network, batch.chunks, runtime)
        else:
            states, packing = network.encode(batch.chunks, runtime)
        ranking = network.rank(states, packing, batch)
        judged = torch.tensor(labelled, device=runtime.device)
        loss = link_losses.ranking_loss(ranking, batch, right, judged)
        if recipe.negatives != "none" and any(pairs):
            contrast = link_losses.contrastive_loss(
                ranking, batch, right, hard=recipe.negatives == "hard"
            )
            loss = loss + recipe.contrastive_weight * contrast
        if ranking.kind_logits is not None:
            kinds = link_losses.kind_loss(ranking.kind_logits, batch, right)
            loss = loss + recipe.kind_weight * kinds
        if network.spans is not None and any(example.complete for example in examples):
            wanted = judged.new_tensor([recipe.nil_spans or answer != NIL for answer in answers])
            spans = link_losses.span_loss(network.spans, states, packing, examples, batch, wanted)
            loss = loss + recipe.span_weight * spans
        return loss / max(32, sum(labelled))

    def dev_scores(self) -> dict[str, float]:
        """Also fits the calibration, which `save` stores."""
        outcomes = [[*self._outcomes(links)] for _, links in self.dev]
        if not self._keeps_calibration:
            self.calibration = fit_calibration(outcomes, [source.weight for source, _ in self.dev])
        scores = {}
        for (source, links), own in zip(self.dev, outcomes, strict=True):
            linked = [
                one.is_right
                for one in own
                if link_scores([(one.entity, one.probability)], one.name, self.calibration)[0]
                >= DEFAULT_MIN_LINK_SCORE
            ]
            name = " ".join(Path(part).name.partition(".")[0] for part in (source.path, source.kb))
            scores[name] = 2 * sum(linked) / max(1, len(linked) + links.links_in_kb)
        return scores

    def _outcomes(self, links: LinkSet) -> Iterator[Outcome]:
        """After the link rules, so that calibration sees what users get."""
        ranked_chunks = self.linker.rank([example.arrays for example in links.examples])
        rows = itertools.chain.from_iterable(ranked_chunks)
        for document in links.documents:
            own = [next(rows)[: len(found.entities)] for found in document.names.by_name]
            ranked = apply_link_rules(
                RankedNames(document.text, document.cues, document.names, own)
            )
            for index, answer in enumerate(document.answers):
                root = ranked.root(index)
                if answer != UNLABELLED and len(row := ranked.probabilities[root]):
                    entity = ranked.candidates(root).entities[int(row.argmax())]
                    verdict = answer != WRONG_SPAN, entity.id == answer
                    yield Outcome(ranked.names[root], entity, float(row.max()), *verdict)

    def save(self, folder: Path) -> None:
        seen = Counter(one.lang for _, links in self.train for one in links.documents)
        # A few stray articles teach it no language.
        learnt = tuple(sorted(lang for lang, count in seen.items() if count >= seen.total() / 20))
        fitted = {
            "calibration": self.calibration,
            "languages": self.recipe.model.languages or learnt,
        }
        config = self.recipe.model.model_copy(update=fitted)
        save_model(folder, "linker", config, self.network)
