"""Turns a sheet's answers into rulings, or names the row that makes no sense."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.kb import KnowledgeBase
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.entity_rows import MAX_DESCRIPTION_CHARACTERS
from newslink.models.kb.review import ANSWERS
from newslink.models.kb.rulings import NEW_ID_PREFIX, Ruling, ruling_key
from newslink.models.text.names import name_key
from newslink.models.text.references import unescape
from newslink.pipeline.jobs.relink.name_pattern import MOST_NAME_CHARACTERS
from newslink.pipeline.review.sheet import LOOK_ALIKE, Answer
from newslink.pipeline.store.snapshot import Snapshot

_MOST_PROBLEMS = 10
_SPELLINGS = """
SELECT DISTINCT surface, if(list_contains($ids::VARCHAR[], doc_id), doc_id, '') FROM mentions
"""


@dataclass
class Decisions:
    rulings: list[Ruling] = field(default_factory=list)
    new: dict[str, EntityRecord] = field(default_factory=dict)


def decisions_of(
    sheet: Path, answers: Sequence[Answer], kb: KnowledgeBase, snapshot: Snapshot
) -> Decisions:
    """Needs the view `mentions`. Reads the KB, and changes nothing."""
    decisions, problems = Decisions(), {}
    rows: dict[Ruling, int] = {}
    # A row may name the entity that a later row makes.
    for answer in sorted(answers, key=lambda one: one.decision.lower() != "new"):
        try:
            rows |= dict.fromkeys(_rulings(answer, kb, decisions.new), answer.row)
        except UserError as error:
            problems[answer.row] = str(error)
    by_subject: dict[tuple[str, str], list[Ruling]] = defaultdict(list)
    for ruling, row in rows.items():
        for other in by_subject[ruling.key, ruling.doc_id]:
            if ruling.overrules(other) and ruling[::2] != other[::2]:
                problems[row] = f"row {rows[other]} decides otherwise about {ruling.name!r}"
        by_subject[ruling.key, ruling.doc_id].append(ruling)
    for ruling in _of_unknown_names(list(rows), kb, snapshot):
        where = f"the article {ruling.doc_id!r} lacks" if ruling.doc_id else "no article has"
        problems[rows[ruling]] = f"{where} the name {ruling.name!r}"
    if problems:
        lines = [f"{sheet}, row {row}: {problems[row]}" for row in sorted(problems)]
        more = [f"and {len(lines) - _MOST_PROBLEMS:,} more"] if lines[_MOST_PROBLEMS:] else []
        raise UserError("\n".join([*lines[:_MOST_PROBLEMS], *more, "Nothing was applied."]))
    decisions.rulings = list(rows)
    return decisions


def _rulings(answer: Answer, kb: KnowledgeBase, new: dict[str, EntityRecord]) -> list[Ruling]:
    name, decision = " ".join(answer.name.split()), answer.decision.lower()
    if not name_key(name) or len(name) > MOST_NAME_CHARACTERS:
        raise UserError(f"{name!r:.60} is no name; if it was one, save the sheet as CSV in UTF-8")
    doc_id = _article(answer)
    if answer.question.lower() == LOOK_ALIKE:
        if doc_id or decision == "ignore":
            raise UserError("a look-alike takes `wrong` or a candidate's id, for all articles")
        return _of_look_alike(answer, kb)
    if decision == "ignore":
        return [Ruling("ignore", name, "", doc_id)]
    if decision == "wrong":
        return [Ruling("wrong", name, answer.entity_id and _id(answer.entity_id, kb, new), doc_id)]
    if decision != "new":
        return [Ruling("link", name, _id(answer.decision, kb, new), doc_id)]
    plain = unescape(name).text
    # Namesakes in two articles are two people.
    entity_id = f"{NEW_ID_PREFIX}{plain}" + (f" ({doc_id})" if doc_id else "")
    description = answer.description[:MAX_DESCRIPTION_CHARACTERS]
    made = EntityRecord(entity_id, plain, answer.type or None, description or None, is_own=True)
    # Linking it by its name would take the mentions of the namesakes in other articles.
    made = made._replace(blocked=(plain,) if doc_id else ())
    if (today := kb.current_id(entity_id)) == entity_id:
        new.setdefault(entity_id, made)
    return [Ruling("link", name, today, doc_id)]


def _article(answer: Answer) -> str:
    limit = answer.only_this_article
    if limit and limit.lower() not in ANSWERS:
        raise UserError(f"`only_this_article` must be yes, no or empty, not {limit!r:.60}")
    if not ANSWERS.get(limit.lower()):
        return ""
    if not answer.doc_id:
        raise UserError("`only_this_article` needs the article's `doc_id`")
    return answer.doc_id


def _of_look_alike(answer: Answer, kb: KnowledgeBase) -> list[Ruling]:
    own = _id(answer.entity_id, kb, {})
    if answer.decision.lower() in ("wrong", "new"):
        return [Ruling("distinct", other, own) for other in kb.corrections.scores.get(own, ())]
    other = _id(answer.decision, kb, {})
    return [] if other == own else [Ruling("same", other, own)]


def _id(text: str, kb: KnowledgeBase, new: dict[str, EntityRecord]) -> str:
    if text in new or kb.get(text := kb.current_id(text)):
        return text
    known = (match.entity.id for match in kb.matches(name_key(text)))
    near = (*new, *known, *kb.corrections.current_ids, *kb.ids_in_any_case(text))
    ids = sorted({kb.current_id(one) for one in near if one.casefold() == text.casefold()})
    if len(ids) > 1:
        raise UserError(f"{text!r} could be any of the ids {', '.join(map(repr, ids))}")
    if not ids:
        raise UserError(f"{text!r:.100} is not new, wrong, ignore or an id that the KB has")
    return ids[0]


def _of_unknown_names(
    rulings: Sequence[Ruling], kb: KnowledgeBase, snapshot: Snapshot
) -> Iterator[Ruling]:
    """A spreadsheet may have made a date of a name. An ignored name is gone, and still known."""
    unknown = {(one.key, one.doc_id) for one in rulings if not one.is_about_entities}
    ruled = {(one.key, one.doc_id) for one in kb.rulings}
    unknown = {one for one in unknown if one not in ruled and (one[0], "") not in ruled}
    found = snapshot.execute(_SPELLINGS, {"ids": [doc_id for _, doc_id in unknown]})
    while unknown and (spellings := found.fetchmany(10_000)):
        for surface, doc_id in spellings:
            key = ruling_key(surface)
            unknown -= {(key, ""), (key, doc_id)}
    return (one for one in rulings if (one.key, one.doc_id) in unknown)
