"""The table `edges`: one row for each document and entity that it names."""

import itertools

from newslink.pipeline.store.snapshot import Snapshot

# DuckDB cannot spill lists while it gathers them, so edges are built a slice at a time.
MENTIONS_A_SLICE = 200_000

_SLICE_STARTS = """
SELECT min(document) FROM (
    SELECT rowid AS document, sum(n_mentions + 1) OVER (ORDER BY rowid ROWS UNBOUNDED PRECEDING)
        // $size AS slice
    FROM chosen
) GROUP BY slice ORDER BY 1
"""

# The chance that a headline would name the entity, from how often the text names it and how
# early. `python -m benchmarks.salience --split dev` fits the weights.
_HEADLINE_CHANCE = """
1 / (1 + exp(1.52 - 1.25 * ln(uses) - 1.61 * uses / max(uses) OVER article
    + 0.18 * ln(rank() OVER (article ORDER BY opening)) + 0.28 * ln(count(*) OVER article)
    + 0.90 * ln(1 + opening / 100)))
"""

_EDGES = f"""
WITH marked AS (
    SELECT *, rowid IN (FROM credits) AS is_credit FROM spans
    WHERE document >= {{start}} AND document < {{stop}} AND is_kept
), grouped AS (
    SELECT document, entity_id, count(*)::INTEGER AS count, max(score) AS score,
        bool_or(field = 'title') AS in_title,
        min(start_char) FILTER (field <> 'title') AS first_char,
        list_sort(list({{{{
            'in_body': field <> 'title', 'start': start_char, 'stop': end_char, 'field': field
        }}}})) AS spans,
        bool_and(is_credit) AS is_credit,
        greatest(1, count(*) FILTER (field <> 'title' AND NOT is_credit)) AS uses,
        coalesce(min(start_char) FILTER (field <> 'title' AND NOT is_credit), 0) AS opening
    FROM marked GROUP BY document, entity_id
), weighed AS (
    SELECT *, {_HEADLINE_CHANCE} AS chance FROM grouped
    WINDOW article AS (PARTITION BY document, is_credit)
), origins AS (
    SELECT rowid AS document, * FROM chosen WHERE rowid >= {{start}} AND rowid < {{stop}}
)
SELECT doc_id, entity_id, count, score, [span.field FOR span IN spans] AS fields,
    [span.start FOR span IN spans] AS start_chars, [span.stop FOR span IN spans] AS end_chars,
    record_id, processed_at, doc_version, model_version, kb_version, in_title, first_char,
    if(is_credit, 0, greatest(0.001, round(if(in_title, (1 + chance) / 2, chance), 3)))::FLOAT
        AS salience,
    is_credit
FROM weighed JOIN origins USING (document) ORDER BY document, entity_id
"""


def build_edges(snapshot: Snapshot) -> None:
    """Needs `chosen`, `spans` and `credits`."""
    snapshot.execute(f"CREATE TABLE edges AS {_EDGES.format(start=0, stop=0)}")
    slices = snapshot.execute(_SLICE_STARTS, {"size": MENTIONS_A_SLICE}).fetchall()
    bounds = [*(start for (start,) in slices), snapshot.value("SELECT count(*) FROM chosen")]
    for start, stop in itertools.pairwise(bounds):
        snapshot.execute(f"INSERT INTO edges {_EDGES.format(start=start, stop=stop)}")
