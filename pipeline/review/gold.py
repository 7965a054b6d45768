"""The articles that a review has decided about, as a gold file."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from newslink.models.core.errors import UserError
from newslink.models.kb import KnowledgeBase
from newslink.models.kb.rulings import Ruling, ruling_key
from newslink.pipeline.store.snapshot import Snapshot

_SPELLINGS = "SELECT DISTINCT surface FROM mentions WHERE field = 'text'"
_ARTICLES = """
WITH marked AS (
    SELECT part, record_id, list({
        'start': start_char, 'end': end_char, 'surface': surface, 'entity_id': entity_id
    } ORDER BY start_char) AS mentions
    FROM mentions WHERE field = 'text' AND doc_id IN (
        SELECT doc_id FROM mentions SEMI JOIN ruled_spellings USING (surface) WHERE field = 'text'
        UNION SELECT unnest($ids::VARCHAR[])
    ) GROUP BY ALL
)
SELECT doc_id, lang, text, mentions FROM all_documents JOIN marked USING (part, record_id)
WHERE text IS NOT NULL ORDER BY doc_id
"""


def write_gold(snapshot: Snapshot, kb: KnowledgeBase, path: Path) -> int:
    """Returns the number of articles. Names that nobody decided about are left without a label."""
    documents = _documents(snapshot, kb)
    if not (first := list(itertools.islice(documents, 1))):
        raise UserError("no stored article has a decided name; give a sheet to --apply first")
    count = 0
    try:
        with path.open("w", encoding="utf-8") as file:
            for document in itertools.chain(first, documents):
                file.write(json.dumps(document, ensure_ascii=False) + "\n")
                count += 1
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    return count


def _documents(snapshot: Snapshot, kb: KnowledgeBase) -> Iterator[dict[str, Any]]:
    rulings = kb.corrections.rulings
    everywhere = rulings.get("", {})
    batches = snapshot.sql(_SPELLINGS).to_arrow_reader(100_000)
    spellings = [
        one for batch in batches for one in batch[0].to_pylist() if ruling_key(one) in everywhere
    ]
    snapshot.register("ruled_spellings", pa.table({"surface": pa.array(spellings, pa.string())}))
    found = snapshot.execute(_ARTICLES, {"ids": list(rulings)})
    while row := found.fetchone():
        doc_id, lang, text, mentions = row
        own = everywhere | rulings.get(doc_id, {})
        labelled = [_labelled(one, own.get(ruling_key(one["surface"]), [])) for one in mentions]
        yield {"id": doc_id, "lang": lang, "text": text, "mentions": labelled}


def _labelled(mention: dict[str, Any], rulings: list[Ruling]) -> dict[str, Any]:
    span = {"start": mention["start"], "end": mention["end"]}
    if linked := [one.entity_id for one in rulings if one.verdict == "link"]:
        return span | {"entity_id": linked[0]}
    # Where the name has since gone to another entity, nobody has said whether that is right.
    return span | {"entity_id": None} if rulings and not mention["entity_id"] else span
