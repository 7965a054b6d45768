"""Finds the current documents that a relink is to annotate again.

A document that already has the wanted model and KB is never chosen. So a relink keeps no record
of its progress: what it has committed drops out of the next choice.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa

from newslink.models.core.options import ModelOptions
from newslink.models.core.records import Document
from newslink.pipeline.jobs.relink.name_pattern import name_pattern
from newslink.pipeline.store.limits import DEFAULT_MEMORY_MB
from newslink.pipeline.store.scratch import writer_scratch
from newslink.pipeline.store.snapshot import open_snapshot, sql_string
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.known import IdSet
from newslink.transforms.store.parts import last_commit, read_parts

# A pattern of many names outgrows the memory in which RE2 is fast.
_NAMES_A_PATTERN = 10

_COLUMNS = [
    *("doc_id", "text", "title", "lang", "url", "published_at", "updated_at"),
    *("source", "position", "extra"),
]
_CHOSEN = """
CREATE VIEW candidates AS FROM current_documents
WHERE (model_version, kb_version) IS DISTINCT FROM ({model}, {kb}) AND {is_recent};
CREATE TABLE chosen AS SELECT record_id FROM candidates WHERE text IS NOT NULL AND ({has_name})
"""
_COUNTS = """
SELECT (SELECT count(*) FROM chosen) AS documents,
    (SELECT count(*) FROM candidates WHERE text IS NULL) AS without_text,
    (SELECT coalesce(list(DISTINCT kb_version), []) FROM current_documents
        ANTI JOIN chosen USING (record_id) WHERE kb_version IS NOT NULL) AS kb_versions_left
"""


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """With no names and no ids, every document of another model or KB."""

    names: Sequence[str] = ()
    doc_ids: Sequence[str] = ()
    since: datetime | None = None
    memory_mb: int = DEFAULT_MEMORY_MB

    def __post_init__(self) -> None:
        name_pattern(self.names)  # Refuses a bad name before the folder is touched.


@dataclass(frozen=True, kw_only=True)
class ChosenDocuments:
    folder: OutputFolder
    record_ids: IdSet
    documents: int
    without_text: int
    # Of the current documents that were not chosen.
    kb_versions_left: list[str]

    def __iter__(self) -> Iterator[Document]:
        """Straight from the tables, so that no copy of the text can outlive a kill."""
        path, seen = self.folder.path, set()
        # Those of commit 0 come first.
        for part in sorted(self.folder.parts("documents"), key=last_commit):
            if not any(self._chosen(rows) for rows in read_parts(path, [part], ["record_id"])):
                continue
            for rows in read_parts(path, [part], ["record_id", "commit_seq", *_COLUMNS]):
                for row in self._chosen(rows).to_pylist():
                    # An earlier release may have stored a record of `WriteTables` twice.
                    record_id, commit_seq = row.pop("record_id"), row.pop("commit_seq")
                    if record_id not in seen:
                        yield Document(**{**row, "extra": dict(row["extra"] or ())})
                    if not commit_seq:
                        seen.add(record_id)

    def _chosen(self, rows: pa.Table) -> pa.Table:
        return rows.filter(self.record_ids.holds(rows["record_id"].to_pylist()))


def choose(folder: OutputFolder, wanted: Wanted, model: ModelOptions) -> ChosenDocuments:
    """`model` is pinned."""
    starts = range(0, len(wanted.names), _NAMES_A_PATTERN)
    patterns = [name_pattern(wanted.names[start : start + _NAMES_A_PATTERN]) for start in starts]
    matches = [
        f"regexp_matches({column}, {sql_string(pattern)})"
        for pattern in patterns
        for column in ("title", "text")
    ]
    if wanted.doc_ids:
        matches.append(f"doc_id IN ({', '.join(map(sql_string, wanted.doc_ids))})")
    statements = _CHOSEN.format(
        model=sql_string(model.model_version),
        kb=sql_string(model.kb_version),
        is_recent=f"processed_at >= TIMESTAMPTZ '{wanted.since}'" if wanted.since else "true",
        has_name=" OR ".join(matches) or "true",
    )
    with (
        writer_scratch(folder) as scratch,
        open_snapshot([folder.path], scratch, wanted.memory_mb) as snapshot,
    ):
        snapshot.execute(statements)
        counts = snapshot.rows(_COUNTS)[0]
        ids = IdSet(batch[0] for batch in snapshot.sql("FROM chosen").to_arrow_reader(100_000))
        return ChosenDocuments(folder=folder, record_ids=ids, **counts)
