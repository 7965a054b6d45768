"""Signs that a name is the KB's organization, and not one that the KB lacks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from newslink.models.candidates.columns import Column
from newslink.models.kb import Entity
from newslink.models.languages.legal_forms import without_legal_form
from newslink.models.resolution.ranked_names import RankedNames, Row
from newslink.models.text.names import name_key

# That of about the KB's 2,000th most popular entity.
_PROMINENT = 0.53
# What the odds of NIL are multiplied by.
_NIL_ODDS = 0.25


class _Leader(NamedTuple):
    """An organization that is a name's best candidate."""

    name_index: int
    entity: Entity
    evidence: Row
    # Whether the name is the entity's, with "Ltd" or "SA" after it.
    is_registered: bool

    @property
    def is_certain(self) -> bool:
        is_prominent = self.evidence[Column.PROMINENCE] >= _PROMINENT
        return self.is_registered and (" " in self.entity.name or is_prominent)


def link_registered_names(ranked: RankedNames) -> RankedNames:
    """Links "Nestlé SA" outright, if the organization is prominent or has a long name."""
    choices = {}
    for leader in _leaders(ranked):
        if leader.is_certain:
            entities = enumerate(ranked.candidates(leader.name_index).entities)
            choices[leader.name_index] = [i for i, e in entities if e.name == leader.entity.name]
    return ranked.limited_to(choices)


def favour_known_organizations(ranked: RankedNames) -> RankedNames:
    """Makes NIL less likely if the best candidate is prominent under this name, or registered."""
    rows = {}
    for leader in _leaders(ranked):
        evidence, row = leader.evidence, ranked.probabilities[leader.name_index]
        # Only a large KB has counts of aliases. In a small one, every entity ranks high.
        is_counted = evidence[Column.COUNT] and evidence[Column.ALIAS]
        is_prominent = is_counted and evidence[Column.PROMINENCE] >= _PROMINENT
        if (is_prominent or leader.is_registered) and not leader.is_certain:
            linked = float(row.sum())
            rows[leader.name_index] = row / np.float32(linked + _NIL_ODDS * (1 - linked))
    return ranked.with_rows(rows)


def _leaders(ranked: RankedNames) -> Iterator[_Leader]:
    for index, (name, row) in enumerate(zip(ranked.names, ranked.probabilities, strict=True)):
        if name.entity_type in ("ORG", "MISC") and len(row):
            found, best = ranked.candidates(index), int(row.argmax())
            if (entity := found.entities[best]).type == "ORG":
                is_registered = name.key != without_legal_form(name.key) == name_key(entity.name)
                yield _Leader(index, entity, found.evidence[best], is_registered)
