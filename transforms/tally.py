"""The counts and times that travel with articles, and add up to a run's summary."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    """Counts for a batch of articles, a commit or a run."""

    documents: int = 0
    mentions: int = 0
    linked: int = 0
    characters: int = 0
    rejects: Counter[str] = field(default_factory=Counter)
    warnings: Counter[str] = field(default_factory=Counter)
    columns: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def records(self) -> int:
        return self.documents + self.rejects.total()

    def spend(self, stage: str, seconds: float) -> None:
        self.seconds[stage] = self.seconds.get(stage, 0.0) + seconds

    def add(self, other: "Tally") -> None:
        self.documents += other.documents
        self.mentions += other.mentions
        self.linked += other.linked
        self.characters += other.characters
        self.rejects += other.rejects
        self.warnings += other.warnings
        self.columns += other.columns
        for stage, seconds in other.seconds.items():
            self.spend(stage, seconds)
