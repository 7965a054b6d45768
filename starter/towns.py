"""Finds the town of GeoNames that an entity is, is named for, or lies beside."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.text.names import name_key
from starter.geography import Town

_AROUND_A_TOWN = re.compile(
    r"(?i) (?:district|province|governorate|raion|municipality|prefecture|regency|territory)$"
)
_SPELLED_MANY_WAYS = 5000
_NEAR_DEGREES = 0.2


class Towns:
    def __init__(self, towns: Sequence[Town]) -> None:
        """`towns` has the largest first."""
        self._towns = towns
        self._points = np.array([(one.facts.latitude, one.facts.longitude) for one in towns])
        self._by_name: dict[str, list[Town]] = defaultdict(list)
        self._by_spelling: dict[str, list[Town]] = defaultdict(list)
        for town in towns:
            self._by_name[name_key(town.name)].append(town)
            if town.population >= _SPELLED_MANY_WAYS:
                for key in {name_key(name) for name in town.spellings if name.isascii()}:
                    self._by_spelling[key].append(town)

    def named(self, name: str) -> list[Town]:
        return self._by_name.get(name_key(name), [])

    def within(self, name: str, places: Sequence[Facts]) -> Town | None:
        """The one town of that name in any of the places, or by far the largest of them."""
        for index in (self._by_name, self._by_spelling):
            found = [
                town
                for town in index.get(name_key(name), ())
                for place in places
                if town.facts.country == place.country and place.region in (None, town.facts.region)
            ]
            if found:
                return largest_by_far(list({town.facts.geonames: town for town in found}.values()))
        return None

    def seat_of(self, name: str, place: Facts) -> Facts:
        """Where `Bannu District` is, going by the town that it is named for."""
        seat = _AROUND_A_TOWN.sub("", name)
        town = self.within(seat, [place]) if seat != name else None
        return town.facts._replace(kind=None, geonames=None) if town else NO_FACTS

    def region_at(self, place: Facts) -> str | None:
        distances = np.abs(self._points - (place.latitude, place.longitude)).sum(axis=1)
        nearest = self._towns[distances.argmin()].facts
        is_near = distances.min() <= _NEAR_DEGREES and nearest.country == place.country
        return nearest.region if is_near else None


def largest_by_far(towns: Sequence[Town]) -> Town | None:
    is_clear = len(towns) == 1 or (towns and towns[0].population > 5 * towns[1].population)
    return towns[0] if is_clear else None
