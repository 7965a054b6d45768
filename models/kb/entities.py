"""Entities as a look-up returns them, and as sources give them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from newslink.models.kb.facts import NO_FACTS, Facts, pack_facts, unpack_facts

# From this score on, a user's entity takes the mentions of its look-alike.
LIKELY = 0.5


# Never changed, but not frozen: that would make each one five times as slow to create.
@dataclass(slots=True, unsafe_hash=True)
class Entity:
    id: str
    name: str
    type: str | None = None
    description: str | None = None
    popularity: float | None = None
    wikipedia: str | None = None
    wikidata: str | None = None
    gold_count: int = 0
    """How often it was the answer in the gold files given as `--counts`."""
    facts: Facts = NO_FACTS


class AliasMatch(NamedTuple):
    entity: Entity
    count: float | None  # type: ignore[assignment]
    """How often the alias meant this entity, by the entity files or dumps."""
    gold_count: int
    """The same by the gold files, kept apart so that training can leave a document out."""
    listed: bool
    """False if only a gold file gave the alias."""


class Alias(NamedTuple):
    text: str
    count: float | None = None  # type: ignore[assignment]
    gold_count: int = 0
    listed: bool = True


class Curation(NamedTuple):
    pinned: tuple[str, ...] = ()
    former_ids: tuple[str, ...] = ()
    """Of the entities that it absorbed or, in an entity file, is to absorb."""
    look_alikes: tuple[str, ...] = ()
    """The ids of earlier sources' entities that may be the same one."""
    scores: tuple[float, ...] = ()
    """Of the look-alikes, from 0 to 1. Earlier releases stored none."""
    distinct: tuple[str, ...] = ()
    """The ids of the look-alikes that the user has found to be others."""

    def scored(self) -> dict[str, float]:
        scores = self.scores or [LIKELY] * len(self.look_alikes)
        return dict(zip(self.look_alikes, scores, strict=True))


_NO_CURATION = Curation()


class EntityRecord(NamedTuple):
    """All that a KB holds about one entity. The first eight fields are those of `Entity`."""

    id: str
    name: str
    type: str | None = None
    description: str | None = None
    popularity: float | None = None
    wikipedia: str | None = None
    wikidata: str | None = None
    gold_count: int = 0
    blocked: tuple[str, ...] = ()
    aliases: tuple[Alias, ...] = ()
    curation: Curation = _NO_CURATION
    properties: tuple[tuple[str, str], ...] = ()
    """The other columns of its entity file, sorted."""
    facts: Facts = NO_FACTS
    is_own: bool = False
    """Whether it is on a list of the user's, or is merged with one that is."""

    def entity(self) -> Entity:
        return Entity(*self[:8], self.facts)

    def curated(self, **changes: tuple[Any, ...]) -> "EntityRecord":
        return self._replace(curation=self.curation._replace(**changes))

    def to_row(self) -> tuple[Any, ...]:
        aliases = [
            alias[:] if alias[2:] != (0, True) else alias.text if alias.count is None else alias[:2]
            for alias in self.aliases
        ]
        return (
            *self[:8],
            to_json(self.blocked) if self.blocked else None,
            to_json(aliases) if aliases else None,
            to_json(self.curation._asdict()) if any(self.curation) else None,
            to_json(dict(self.properties)) if self.properties else None,
            None if self.facts is NO_FACTS else pack_facts(self.facts),
            1 if self.is_own else None,
        )

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> "EntityRecord":
        blocked = tuple(from_json(row[8])) if row[8] else ()
        stored = from_json(row[9]) if row[9] else ()
        aliases = tuple(Alias(item) if isinstance(item, str) else Alias(*item) for item in stored)
        curation = _NO_CURATION
        if row[10]:
            curation = Curation(**{key: tuple(each) for key, each in from_json(row[10]).items()})
        properties = tuple(from_json(row[11]).items()) if row[11] else ()
        facts = unpack_facts(row[12])
        return cls._make((*row[:8], blocked, aliases, curation, properties, facts, bool(row[13])))


