"""Entities as a look-up returns them, and as sources give them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from newslink.models.kb.facts import NO_FACTS, Facts, pack_facts, unpack_facts


@dataclass(frozen=True, slots=True)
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

    def curated(self, **changes: tuple[str, ...]) -> "EntityRecord":
        return self._replace(curation=self.curation._replace(**changes))

    def to_row(self) -> tuple[Any, ...]:
        aliases = [
            alias.text if alias[1:] == (None, 0, True) else tuple(alias) for alias in self.aliases
        ]
        return (
            *self[:8],
            to_json(self.blocked) if self.blocked else None,
            to_json(aliases) if aliases else None,
            to_json(self.curation._asdict()) if any(self.curation) else None,
            to_json(dict(self.properties)) if self.properties else None,
            pack_facts(self.facts),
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


def merge_records(earlier: EntityRecord, later: EntityRecord) -> EntityRecord:
    """The later record's fields win where it has them, and no name is lost."""
    former_name = () if earlier.name == later.name else (Alias(without_qualifier(earlier.name)),)
    corrected = later.facts.known() if later.is_own and earlier.properties else {}
    properties = tuple(pair for pair in earlier.properties if pair[0] not in corrected)
    return EntityRecord(
        later.id,
        later.name,
        later.type or earlier.type,
        later.description or earlier.description,
        larger(earlier.popularity, later.popularity),
        later.wikipedia or earlier.wikipedia,
        later.wikidata or earlier.wikidata,
        max(earlier.gold_count, later.gold_count),
        tuple(dict.fromkeys(earlier.blocked + later.blocked)),
        merge_aliases(later.aliases + former_name + earlier.aliases),
        _merged_curation(earlier, later),
        tuple(sorted(dict(properties + later.properties).items())),
        later.facts.over(earlier.facts),
        earlier.is_own or later.is_own,
    )


def _merged_curation(earlier: EntityRecord, later: EntityRecord) -> Curation:
    both = zip(earlier.curation, later.curation, strict=True)
    pinned, former_ids, look_alikes = (tuple(dict.fromkeys(one + other)) for one, other in both)
    former_ids = tuple(sorted({*former_ids, earlier.id} - {later.id}))
    # Once it is known which earlier entity it is, the others are only namesakes.
    return Curation(pinned, former_ids, () if former_ids else look_alikes)
