"""Going on from a trained model, without spoiling it."""

from pathlib import Path
from typing import Any

from newslink.models.core.errors import UserError
from newslink.models.registry.model_folder import CARD, Kind, read_card
from newslink.models.registry.selection import SHIPPED

# With fewer names, chance decides which of two models scores higher.
LEAST_DEV_NAMES = 200
# The defaults are for layers that start at random, and would undo what these have learnt.
_GENTLE_SCHEDULE = {"learning_rate": 2e-4, "encoder_learning_rate": 3e-5}


def model_folder(name: str) -> Path:
    """A folder, or else the shipped model of that name."""
    shipped = {card.parent.name: card.parent for card in SHIPPED.glob(f"*/{CARD}")}
    if Path(name).is_dir():
        return Path(name)
    if name not in shipped:
        raise UserError(f"{name} is neither a folder nor one of: {', '.join(sorted(shipped))}")
    return shipped[name]


def with_inherited_model(settings: Any, kind: Kind) -> Any:
    """A config that has `start_from` and names no encoder takes that model's shape."""
    start = settings.get("start_from") if isinstance(settings, dict) else None
    if not isinstance(start, str):
        return settings
    model, schedule = settings.get("model", {}), settings.get("schedule", {})
    if not (isinstance(model, dict) and isinstance(schedule, dict)) or "encoder" in model:
        return settings
    inherited = read_card(model_folder(start), kind).config
    return settings | {"model": inherited | model, "schedule": _GENTLE_SCHEDULE | schedule}


def check_dev_size(start_from: str | None, names: int) -> None:
    if start_from and names < LEAST_DEV_NAMES:
        raise UserError(
            f"the dev sets have {names:,} labelled names, and it takes {LEAST_DEV_NAMES} to tell "
            f"whether training makes {start_from} better or worse; label more, or correct single "
            "names with `newslink review`"
        )
