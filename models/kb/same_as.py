"""Checks the `same_as` column of an entity file, since a mistake there would leave two entities."""

from collections.abc import Sequence
from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.pool import EntityPool
from newslink.models.kb.tables import place_word


def check_same_as(
    pool: EntityPool, source: int, path: Path, earlier: Sequence[KnowledgeBase]
) -> None:
    """With no earlier source, the ids are only remembered, for the export."""
    places: dict[str, int] = {}
    for place, entity_id in pool.former_ids(source):
        word = place_word(path)
        if places.setdefault(entity_id, place) != place:
            problem = f"as {word} {places[entity_id]} does too"
        elif pool.holds(source, entity_id):
            problem = "which is in the same file; make the two one entity"
        elif earlier and not any(kb.get(kb.current_id(entity_id)) for kb in earlier):
            problem = "which no earlier source has; `newslink kb lookup NAME` shows a name's ids"
        else:
            continue
        raise UserError(f"{path}, {word} {place}: same_as names {entity_id!r}, {problem}")
