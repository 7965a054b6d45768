"""Asks a folder which records and articles it holds already."""

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from newslink.models.core import files
from newslink.transforms.sinks.staging import FileManifest
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.parts import read_file, read_parts

RECORD_TABLES = ("documents", "rejects")


def staged_rows(
    manifest: FileManifest, table: str, columns: list[str] | None = None
) -> Iterator[pa.Table]:
    if table in manifest.rows:
        yield from read_file(files.place(manifest.file(table)), table, columns)


def staged_ids(manifest: FileManifest) -> list[str]:
    found = (
        rows for table in RECORD_TABLES for rows in staged_rows(manifest, table, ["record_id"])
    )
    return [record_id for rows in found for record_id in rows[0].to_pylist()]


def stored_among(
    folder: files.Place,
    parts: Iterable[str],
    record_ids: Iterable[str],
    *,
    commits: range | None = None,
) -> set[str]:
    wanted = set(record_ids)
    stored = read_parts(folder, parts, ["record_id"], commits=commits)
    return {each for rows in stored for each in wanted.intersection(rows[0].to_pylist())}


def without(rows: Iterable[pa.Table], record_ids: Collection[str]) -> Iterator[pa.Table]:
    for some in rows:
        is_kept = [each not in record_ids for each in some["record_id"].to_pylist()]
        yield some.filter(pa.array(is_kept, pa.bool_()))


class IdSet:
    """Many ids, as hashes of 8 bytes. Taking one for another is unlikely, and does no harm here."""

    def __init__(self, columns: Iterable[pa.ChunkedArray]) -> None:
        # The largest number gives every search a place to end.
        last = np.array([np.iinfo(np.int64).max])
        self._ids = np.unique(np.concatenate([last, *(_hashes(c.to_pylist()) for c in columns)]))

    def holds(self, ids: Iterable[str]) -> NDArray[np.bool_]:
        wanted = _hashes(ids)
        found: NDArray[np.bool_] = self._ids[np.searchsorted(self._ids, wanted)] == wanted
        return found


class StoredIds:
    """The `doc_id`s of a folder. They are read once, and only if a record had another id before."""

    def __init__(self, folder: OutputFolder) -> None:
        self._folder = folder

    def held(self, new_ids: Mapping[str, str]) -> dict[str, str]:
        """Of a map from former ids to new ones, the pairs that the folder should note."""
        former = [each for each in new_ids if each not in self._folder.state.new_ids]
        held = itertools.compress(former, self._ids.holds(former)) if former else ()
        return {each: new_ids[each] for each in held}

    @functools.cached_property
    def _ids(self) -> IdSet:
        with self._folder.unchanging():
            columns = read_parts(self._folder.path, self._folder.parts("documents"), ["doc_id"])
            return IdSet(rows[0] for rows in columns)


def _hashes(ids: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, ids), np.int64)
