"""Which models and KB to annotate with, and where to run them."""

from dataclasses import dataclass
from typing import Literal

Device = Literal["auto", "cpu", "cuda"]
Preset = Literal["fast", "accurate"]
MentionFinder = Literal["crf", "span"]
Precision = Literal["auto", "fp32"]


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """The MODEL options of the command line. Hashable, so that workers can cache by them."""

    kb: str | None = None
    lang: str | None = None
    device: Device = "auto"
    preset: Preset = "fast"
    min_link_score: float | None = None
    # Pairs of a language and a recognizer's name or folder.
    ner_models: tuple[tuple[str, str], ...] = ()
    # Pairs of a language and a linker's folder.
    link_models: tuple[tuple[str, str], ...] = ()
    mentions: MentionFinder = "crf"
    precision: Precision = "auto"
    # Filled in by a job, so that all workers of a batch use the same versions.
    kb_version: str | None = None
    model_version: str | None = None
