"""The file of look-alikes, which a user edits and gives back."""

import hashlib
import itertools
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from newslink.models.formats.spreadsheet import sheet_bytes, text_of_cell
from newslink.models.kb.entities import Curation, Entity, EntityRecord
from newslink.models.kb.entity_rows import cell_text
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.registries import RowError, Rows

_COLUMNS = ("same", "score", "id", "name", "about", "other_id", "other_name", "other_about")
ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "1", "x", "是"], True),
    **dict.fromkeys(["no", "n", "false", "0", "否"], False),
}
_SURE = 0.7
# The digests of the files as they were written, by which an edited one is known.
_WRITTEN = ".look-alikes"


class LookAlike(NamedTuple):
    """An entity of the user's, and the earlier ones that it may be, the likeliest first."""

    entity: Entity
    others: tuple[Entity, ...]


def listed(kb: KnowledgeBase, entity_ids: Collection[str]) -> tuple[LookAlike, ...]:
    """Of these entities, the ones that the KB holds apart from a look-alike, surest first."""
    scores = kb.corrections.scores
    found = (
        LookAlike(entity, others)
        for entity_id in dict.fromkeys(map(kb.current_id, entity_ids))
        if (others := tuple(filter(None, map(kb.get, scores.get(entity_id, ())))))
        and (entity := kb.get(entity_id))
    )
    return tuple(sorted(found, key=lambda one: -max(scores[one[0].id].values())))


def write_review(kb: KnowledgeBase, folder: Path, sources: Sequence[Path]) -> Path | None:
    """Lists all the KB's open look-alikes. A file that is edited or is a source is left alone."""
    if not (rows := list(_rows(kb))):
        return None
    content = sheet_bytes([_COLUMNS, *rows])
    record = folder / _WRITTEN
    written = record.read_text().split() if record.exists() else []
    numbered = (f"look-alikes-{number}.csv" for number in itertools.count(2))
    path = next(
        path
        for path in map(folder.joinpath, itertools.chain(["look-alikes.csv"], numbered))
        if not path.exists()
        or (_digest(path.read_bytes()) in written and not any(map(path.samefile, sources)))
    )
    record.write_text("\n".join(dict.fromkeys([*written, _digest(content)])))
    path.write_bytes(content)
    return path


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _rows(kb: KnowledgeBase) -> Iterator[list[str | float]]:
    corrections = kb.corrections
    for own, others in listed(kb, corrections.scores):
        scores = corrections.scores[own.id]
        for other in others:
            score = scores[other.id]
            is_sure = (
                score >= _SURE
                and corrections.stand_ins.get(other.id) == own.id
                and sum(rival >= score for rival in scores.values()) == 1
            )
            cells = own.id, own.name, about(own), other.id, other.name, about(other)
            yield ["yes" if is_sure else "", round(score, 2), *cells]


def about(entity: Entity) -> str:
    facts = entity.facts
    born = facts.birth_year and f"born {facts.birth_year}"
    parts = entity.type, entity.description or facts.kind, facts.country, born, facts.ticker
    return ", ".join(part for part in parts if part)


def _as_written(cell: object) -> str:
    return text_of_cell(cell_text(cell))


def is_review(columns: Collection[str]) -> bool:
    return {"same", "id", "other_id"}.issubset(columns)


def read_decisions(rows: Rows) -> Iterator[tuple[int, EntityRecord]]:
    """A record without a name for each entity, which merges into it and leaves its fields alone."""
    places: dict[str, int] = {}
    same: dict[str, set[str]] = {}
    distinct: dict[str, set[str]] = {}
    merged_into: dict[str, str] = {}

    def current(entity_id: str) -> str:
        return current(merged_into[entity_id]) if entity_id in merged_into else entity_id

    for place, row in rows:
        answer = cell_text(row.get("same")).lower()
        if answer and answer not in ANSWERS:
            raise RowError(place, f"`same` must be yes, no or empty, not {answer!r:.60}")
        if not answer:
            continue
        own, other = (_as_written(row.get(column)) for column in ("id", "other_id"))
        places.setdefault(own, place)
        if not ANSWERS[answer]:
            distinct.setdefault(own, set()).add(other)
        elif current(other) != current(own):
            merged_into[current(other)] = current(own)
    if not places:
        raise RowError(2, "no look-alike has a yes or a no in the column `same`")
    for other in merged_into:
        same.setdefault(current(other), set()).add(other)
    for own, place in places.items():
        if own not in merged_into:
            curation = Curation(
                former_ids=tuple(sorted(same.get(own, ()))),
                distinct=tuple(sorted(distinct.get(own, ()))),
            )
            yield place, EntityRecord(own, "", curation=curation, is_own=True)
