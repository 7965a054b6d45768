"""Trains a linker."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from newslink.models.encoders.config import Settings
from newslink.models.linking.batch import collate
from newslink.models.linking.config import Calibration, LinkerConfig
from newslink.models.linking.decisions import DEFAULT_MIN_LINK_SCORE, logit
from newslink.models.linking.linker import Linker
from newslink.models.runtime import Runtime
from newslink.models.text.chunks import Chunker
from newslink.models.training import link_losses
from newslink.models.training.batching import random_batches
from newslink.models.training.frozen import RememberedEncoder
from newslink.models.training.joining import encode_joined
from newslink.models.training.link_data import (
    UNLABELLED,
    Example,
    LinkData,
    LinkSet,
    LinkTrainingData,
    read_links,
)
from newslink.models.training.loop import Schedule, fit
from newslink.models.weights import load_weights, save_model


class LinkerRecipe(Settings):
    model: LinkerConfig
    train: tuple[LinkTrainingData, ...] = Field(min_length=1)
    dev: tuple[LinkData, ...] = Field(min_length=1)
    schedule: Schedule = Schedule()
    negatives: Literal["none", "random", "hard"] = "hard"
    contrastive_weight: float = 0.2
    span_weight: float = 0.5
    # The share of batches that are joined into chunks of up to the model's full length.
    join_articles: float = 0.1
    # A trained English recognizer. It gives types to untyped links, and finds the dev sets'
    # names, so that scores are calibrated on its mistakes too. Without it gold spans are used.
    recognizer: str | None = None
    # A trained linker of the same shape, to go on from.
    start_from: str | None = None


def train_linker(recipe: LinkerRecipe, data: Path, output: Path, runtime: Runtime) -> float:
    torch.manual_seed(recipe.schedule.seed)
    task = _LinkerTask(recipe, data, runtime)
    return fit(task, recipe.schedule, runtime, output, recipe.model_dump_json())


# Each with its `hide_rare_answers`.
_Drawn = list[tuple[Example, float]]


class _LinkerTask:
    def __init__(self, recipe: LinkerRecipe, data: Path, runtime: Runtime) -> None:
        self.recipe = recipe
        self.linker = Linker(recipe.model, runtime)
        self.network: nn.Module = self.linker.network
        if recipe.start_from:
            load_weights(Path(recipe.start_from), self.network)
        runtime.prepare(self.network, training=True)
        if recipe.model.encoder.tuning == "frozen":
            identity = recipe.model.model_dump_json(include={"encoder", "attention_window"})
            self.network.encoder = RememberedEncoder(self.linker.network.encoder, identity)
        self.linker.vectors.capacity = 2_000_000
        chunker = Chunker(self.linker.tokenizer, recipe.model.max_tokens)

        def read(source: LinkData) -> LinkSet:
            return read_links(source, data, chunker, recipe.recognizer, runtime)

        self.train = [(source, read(source)) for source in recipe.train]
        self.dev = [(source, read(source)) for source in recipe.dev]
        self.calibration = Calibration()
        # In large batches, which is several times quicker than as they turn up.
        entities = {
            entity
            for _, links in self.train
            for example in links.examples
            for found in example.problem.candidates
            for entity in found.entities
        }
        texts = sorted({text for one in entities for text in (one.name, one.description or "")})
        for start in range(0, min(len(texts), self.linker.vectors.capacity), 20_000):
            self.linker.vectors(texts[start : start + 20_000])

    def batches(self, rng: random.Random) -> list[_Drawn]:
        drawn = [
            (example, source.hide_rare_answers)
            for source, links in self.train
            for example in links.examples
            for _ in range(int(source.share + rng.random()))
        ]
        lengths = [len(example.problem.chunk.ids) for example, _ in drawn]
        batches = random_batches(drawn, lengths, self.recipe.schedule, rng)
        return rng.sample(batches, len(batches))

    def loss(self, drawn: _Drawn) -> Tensor:
        recipe, network, runtime = self.recipe, self.linker.network, self.linker.runtime
        examples = [example for example, _ in drawn]
        batch = collate([one.problem for one in examples], self.linker.vectors, runtime.device)
        pairs = [
            entity.id == answer
            for example in examples
            for answer, found in zip(example.answers, example.problem.candidates, strict=True)
            for entity in found.entities
        ]
        right = torch.tensor(pairs, dtype=torch.bool, device=runtime.device)
        labelled = [answer != UNLABELLED for example in examples for answer in example.answers]
        rates = torch.tensor([rate for _, rate in drawn], device=runtime.device)
        link_losses.hide_evidence(batch, right, rates)
        if torch.rand(()) < recipe.join_articles:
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
        if network.spans is not None and any(example.complete for example in examples):
            spans = link_losses.span_loss(network.spans, states, packing, examples, batch)
            loss = loss + recipe.span_weight * spans
        return loss / max(32, sum(labelled))

    def dev_scores(self) -> dict[str, float]:
        """Also fits the calibration, which `save` stores."""
        outcomes = [
            torch.tensor([*self._outcomes(links.examples)]).view(-1, 4) for _, links in self.dev
        ]
        weights = _fit_logistic(outcomes)
        self.calibration = Calibration(link=weights[0], ner=weights[1], bias=weights[2])
        scores = {}
        for (source, links), rows in zip(self.dev, outcomes, strict=True):
            linked = (rows[:, :3] @ torch.tensor(weights)).sigmoid() >= DEFAULT_MIN_LINK_SCORE
            name = " ".join(Path(part).name.partition(".")[0] for part in (source.path, source.kb))
            scores[name] = float(
                2 * rows[linked, 3].sum() / max(1, int(linked.sum()) + links.links_in_kb)
            )
        return scores

    def _outcomes(self, examples: Sequence[Example]) -> Iterator[tuple[float, float, float, float]]:
        """For each best candidate: the calibration's three inputs, and whether it is right."""
        ranked = self.linker.rank([example.problem for example in examples])
        for example, rows in zip(examples, ranked, strict=True):
            problem = example.problem
            for name, found, answer, row in zip(
                problem.names, problem.candidates, example.answers, rows, strict=True
            ):
                if found.entities and answer != UNLABELLED:
                    best = int(row[:-1].argmax())
                    right = found.entities[best].id == answer
                    yield logit(float(row[best])), logit(name.score), 1.0, float(right)

    def save(self, folder: Path) -> None:
        config = self.recipe.model.model_copy(update={"calibration": self.calibration})
        save_model(folder, "linker", config, self.network)


def _fit_logistic(outcomes: list[Tensor]) -> list[float]:
    """By Newton's method, with the sets counting alike and a pull towards no change."""
    rows = torch.cat(outcomes).double()
    inputs, right = rows[:, :3], rows[:, 3]
    shares = torch.cat([torch.full((len(own),), len(rows) / max(1, len(own))) for own in outcomes])
    unchanged = torch.tensor([1.0, 0.0, 0.0], dtype=torch.float64)
    weights = torch.zeros_like(unchanged)
    for _ in range(25):
        guess = (inputs @ weights).sigmoid()
        gradient = inputs.T @ (shares * (guess - right)) + 10 * (weights - unchanged)
        curvature = inputs.T * (shares * guess * (1 - guess)) @ inputs + 10 * torch.eye(3)
        weights -= torch.linalg.solve(curvature, gradient)
    return [round(weight, 4) for weight in weights.tolist()]
