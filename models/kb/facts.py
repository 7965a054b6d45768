"""What is known about an entity besides its names."""

import functools
from typing import NamedTuple

from pydantic_core import from_json, to_json

IDENTIFIERS = ("ticker", "cik", "lei", "geonames")


class Facts(NamedTuple):
    """Segments store these by position, so a new field goes last."""

    country: str | None = None
    """ISO 3166-1 alpha-2."""
    region: str | None = None
    """The plain English name of the first-level division, such as Texas or Guangdong."""
    latitude: float | None = None
    longitude: float | None = None
    kind: str | None = None
    """Finer than the type, in lower case, such as "football club"."""
    birth_year: int | None = None
    """Negative before the common era."""
    death_year: int | None = None
    ticker: str | None = None
    cik: str | None = None
    """The SEC's Central Index Key, without leading zeros."""
    lei: str | None = None
    geonames: str | None = None

    def known(self) -> dict[str, str | float]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def over(self, earlier: "Facts") -> "Facts":
        """These facts, with their gaps filled from `earlier`."""
        if self == NO_FACTS or earlier == NO_FACTS:
            return earlier if self == NO_FACTS else self
        if self.country and earlier.country and self.country != earlier.country:
            earlier = earlier._replace(region=None, latitude=None, longitude=None)
        pairs = zip(self, earlier, strict=True)
        return Facts._make(other if own is None else own for own, other in pairs)


NO_FACTS = Facts()


@functools.lru_cache(maxsize=1 << 14)
def pack_facts(facts: Facts) -> bytes | None:
    if facts == NO_FACTS:
        return None
    values = list(facts)
    while values[-1] is None:
        values.pop()
    return to_json(values)


@functools.lru_cache(maxsize=1 << 14)
def unpack_facts(packed: bytes | None) -> Facts:
    return Facts(*from_json(packed)) if packed else NO_FACTS
