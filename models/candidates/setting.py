"""An article's setting: where its names' usual entities are, and how each candidate fits that."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newslink.models.candidates.columns import Column
from newslink.models.candidates.pairs import Pairs, numbered
from newslink.models.kb import AliasMatch, Entity
from newslink.models.text.chunks import Integers

SETTING_COLUMNS = slice(Column.COUNTRY_SHARE, Column.NEARNESS + 1)
COUNTRY_KINDS = ("country", "territory")
# A country or a region with this much weight brings its own candidates.
_LEAST_WEIGHT = 0.2
_MOST_OFFERED = 8
# Of a candidate and an anchor, compared at once. A long list of names has billions.
_MOST_PAIRS = 1 << 20
_EARTH_KM = 6371

Floats = NDArray[np.float64]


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


class Setting:
    """No name is evidence for its own candidates, and no entity for itself."""

    def __init__(self, anchors: Mapping[str, Anchor]) -> None:
        by_weight = sorted(anchors.items(), key=lambda item: item[1].weight)
        # An entity counts once, however many names it has here.
        self.anchors = dict({one.entity.id: (key, one) for key, one in by_weight}.values())
        self._weights: dict[str | None, float] = {}
        for entity, weight in self.anchors.values():
            for place in filter(None, set(entity.facts[:2])):
                self._weights[place] = self._weights.get(place, 0) + weight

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


class _Places(NamedTuple):
    """Each is by the pair. A fact that is unknown is 0."""

    key: Integers
    entity: Integers
    country: Integers
    region: Integers
    is_country: NDArray[np.bool_]
    # [pairs, 3], on the unit sphere.
    point: Floats

    def rows(self, chosen: slice | list[int]) -> "_Places":
        return _Places(*[column[chosen] for column in self])  # type: ignore[arg-type]


def fill_settings(evidence: NDArray[np.float32], pairs: Pairs, settings: Sequence[Setting]) -> None:
    places, starts = _places(pairs), pairs.starts.tolist()
    borders = pairs.key_article.searchsorted(np.arange(len(settings) + 1)).tolist()
    for setting, (first, last) in zip(settings, itertools.pairwise(borders), strict=True):
        if anchors := setting.anchors:
            # A name's anchor is its first candidate.
            start_of = dict(zip(pairs.keys[first:last], starts[first:last], strict=True))
            others = places.rows([start_of[key] for key in anchors])
            weights = np.array([anchor.weight for anchor in anchors.values()])
            step = max(1, _MOST_PAIRS // len(anchors))
            for start in range(starts[first], starts[last], step):
                block = slice(start, min(start + step, starts[last]))
                evidence[block, SETTING_COLUMNS] = _compared(places.rows(block), others, weights).T


def _places(pairs: Pairs) -> _Places:
    facts = pairs.facts
    north, east = np.radians(np.array([facts["latitude"], facts["longitude"]], np.float64))
    point = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], 1)
    kind, kinds = numbered(facts["kind"])
    # The middle of a country is near nothing in particular.
    point[np.isnan(north + east) | (np.array(kinds) == "country")[kind]] = 0
    of = pairs.entity
    country, region = numbered(facts["country"])[0][of], numbered(facts["region"])[0][of]
    return _Places(
        pairs.key, of, country, region, np.isin(kinds, COUNTRY_KINDS)[kind[of]], point[of]
    )


def _compared(own: _Places, anchors: _Places, anchor_weights: Floats) -> Floats:
    """[SETTING_COLUMNS, candidates]."""
    # [anchors, candidates] each. An anchor always has a country.
    is_other = (anchors.key[:, None] != own.key) & (anchors.entity[:, None] != own.entity)
    in_country = is_other & (anchors.country[:, None] == own.country)
    in_region = in_country & (anchors.region[:, None] == own.region) & (own.region > 0)
    total, of_country, of_region = (
        anchor_weights @ one for one in (is_other, in_country, in_region)
    )
    is_named = in_country[anchors.is_country] * anchor_weights[anchors.is_country, None]
    located = anchors.point.any(1)
    kilometres = _EARTH_KM * np.sqrt((2 - 2 * anchors.point[located] @ own.point.T).clip(0))
    nearness = (1 - np.log1p(kilometres / 10) / 6) * anchor_weights[located, None] ** 0.5
    return np.array(
        [
            of_country / (total + 0.5),
            np.log1p(of_country) / 2,
            is_named.max(0, initial=0),
            np.log1p(of_region),
            np.log1p(total) / 3,
            (nearness * is_other[located]).max(0, initial=0),
        ]
    )
