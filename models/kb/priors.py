"""Keeps new entities from being drowned in a KB that has a count for every name, as `world` has.

A name without a count ranks after every name with one, and the linker believes it least.
"""

import math

from newslink.models.kb.entities import Alias, EntityRecord, without_qualifier
from newslink.models.kb.packed_segment import AnySegment
from newslink.models.text.names import name_key

# A name that always means an entity is counted this often for each unit of its popularity.
COUNT_PER_POPULARITY = 1 / 1000
# The least popularity of the starter's listed entities. All of the long tail is below it.
PROMINENT = 200_000
_LEADING_ENTITIES = 20_000
_SCALE_POINTS = 1000


def leading_popularities(segment: AnySegment, count: int) -> list[float]:
    """A rising scale for a source of `count` entities, which are taken to be among the best known.

    On the scale of a whole long tail, a user's median entity would be one that nobody writes about.
    """
    last = min(max(count, _LEADING_ENTITIES), segment.size)
    points = range(_SCALE_POINTS, 0, -1)
    return [segment.popularity_at(math.ceil(last * point / _SCALE_POINTS)) for point in points]


def with_counts(record: EntityRecord, *, is_own: bool = False) -> EntityRecord:
    """Counts each uncounted name by the entity's popularity.

    A user's own entity is prominent unless it has a popularity, and its counts come on top.
    """
    if not record.name:  # It only passes on the user's decisions about look-alikes.
        return record
    popularity = PROMINENT if is_own and record.popularity is None else record.popularity
    full = (popularity or 0) * COUNT_PER_POPULARITY
    name = without_qualifier(record.name)
    aliases = list(record.aliases)
    if all(alias.text != name for alias in aliases):
        aliases.append(Alias(name))
    # The counts of a name's spellings add up, so only one of them is given the full count.
    keyed = [(name_key(alias.text), alias) for alias in aliases]
    counted = {key for key, alias in keyed if alias.count is not None and not is_own}
    for place, (key, alias) in enumerate(keyed):
        if alias.listed and key not in counted:
            counted.add(key)
            aliases[place] = alias._replace(count=full + (alias.count or 0))
    return record._replace(popularity=popularity, aliases=tuple(aliases))
