"""What a stream reads, and in what batches."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

Start = Literal["earliest", "latest"] | datetime


@dataclass(frozen=True, kw_only=True)
class StreamOptions:
    brokers: str
    topics: tuple[str, ...]
    # By default, one that is named after the output folder.
    group: str | None = None
    start: Start = "earliest"
    until_caught_up: bool = False
    id_from_key: bool = False
    output_topic: str | None = None
    schema_registry: str | None = None
    stall_seconds: float = 1800
    accept_data_loss: bool = False
    max_reject_rate: float = 0.5
    batch_size: int = 256
    batch_seconds: float = 0.25
    metrics_address: str | None = None
    upkeep: bool = False
    expire_after: timedelta | None = None
