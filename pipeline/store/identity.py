"""Refuses to take unrelated articles for versions of one, where ids are only row numbers."""

import itertools
import re
from collections.abc import Collection
from typing import Any

from newslink.models.core.errors import UserError
from newslink.pipeline.store.snapshot import Snapshot

# Of the word pairs of the shorter text. `python -m benchmarks.related_texts` measures it.
MOST_SHARED = 0.3
_CHARACTERS = 5000
_PAIRS_A_SOURCE = 20
_MOST_PAIRS = 2000
# Chinese has no spaces, so there each character counts as a word.
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")

# Where most of the ids that two files share are plainly of one article, they are real ids.
_PAIRS = """
CREATE OR REPLACE TABLE suspects AS
WITH numbers AS (
    SELECT *, doc_id::BIGINT AS number FROM {readings}
    WHERE regexp_full_match(doc_id, '[0-9]{{1,9}}')
), numbered AS (
    SELECT part, source, edition FROM numbers GROUP BY ALL HAVING min(number) <= 1
        OR (count(DISTINCT position) >= 3 AND min(number - position) = max(number - position))
), doubtful AS (
    SELECT n.*, url FROM numbers n
    JOIN (SELECT part, record_id, url FROM all_documents) USING (part, record_id)
    LEFT JOIN numbered s
        ON (n.part, n.source) = (s.part, s.source) AND n.edition IS NOT DISTINCT FROM s.edition
    WHERE s.source IS NOT NULL OR number - position BETWEEN 0 AND 2
), pairs AS (
    SELECT doc_id, arrival, part, record_id, source, lag(part) OVER earlier AS old_part,
        lag(record_id) OVER earlier AS old_record_id, lag(source) OVER earlier AS old_source,
        doc_version = lag(doc_version) OVER earlier OR coalesce(url = lag(url) OVER earlier, false)
            AS agrees
    FROM doubtful WINDOW earlier AS (PARTITION BY doc_id ORDER BY arrival, processed_at)
    QUALIFY arrival <> lag(arrival) OVER earlier
)
FROM (FROM pairs QUALIFY avg(agrees::INTEGER) OVER (PARTITION BY source, old_source) <= 0.5)
WHERE NOT agrees AND ($ids IS NULL OR list_contains($ids::VARCHAR[], doc_id))
QUALIFY $ids NOTNULL
    OR row_number() OVER (PARTITION BY source, old_source ORDER BY arrival) <= $each
ORDER BY arrival DESC LIMIT $most
"""
_TEXTS = f"""
SELECT part, record_id, url, title[:{_CHARACTERS}] AS title, text[:{_CHARACTERS}] AS text
FROM all_documents SEMI JOIN (
    SELECT part, record_id FROM suspects UNION SELECT old_part, old_record_id FROM suspects
) USING (part, record_id)
"""
_HAS_REPEATED_NUMBERS = "SELECT count(*) FROM repeats WHERE regexp_full_match(doc_id, '[0-9]+')"


def check_identity(snapshot: Snapshot, doc_ids: Collection[str] | None = None) -> None:
    """Checks the current articles; or, for an erasure, every reading that has one of `doc_ids`."""
    if not snapshot.value(_HAS_REPEATED_NUMBERS):
        return
    readings = "live_readings" if doc_ids is None else "readings"
    limits = {"each": _PAIRS_A_SOURCE, "most": _MOST_PAIRS if doc_ids is None else None}
    ids = None if doc_ids is None else list(doc_ids)
    snapshot.execute(_PAIRS.format(readings=readings), {"ids": ids, **limits})
    pairs = snapshot.rows("FROM suspects ORDER BY arrival")
    rows = {(row["part"], row["record_id"]): row for row in snapshot.rows(_TEXTS)} if pairs else {}
    for pair in pairs:
        old, new = (
            rows[pair["old_part"], pair["old_record_id"]],
            rows[pair["part"], pair["record_id"]],
        )
        if not _are_related(old, new):
            raise UserError(
                f"the id {pair['doc_id']} is that of unrelated articles in {pair['old_source']} "
                f"and {pair['source']}, whose ids look like row numbers; read such files with "
                "`newslink run --redo FILE --ignore-ids`, which derives each id from the URL or "
                "the text, or add --trust-ids if these are versions of one article"
            )


def shared_wording(one: str, other: str) -> float:
    """The share of the shorter text's word pairs that the other has too."""
    words = (_WORD.findall(text[:_CHARACTERS].casefold()) for text in (one, other))
    fewer, more = sorted((set(itertools.pairwise(["", *each])) for each in words), key=len)
    return len(fewer & more) / len(fewer) if fewer else 1


def _are_related(old: dict[str, Any], new: dict[str, Any]) -> bool:
    if old["title"] and old["title"] == new["title"]:
        return True
    for field in ("text", "title"):
        if old[field] and new[field]:
            return shared_wording(old[field], new[field]) > MOST_SHARED
    return not (old["url"] and new["url"])
