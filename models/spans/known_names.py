"""What a KB says of a name alone, whatever the article."""

import functools
import math
from typing import Protocol

import regex

from newslink.models.kb import AliasMatch, Entity
from newslink.models.text.names import name_key

_QUALIFIER = regex.compile(r" \(.*\)$")
_WELL_KNOWN_RANK = 20_000
# An entity says what type its name has if it ranks this high, and if no entity of another type has
# this share of its count.
_TYPICAL_RANK = 100_000
_RIVAL_SHARE = 0.2


class Lookup(Protocol):
    def matches(self, key: str, limit: int = ...) -> list[AliasMatch]: ...

    def containing(self, key: str, limit: int = ...) -> list[Entity]: ...

    def rank_of(self, popularity: float) -> float: ...


class KnownNames:
    def __init__(self, kb: Lookup) -> None:
        self._kb = kb
        self._leading = functools.lru_cache(maxsize=10_000)(self._leading_matches)

    def knows(self, key: str) -> bool:
        """Whether some entity has this name, or a name that holds it."""
        return bool(self.likeliest(key) or self._kb.containing(key, 1))

    def likeliest(self, key: str) -> Entity | None:
        matches, _ = self._leading(key)
        return matches[0].entity if matches else None

    def named(self, key: str) -> Entity | None:
        """The likeliest entity of this name, if that is its own name and no mere alias."""
        entity = self.likeliest(key)
        return entity if entity and is_own_name(key, entity) else None

    def well_known(self, key: str) -> Entity | None:
        """The likeliest entity of this name, if it is among the KB's most popular."""
        matches, rank = self._leading(key)
        return matches[0].entity if rank <= _WELL_KNOWN_RANK else None

    def is_brand(self, key: str) -> bool:
        """Whether this is a well-known organization's own name."""
        entity = self.well_known(key)
        return entity is not None and entity.type == "ORG" and name_key(entity.name) == key

    def usual_type(self, key: str) -> str | None:
        """The type of what this name nearly always means, if the KB can tell."""
        matches, rank = self._leading(key)
        if rank > _TYPICAL_RANK:
            return None
        usual, least = matches[0].entity.type, _RIVAL_SHARE * (matches[0].count or 0)
        has_rival = any(m.entity.type != usual and (m.count or 0) > least for m in matches)
        return None if has_rival else usual

    def _leading_matches(self, key: str) -> tuple[list[AliasMatch], float]:
        """The likeliest few, and the rank of the first in the KB's order of popularity."""
        matches = self._kb.matches(key, 3)
        popularity = matches[0].entity.popularity if matches else None
        return matches, self._kb.rank_of(popularity) if popularity else math.inf


@functools.lru_cache(maxsize=50_000)
def bare_key(name: str) -> str:
    """The key of a name less its qualifier, such as "(band)"."""
    return name_key(_QUALIFIER.sub("", name) if name.endswith(")") else name)


def is_own_name(key: str, entity: Entity) -> bool:
    return bare_key(entity.name) == key
