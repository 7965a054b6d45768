"""Annotates stored documents again, and adds the results as new versions."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from newslink.models.core.options import ModelOptions
from newslink.models.core.records import Document, Reject
from newslink.pipeline.jobs.loop import Job
from newslink.pipeline.jobs.options import JobOptions
from newslink.pipeline.jobs.plan import Plan
from newslink.pipeline.jobs.relink.choice import Wanted, choose
from newslink.transforms.batches import BATCH_ARTICLES, BATCH_CHARACTERS, characters
from newslink.transforms.sources.units import OpenSource, SourceRange
from newslink.transforms.store.attempt import TableChange
from newslink.transforms.store.state import CommitRecord, check_output_folder
from newslink.transforms.tally import Tally

TASKS_A_WORKER = 2


@dataclass(frozen=True)
class StoredUnit:
    document: Document

    @property
    def range(self) -> SourceRange:
        position = self.document.position
        return SourceRange(self.document.source, position, position + 1)

    def read(self, source: OpenSource, warnings: Counter[str]) -> Iterator[Document | Reject]:
        yield self.document


class RelinkPlanner:
    def __init__(self, job: Job, documents: Iterable[Document]) -> None:
        self.kb_versions: set[str] = set()
        self._job = job
        self._documents = iter(documents)

    def plan(self, *, wait: bool) -> Plan | None:
        plan = Plan(self._job.folder, repeats=True)
        while len(plan.tasks) < TASKS_A_WORKER * self._job.workers() and (units := self._task()):
            plan.add_task(units)
        return plan if plan.tasks else None

    def committed(self, record: CommitRecord, tally: Tally) -> None:
        self.kb_versions.add(str(record.kb_version))

    def _task(self) -> list[StoredUnit]:
        units, size = [], 0
        for document in self._documents:
            units.append(StoredUnit(document))
            size += characters(document)
            if len(units) == BATCH_ARTICLES or size >= BATCH_CHARACTERS:
                break
        return units


def relink_folder(
    location: str, wanted: Wanted, options: JobOptions, model: ModelOptions
) -> dict[str, Any]:
    """Returns the summary."""
    path = check_output_folder(location)
    with Job(path, options, model) as job:
        started = time.perf_counter()
        chosen = choose(job.folder, wanted, job.pinned)
        job.total.spend("plan", time.perf_counter() - started)
        job.details.update(command="relink", output=str(path), without_text=chosen.without_text)
        left_alone = options.rejected
        planner = RelinkPlanner(
            job, (d for d in chosen if not any(r.holds(d.source, d.position) for r in left_alone))
        )
        job.run(planner)
        versions = {*chosen.kb_versions_left, *planner.kb_versions}
        if job.total.documents == chosen.documents and versions != job.folder.state.kb_versions:
            job.folder.amend(TableChange(job.folder.scratch()), kb_versions=versions)
        job.remember_moved_options()
    return job.summary()


def summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    if summary["records"]:
        yield (
            f"Annotated {summary['documents']:,} documents again in "
            f"{summary['seconds']['total']:,.1f} s: {summary['mentions']:,} mentions, "
            f"{summary['linked']:,} linked."
        )
    else:
        yield "No document needs it: none matches, or they have this model and KB already."
    if summary["rejects"]:
        yield f"{summary['rejects']:,} keep their old version; the rejects table says why."
    if summary["without_text"]:
        yield (
            f"Passed over {summary['without_text']:,} documents that have no stored text; "
            "`newslink run --redo` annotates those from their files."
        )
