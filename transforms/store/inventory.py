"""Checks that an output folder's tables hold the files that its state says were committed.

A backup taken during a run, or a deleted file, makes the two disagree. A job that went on from
there would lose or double records. The check takes names and reads no rows.
"""

from collections.abc import Collection, Sequence

from newslink.models.core.errors import UserError
from newslink.models.core.files import Place
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.store.parts import (
    UnreadablePartError,
    column_bounds,
    in_table,
    last_commit,
    open_part,
)
from newslink.transforms.store.state import CommitRecord, State


class MismatchError(UserError):
    """The tables and the state disagree."""


def count_files(parts: Collection[str]) -> dict[str, int]:
    return {table: len(_committed(parts, table)) for table in TABLES}


def check_nothing_is_ahead(folder: Place, parts: Collection[str], state: State) -> None:
    if ahead := [part for part in parts if last_commit(part) > state.commit_seq]:
        raise MismatchError(
            f"{folder} has {len(ahead):,} files that are newer than its record of progress, which "
            f"ends at commit {state.commit_seq}, so going on would double their records. Restore "
            f"its _commits and _checkpoint.json, or delete {min(ahead)} and the other files whose "
            f"first number is above {state.commit_seq}, to have their records done again"
        )


def check_nothing_is_missing(
    folder: Place, parts: Collection[str], state: State, records: Sequence[CommitRecord]
) -> None:
    if problem := _missing(folder, parts, state, records):
        raise MismatchError(
            f"{folder} does not match its record of progress: {problem}. Restore the folder from "
            "a copy made while no job ran, or accept it as it is with `newslink verify --accept`"
        )


def _committed(parts: Collection[str], table: str) -> list[str]:
    return [part for part in in_table(parts, table) if last_commit(part)]


def _missing(
    folder: Place, parts: Collection[str], state: State, records: Sequence[CommitRecord]
) -> str | None:
    removed = {part for record in records for part in record.removed}
    for part in (part for record in records for part in record.files):
        if part not in parts and part not in removed:
            return f"{part} is gone"
    if state.file_counts is None:
        try:
            return _missing_by_footers(folder, parts, state)
        except UnreadablePartError as error:
            return f"{error.part} is damaged"
    for table, found in count_files(parts).items():
        if found != (committed := state.file_counts.get(table, 0)):
            return f"{table} has {found:,} files of rows, but {committed:,} were committed"
    return None


def _missing_by_footers(folder: Place, parts: Collection[str], state: State) -> str | None:
    """For a checkpoint of version 0.1.0, which has no counts of files. This runs only once."""
    records = 0
    for part in (*_committed(parts, "documents"), *_committed(parts, "rejects")):
        with open_part(folder, part) as file:
            records += file.metadata.num_rows
    with_mentions = {
        last_commit(part)
        for part in _committed(parts, "documents")
        if (bounds := column_bounds(folder, part, "n_mentions")) and bounds[1]
    }
    if unpaired := with_mentions ^ set(map(last_commit, _committed(parts, "mentions"))):
        return f"commit {min(unpaired)} has lost its documents or its mentions"
    # A partition's offsets have gaps, so only files can be counted.
    read = sum(source.position for source in state.sources.values() if source.is_file)
    if records < read:
        return f"{read:,} records were read, but the tables hold {records:,}"
    return None
