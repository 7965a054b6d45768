"""Brings the tables of formats 1 and 2 up to format 3."""

import contextlib
from collections.abc import Iterable, Iterator

import pyarrow.compute as pc

from newslink.models.core import files
from newslink.transforms.sinks.schemas import REJECTS
from newslink.transforms.store.attempt import TableChange, write_parquet
from newslink.transforms.store.parts import (
    UnreadablePartError,
    open_part,
    read_parts,
    rewritten_name,
    tier_of,
)

_PLACE = ["commit_seq", "source", "position"]


def old_rejects(folder: files.Place, parts: Iterable[str]) -> Iterator[str]:
    """The parts that have rows and no `doc_id`. One without rows gets the column at once."""
    for part in parts:
        # A damaged file is for `verify` to name, and holds up no job.
        with contextlib.suppress(UnreadablePartError):
            with open_part(folder, part) as file:
                is_old, rows = file.schema_arrow.names != REJECTS.names, file.metadata.num_rows
            if is_old and rows:
                yield part
            elif is_old:
                write_parquet(folder / part, "rejects", [])


def rewrite(folder: files.Place, part: str, change: TableChange) -> None:
    """Reading a part is what adds the column."""
    with contextlib.suppress(UnreadablePartError):
        name = rewritten_name("rejects", [part], tier_of(part))
        change.replace_part(part, name, read_parts(folder, [part]))


def appended_sources(folder: files.Place, parts: Iterable[str]) -> dict[str, int]:
    """How far `WriteTables` got in each source, by its rows: they are of commit 0."""
    stops: dict[str, int] = {}
    for part in parts:
        with contextlib.suppress(UnreadablePartError):
            for rows in read_parts(folder, [part], _PLACE, commits=range(1)):
                for row in rows.filter(pc.field("commit_seq") == 0).to_pylist():
                    stops[row["source"]] = max(stops.get(row["source"], 0), row["position"] + 1)
    return stops
