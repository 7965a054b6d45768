"""What a KB says of a name alone, whatever the article."""

import functools
from typing import Protocol

from newslink.models.kb import AliasMatch, Entity
from newslink.models.kb.news_names import plain_name
from newslink.models.text.names import name_key

_WELL_KNOWN_RANK = 20_000


class Lookup(Protocol):
    def matches(self, key: str, limit: int = ...) -> list[AliasMatch]: ...

    def containing(self, key: str, limit: int = ...) -> list[Entity]: ...

    def rank_of(self, popularity: float) -> float: ...


class KnownNames:
    def __init__(self, kb: Lookup) -> None:
        self._kb = kb
        self.likeliest = functools.lru_cache(maxsize=20_000)(self._likeliest)

    def knows(self, key: str) -> bool:
        """Whether some entity has this name, or a name that holds it."""
        return bool(self.likeliest(key) or self._kb.containing(key, 1))

    def well_known(self, key: str) -> Entity | None:
        """The likeliest entity of this name, if it is among the KB's most popular."""
        entity = self.likeliest(key)
        popularity = entity and entity.popularity
        return entity if popularity and self._kb.rank_of(popularity) <= _WELL_KNOWN_RANK else None

    def is_brand(self, key: str) -> bool:
        """Whether this is a well-known organization's own name."""
        entity = self.well_known(key)
        return entity is not None and entity.type == "ORG" and name_key(entity.name) == key

    def _likeliest(self, key: str) -> Entity | None:
        return next((match.entity for match in self._kb.matches(key, 1)), None)


@functools.lru_cache(maxsize=50_000)
def bare_key(name: str) -> str:
    """The key of a name as news writes it, less a qualifier such as "(band)"."""
    name = plain_name(name, "PER" if "," in name else None)
    return name_key(name[: name.find(" (")] if name.endswith(")") and " (" in name else name)


def is_own_name(key: str, entity: Entity) -> bool:
    return bare_key(entity.name) == key
