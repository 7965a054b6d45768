"""Carries a file's time of arrival, and its erasures, over to a later reading of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from newslink.transforms.sinks.erased import ERASED
from newslink.transforms.sinks.schemas import DOCUMENTS
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.history import Arrival
from newslink.transforms.store.parts import read_parts

_LONG_AGO = datetime.fromtimestamp(0, UTC)


def carried_over(folder: OutputFolder, earlier: Mapping[str, str]) -> dict[str, list[Arrival]]:
    """What to commit next. `earlier` has, for each path, the one that its content had."""
    stored, since = folder.state.arrivals, folder.state.commit_seq + 1
    added = _from_rows(folder, set(earlier.values()) - stored.keys())
    arrivals = {path: [arrival] for path, arrival in added.items()}
    for path, old in earlier.items():
        if path != old:
            last = added.get(old) or stored[old][-1]
            moved = last.resumed(since).model_copy(update={"origin": last.origin or old})
            arrivals[path] = [*arrivals.get(path, ()), moved]
    return arrivals


def erased_positions(
    folder: OutputFolder, paths: Iterable[str], added: Mapping[str, list[Arrival]]
) -> dict[str, frozenset[int]]:
    """The records of these files that were erased, whatever id other options may give them."""

    def content(source: str, commit_seq: float) -> tuple[str, datetime] | None:
        known: Sequence[Arrival] = [*folder.state.arrivals.get(source, ()), *added.get(source, ())]
        arrival = next((each for each in reversed(known) if each.since <= commit_seq), None)
        return (arrival.origin or source, arrival.time) if arrival and arrival.time else None

    wanted = {path: key for path in paths if (key := content(path, float("inf")))}
    if not wanted or not folder.state.erased:
        return {}
    positions = defaultdict(set)
    columns = ["source", "commit_seq", "position", "reason"]
    for rows in read_parts(folder.path, folder.parts("rejects"), columns):
        for row in rows.filter(pc.field("reason") == ERASED).to_pylist():
            positions[content(row["source"], row["commit_seq"])].add(row["position"])
    return {path: frozenset(positions[key]) for path, key in wanted.items()}


def _from_rows(folder: OutputFolder, sources: Collection[str]) -> dict[str, Arrival]:
    """Formats 1 and 2 noted no arrivals. A file's is when its last new version was first read."""
    if not sources:
        return {}
    keys, times = ["source", "position", "doc_version"], ["processed_at", "commit_seq"]
    found = read_parts(folder.path, folder.parts("documents"), keys + times)
    own = [rows.filter([each in sources for each in rows["source"].to_pylist()]) for rows in found]
    rows = pa.concat_tables([DOCUMENTS.empty_table().select(keys + times), *own])
    first = rows.group_by(keys).aggregate([(name, "min") for name in times])
    last = first.group_by("source").aggregate([(f"{name}_min", "max") for name in times])
    by_source = {row["source"]: row for row in last.to_pylist()}
    return {
        source: Arrival(
            # Nothing tells which rows of a file that was redone are of its present content.
            since=folder.state.commit_seq + 1 if folder.state.sources[source].reading else 1,
            time=by_source.get(source, {}).get("processed_at_min_max", _LONG_AGO),
            commit_seq=by_source.get(source, {}).get("commit_seq_min_max"),
        )
        for source in sources
    }
