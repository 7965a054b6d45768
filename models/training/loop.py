"""The training loop: seeded, resumable, and stopped early on the dev score."""

import json
import random
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import safetensors
import safetensors.torch
import torch
from pydantic import PositiveFloat, PositiveInt, ValidationError
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.models.core.settings import Settings
from newslink.models.registry.weights import trained_weights
from newslink.models.runtime.device import Runtime

CHECKPOINT = "checkpoint.safetensors"
_CHECKPOINT_FORMAT = "1"
# A model that scores less on its own dev set is of no use.
_LEAST_SCORE = 0.25

Examples = TypeVar("Examples")


class Schedule(Settings):
    seed: int = 0
    epochs: PositiveInt = 5
    # Epochs without a better dev score before training stops.
    patience: PositiveInt = 3
    batch_tokens: PositiveInt = 1024
    # If set, a batch is this many examples, whatever their length.
    batch_size: PositiveInt | None = None
    encoder_learning_rate: PositiveFloat = 1e-3
    learning_rate: PositiveFloat = 1e-3
    weight_decay: float = 0.01
    checkpoint_seconds: float = 120


class TrainingTask(Protocol[Examples]):
    """What `fit` needs to train a network. `Examples` is the type of one batch."""

    network: nn.Module

    def batches(self, rng: random.Random) -> Sequence[Examples]: ...

    def loss(self, batch: Examples) -> Tensor: ...

    def dev_scores(self) -> dict[str, float]: ...

    def save(self, folder: Path) -> None: ...


@dataclass
class _TrainingPosition:
    epoch: int = 0
    step: int = 0
    best_score: float = -1.0
    best_epoch: int = 0

    def has_stalled(self, patience: int) -> bool:
        """A network may take several epochs to find its first name."""
        return self.best_score > _LEAST_SCORE and self.epoch - self.best_epoch >= patience


def fit(
    task: TrainingTask[Examples],
    schedule: Schedule,
    runtime: Runtime,
    output: Path,
    recipe: Settings,
    *,
    is_trained: bool = False,
) -> float:
    """Keeps the best model in `output` and returns its mean dev score.

    `recipe` identifies the configuration, so that a checkpoint is never resumed under another.
    A network that `is_trained` already is kept as it is, unless an epoch beats it.
    """
    optimizer = _optimizer(task.network, schedule)
    peaks = [group["lr"] for group in optimizer.param_groups]
    scaler = torch.amp.GradScaler(runtime.device.type, enabled=runtime.numbers == "fp16")
    output.mkdir(parents=True, exist_ok=True)
    checkpoint = _Checkpoint(output / CHECKPOINT, recipe, task.network, optimizer)
    at = checkpoint.restore()
    console = Console(stderr=True, markup=False, soft_wrap=True)

    def keep_if_best(heading: str) -> None:
        task.network.eval()
        scores = task.dev_scores()
        report = ", ".join(f"{name} {100 * score:.2f}" for name, score in scores.items())
        console.print(f"{heading}; dev: {report}")
        if (score := sum(scores.values()) / len(scores)) > max(at.best_score, _LEAST_SCORE):
            at.best_score, at.best_epoch = score, at.epoch
            task.save(output)
        checkpoint.save(at)

    if is_trained and at == _TrainingPosition():
        keep_if_best("before training")
    while at.epoch < schedule.epochs and not at.has_stalled(schedule.patience):
        batches = task.batches(random.Random(f"{schedule.seed} {at.epoch}"))
        task.network.train()
        began = saved = time.monotonic()
        losses = []
        label = f"epoch {at.epoch + 1}/{schedule.epochs}"
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            line = bar.add_task(label, total=len(batches), completed=at.step)
            while at.step < len(batches):
                # The rate rises over the first 5% of the steps, and then falls to zero.
                done = (at.epoch + (at.step + 0.5) / len(batches)) / schedule.epochs
                for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                    group["lr"] = peak * min(done / 0.05, (1 - done) / 0.95)
                torch.manual_seed(hash((schedule.seed, at.epoch, at.step)))
                losses.append(_step(task.loss(batches[at.step]), optimizer, scaler))
                at.step += 1
                bar.advance(line)
                if time.monotonic() - saved > schedule.checkpoint_seconds:
                    checkpoint.save(at)
                    saved = time.monotonic()
                    recent = torch.stack(losses[-50:]).mean()
                    console.print(f"{label}, step {at.step}/{len(batches)}: loss {recent:.4f}")
        at.epoch, at.step = at.epoch + 1, 0
        keep_if_best(f"{label} took {time.monotonic() - began:.0f} s")
    if at.best_score <= _LEAST_SCORE:
        checkpoint.path.unlink()
        raise UserError(
            f"no epoch passed a dev F1 of {100 * _LEAST_SCORE:.0f}, so no model was saved; "
            "give more labelled text or more `schedule.epochs`, or name a model in `start_from`"
        )
    if not at.best_epoch:
        console.print("No epoch did better on dev, so the weights are those that it started from.")
    return at.best_score


