"""A few articles, cut short, with their names marked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from newslink.models.core.errors import UserError
from newslink.models.kb import KnowledgeBase
from newslink.pipeline.store.snapshot import Snapshot

SHOWN_CHARACTERS = {"title": 300, "text": 1500}
SHOWN_MENTIONS = 60
SHOWN_CANDIDATES = 3
# Of the text before a chosen entity's first mention.
_CHARACTERS_BEFORE = 300

# Languages take turns, and a hash spreads the choice over the corpus, the same on every run.
_ANY_ARTICLES = """
CREATE TABLE sampled AS
SELECT part, record_id, 0 AS text_start,
    row_number() OVER (PARTITION BY lang ORDER BY n_mentions = 0, md5(doc_id)) AS turn
FROM current_documents QUALIFY turn <= $count ORDER BY turn, lang LIMIT $count
"""

_NAMINGS = """
CREATE TABLE chosen_namings AS
SELECT part, record_id, coalesce(entity_id, nil_id) AS id,
    min(start_char) FILTER (field = 'text') AS first_char
FROM mentions WHERE id IN (SELECT unnest($ids::VARCHAR[])) GROUP BY ALL
"""

# The chosen entities take turns, each with its newest articles.
_ARTICLES_THAT_NAME = f"""
CREATE TABLE sampled AS
SELECT part, record_id, min(turn) AS turn,
    greatest(0, arg_min(first_char, (turn, id)) - {_CHARACTERS_BEFORE}) AS text_start
FROM (
    SELECT part, record_id, id, first_char, row_number() OVER (
        PARTITION BY id ORDER BY coalesce(published_at, processed_at) DESC, position DESC, doc_id
    ) AS turn
    FROM chosen_namings JOIN all_documents USING (part, record_id)
) GROUP BY ALL ORDER BY turn, record_id LIMIT $count
"""

_ARTICLES = f"""
SELECT part, record_id, doc_id, lang, url, n_mentions, published_at::TIMESTAMP AS published_at,
    title[:{SHOWN_CHARACTERS["title"]}] AS title, length(title) AS title_length, text_start,
    text[text_start + 1 : text_start + {SHOWN_CHARACTERS["text"]}] AS text,
    length(text) - text_start AS text_length
FROM all_documents JOIN sampled USING (part, record_id) ORDER BY turn, lang, doc_id
"""

# Offsets count from the start of the excerpt.
_MENTIONS = f"""
SELECT part, record_id, field, if(field = 'text', text_start, 0) AS origin,
    start_char - origin AS start, end_char - origin AS stop, surface, entity_type, entity_id,
    link_score, list_contains($ids::VARCHAR[], coalesce(entity_id, nil_id)) AS is_chosen,
    candidates[:{SHOWN_CANDIDATES}] AS candidates
FROM mentions JOIN sampled USING (part, record_id) WHERE start >= 0
QUALIFY row_number() OVER (
    PARTITION BY part, record_id ORDER BY field <> 'title', start_char
) <= {SHOWN_MENTIONS + 1}
ORDER BY field <> 'title', start_char
"""

_NAMES = """
SELECT entity_id, max(entity_name) FROM mentions
WHERE entity_id IN (SELECT unnest($ids::VARCHAR[])) AND entity_name IS NOT NULL GROUP BY entity_id
"""

Row = dict[str, Any]


def gather_samples(
    snapshot: Snapshot, kb: KnowledgeBase | None, count: int, chosen_ids: Sequence[str]
) -> dict[str, Any]:
    """The articles, and what the KB or any linked mention says of their candidates."""
    current_id = kb.current_id if kb else str
    chosen_ids = list(dict.fromkeys(map(current_id, chosen_ids)))
    _choose_articles(snapshot, count, chosen_ids)
    articles, mentions = snapshot.rows(_ARTICLES), snapshot.rows(_MENTIONS, ids=chosen_ids)
    for mention in mentions:
        for candidate in mention["candidates"] or ():
            candidate["entity_id"] = current_id(candidate["entity_id"])
    ids = {*chosen_ids, *(entity_id for each in mentions for entity_id in _shown_ids(each))}
    names = dict(snapshot.execute(_NAMES, {"ids": list(ids)}).fetchall())
    known = {each: entity for each in ids if kb and (entity := kb.get(each))}
    names.update((each, entity.name) for each, entity in known.items())
    for mention in mentions:
        mention["namesakes"] = _namesakes(_shown_ids(mention), names)
    for article in articles:
        key = article["part"], article["record_id"]
        _lay_out(article, [each for each in mentions if (each["part"], each["record_id"]) == key])
    return {
        "samples": articles,
        "chosen_ids": chosen_ids,
        "entity_names": names,
        "descriptions": {each: one.description for each, one in known.items() if one.description},
    }


def _choose_articles(snapshot: Snapshot, count: int, ids: Sequence[str]) -> None:
    if ids:
        snapshot.execute(_NAMINGS, {"ids": ids})
        found = {row["id"] for row in snapshot.rows("SELECT DISTINCT id FROM chosen_namings")}
        if missing := [entity_id for entity_id in ids if entity_id not in found]:
            raise UserError(
                f"no article is linked to the id {missing[0]!r}; "
                "`newslink kb lookup NAME` shows the ids of a name"
            )
    snapshot.execute(_ARTICLES_THAT_NAME if ids else _ANY_ARTICLES, {"count": count})


def _shown_ids(mention: Row) -> set[str]:
    return {each["entity_id"] for each in (mention, *(mention["candidates"] or ()))} - {None}


def _namesakes(ids: set[str], names: Mapping[str, str]) -> set[str]:
    """Those that their names alone would not tell apart."""
    uses = Counter(names.get(entity_id, entity_id) for entity_id in ids)
    return {entity_id for entity_id in ids if uses[names.get(entity_id, entity_id)] > 1}


def _lay_out(article: Row, mentions: Sequence[Row]) -> None:
    """Cuts the fields into pieces, and lists each distinct answer for a name once."""
    answers: dict[tuple[str, str | None], Row] = {}
    for field, limit in SHOWN_CHARACTERS.items():
        # The excerpt ends before the first name that it cannot mark.
        shown = []
        for index, mention in enumerate(mentions):
            if mention["field"] != field:
                continue
            if index == SHOWN_MENTIONS or (article[field] and mention["stop"] > limit):
                limit = min(limit, mention["start"])
                break
            answer = mention["surface"], mention["entity_id"]
            mention["answer"] = answers.setdefault(answer, {**mention, "row": len(answers)})["row"]
            shown.append(mention)
        article[f"{field}_pieces"] = _pieces((article[field] or "")[:limit], shown)
        article[f"{field}_is_cut"] = (article[f"{field}_length"] or 0) > limit
    article["answers"] = list(answers.values())


def _pieces(text: str, mentions: Sequence[Row]) -> list[tuple[str, Row | None]]:
    pieces: list[tuple[str, Row | None]] = []
    position = 0
    for mention in mentions:
        start, end = mention["start"], mention["stop"]
        if position <= start and end <= len(text):
            pieces += [(text[position:start], None), (text[start:end], mention)]
            position = end
    return [*pieces, (text[position:], None)]
