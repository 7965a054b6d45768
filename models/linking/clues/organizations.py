"""Two signs that a name is the KB's organization, and not one that the KB lacks."""

import numpy as np

from newslink.models.linking.clues.evidence import RankedNames
from newslink.models.linking.evidence import Column
from newslink.models.text.legal_forms import without_legal_form
from newslink.models.text.names import name_key

# The fame of about the KB's 2,000th most popular entity.
_FAMOUS = 0.53
# What the odds of NIL are multiplied by.
_NIL_ODDS = 0.25


def favour_known_organizations(ranked: RankedNames) -> None:
    """The best candidate is famous under this very name, or has it but for "Ltd" or "SA"."""
    for index, name in enumerate(ranked.names):
        row, found = ranked.probabilities[index], ranked.candidates[index]
        if name.entity_type not in ("ORG", "MISC") or not len(row):
            continue
        best = int(row.argmax())
        entity, evidence = found.entities[best], found.evidence[best]
        if entity.type != "ORG":
            continue
        # Only a large KB has counts of aliases. In a small one, every entity ranks high.
        is_famous = (
            evidence[Column.COUNT] and evidence[Column.ALIAS] and evidence[Column.FAME] >= _FAMOUS
        )
        is_registered = name.key != without_legal_form(name.key) == name_key(entity.name)
        if is_registered and (" " in entity.name or evidence[Column.FAME] >= _FAMOUS):
            namesakes = [i for i, one in enumerate(found.entities) if one.name == entity.name]
            ranked.choose_among(index, namesakes)
        elif is_famous or is_registered:
            linked = float(row.sum())
            ranked.probabilities[index] = row / np.float32(linked + _NIL_ODDS * (1 - linked))
