"""Builds the tables that every format writes: documents, entities, edges and deleted."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.kb import KnowledgeBase
from newslink.pipeline.graph.export.facts import build_facts, property_names
from newslink.pipeline.graph.export.options import ExportOptions
from newslink.pipeline.graph.export.properties import Properties, create_with_properties
from newslink.pipeline.graph.export.stories import build_copies
from newslink.pipeline.graph.export.window import choose_documents
from newslink.pipeline.graph.knowledge import follow_replaced_ids
from newslink.pipeline.store.snapshot import Snapshot
from newslink.transforms.store.clock import MOST_DRIFT

# DuckDB cannot spill lists while it gathers them, so edges are built a slice at a time.
MENTIONS_A_SLICE = 200_000

_DOCUMENTS = "SELECT * EXCLUDE (part, n_mentions) FROM chosen ORDER BY doc_id"

# Of all documents, so that a property is cleared where a correction no longer has it.
_KEPT_COLUMNS = "SELECT DISTINCT unnest(map_keys(extra)) FROM all_documents"

_KEPT_MENTIONS = """
CREATE TABLE numbered AS
SELECT part, record_id, rowid AS document, processed_at FROM chosen;
CREATE VIEW found AS
SELECT document, processed_at, coalesce(entity_id, nil_id) AS entity_id,
    entity_id IS NULL AS is_nil,
    CASE WHEN entity_id IS NULL THEN surface ELSE coalesce(entity_name, entity_id) END AS name,
    entity_type, wikipedia, wikidata, field, start_char, end_char,
    CASE WHEN entity_id IS NOT NULL THEN link_score END AS score
FROM linked_mentions JOIN numbered USING (part, record_id);
CREATE VIEW kept AS
SELECT * FROM found WHERE CASE WHEN is_nil THEN {nil} ELSE coalesce(score, 0) >= {score}::FLOAT END;
CREATE TABLE spans AS
SELECT document, entity_id, field, start_char, end_char, score FROM kept ORDER BY document
"""

# What the mentions say: a linked entity's newest name, and a NIL cluster's commonest spelling.
_NAMINGS = """
CREATE TABLE namings AS
SELECT entity_id, is_nil, name, entity_type, wikipedia, wikidata,
    count(*) AS uses, max(processed_at) AS seen
FROM kept GROUP BY ALL;
CREATE TABLE types AS
SELECT entity_id, entity_type AS type, max(max(seen)) OVER (PARTITION BY entity_id) AS last_seen_at
FROM namings GROUP BY entity_id, entity_type
QUALIFY row_number() OVER (
    PARTITION BY entity_id ORDER BY entity_type IS NULL, sum(uses) DESC, entity_type
) = 1;
CREATE TABLE names AS
SELECT entity_id, name, is_nil, wikipedia, wikidata FROM namings
GROUP BY entity_id, name, is_nil, wikipedia, wikidata
QUALIFY row_number() OVER (
    PARTITION BY entity_id
    ORDER BY is_nil, CASE WHEN NOT is_nil THEN max(seen) END DESC, sum(uses) DESC,
        name, wikipedia, wikidata
) = 1
"""

_DESCRIBED = """
CREATE TABLE described AS
SELECT entity_id, coalesce(facts.name, names.name) AS name,
    coalesce(facts.type, types.type) AS type, is_nil,
    if(facts.id IS NULL, names.wikipedia, facts.wikipedia) AS wikipedia,
    if(facts.id IS NULL, names.wikidata, facts.wikidata) AS wikidata,
    last_seen_at, facts.* EXCLUDE (id, name, type, wikipedia, wikidata)
