"""The counts and rankings of a report. Each has a fixed size, whatever the corpus."""

import json
from collections.abc import Sequence
from typing import Any

import regex

from newslink.models.kb import Entity, KnowledgeBase
from newslink.models.kb.rulings import NEW_ID_PREFIX
from newslink.models.text.names import name_key
from newslink.pipeline.graph.tables.entities import FULL_NAME
from newslink.pipeline.store.snapshot import Snapshot

TOP = 25
SCORE_BINS = 20
# A longer "name" is a recognizer's slip, and of no use in an entity file.
LONGEST_NAME = 200
_ALIASES = 5

_TOTALS = """
SELECT * FROM (
    SELECT count(*) AS readings, min(processed_at)::TIMESTAMP AS first,
        max(processed_at)::TIMESTAMP AS last
    FROM all_documents
), (SELECT count(*) AS articles FROM current_records),
(SELECT count(*) AS rejects FROM all_rejects),
(SELECT count(*) AS mentions, count(entity_id) AS linked FROM mentions),
(SELECT count(*) AS entities FROM (SELECT DISTINCT entity_id FROM mentions) WHERE entity_id NOTNULL)
"""

_VERSIONS = f"""
SELECT lang, model_version, kb_version, count(*) AS articles, sum(n_mentions) AS mentions
FROM current_documents GROUP BY ALL ORDER BY articles DESC, lang, model_version, kb_version
LIMIT {TOP}
"""

_REJECTS = f"""
SELECT reason, count(*) AS records,
    min({{'source': source, 'position': position, 'detail': detail}}) AS example
FROM all_rejects GROUP BY reason ORDER BY records DESC, reason LIMIT {TOP}
"""

# Ranked first and described after: gathering spellings for every entity would not fit in memory.
_RANKING = f"""
WITH top AS MATERIALIZED (
    SELECT id, count(*) AS articles, sum(uses) AS mentions
    FROM (
        SELECT {{id}} AS id, part, record_id, count(*) AS uses FROM mentions
        WHERE {{wanted}} GROUP BY ALL
    ) GROUP BY id ORDER BY articles DESC, mentions DESC, id LIMIT {TOP}
), namings AS MATERIALIZED (
    SELECT {{id}} AS id, {{name}} AS name, entity_type AS type, count(*) AS uses FROM mentions
    WHERE {{wanted}} AND {{id}} IN (SELECT id FROM top) GROUP BY ALL
), names AS (
    SELECT id, list(name ORDER BY is_full DESC, uses DESC, name)[:{1 + _ALIASES}] AS names
    FROM (
        SELECT id, name, sum(uses) AS uses,
            count_if(type = 'PER') > 0 AND regexp_matches(name, $full_name) AS is_full
        FROM namings GROUP BY id, name
    ) GROUP BY id
), types AS (
    SELECT id, first(type ORDER BY type IS NULL, uses DESC, type) AS type
    FROM (SELECT id, type, sum(uses) AS uses FROM namings GROUP BY ALL) GROUP BY id
)
SELECT * FROM top JOIN names USING (id) JOIN types USING (id)
ORDER BY articles DESC, mentions DESC, id
"""

_SCORES = f"""
SELECT least(floor(link_score * {SCORE_BINS})::INTEGER, {SCORE_BINS - 1}), count(*)
FROM mentions WHERE entity_id IS NOT NULL AND link_score BETWEEN 0 AND 1 GROUP BY ALL
"""


def gather_figures(snapshot: Snapshot, kb: KnowledgeBase | None) -> dict[str, Any]:
    """Needs the view `mentions`: those of the current version of each article."""
    linked = snapshot.rows(
        _RANKING.format(
            id="entity_id", name="coalesce(entity_name, entity_id)", wanted="entity_id IS NOT NULL"
        ),
        full_name=FULL_NAME,
    )
    unlinked = snapshot.rows(
        _RANKING.format(
            id="nil_id",
            name="surface",
            wanted=f"entity_id IS NULL AND length(surface) <= {LONGEST_NAME}",
        ),
        full_name=FULL_NAME,
    )
    for row in linked:
        if kb and (entity := kb.get(row["id"])):
            row.update(names=[entity.name], type=entity.type or row["type"])
    for cluster in unlinked:
        cluster["namesake"] = _namesake(kb, cluster) if kb else None
    scores = dict(snapshot.execute(_SCORES).fetchall())
    return {
        "totals": snapshot.rows(_TOTALS)[0],
        "versions": snapshot.rows(_VERSIONS),
        "rejects": snapshot.rows(_REJECTS),
        "entities": linked,
        "unlinked": unlinked,
        "entity_file": _entity_file([cluster for cluster in unlinked if not cluster["namesake"]]),
        "histogram": [scores.get(index, 0) for index in range(SCORE_BINS)],
    }


def _own_names(cluster: dict[str, Any]) -> list[str]:
    """A surname alone is many people's, and may be a town's."""
    is_person = cluster["type"] == "PER"
    return [name for name in cluster["names"] if not is_person or regex.search(FULL_NAME, name)]


def _namesake(kb: KnowledgeBase, cluster: dict[str, Any]) -> Entity | None:
    found = (one.entity for name in _own_names(cluster) for one in kb.matches(name_key(name), 3))
    is_person = cluster["type"] == "PER"
    return next((one for one in found if not one.type or (one.type == "PER") == is_person), None)


def _entity_file(unlinked: Sequence[dict[str, Any]]) -> str:
    lines: dict[str, str] = {}
    for cluster in unlinked:
        if not (names := _own_names(cluster)):
            continue
        name, *aliases = names
        # The bare name could be the id of an entity in the KB, which `kb add` would replace.
        entity = {
            "id": NEW_ID_PREFIX + name,
            "name": name,
            "type": cluster["type"],
            "aliases": aliases,
        }
        given = {key: value for key, value in entity.items() if value}
        lines.setdefault(name, json.dumps(given, ensure_ascii=False) + "\n")
    return "".join(lines.values())
