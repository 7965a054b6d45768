"""Turns link texts into popularity, and into a count for each name of each entity."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.priors import PROMINENT
from newslink.models.text.names import name_key
from starter.world.aliases import Claim
from starter.world.articles import Article
from starter.world.twins import names_of

# News differs from the web of WikiDict's day, so its likeliest sense is never taken as certain.
_MOST_SHARE = 0.9
_DOUBTFUL_WEIGHT = 1 / 32


def popularity(strings: int) -> int:
    """In steps of about a half, from 400 to just under that of any listed entity."""
    weight = 2 ** (round(math.log2(strings) * 2) / 2 * 1.5)
    return int(float(f"{0.95 * PROMINENT * weight / (weight + 500):.2g}"))


@dataclass(slots=True, eq=False)
class TailEntity:
    article: Article
    twin: EntityRecord | None
    popularity: float
    claims: dict[str, Claim] = field(default_factory=dict)
    """By key. A weight is relative to `popularity`."""

    @property
    def is_listed(self) -> bool:
        return self.twin is not None and self.twin.wikipedia is not None

    def claim(self, key: str, claim: Claim) -> None:
        if known := self.claims.get(key):
            claim = Claim(
                known.text, max(known.weight, claim.weight), max(known.share, claim.share)
            )
        self.claims[key] = claim


def weigh_rivals(
    entities: Sequence[TailEntity],
    starter: Iterable[EntityRecord],
    doubtful: Mapping[str, Sequence[str]],
) -> None:
    """Gives a name's likeliest sense its share, unless a list gives the name to another.

    `doubtful` has, by title, the names that a list is not sure of.
    """
    joined = {entity.twin.id: entity for entity in entities if entity.twin}
    listed: dict[str, list[EntityRecord]] = defaultdict(list)
    totals: dict[str, float] = defaultdict(float)
    for record in starter:
        twin = joined.get(record.id)
        unsure = {name_key(name): name for name in doubtful.get(record.wikipedia or "", ())}
        for key in set(map(name_key, names_of(record))):
            if twin and key in unsure:
                twin.claims[key] = Claim(unsure[key], _DOUBTFUL_WEIGHT)
            elif record.wikipedia:
                listed[key].append(record)
                if twin:
                    twin.claims.pop(key, None)
            elif not twin or key not in twin.claims:
                totals[key] += record.popularity or 0
    for entity in entities:
        for key, claim in entity.claims.items():
            totals[key] += entity.popularity * claim.weight
    for entity in entities:
        for key, claim in entity.claims.items():
            count = own = entity.popularity * claim.weight
            if share := min(claim.share, _MOST_SHARE):
                count = max(own, (totals[key] - own) * share / (1 - share))
            if rivals := listed.get(key):
                most = max(rival.popularity or 0 for rival in rivals)
                # A town comes before the clubs that are called after it.
                is_town = entity.article.type == "LOC" or (
                    entity.twin and entity.twin.type == "LOC"
                )
                is_home = is_town and share and all(_is_club(rival) for rival in rivals)
                count = max(count, most) if is_home else min(count, most / 4)
            if count != own:
                entity.claims[key] = claim._replace(weight=count / entity.popularity)


def _is_club(record: EntityRecord) -> bool:
    return record.type == "ORG" and bool({"club", "team"} & set((record.description or "").split()))
