"""What a planner hands to the loop: the work of one commit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from newslink.models.core import files
from newslink.transforms.sources.spool import SpooledUnits
from newslink.transforms.sources.units import SourceRange, Unit
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.history import Arrival
from newslink.transforms.store.state import CommitRecord, SourceState
from newslink.transforms.tally import Tally


@dataclass(frozen=True)
class PlannedTask:
    ranges: Sequence[SourceRange]
    units: SpooledUnits


class Plan:
    """A source's ranges are in order. `sources` are set before the ranges advance them.

    A plan that `repeats` records, which are in the tables already, advances no source.
    """

    def __init__(self, folder: OutputFolder, *, repeats: bool = False) -> None:
        self.repeats = repeats
        self.tasks: list[PlannedTask] = []
        self.sources: dict[str, SourceState] = {}
        self.arrivals: dict[str, list[Arrival]] = {}
        self._folder = folder
        self._spool: files.Place | None = None

    @property
    def ranges(self) -> list[SourceRange]:
        return [] if self.repeats else [each for task in self.tasks for each in task.ranges]

    def add_task(self, units: Sequence[Unit]) -> None:
        self._spool = self._spool or self._folder.scratch()
        spooled = SpooledUnits.write(self._spool / str(len(self.tasks)), units)
        self.tasks.append(PlannedTask([unit.range for unit in units], spooled))

    def remove_spool(self) -> None:
        if self._spool:
            files.remove(self._spool)


class Planner(Protocol):
    """Its methods are called from more than one thread, but never at the same time."""

    def plan(self, *, wait: bool) -> Plan | None:
        """The work that follows `Job.planned`.

        With `wait`, all earlier plans are committed, and None ends the job. Without it, workers
        are still busy, and None means only that no work is ready yet.
        """

    def committed(self, record: CommitRecord, tally: Tally) -> None:
        """The oldest plan that was outstanding is now durable and in view."""
