"""Chooses what is most worth an analyst's time."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import regex

from newslink.models.kb import Entity, KnowledgeBase
from newslink.models.kb.review import about, listed
from newslink.models.kb.rulings import ruling_key
from newslink.pipeline.graph.tables.build import build_appearances, build_tables, choose_documents
from newslink.pipeline.jobs.relink.name_pattern import MOST_NAME_CHARACTERS
from newslink.pipeline.review.sheet import DOUBTFUL, LOOK_ALIKE, UNLINKED, Question
from newslink.pipeline.store.snapshot import Snapshot

# From here on, links are mostly right.
_SURE_SCORE = 0.7
_CANDIDATES = 4
_CONTEXT = 200
_ASKED_BY = ("entity_id", "name")
_SENTENCE_END = regex.compile(r"(?<=\p{Ll}{3}|[\d)])[.?!][”\"]?\s+(?=\P{Ll})|[。！？]”?|\n")

# A short form shares the link of the longest name in its article, so that one is asked about.
# A row's `use` is how many articles an answer is likely to put right.
_DOUBTS = f"""
CREATE TABLE doubts AS
SELECT *, articles::DOUBLE AS use FROM (
    SELECT '{UNLINKED}' AS question, entity_id, name, count(*) AS articles,
        sum(count) AS mentions, NULL::DOUBLE AS score
    FROM edges JOIN described USING (entity_id) WHERE is_nil AND NOT is_credit GROUP BY ALL
)
UNION ALL SELECT *, articles * (1 - score) FROM (
    SELECT '{DOUBTFUL}', entity_id, name, count(*) AS articles, sum(uses), avg(score) AS score
    FROM (
        SELECT doc_id, entity_id, arg_max(surface, (length(surface), surface)) AS name,
            count(*) AS uses, max(link_score) AS score
        FROM mentions WHERE entity_id NOTNULL AND link_score < {_SURE_SCORE} GROUP BY ALL
    ) GROUP BY entity_id, name
)
UNION ALL
SELECT '{LOOK_ALIKE}', own, name, count(DISTINCT doc_id), coalesce(sum(count), 0), max(likeness),
    count(DISTINCT doc_id)
FROM look_alikes LEFT JOIN edges USING (entity_id) GROUP BY own, name
"""
_MOST_USEFUL = f"""
FROM doubts WHERE length(name) <= {MOST_NAME_CHARACTERS}
ORDER BY use DESC, mentions DESC, name, entity_id LIMIT $count
"""

_EXAMPLES = f"""
WITH examples AS MATERIALIZED (
    SELECT number, part, record_id, field, start_char, end_char, entity_type, candidates
    FROM mentions JOIN asked ON coalesce(mentions.entity_id, nil_id) = asked.entity_id
    QUALIFY row_number() OVER (PARTITION BY number ORDER BY
        surface <> name, link_score >= {_SURE_SCORE}, field = 'title', commit_seq DESC, doc_id,
        start_char
    ) = 1
)
SELECT number, doc_id, entity_type, candidates, if(field = 'title', title, text) AS whole,
    whole[greatest(1, start_char - {_CONTEXT}) : start_char] AS before,
    whole[start_char + 1 : end_char] AS surface,
    whole[end_char + 1 : end_char + {_CONTEXT}] AS after
FROM examples JOIN all_documents USING (part, record_id)
"""
_ROLES = """
SELECT entity_id, description FROM described SEMI JOIN asked USING (entity_id) WHERE is_nil
"""


def gather_questions(
    snapshot: Snapshot, kb: KnowledgeBase, scratch: Path, count: int
) -> list[Question]:
    """The most useful first. Needs the views of `follow_replaced_ids`."""
    build_appearances(snapshot)
    choose_documents(snapshot)
    build_tables(snapshot, kb, scratch)
    _add_look_alikes(snapshot, kb)
    snapshot.execute(_DOUBTS)
    # Some are passed over, as settled or as another cluster of the same name.
    doubts = snapshot.rows(_MOST_USEFUL, count=2 * count + len(kb.rulings))
    doubts = list(itertools.islice(_open(doubts, kb), count))
    asked = {
        "number": pa.array(range(len(doubts)), pa.int64()),
        **{key: pa.array([row[key] for row in doubts], pa.string()) for key in _ASKED_BY},
    }
    snapshot.register("asked", pa.table(asked))
    examples = snapshot.rows(f"SELECT * EXCLUDE (whole) FROM ({_EXAMPLES})")
    by_number = {row["number"]: row for row in examples}
    described = dict(snapshot.execute(_ROLES).fetchall())
    return [
        _question(row, by_number.get(number, {}), described.get(row["entity_id"]), kb)
        for number, row in enumerate(doubts)
    ]


def _add_look_alikes(snapshot: Snapshot, kb: KnowledgeBase) -> None:
    scores = kb.corrections.scores
    rows = [
        (own.id, own.name, one.id, max(scores[own.id].values()))
        for own, others in listed(kb, scores)
        for one in (own, *others)
    ]
    texts = dict.fromkeys(["own", "name", "entity_id"], pa.string())
    schema = pa.schema(texts | {"likeness": pa.float64()})
    columns = [[row[index] for row in rows] for index in range(len(schema))]
    snapshot.register("look_alikes", pa.table(columns, schema=schema))


def _open(doubts: Sequence[dict[str, Any]], kb: KnowledgeBase) -> Iterator[dict[str, Any]]:
    """One row for each name, unless the user has settled it."""
    rulings = kb.corrections.rulings.get("", {})
    taken = {key for key in rulings if not all(one.is_block for one in rulings[key])}
    for row in doubts:
        key = ruling_key(row["name"])
        if row["question"] == LOOK_ALIKE:
            yield row
        elif key and key not in taken:
            taken.add(key)
            yield row


def _question(
    row: dict[str, Any], example: dict[str, Any], role: str | None, kb: KnowledgeBase
) -> Question:
    if row["question"] == LOOK_ALIKE:
        ids = list(kb.corrections.scores[row["entity_id"]])
    else:
        ranked = [kb.current_id(one["entity_id"]) for one in example.get("candidates") or ()]
        named = kb.matches(ruling_key(row["name"]), _CANDIDATES)
        ids = [*dict.fromkeys([*ranked[:2], *(match.entity.id for match in named), *ranked])]
    return Question(
        name=" ".join(row["name"].split()),
        question=row["question"],
        type=example.get("entity_type") or "",
        articles=row["articles"],
        mentions=row["mentions"],
        entity_id="" if row["question"] == UNLINKED else row["entity_id"],
        score="" if row["score"] is None else round(row["score"], 2),
        description=role or "",
        candidates=" | ".join(map(_offer, filter(None, map(kb.get, ids[:_CANDIDATES])))),
        evidence=_sentence(example) if example.get("surface") else "",
        doc_id=example.get("doc_id", ""),
    )


def _offer(entity: Entity) -> str:
    name = entity.name if entity.name not in entity.id else ""
    said = ", ".join(filter(None, [name, about(entity)]))
    return " ".join((f"{entity.id} [{said}]" if said else entity.id).split())


def _sentence(example: dict[str, Any]) -> str:
    before, after = _SENTENCE_END.split(example["before"])[-1], example["after"]
    if end := _SENTENCE_END.search(example["surface"] + after, len(example["surface"])):
        after = after[: end.end() - len(example["surface"])]
    return " ".join(f"{before}{example['surface']}{after}".split())
