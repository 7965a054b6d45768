"""Saves and loads the trained part of a network. The frozen part comes from its base encoder."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

import safetensors
import safetensors.torch
from pydantic import BaseModel
from torch import Tensor, nn

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.models.encoders.compact_weights import compact, expand
from newslink.models.encoders.lora import LoraLinear
from newslink.models.encoders.packed import Encoder
from newslink.models.registry.model_folder import (
    CARD,
    COMPACT_WEIGHTS,
    WEIGHTS,
    Kind,
    ModelCard,
    read_card,
)
from newslink.models.registry.stored_names import stored_name
from newslink.models.runtime.fused_layer import input_steps

_RANGES = "input_ranges."
_NUMBER = re.compile(r"\d+")


def trained_weights(network: nn.Module) -> dict[str, Tensor]:
    """The trainable parameters' own data, under the names that they are stored by."""
    trained = ((path, value) for path, value in network.named_parameters() if value.requires_grad)
    return {stored_name(path): value.data for path, value in trained}


def save_model(folder: Path, kind: Kind, config: BaseModel, network: nn.Module) -> None:
    weights = safetensors.torch.save(
        {name: value.cpu().half().contiguous() for name, value in trained_weights(network).items()}
    )
    _write(folder, kind, config, weights, 1)


def save_compact_model(
    folder: Path, kind: Kind, config: BaseModel, network: nn.Module, ranges: Mapping[str, Tensor]
) -> None:
    """Rounds the weights to about six bits, and stores the encoder's `input_ranges` with them."""
    ranges = {path: value.half().float() for path, value in ranges.items()}
    weights = trained_weights(network) | {_RANGES + path: value for path, value in ranges.items()}
    # Rounded as the fused layer will round them, these weights lose nothing more when they load.
    columns = {
        stored_name(f"encoder.{path}.weight"): input_steps(value)
        for path, value in ranges.items()
        if not path.endswith("feed_forward_out")
    }
    _write(folder, kind, config, compact(weights, columns=columns), 2)


def _write(folder: Path, kind: Kind, config: BaseModel, weights: bytes, version: int) -> None:
    digest = hashlib.sha256(config.model_dump_json().encode() + weights).hexdigest()[:16]
    settings = config.model_dump(mode="json")
    card = ModelCard(format=version, kind=kind, digest=digest, config=settings)
    folder.mkdir(parents=True, exist_ok=True)
    files.write(folder / (COMPACT_WEIGHTS if version == 2 else WEIGHTS), weights, durable=True)
    files.write(folder / CARD, f"{card.model_dump_json(indent=2)}\n".encode(), durable=True)


def load_weights(folder: Path, network: nn.Module) -> None:
    stored, wanted = _read(folder), trained_weights(network)
    ranges = _take_ranges(stored)
    if {n: value.shape for n, value in stored.items()} != {n: v.shape for n, v in wanted.items()}:
        raise UserError(f"the weights in {folder} do not fit the model's configuration")
    for name, value in wanted.items():
        value.copy_(stored[name])
    encoder = network.encoder
    assert isinstance(encoder, Encoder)
    encoder.input_ranges = ranges


def warm_start(folder: Path, network: nn.Module) -> set[str]:
    """Loads the weights of a model that may have other layers, or lack a layer's last inputs.

    New inputs start with no effect. Returns the names of the weights that were not there at all.
    """
    stored, wanted = _read(folder), trained_weights(network)
    _take_ranges(stored)
    # Fully tuned layers cannot become adapters, so the encoder then starts as it was pretrained.
    if any(isinstance(module, LoraLinear) for module in network.modules()) and (
        read_card(folder).config["encoder"]["tuning"] == "full"
    ):
        stored = {n: v for n, v in stored.items() if n in wanted or not n.startswith("encoder.")}
    # Only layers and heads, which are numbered, may be left out.
    if not {_NUMBER.sub("", name) for name in stored} <= {_NUMBER.sub("", name) for name in wanted}:
        raise UserError(f"the weights in {folder} do not fit the model's configuration")
    for name in stored.keys() & wanted.keys():
        value, target = stored[name], wanted[name]
        inputs = value.shape[-1]
        if target.shape[:-1] != value.shape[:-1] or target.shape[-1] < inputs:
            raise UserError(f"the weights in {folder} do not fit the model's configuration")
        target.zero_()[..., :inputs] = value
    return wanted.keys() - stored.keys()


def _read(folder: Path) -> dict[str, Tensor]:
    is_compact = read_card(folder).format == 2
    path = folder / (COMPACT_WEIGHTS if is_compact else WEIGHTS)
    try:
        return expand(path) if is_compact else safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise UserError(f"cannot read {path}: {error}") from error


def _take_ranges(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    names = [name for name in stored if name.startswith(_RANGES)]
    return {name.removeprefix(_RANGES): stored.pop(name) for name in names}
