"""Annotates files into an output folder."""

import contextlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from newslink.models.core.errors import UserError
from newslink.models.core.files import folder_path
from newslink.models.core.options import ModelOptions
from newslink.pipeline.jobs.files.display import progress_bar
from newslink.pipeline.jobs.files.moves import repeated_files
from newslink.pipeline.jobs.files.planner import FilePlanner, Pace
from newslink.pipeline.jobs.files.resume import compare, is_finished, named_by, redo_marker
from newslink.pipeline.jobs.loop import Job
from newslink.pipeline.jobs.options import JobOptions
from newslink.transforms.sinks.erased import ERASED
from newslink.transforms.sources.files.columns import check_columns
from newslink.transforms.sources.files.listing import InputFile, canonical, find_files
from newslink.transforms.sources.files.own_output import without_own_output
from newslink.transforms.sources.files.units import DamagedFileError
from newslink.transforms.store.parts import UnreadablePartError
from newslink.transforms.store.state import SourceState, is_output_folder

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    inputs: Sequence[str]
    output: str | Path
    redo: Sequence[str] = ()
    max_reject_rate: float = 0.5
    pace: Pace


def run_files(run: RunOptions, options: JobOptions, model: ModelOptions) -> dict[str, Any]:
    """Returns the run's summary."""
    output = folder_path(run.output)
    files = without_own_output(find_files(run.inputs, leave_out=output), run.inputs)
    redo = named_by(run.redo, files)
    options = _with_canonical_ranges(options, files)
    is_new = not is_output_folder(output)
    # Checked before the folder is made, so that a mistake leaves nothing behind.
    if is_new and (unseen := check_columns([file for file in files if file.size], options.input)):
        raise UserError(unseen[0])
    with Job(output, options, model) as job:
        settings = redo_marker(job.pinned, options.input, options.store_text)
        changes = compare(files, job.folder.state.sources, redo, settings)
        states, refused = {**job.folder.state.sources, **changes.states}, changes.refused
        # An empty file is not remembered, since its writer may not have begun.
        left = [f for f in files if f.size and not is_finished(states.get(f.path, SourceState()))]
        left = [file for file in left if file.path not in refused]
        for line in [] if is_new else check_columns(left, options.input):
            _log.warning("%s", line)
        empty = sum(not file.size and file.path not in refused for file in files)
        with contextlib.closing(FilePlanner(job, left, changes, run.pace)) as planner:
            job.details.update(
                command="run",
                output=str(output),
                files=len(files),
                files_done_before=len(files) - len(left) - empty - len(refused),
                files_empty=empty,
                files_moved={path: old for path, old in changes.earlier.items() if path != old},
            )
            for path, reason in refused.items():
                planner.give_up(path, reason)
            try:
                with progress_bar(job, planner):
                    _run_past_damage(job, planner)
            finally:
                job.details["files_unreadable"] = list(planner.unreadable.values())
        repeated = repeated_files(job.folder.state.sources, {file.path for file in left})
        job.details["files_repeated"] = repeated
        if repeated:
            _log.warning(
                "%d files hold the same as another that is still there, and count as later "
                "deliveries of its articles: %s is a copy of %s",
                len(repeated),
                *min(repeated.items()),
            )
        job.details["other_kb_versions"] = _other_kb_versions(job)
        job.remember_moved_options()
        if planner.unreadable:
            job.details["status"] = "unreadable_files"
        elif (
            job.total.rejects.total() - job.total.rejects[ERASED]
            > run.max_reject_rate * job.total.records
        ):
            job.details["status"] = "too_many_rejects"
    return job.summary()


def _other_kb_versions(job: Job) -> list[str]:
    try:
        return sorted(job.folder.kb_versions() - {job.pinned.kb_version})
    except UnreadablePartError as error:
        _log.warning("%s", error)
        return []


def _run_past_damage(job: Job, planner: FilePlanner) -> None:
    while True:
        try:
            return job.run(planner)
        except DamagedFileError as damage:
            planner.rewind(damage)


def _with_canonical_ranges(options: JobOptions, files: Sequence[InputFile]) -> JobOptions:
    rejected = tuple(replace(span, source=canonical(span.source)) for span in options.rejected)
    for span in rejected:
        if all(span.source != file.path for file in files):
            raise UserError(f"--reject-range {span} names none of the input files")
    return replace(options, rejected=rejected)