FROM names JOIN types USING (entity_id) LEFT JOIN facts ON facts.id = entity_id
ORDER BY entity_id
"""

_SLICE_STARTS = """
SELECT min(document) FROM (
    SELECT rowid AS document, sum(n_mentions + 1) OVER (ORDER BY rowid ROWS UNBOUNDED PRECEDING)
        // $size AS slice
    FROM chosen
) GROUP BY slice ORDER BY 1
"""

_EDGES = """
WITH grouped AS (
    SELECT document, entity_id, count(*)::INTEGER AS count, max(score) AS score,
        bool_or(field = 'title') AS in_title,
        min(start_char) FILTER (field <> 'title') AS first_char,
        list_sort(list({{
            'in_body': field <> 'title', 'start': start_char, 'stop': end_char, 'field': field
        }})) AS spans
    FROM spans WHERE document >= {start} AND document < {stop} GROUP BY ALL
), origins AS (
    SELECT rowid AS document, * FROM chosen WHERE rowid >= {start} AND rowid < {stop}
)
SELECT doc_id, entity_id, count, score, [span.field FOR span IN spans] AS fields,
    [span.start FOR span IN spans] AS start_chars, [span.stop FOR span IN spans] AS end_chars,
    record_id, processed_at, doc_version, model_version, kb_version, in_title, first_char
FROM grouped JOIN origins USING (document) ORDER BY document, entity_id
"""

_COUNTS = """
SELECT (SELECT count(*) FROM chosen) AS documents,
    (SELECT count(DISTINCT story_id) FROM documents) AS stories,
    (SELECT count(*) FROM entities) AS entities,
    (SELECT count(*) FROM entities WHERE is_nil) AS nil_entities,
    (SELECT count(*) FROM edges) AS edges,
    (SELECT coalesce(sum(count), 0) FROM edges) AS mentions,
    (SELECT count(*) FROM all_documents SEMI JOIN chosen USING (doc_id))
        - (SELECT count(*) FROM chosen) AS superseded,
    (SELECT count(*) FROM current_documents WHERE processed_at > now() + $drift) AS future_dated,
    (SELECT count(*) FROM deleted) AS deleted
"""


@dataclass(frozen=True, kw_only=True)
class GraphCounts:
    documents: int
    stories: int
    entities: int
    nil_entities: int
    edges: int
    mentions: int
    # Older versions of the exported documents.
    superseded: int
    future_dated: int
    deleted: int
    # Of the KB that described the entities.
    kb_version: str | None


def build_graph(
    snapshot: Snapshot, options: ExportOptions, kb: KnowledgeBase | None, scratch: Path
) -> tuple[GraphCounts, Properties]:
    follow_replaced_ids(snapshot, kb)
    build_copies(snapshot, scratch)
    choose_documents(snapshot, options)
    snapshot.execute(_KEPT_MENTIONS.format(nil=options.nil, score=options.min_score))
    _check_mentions_are_whole(snapshot)
    snapshot.execute(_NAMINGS)
    build_facts(snapshot, kb)
    snapshot.execute(_DESCRIBED)
    kept_columns = [column for (column,) in snapshot.execute(_KEPT_COLUMNS).fetchall()]
    properties = Properties(
        create_with_properties(snapshot, "documents", _DOCUMENTS, kept_columns),
        create_with_properties(snapshot, "entities", "FROM described", property_names(kb)),
        has_kb=kb is not None,
    )
    _build_edges(snapshot)
    counts = snapshot.rows(_COUNTS, drift=MOST_DRIFT)[0]
    return GraphCounts(**counts, kb_version=kb.version if kb else None), properties


def _check_mentions_are_whole(snapshot: Snapshot) -> None:
    """A load drops the edges that an export lacks, so a half-copied folder must not export."""
    expected = snapshot.value("SELECT coalesce(sum(n_mentions), 0) FROM chosen")
    found = snapshot.value("SELECT count(*) FROM found")
    if found != expected:
        raise UserError(
            f"the documents have {expected:,} mentions, but the mentions table holds {found:,} "
            "of theirs: files are missing from the output folder, or were copied into it"
        )


def _build_edges(snapshot: Snapshot) -> None:
    snapshot.execute(f"CREATE TABLE edges AS {_EDGES.format(start=0, stop=0)}")
    slices = snapshot.execute(_SLICE_STARTS, {"size": MENTIONS_A_SLICE}).fetchall()
    bounds = [*(start for (start,) in slices), snapshot.value("SELECT count(*) FROM chosen")]
    for start, stop in itertools.pairwise(bounds):
        snapshot.execute(f"INSERT INTO edges {_EDGES.format(start=start, stop=stop)}")
