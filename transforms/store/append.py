"""Commits what the workers of `WriteTables` have written, as the folder's one writer."""

import contextlib
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from newslink.models.core import files
from newslink.models.core.errors import JobError
from newslink.models.core.records import stable_id
from newslink.transforms.sinks.erased import ErasedIds, erased_row
from newslink.transforms.sinks.rows import Row
from newslink.transforms.sinks.schemas import FORMAT_FILE, REJECTS, TABLES
from newslink.transforms.sinks.staging import FileManifest
from newslink.transforms.store import known, layout
from newslink.transforms.store.attempt import TableChange
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.history import StoredOptions
from newslink.transforms.store.log import TakenOverError

_TRIES = 10
_Result = TypeVar("_Result")


def as_writer(path: files.Place, work: Callable[[OutputFolder], _Result]) -> _Result:
    """Pipelines take turns: on a disk they wait, and in a bucket the loser tries again."""
    with contextlib.ExitStack() as held:
        if isinstance(path, Path):
            files.make_folder(path)
            held.enter_context(files.lock(path / layout.APPEND_LOCK, wait=True))
        # `WriteTables` may share its folder with other files.
        if not files.exists(path / FORMAT_FILE):
            layout.write_format(path)
        for _ in range(_TRIES - 1):
            # A takeover also clears away the files that were being committed.
            with (
                contextlib.suppress(TakenOverError, FileNotFoundError),
                OutputFolder(path) as folder,
            ):
                return work(folder)
        with OutputFolder(path) as folder:
            return work(folder)


def append(
    path: files.Place, manifests: Sequence[FileManifest], options: StoredOptions | None
) -> list[str]:
    """Adds the records that the folder lacks, and returns the paths of the files that hold them.

    A file is named after its records, so a retry gives the same paths, and adds nothing.
    """
    parts = as_writer(path, lambda folder: _commit(folder, manifests, options))
    for manifest in manifests:
        for table in manifest.rows:
            files.remove(files.place(manifest.file(table)))
    return [str(path / part) for part in parts]


def _commit(
    folder: OutputFolder, manifests: Sequence[FileManifest], options: StoredOptions | None
) -> list[str]:
    batch = stable_id(*sorted(manifest.part for manifest in manifests))
    added = []
    if manifests and batch not in folder.state.appended_batches:
        change = _change(folder, manifests)
        stops: dict[str, int] = {}
        for source, (_, stop) in (each for one in manifests for each in one.positions.items()):
            stops[source] = max(stop, stops.get(source, 0))
        new_ids = {old: new for manifest in manifests for old, new in manifest.new_ids().items()}
        folder.amend(
            change,
            began_at=min(manifest.began_at for manifest in manifests),
            options=options if change.names else None,
            new_ids=known.StoredIds(folder).held(new_ids),
            appended=stops,
            appended_batches=[batch],
        )
        added = change.names
    own = {_name(table, manifest.digest) for manifest in manifests for table in TABLES}
    return [part for table in TABLES for part in folder.parts(table) if part in {*own, *added}]


def _change(folder: OutputFolder, manifests: Sequence[FileManifest]) -> TableChange:
    for manifest in manifests:
        if not all(files.exists(files.place(manifest.file(table))) for table in manifest.rows):
            raise JobError(
                f"the workers' files are not in {manifest.folder}; `newslink erase` clears that "
                "folder, and every machine must reach it by the same path"
            )
    erased = folder.state.erased_ids()
    markers = [dict(_erased(manifest, erased)) if erased.ids else {} for manifest in manifests]
    ids = [known.staged_ids(manifest) for manifest in manifests]
    stored: set[str] = set()
    if any(_may_be_stored(folder, manifest) for manifest in manifests):
        wanted = [each for some in ids for each in some]
        wanted += [row["record_id"] for some in markers for row in some.values()]
        parts = [part for table in known.RECORD_TABLES for part in folder.parts(table)]
        stored = known.stored_among(folder.path, parts, wanted)
    change = TableChange(folder.scratch())
    for manifest, own_ids, own_markers in zip(manifests, ids, markers, strict=True):
        left_out = stored.intersection(own_ids).union(own_markers)
        new_markers = [row for row in own_markers.values() if row["record_id"] not in stored]
        digest = uuid.uuid4().hex if left_out else manifest.digest
        for table in TABLES:
            rows = known.without(known.staged_rows(manifest, table), left_out)
            if table == "rejects":
                rows = iter([*rows, pa.Table.from_pylist(new_markers, REJECTS)])
            change.add_part(_name(table, digest), rows)
        stored.update(own_ids, (row["record_id"] for row in new_markers))
    return change


def _may_be_stored(folder: OutputFolder, manifest: FileManifest) -> bool:
    """Spares a stream from reading the whole folder for each window."""
    state = folder.state
    return any(
        source in state.sources or start < state.appended.get(source, 0)
        for source, (start, _) in manifest.positions.items()
    )


def _erased(manifest: FileManifest, erased: ErasedIds) -> Iterator[tuple[str, Row]]:
    """The id of each record of an erased article, with the row that stands in its place."""
    renamed = {new for old, new in manifest.new_ids().items() if old in erased.ids}
    for table in known.RECORD_TABLES:
        for row in (row for rows in known.staged_rows(manifest, table) for row in rows.to_pylist()):
            if row["doc_id"] in renamed or (
                erased.has_article(row["doc_id"], row["title"], row["text"] or "", row["url"])
                if table == "documents"
                else erased.has_reject(row["doc_id"], row["payload"])
            ):
                yield row["record_id"], erased_row(row)


def _name(table: str, digest: str) -> str:
    return f"{table}/part-{digest}.parquet"
