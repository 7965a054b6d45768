"""What the newest articles name more often than the earlier ones, or for the first time."""

from pathlib import Path
from typing import Any

from newslink.models.kb import KnowledgeBase
from newslink.pipeline.graph.report.figures import TOP
from newslink.pipeline.graph.tables.build import build_appearances, build_tables, choose_documents
from newslink.pipeline.graph.tables.entities import FULL_NAME
from newslink.pipeline.store.snapshot import Snapshot

# The last week, but at most the newest quarter of the articles. One that is dated after it was
# read has a wrong date, and must not move the week.
_PERIOD = """
CREATE TABLE period AS
SELECT greatest(max(appeared_at) - INTERVAL 7 DAYS, quantile_disc(appeared_at, 0.75)) AS start
FROM (
    SELECT least(appeared_at, processed_at) AS appeared_at
    FROM appearances JOIN placed USING (part, record_id)
)
"""
_COUNTS = """
SELECT start::TIMESTAMP AS start, count_if(appeared_at >= start) AS recent,
    count_if(appeared_at < start) AS earlier
FROM appearances, period GROUP BY ALL
"""
_NAMED = """
CREATE TABLE named AS
SELECT entity_id, name, type, description, is_nil, first_seen_at, articles, weight,
    coalesce(earlier, 0) * $recent / $earlier AS usual
FROM described JOIN (
    SELECT entity_id, count(*) AS articles, sum(salience) AS weight FROM edges
    WHERE NOT is_credit GROUP BY entity_id
) USING (entity_id) LEFT JOIN (
    SELECT entity_id, count(*) AS earlier FROM (
        SELECT DISTINCT entity_id, part, record_id
        FROM graph_mentions JOIN appearances USING (part, record_id)
        SEMI JOIN described USING (entity_id) WHERE appeared_at < (FROM period)
    ) GROUP BY entity_id
) USING (entity_id)
"""
# By how far the count is above what chance would give.
_RISING = f"""
SELECT name, type, description, articles, usual FROM named
WHERE usual > 0 AND articles >= 2 AND articles >= 1.5 * usual
ORDER BY (articles - usual) / sqrt(usual + 1) DESC, entity_id LIMIT {TOP}
"""
# An unlinked surname is a cluster of one article, and so always new.
_NEW = f"""
SELECT name, type, description, articles, first_seen_at::TIMESTAMP AS first_seen_at FROM named
WHERE usual = 0 AND (type = 'ORG' OR type = 'PER' AND (NOT is_nil OR regexp_matches(name, $full)))
ORDER BY weight DESC, entity_id LIMIT {TOP}
"""


def gather_trends(snapshot: Snapshot, kb: KnowledgeBase | None, scratch: Path) -> dict[str, Any]:
    """There is no `period` if all the articles appeared at once."""
    build_appearances(snapshot)
    snapshot.execute(_PERIOD)
    period = next((row for row in snapshot.rows(_COUNTS) if row["earlier"]), None)
    if not period:
        return {"period": None}
    choose_documents(snapshot, "WHERE appeared_at >= (FROM period)")
    build_tables(snapshot, kb, scratch)
    snapshot.execute(_NAMED, {name: period[name] for name in ("recent", "earlier")})
    new = snapshot.rows(_NEW, full=FULL_NAME)
    return {"period": period, "rising": snapshot.rows(_RISING), "new": new}
