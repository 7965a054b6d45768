"""Chooses the documents that an export holds, and those that its load deletes."""

from newslink.pipeline.graph.export.options import ExportOptions
from newslink.pipeline.graph.tables.build import build_appearances, choose_documents
from newslink.pipeline.store.snapshot import Snapshot
from newslink.pipeline.store.windows import true_start

# Whatever the window, so that a graph which missed one export still drops them. Beside the erased
# ones, they are the ids that articles no longer go by.
_DELETED = """
CREATE TABLE deleted AS
SELECT doc_id FROM erased
UNION (SELECT doc_id FROM readings EXCEPT SELECT doc_id FROM current_records) ORDER BY doc_id;
CREATE VIEW erased_ids AS SELECT doc_id FROM erased ORDER BY doc_id
"""

# The newest version is chosen before the window is applied, so that exporting an old day
# again cannot undo a later correction.
_BEFORE_END = """
CREATE TABLE before_end AS
SELECT part, record_id, revision, coalesce(story_id, doc_version) AS story_id,
    $since IS NULL OR changed_at >= $since AS is_due
FROM all_documents JOIN current_records USING (part, record_id) LEFT JOIN copies USING (doc_version)
WHERE $until IS NULL OR processed_at < $until
"""

# The edges of an earlier document must follow an entity that the KB has merged into another.
_WITH_MERGED_ENTITIES = """
UPDATE before_end SET is_due = true WHERE (part, record_id) IN (
    SELECT (part, record_id) FROM all_mentions SEMI JOIN replaced_ids USING (entity_id)
)
"""
# A story gets another id when its first member is erased, and all its members must agree on it.
_WITH_WHOLE_STORIES = """
UPDATE before_end SET is_due = true WHERE story_id IN (SELECT story_id FROM before_end WHERE is_due)
"""


def choose_window(snapshot: Snapshot, options: ExportOptions) -> None:
    """Makes `chosen`, `deleted` and `erased_ids`. Needs `copies` and `replaced_ids`."""
    snapshot.execute(_DELETED)
    since = true_start(snapshot.views, options.since)
    snapshot.execute(_BEFORE_END, {"since": since, "until": options.until})
    if since and snapshot.value("SELECT count(*) FROM replaced_ids"):
        snapshot.execute(_WITH_MERGED_ENTITIES)
    if since and snapshot.value("SELECT count(*) FROM erased"):
        snapshot.execute(_WITH_WHOLE_STORIES)
    build_appearances(snapshot)
    due = "JOIN before_end USING (part, record_id) WHERE is_due"
    choose_documents(snapshot, due, added="revision, story_id, appeared_at")
