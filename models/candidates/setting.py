"""An article's setting: where its names' usual entities are, and how each candidate fits that."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newslink.models.candidates.columns import Column
from newslink.models.kb import AliasMatch, Entity

SETTING_COLUMNS = slice(Column.COUNTRY_SHARE, Column.NEARNESS + 1)
COUNTRY_KINDS = ("country", "territory")
# A country or a region with this much weight brings its own candidates.
_LEAST_WEIGHT = 0.2
_MOST_OFFERED = 8
# Of a candidate and an anchor, compared at once. A long list of names has billions.
_MOST_PAIRS = 1 << 20
_EARTH_KM = 6371
# For each entity: its id, its country, its region, and its place on the unit sphere.
_ID, _COUNTRY, _REGION, _POINT = 0, 1, 2, slice(3, 6)

Places = NDArray[np.float64]


class Anchor(NamedTuple):
    """The entity that a name usually means, and the share of the time that it does."""

    entity: Entity
    weight: float


def anchor_among(matches: Sequence[AliasMatch]) -> Anchor | None:
    if not matches or not matches[0].entity.facts.country:
        return None
    counts = [match.count or match.gold_count or 1 for match in matches]
    # A person's name may be a namesake's, and says less about where the story is.
    trust = 0.5 if matches[0].entity.type == "PER" else 1
    return Anchor(matches[0].entity, trust * counts[0] / sum(counts))


def places_of(entities: Iterable[Entity]) -> Places:
    """[entities, 6]. Texts are hashed, so this must stay in its process. Unknown facts are 0."""
    rows = []
    for entity in entities:
        country, region, latitude, longitude = entity.facts[:4]
        point = (0.0, 0.0, 0.0)
        # The middle of a country is near nothing in particular.
        if latitude is not None and longitude is not None and entity.facts.kind != "country":
            north, east = math.radians(latitude), math.radians(longitude)
            level = math.cos(north)
            point = (level * math.cos(east), level * math.sin(east), math.sin(north))
        rows.append((hash(entity.id), hash(country or ""), hash(region or ""), *point))
    return np.array(rows, dtype=np.float64).reshape(-1, 6)


class Setting:
    """No name is evidence for its own candidates, and no entity for itself."""

    def __init__(self, anchors: Mapping[str, Anchor]) -> None:
        by_weight = sorted(anchors.items(), key=lambda item: item[1].weight)
        # An entity counts once, however many names it has here.
        self._anchors = dict({one.entity.id: (key, one) for key, one in by_weight}.values())
        self._weights: Counter[str | None] = Counter()
        for entity, weight in self._anchors.values():
            self._weights.update(dict.fromkeys(filter(None, entity.facts[:2]), weight))

    def offers(self, matches: Iterable[AliasMatch]) -> tuple[AliasMatch, ...]:
        """Those of a name's rarer senses that lie in the article's regions or countries."""
        weights, per_country, offered = self._weights, Counter[str | None](), []
        near = [m for m in matches if weights.get(m.entity.facts.country, 0) >= _LEAST_WEIGHT]
        for match in sorted(near, key=lambda one: -weights.get(one.entity.facts.region, 0)):
            country, region = match.entity.facts[:2]
            per_country[country] += 1
            if per_country[country] <= 2 or weights.get(region, 0) >= _LEAST_WEIGHT:
                offered.append(match)
        return tuple(offered[:_MOST_OFFERED])

    def features(self, keys: Sequence[str], places: Sequence[Places]) -> NDArray[np.float64]:
        """[candidates, SETTING_COLUMNS], for the candidates of one key after another."""
        if not self._anchors:
            return np.zeros((sum(map(len, places)), SETTING_COLUMNS.stop - SETTING_COLUMNS.start))
        number = {key: index for index, key in enumerate(keys)}
        key_of = np.arange(len(keys)).repeat([len(one) for one in places])
        anchor_keys = np.array([number[key] for key in self._anchors], dtype=np.int64)
        other = places_of(anchor.entity for anchor in self._anchors.values())
        blocks = 1 + len(key_of) * len(other) // _MOST_PAIRS
        parts = (np.array_split(rows, blocks) for rows in (np.concatenate(places), key_of))
        return np.concatenate(
            [
                self._compared(own, other, own_keys[:, None] != anchor_keys)
                for own, own_keys in zip(*parts, strict=True)
            ]
        )

    def _compared(
        self, own: Places, other: Places, is_other_name: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        anchors = self._anchors.values()

        def same(column: int) -> NDArray[np.bool_]:
            known = other[:, column] != 0
            equal: NDArray[np.bool_] = (own[:, column, None] == other[:, column]) & known
            return equal

        is_other = is_other_name & ~same(_ID)
        # [candidates, anchors] each.
        weights = is_other * np.array([anchor.weight for anchor in anchors])
        in_country = weights * same(_COUNTRY)
        in_region = in_country * same(_REGION)
        is_country = np.array([one.entity.facts.kind in COUNTRY_KINDS for one in anchors])
        kilometres = _EARTH_KM * np.sqrt((2 - 2 * own[:, _POINT] @ other[:, _POINT].T).clip(0))
        nearness = (1 - np.log1p(kilometres / 10) / 6) * weights**0.5
        total = weights.sum(1)
        features = [
            in_country.sum(1) / (total + 0.5),
            np.log1p(in_country.sum(1)) / 2,
            (in_country * is_country).max(1, initial=0),
            np.log1p(in_region.sum(1)),
            np.log1p(total) / 3,
            nearness.max(1, initial=0),
        ]
        return np.stack(features, 1)
