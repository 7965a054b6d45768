"""Builds the tables that every format writes: documents, entities, edges, roles and deleted."""

from dataclasses import dataclass
from pathlib import Path

from newslink.models.kb import KnowledgeBase
from newslink.pipeline.graph.export.options import ExportOptions
from newslink.pipeline.graph.export.properties import Properties, create_with_properties
from newslink.pipeline.graph.export.stories import build_copies
from newslink.pipeline.graph.export.window import choose_window
from newslink.pipeline.graph.knowledge import follow_replaced_ids
from newslink.pipeline.graph.tables.build import build_tables
from newslink.pipeline.graph.tables.facts import property_names
from newslink.pipeline.store.snapshot import Snapshot
from newslink.transforms.store.clock import MOST_DRIFT

_DOCUMENTS = "SELECT * EXCLUDE (part, n_mentions) FROM chosen ORDER BY doc_id"

# Of all documents, so that a property is cleared where a correction no longer has it.
_KEPT_COLUMNS = "SELECT DISTINCT unnest(map_keys(extra)) FROM all_documents"

_COUNTS = """
SELECT (SELECT count(*) FROM chosen) AS documents,
    (SELECT count(DISTINCT story_id) FROM documents) AS stories,
    (SELECT count(*) FROM entities) AS entities,
    (SELECT count(*) FROM entities WHERE is_nil) AS nil_entities,
    (SELECT count(*) FROM edges) AS edges,
    (SELECT coalesce(sum(count), 0) FROM edges) AS mentions,
    (SELECT count(*) FROM roles) AS roles,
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
    roles: int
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
    choose_window(snapshot, options)
    build_tables(snapshot, kb, scratch, nil=options.nil, min_score=options.min_score)
    kept_columns = [column for (column,) in snapshot.execute(_KEPT_COLUMNS).fetchall()]
    properties = Properties(
        create_with_properties(snapshot, "documents", _DOCUMENTS, kept_columns),
        create_with_properties(snapshot, "entities", "FROM described", property_names(kb)),
        has_kb=kb is not None,
    )
    counts = snapshot.rows(_COUNTS, drift=MOST_DRIFT)[0]
    return GraphCounts(**counts, kb_version=kb.version if kb else None), properties
