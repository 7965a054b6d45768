"""Copies output folders into one with few, large files."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.pipeline.store import windows
from newslink.pipeline.store.erasure import erase_rows
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.store import clock, upgrade
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.parts import last_commit, read_parts
from newslink.transforms.store.state import State, check_output_folder

# Of rows in memory; compressed, a file takes a third of this or less.
FILE_BYTES = 1 << 30


@dataclass(frozen=True)
class TableSize:
    rows: int
    files_before: int
    files_after: int


def compact(
    locations: Sequence[str], output: str, file_bytes: int = FILE_BYTES
) -> dict[str, TableSize]:
    """One commit, which also carries every source's position, so that jobs go on in `output`."""
    paths = list(dict.fromkeys(check_output_folder(location) for location in locations))
    new = OutputFolder(output, unfinished=True)
    if any(files.is_within(new.path, path) for path in paths):
        raise UserError(f"{output} must be outside the folders to compact")
    with contextlib.ExitStack() as writers:
        folders = [writers.enter_context(OutputFolder(path, upgraded=False)) for path in paths]
        state = _merged(folders)
        writers.enter_context(new)
        clock.add_resets(new.path, [reset for path in paths for reset in clock.read_resets(path)])
        for path in paths:
            windows.copy_notes(path, new.path)
        attempt = new.begin(after=state)
        # Left by a `compact` that was killed after its commit.
        attempt.removed = [p for table in TABLES for p in new.parts(table) if last_commit(p)]
        sizes = {}
        try:
            for table in TABLES:
                found = (rows for old in folders for rows in read_parts(old.path, old.parts(table)))
                counts = [attempt.add_rows(table, each) for each in _split(found, file_bytes)]
                before = sum(len(old.parts(table)) for old in folders)
                sizes[table] = TableSize(sum(counts), before, len(counts) + 1)
        except BaseException:
            files.remove(attempt.path)
            raise
        new.commit(
            attempt,
            starts_afresh=True,
            sources=state.sources,
            erased=state.erased,
            expired_before=state.expired_before,
            kb_versions=state.kb_versions,
            intervals=state.intervals,
            arrivals=state.arrivals,
            options=state.options,
            derived_ids=state.derived_ids,
            new_ids=state.new_ids,
            appended=state.appended,
        )
        if len(folders) > 1 and state.erased:
            # One folder may still hold what another has erased.
            erase_rows(new, state.erased, trust_ids=True)
        new.finish()
    return sizes


def _merged(folders: Sequence[OutputFolder]) -> State:
    for one, other in itertools.combinations(folders, 2):
        if shared := one.state.sources.keys() & other.state.sources.keys():
            raise _read_by_both(one, other, min(shared))
    states = [folder.state for folder in folders]
    appended = [upgrade.appended_sources(each.path, _record_parts(each)) for each in folders]
    for (one, stops), (other, more) in itertools.permutations(
        zip(folders, appended, strict=True), 2
    ):
        if shared := stops.keys() & {*more, *other.state.sources} - {""}:
            raise _read_by_both(one, other, min(shared))
    with_options = [state for state in states if state.options]
    return State(
        commit_seq=max(state.commit_seq for state in states),
        processed_at=max(state.processed_at for state in states),
        sources={source: each for state in states for source, each in state.sources.items()},
        erased={doc_id: time for state in states for doc_id, time in state.erased.items()},
        expired_before=min(filter(None, (state.expired_before for state in states)), default=0),
        kb_versions={version for folder in folders for version in folder.kb_versions()},
        intervals=sorted(each for state in states for each in state.all_intervals()),
        arrivals={source: each for state in states for source, each in state.arrivals.items()},
        options=max(with_options, key=lambda s: s.processed_at).options if with_options else None,
        derived_ids={each for state in states for each in state.derived_ids},
        new_ids={old: new for state in states for old, new in state.new_ids.items()},
        appended={source: stop for stops in appended for source, stop in stops.items()},
    )


def _record_parts(folder: OutputFolder) -> list[str]:
    return [*folder.parts("documents"), *folder.parts("rejects")]


def _read_by_both(one: OutputFolder, other: OutputFolder, source: str) -> UserError:
    return UserError(
        f"{one.path} and {other.path} have both read {source}, so together they "
        "could hold a record twice; compact them apart"
    )


def _split(rows: Iterator[pa.Table], file_bytes: int) -> Iterator[Iterator[pa.Table]]:
    """Runs of rows that each fill a file. Use up one run before asking for the next."""

    def run(some: pa.Table | None) -> Iterator[pa.Table]:
        size = 0
        while some is not None:
            yield some
            size += some.nbytes
            some = next(rows, None) if size < file_bytes else None

    return (run(first) for first in rows)
