"""The places on the report's map.

data/land.path outlines the land in the same plane, from Natural Earth's public-domain data.
"""

import math
from typing import NamedTuple

from newslink.models.kb import KnowledgeBase
from newslink.pipeline.store.snapshot import Snapshot

_UNITS_A_DEGREE = 5
_MOST_PLACES = 500
_MOST_LABELS = 20
_LARGEST_RADIUS = 26
_LABEL_WIDTH, _LABEL_HEIGHT = 130, 36

_MOST_NAMED = f"""
SELECT entity_id, count(*) AS articles FROM (
    SELECT DISTINCT entity_id, part, record_id FROM mentions
    WHERE entity_id IS NOT NULL AND coalesce(entity_type, 'LOC') = 'LOC'
) GROUP BY entity_id ORDER BY articles DESC, entity_id LIMIT {2 * _MOST_PLACES}
"""


class Place(NamedTuple):
    name: str
    articles: int
    x: int
    y: int
    radius: int
    is_country: bool
    is_labelled: bool

    @property
    def label_x(self) -> int:
        """Kept from the map's edges."""
        room = _LABEL_WIDTH * len(self.name) // 20
        return min(max(self.x, room), 360 * _UNITS_A_DEGREE - room)


def gather_places(snapshot: Snapshot, kb: KnowledgeBase | None) -> list[Place]:
    """The most named first, so that smaller circles are drawn over them."""
    places: list[Place] = []
    labelled: list[Place] = []
    for entity_id, articles in snapshot.execute(_MOST_NAMED).fetchall() if kb else ():
        entity = kb and kb.get(entity_id)
        if not entity or entity.facts.latitude is None or entity.facts.longitude is None:
            continue
        x = round((entity.facts.longitude + 180) * _UNITS_A_DEGREE)
        y = round((90 - entity.facts.latitude) * _UNITS_A_DEGREE)
        share = articles / (places[0].articles if places else articles)
        has_room = len(labelled) < _MOST_LABELS and all(
            abs(x - other.x) > _LABEL_WIDTH or abs(y - other.y) > _LABEL_HEIGHT
            for other in labelled
        )
        radius = max(3, round(_LARGEST_RADIUS * math.sqrt(share)))
        is_country = entity.facts.kind == "country"
        places.append(Place(entity.name, articles, x, y, radius, is_country, has_room))
        labelled += places[-1:] if has_room else []
    return places[:_MOST_PLACES]