def _step(loss: Tensor, optimizer: torch.optim.Optimizer, scaler: torch.amp.GradScaler) -> Tensor:
    optimizer.zero_grad()
    scaler.scale(loss).backward()
    scaler.unscale_(optimizer)
    nn.utils.clip_grad_norm_([p for group in optimizer.param_groups for p in group["params"]], 1.0)
    scaler.step(optimizer)
    scaler.update()
    return loss.detach()


def _optimizer(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    groups: dict[float, list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            in_encoder = name.startswith("encoder.")
            rate = schedule.encoder_learning_rate if in_encoder else schedule.learning_rate
            # A CRF's transition scores start at zero and must grow as large as the tag scores,
            # which takes a higher rate.
            groups.setdefault(10 * rate if ".crf." in name else rate, []).append(parameter)
    return torch.optim.AdamW(
        [{"params": parameters, "lr": rate} for rate, parameters in groups.items()],
        betas=(0.9, 0.98),
        weight_decay=schedule.weight_decay,
        fused=True,
    )


@dataclass
class _Checkpoint:
    """The trained weights, the optimizer's state and the position in the run.

    The optimizer's state is stored by each parameter's index, so the order in which a network
    makes its layers is part of this format.
    """

    path: Path
    recipe: Settings
    network: nn.Module
    optimizer: torch.optim.Optimizer

    def save(self, at: _TrainingPosition) -> None:
        tensors = dict(trained_weights(self.network))
        for index, state in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        notes = {
            "format": _CHECKPOINT_FORMAT,
            "recipe": self.recipe.model_dump_json(),
            "at": json.dumps(asdict(at)),
        }
        on_host = {name: value.cpu().contiguous() for name, value in tensors.items()}
        files.write(self.path, safetensors.torch.save(on_host, notes), durable=True)

    def restore(self) -> _TrainingPosition:
        if not self.path.exists():
            return _TrainingPosition()
        with safetensors.safe_open(self.path, "pt") as stored:
            notes = stored.metadata()
        if notes["format"] != _CHECKPOINT_FORMAT or not self._is_recipe(notes["recipe"]):
            raise UserError(f"{self.path} is from another config; delete it or change --output")
        tensors = safetensors.torch.load_file(self.path)
        for name, value in trained_weights(self.network).items():
            value.copy_(tensors.pop(name))
        whole = self.optimizer.state_dict()
        for key, value in tensors.items():
            index, name = key.split("/")
            whole["state"].setdefault(int(index), {})[name] = value
        self.optimizer.load_state_dict(whole)
        return _TrainingPosition(**json.loads(notes["at"]))

    def _is_recipe(self, stored: str) -> bool:
        """Compared after parsing, so that a setting added since then takes its default."""
        try:
            return type(self.recipe).model_validate_json(stored) == self.recipe
        except ValidationError:
            return False
