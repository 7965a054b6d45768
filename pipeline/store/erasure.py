"""Removes documents from an output folder for good.

One record swaps every part that holds them and notes their ids, so a crash leaves all or nothing.
Each record that goes leaves a reject with its source and position, so none looks lost.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from newslink.models.core import files
from newslink.models.core.records import MAX_PAYLOAD_CHARACTERS, stable_id
from newslink.transforms.sinks.erased import ERASED, ERASED_DETAIL, names_any
from newslink.transforms.sinks.rows import Row
from newslink.transforms.sinks.schemas import REJECTS, TABLES
from newslink.transforms.store.attempt import TableChange
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.layout import OWN_NAMES
from newslink.transforms.store.parts import open_part, read_parts, rewritten_name, table_of, tier_of
from newslink.transforms.store.state import check_output_folder


@dataclass
class ErasureCounts:
    versions: int = 0
    mentions: int = 0
    rejects: int = 0


@dataclass(frozen=True)
class Erasure:
    counts: ErasureCounts
    # Ids that no document has had. They too are kept out from now on.
    unknown_ids: list[str]
    # What else lies in the folder, such as an export. It was not searched.
    other_files: list[str]


def erase(location: str, doc_ids: Collection[str]) -> Erasure:
    with OutputFolder(check_output_folder(location)) as folder:
        known = set(folder.state.erased)
        counts, found = erase_rows(folder, doc_ids)
        others = [name for name in files.names(folder.path) if name not in OWN_NAMES]
        for table in TABLES:
            listed = {f"{table}/{name}" for name in files.names(folder.path / table)}
            others += sorted(listed.difference(folder.parts(table)))
        return Erasure(counts, sorted(set(doc_ids) - known - found), others)


def erase_rows(folder: OutputFolder, doc_ids: Collection[str]) -> tuple[ErasureCounts, set[str]]:
    """Also returns the ids that had a document."""
    eraser = _Eraser(folder, set(doc_ids))
    try:
        # Rejects come last, since some are known only by the documents that they repeat.
        for table in ("mentions", "documents"):
            for part in folder.parts(table):
                eraser.drop_rows(part)
        for part in folder.parts("rejects"):
            eraser.blank_rejects(part)
    except BaseException:
        files.remove(eraser.change.path)
        raise
    # Dated only now, so that an export which began meanwhile does not move --since past it.
    folder.amend(eraser.change, erased=dict.fromkeys(doc_ids, datetime.now(UTC)))
    return eraser.counts, eraser.found


class _Eraser:
    def __init__(self, folder: OutputFolder, doc_ids: Collection[str]) -> None:
        self.change = TableChange(folder.scratch())
        self.counts = ErasureCounts()
        self.found: set[str] = set()
        self._folder = folder.path
        self._doc_ids = doc_ids
        self._id_array = pa.array(list(doc_ids), pa.string())
        self._places: set[tuple[str, int]] = set()
        self._text_digests: set[str] = set()

    def drop_rows(self, part: str) -> None:
        with open_part(self._folder, part) as file:
            is_erased = pc.is_in(file.read(["doc_id"], use_threads=False)[0], self._id_array)
        if not pc.any(is_erased).as_py():
            return
        markers: list[Row] = []

        def kept() -> Iterator[pa.Table]:
            start = 0
            for rows in read_parts(self._folder, [part]):
                mask = is_erased.slice(start, rows.num_rows)
                start += rows.num_rows
                if table_of(part) == "documents":
                    markers.extend(map(self._note_document, rows.filter(mask).to_pylist()))
                else:
                    self.counts.mentions += pc.sum(mask).as_py()
                yield rows.filter(pc.invert(mask))

        self._replace(part, kept())
        if markers:
            name = rewritten_name("rejects", [part], 0)
            self.change.add_part(name, [pa.Table.from_pylist(markers, REJECTS)])

    def blank_rejects(self, part: str) -> None:
        def rows() -> Iterator[list[Row]]:
            return (some.to_pylist() for some in read_parts(self._folder, [part]))

        if count := sum(self._is_erased(row) for some in rows() for row in some):
            self.counts.rejects += count
            blanked = ([_marker(r) if self._is_erased(r) else r for r in some] for some in rows())
            self._replace(part, (pa.Table.from_pylist(some, REJECTS) for some in blanked))

    def _note_document(self, row: Row) -> Row:
        self.counts.versions += 1
        self.found.add(row["doc_id"])
        self._places.add((row["source"], row["position"]))
        if row["text"]:
            self._text_digests.add(stable_id(row["text"][:MAX_PAYLOAD_CHARACTERS]))
        return _marker(row)

    def _is_erased(self, reject: Row) -> bool:
        return bool(reject["payload"] or "doc_id" in (reject["detail"] or "")) and (
            (reject["source"], reject["position"]) in self._places
            or stable_id(reject["payload"]) in self._text_digests
            or names_any(reject["detail"] or "", reject["payload"], self._doc_ids)
        )

    def _replace(self, part: str, rows: Iterator[pa.Table]) -> None:
        self.change.add_part(rewritten_name(table_of(part), [part], tier_of(part)), rows)
        self.change.removed.append(part)


def _marker(row: Mapping[str, Any]) -> Row:
    return {
        # The old id is a hash of the content, among other things.
        "record_id": stable_id(ERASED, row["commit_seq"], row["source"], row["position"]),
        "commit_seq": row["commit_seq"],
        "source": row["source"],
        "position": row["position"],
        "reason": ERASED,
        "detail": ERASED_DETAIL,
        "payload": None,
    }
