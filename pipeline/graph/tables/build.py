"""Builds the tables `described`, `edges` and `roles` for the documents in `chosen`."""

from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.kb import KnowledgeBase
from newslink.models.languages import roles as marks
from newslink.pipeline.graph.tables.edges import build_edges
from newslink.pipeline.graph.tables.entities import describe_entities, name_entities
from newslink.pipeline.graph.tables.texts import read_texts
from newslink.pipeline.store.snapshot import Snapshot

# An undated article appeared when it was first read, however often it has been relinked since.
_APPEARANCES = """
CREATE TABLE appearances AS
SELECT part, record_id, coalesce(published_at, first_read_at) AS appeared_at
FROM current_documents
JOIN (SELECT doc_id, min(processed_at) AS first_read_at FROM placed GROUP BY doc_id) USING (doc_id)
"""

_CHOSEN = """
CREATE TABLE chosen AS
SELECT part, doc_id, title, url, lang, published_at, updated_at, processed_at, source, position,
    record_id, doc_version, model_version, kb_version, n_mentions, extra, {added}
FROM all_documents JOIN appearances USING (part, record_id) {among} ORDER BY doc_id
"""

_MENTIONS = """
CREATE TABLE numbered AS SELECT part, record_id, rowid AS document, processed_at FROM chosen;
CREATE VIEW graph_mentions AS
SELECT part, record_id, coalesce(entity_id, nil_id) AS entity_id, entity_id IS NULL AS is_nil,
    CASE WHEN entity_id IS NULL THEN surface ELSE coalesce(entity_name, entity_id) END AS name,
    entity_type, wikipedia, wikidata, field, start_char, end_char,
    CASE WHEN entity_id IS NOT NULL THEN link_score END AS score,
    CASE WHEN entity_id IS NULL THEN {nil} ELSE coalesce(link_score, 0) >= {score}::FLOAT END
        AS is_kept
FROM linked_mentions;
CREATE VIEW found AS FROM graph_mentions JOIN numbered USING (part, record_id)
"""

# Those that the export leaves out are still names in the text.
_SPANS = f"""
CREATE TABLE spans AS
SELECT document, entity_id, field, start_char, end_char, score, is_kept, CASE
    WHEN entity_type = 'PER' THEN '{marks.PERSON}'
    WHEN kind = 'political party' THEN '{marks.PARTY}'
    WHEN type = 'ORG' THEN '{marks.ORGANIZATION}'
    WHEN entity_type = 'LOC' THEN '{marks.PLACE}'
    WHEN entity_type = 'ORG' THEN '{marks.ORGANIZATION}'
    WHEN type = 'LOC' THEN '{marks.NATIONALITY}'
    WHEN entity_type IS NULL AND type = 'PER' THEN '{marks.PERSON}'
    ELSE '{marks.OTHER}' END AS mark
FROM found LEFT JOIN (
    SELECT id AS entity_id, type, kind FROM facts WHERE kind = 'political party' OR id IN (
        SELECT entity_id FROM namings WHERE coalesce(entity_type, '') NOT IN ('PER', 'ORG', 'LOC')
    ) OR type = 'ORG' AND id IN (SELECT entity_id FROM namings WHERE entity_type = 'LOC')
) USING (entity_id) ORDER BY document
"""

# A role is left out where the KB contradicts the recognizer about who is a person.
_ROLES = """
CREATE TABLE role_ends AS SELECT rowid AS span, document, entity_id, field FROM spans
WHERE is_kept AND rowid IN (SELECT unnest([person, entity]) FROM stated_roles);
CREATE TABLE roles AS
SELECT holder.entity_id AS person_id, body.entity_id, role, is_former, doc_id, holder.field,
    start_char, end_char, record_id, processed_at
FROM stated_roles JOIN role_ends holder ON holder.span = person
JOIN role_ends body ON body.span = entity JOIN chosen ON chosen.rowid = holder.document
WHERE holder.entity_id <> body.entity_id
    AND holder.entity_id NOT IN (SELECT id FROM facts WHERE type IN ('ORG', 'LOC'))
    AND body.entity_id NOT IN (SELECT id FROM facts WHERE type = 'PER')
ORDER BY doc_id, holder.field <> 'title', start_char, end_char, body.entity_id
"""


def build_appearances(snapshot: Snapshot) -> None:
    """Makes `appearances`, which has the `appeared_at` of each current document."""
    snapshot.execute(_APPEARANCES)


def choose_documents(snapshot: Snapshot, among: str = "", added: str = "appeared_at") -> None:
    """Makes `chosen`. `among` is SQL that narrows the current documents, and may add columns."""
    snapshot.execute(_CHOSEN.format(among=among, added=added))


def build_tables(
    snapshot: Snapshot,
    kb: KnowledgeBase | None,
    scratch: Path,
    *,
    nil: bool = True,
    min_score: float = 0.0,
) -> None:
    """Needs `chosen` and `linked_mentions`."""
    snapshot.execute(_MENTIONS.format(nil=nil, score=min_score))
    name_entities(snapshot, kb)
    snapshot.execute(_SPANS)
    _check_mentions_are_whole(snapshot)
    read_texts(snapshot, scratch)
    snapshot.execute(_ROLES)
    describe_entities(snapshot)
    build_edges(snapshot)


def _check_mentions_are_whole(snapshot: Snapshot) -> None:
    """A load drops the edges that an export lacks, so a half-copied folder must not export."""
    expected = snapshot.value("SELECT coalesce(sum(n_mentions), 0) FROM chosen")
    found = snapshot.value("SELECT count(*) FROM spans")
    if found != expected:
        raise UserError(
            f"the documents have {expected:,} mentions, but the mentions table holds {found:,} "
            "of theirs: files are missing from the output folder, or were copied into it"
        )
