"""Removes documents from an output folder for good.

One record swaps every part that holds them and notes their ids, so a crash leaves all or nothing.
Each record that goes leaves a reject with its source and position, so none looks lost.
"""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from newslink.models.core import files
from newslink.models.core.records import MAX_PAYLOAD_CHARACTERS, stable_id
from newslink.pipeline.store.identity import check_identity
from newslink.pipeline.store.limits import DEFAULT_MEMORY_MB
from newslink.pipeline.store.scratch import clear_temporary_folders, writer_scratch
from newslink.pipeline.store.snapshot import Snapshot, open_snapshot
from newslink.transforms.sinks.erased import ERASED, ErasedIds, derived_ids, erased_row
from newslink.transforms.sinks.rows import Row
from newslink.transforms.sinks.schemas import REJECTS, TABLES
from newslink.transforms.store.attempt import TableChange
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.layout import INCOMING, OWN_NAMES
from newslink.transforms.store.parts import open_part, read_parts, rewritten_name, table_of, tier_of
from newslink.transforms.store.state import check_output_folder

# A reject that holds this much of the start of an article's text is a record of it.
_OPENING_CHARACTERS = 60

# An article goes under every id that it has had, with each reading of its records.
_ERASED_READINGS = """
CREATE TABLE asked AS FROM given UNION FROM twins SEMI JOIN readings USING (doc_id);
CREATE TABLE named AS
SELECT coalesce(article, doc_id) AS article
FROM (FROM asked UNION SELECT new_id FROM replaced SEMI JOIN given USING (doc_id))
LEFT JOIN links USING (doc_id);
CREATE TABLE own_ids AS
FROM asked UNION FROM named UNION SELECT doc_id FROM links SEMI JOIN named USING (article);
CREATE TABLE going AS
SELECT record_id, doc_id FROM readings SEMI JOIN own_ids USING (doc_id)
UNION SELECT record_id, doc_id FROM readings SEMI JOIN (
    FROM readings SEMI JOIN (FROM replaced WHERE new_id IN (FROM own_ids)) USING (part, record_id)
) USING (doc_id, arrival)
"""
_ERASED_IDS = """
FROM own_ids UNION (
    SELECT doc_id FROM going EXCEPT SELECT doc_id FROM readings ANTI JOIN going USING (record_id)
)
"""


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


def erase(
    location: str,
    doc_ids: Collection[str],
    *,
    trust_ids: bool = False,
    memory_mb: int = DEFAULT_MEMORY_MB,
) -> Erasure:
    with OutputFolder(check_output_folder(location)) as folder:
        known = set(folder.state.erased)
        counts, found = erase_rows(folder, doc_ids, trust_ids=trust_ids, memory_mb=memory_mb)
        files.remove(folder.path / INCOMING)
        clear_temporary_folders()
        others = [name for name in files.names(folder.path) if name not in OWN_NAMES]
        for table in TABLES:
            listed = {f"{table}/{name}" for name in files.names(folder.path / table)}
            others += sorted(listed.difference(folder.parts(table)))
        return Erasure(counts, sorted(set(doc_ids) - known - found), others)


def erase_rows(
    folder: OutputFolder,
    doc_ids: Collection[str],
    *,
    trust_ids: bool,
    memory_mb: int = DEFAULT_MEMORY_MB,
) -> tuple[ErasureCounts, set[str]]:
    """Also returns the ids that had a document."""
    with (
        writer_scratch(folder) as scratch,
        open_snapshot([folder.path], scratch, memory_mb) as snapshot,
    ):
        if not trust_ids:
            check_identity(snapshot, doc_ids)
        _register(snapshot, "given", doc_ids)
        _register(snapshot, "twins", _derived_ids(snapshot))
        snapshot.execute(_ERASED_READINGS)
        all_ids = frozenset(doc_id for (doc_id,) in snapshot.execute(_ERASED_IDS).fetchall())
        record_ids = [row["record_id"] for row in snapshot.rows("FROM going")]
    eraser = _Eraser(folder, all_ids, record_ids)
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
    erased = dict.fromkeys(all_ids, datetime.now(UTC))
    folder.amend(eraser.change, erased=erased, derived_ids=eraser.derived_ids)
    return eraser.counts, eraser.found


def _register(snapshot: Snapshot, name: str, doc_ids: Collection[str]) -> None:
    snapshot.register(name, pa.table({"doc_id": pa.array(list(doc_ids), pa.string())}))


def _derived_ids(snapshot: Snapshot) -> set[str]:
    """The folder may hold the `given` articles under these too."""
    found = snapshot.execute(
        "SELECT title, text, url FROM all_documents SEMI JOIN given USING (doc_id)"
    )
    rows = iter(found.fetchone, None)
    return {
        each
        for title, text, url in rows
        for each in derived_ids(title, text or "", url, as_html=True)
    }


class _Eraser:
    def __init__(
        self, folder: OutputFolder, doc_ids: frozenset[str], record_ids: list[str]
    ) -> None:
        self.change = TableChange(folder.scratch())
        self.counts = ErasureCounts()
        self.found: set[str] = set()
        self.derived_ids: set[str] = set()
        self._folder = folder.path
        self._doc_ids = doc_ids
        self._record_ids = pa.array(record_ids, pa.string())
        self._id_array = pa.array(list(doc_ids), pa.string())
        self._openings: set[str] = set()
        self._places: set[tuple[str, int]] = set()
        self._text_digests: set[str] = set()

    def drop_rows(self, part: str) -> None:
        with open_part(self._folder, part) as file:
            keys = file.read(["record_id", "doc_id"], use_threads=False)
        is_erased = pc.or_(pc.is_in(keys[0], self._record_ids), pc.is_in(keys[1], self._id_array))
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
        ids = ErasedIds(self._doc_ids, frozenset(self.derived_ids))

        def rows() -> Iterator[list[Row]]:
            return (some.to_pylist() for some in read_parts(self._folder, [part]))

        def blanked(some: list[Row]) -> pa.Table:
            kept = [erased_row(row) if self._is_erased(row, ids) else row for row in some]
            return pa.Table.from_pylist(kept, REJECTS)

        if count := sum(self._is_erased(row, ids) for some in rows() for row in some):
            self.counts.rejects += count
            self._replace(part, map(blanked, rows()))

    def _note_document(self, row: Row) -> Row:
        text = row["text"] or ""
        self.counts.versions += 1
        self.found.add(row["doc_id"])
        self.derived_ids.update(derived_ids(row["title"], text, row["url"], as_html=True))
        self._places.add((row["source"], row["position"]))
        if text:
            self._text_digests.add(stable_id(text[:MAX_PAYLOAD_CHARACTERS]))
        if len(opening := text[:_OPENING_CHARACTERS]) == _OPENING_CHARACTERS:
            escaped = (json.dumps(opening, ensure_ascii=flag)[1:-1] for flag in (True, False))
            self._openings.update([opening, *escaped])
        return erased_row(row)

    def _is_erased(self, reject: Row, ids: ErasedIds) -> bool:
        payload = reject["payload"] or ""
        if reject["reason"] == ERASED or not (payload or reject["doc_id"]):
            return False
        if ids.has_reject(reject["doc_id"], payload) or stable_id(payload) in self._text_digests:
            return True
        return reject["doc_id"] is None and (
            (reject["source"], reject["position"]) in self._places
            or any(opening in payload for opening in self._openings)
        )

    def _replace(self, part: str, rows: Iterator[pa.Table]) -> None:
        name = rewritten_name(table_of(part), [part], tier_of(part))
        self.change.replace_part(part, name, rows)