RECORD_COLUMNS = ", ".join(EntityRecord._fields)
RECORD_PLACEHOLDERS = ", ".join("?" * len(EntityRecord._fields))


def without_qualifier(name: str) -> str:
    """`Mercury (planet)` as `Mercury`."""
    if name.endswith((")", "）")):
        return name[: max(name.rfind(" ("), name.rfind("（"), 0)].rstrip() or name
    return name


def larger(first: float | None, second: float | None) -> float | None:
    return first if second is None else second if first is None else max(first, second)


def merge_aliases(aliases: Iterable[Alias]) -> tuple[Alias, ...]:
    """Takes the larger counts, not their sum, so that giving a source twice changes nothing."""
    merged: dict[str, Alias] = {}
    for alias in aliases:
        if known := merged.get(alias.text):
            alias = Alias(
                alias.text,
                larger(known.count, alias.count),
                max(known.gold_count, alias.gold_count),
                known.listed or alias.listed,
            )
        merged[alias.text] = alias
    return tuple(merged.values())


def register_ids(record: EntityRecord) -> set[str]:
    """The parts of its id that the user's public registers gave it."""
    if not record.is_own:
        return set()
    facts, properties = record.facts, dict(record.properties)
    given = {f"cik:{facts.cik}", f"lei:{facts.lei}", properties.get("opensanctions")}
    return {part for part in record.id.split("+") if part in given}


def merge_records(earlier: EntityRecord, later: EntityRecord) -> EntityRecord:
    """The later record's fields win where it has them, and no name is lost."""
    entity_id, name = later.id, later.name or earlier.name
    if listed := register_ids(later):
        # A mention must show every register that lists the entity.
        entity_id = "+".join(sorted(listed | register_ids(earlier)))
        # And the name that news uses is a better one to show and to link by than "NVIDIA CORP".
        name = earlier.name if earlier.wikipedia else name
    names = (one for one in (earlier.name, later.name) if one and one != name)
    other_names = tuple(Alias(without_qualifier(one)) for one in names)
    corrected = later.facts.known() if later.is_own and earlier.properties else {}
    properties = tuple(pair for pair in earlier.properties if pair[0] not in corrected)
    return EntityRecord(
        entity_id,
        name,
        later.type or earlier.type,
        later.description or earlier.description,
        larger(earlier.popularity, later.popularity),
        later.wikipedia or earlier.wikipedia,
        later.wikidata or earlier.wikidata,
        max(earlier.gold_count, later.gold_count),
        tuple(dict.fromkeys(earlier.blocked + later.blocked)),
        merge_aliases(later.aliases + other_names + earlier.aliases),
        _merged_curation(earlier, later, entity_id),
        tuple(sorted(dict(properties + later.properties).items())),
        later.facts.over(earlier.facts),
        earlier.is_own or later.is_own,
    )


def _merged_curation(earlier: EntityRecord, later: EntityRecord, entity_id: str) -> Curation:
    old, new = earlier.curation, later.curation
    if earlier.id == later.id == entity_id and not any(new):
        return old
    former_ids = {*old.former_ids, *new.former_ids, earlier.id, later.id} - {entity_id}
    distinct = {*old.distinct, *new.distinct}
    scores = old.scored() | new.scored()
    # Once it is known which earlier entity it is, the others are only namesakes. That is not yet
    # known where only registers' entries have merged.
    if former_ids and (earlier.wikipedia or later.wikipedia or not register_ids(earlier)):
        scores = {}
    others = [other for other in scores if other not in {entity_id, *former_ids, *distinct}]
    return Curation(
        tuple(dict.fromkeys(old.pinned + new.pinned)),
        tuple(sorted(former_ids)),
        tuple(others),
        tuple(scores[other] for other in others),
        tuple(sorted(distinct)),
    )
