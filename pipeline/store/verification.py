"""Reads an output folder's rows, and reports every record that is lost, doubled or incomplete."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from newslink.pipeline.store.limits import DEFAULT_MEMORY_MB
from newslink.pipeline.store.scratch import temporary_folder
from newslink.pipeline.store.snapshot import Snapshot, snapshot_of
from newslink.transforms.store import inventory
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.parts import UnreadablePartError, read_file
from newslink.transforms.store.state import State, check_output_folder
from newslink.transforms.store.view import FolderView, open_view

_RECORDS = """
CREATE VIEW records AS
SELECT record_id, source, position FROM all_documents
UNION ALL SELECT record_id, source, position FROM all_rejects
"""
_COUNTS = {
    "records are in the tables more than once": """
        SELECT count(*) FROM (SELECT 1 FROM records GROUP BY record_id HAVING count(*) > 1)""",
    "documents do not have the mentions that they should, or mentions have no document": """
        SELECT count(*)
        FROM (SELECT record_id, sum(n_mentions) AS wanted FROM all_documents GROUP BY record_id)
        FULL JOIN (SELECT record_id, count(*) AS found FROM all_mentions GROUP BY record_id)
        USING (record_id) WHERE wanted IS DISTINCT FROM coalesce(found, 0)""",
    "versions of erased documents are still in the tables": """
        SELECT count(*) FROM all_documents SEMI JOIN erased USING (doc_id)""",
}


@dataclass(frozen=True)
class Verdict:
    records: int
    problems: list[str]


def verify(location: str, *, accept: bool = False, memory_mb: int = DEFAULT_MEMORY_MB) -> Verdict:
    """Only reads, unless `accept` lets jobs go on in a folder that has lost files."""
    path = check_output_folder(location)
    if accept:
        # The view below finds the same mismatch, and reports it.
        with suppress(inventory.MismatchError), OutputFolder(path, checked=False) as folder:
            folder.check_tables(accept_missing=True)
    with temporary_folder() as scratch, open_view(path, scratch) as view:
        problems = list(_unfinished_change(view))
        try:
            inventory.check_nothing_is_ahead(path, view.files, view.state)
            inventory.check_nothing_is_missing(path, view.files, view.state, view.records)
        except inventory.MismatchError as mismatch:
            problems.append(str(mismatch))
        if damaged := list(_damaged_files(view)):
            return Verdict(0, problems + damaged)
        with snapshot_of([view], scratch, memory_mb) as snapshot:
            snapshot.execute(_RECORDS)
            for problem, query in _COUNTS.items():
                if count := snapshot.value(query):
                    problems.append(f"{count:,} {problem}")
            if not view.state.expired_before:
                problems += _incomplete_files(snapshot, view.state)
            return Verdict(snapshot.value("SELECT count(*) FROM records"), problems)


def _unfinished_change(view: FolderView) -> Iterator[str]:
    if view.unfinished and view.unfinished.erased:
        yield "an erasure has not finished, and files still hold its articles; run `erase` again"
    # In a bucket, a merge that is under way looks the same.
    elif view.unfinished and isinstance(view.folder, Path):
        yield (
            "a job was killed as it replaced files, so a plain reader may see rows twice; "
            "start it again, or run `newslink verify --accept`"
        )


def _damaged_files(view: FolderView) -> Iterator[str]:
    for part, file in sorted(view.files.items()):
        try:
            for _ in read_file(file, part):
                pass
        except UnreadablePartError as error:
            yield str(error).replace(str(file), str(view.folder / part))


def _incomplete_files(snapshot: Snapshot, state: State) -> Iterator[str]:
    query = "SELECT source, count(DISTINCT position) FROM records GROUP BY source"
    found = dict(snapshot.execute(query).fetchall())
    for path, source in state.sources.items():
        own = source.position - int(source.notes.get("inherited", 0))
        if source.is_file and (lost := own - found.get(path, 0)) > 0:
            yield f"{lost:,} records of {path} are in no table; --redo annotates that file again"
