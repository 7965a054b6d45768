"""Signs that a name is the KB's organization, and not one that the KB lacks."""

import numpy as np

from newslink.models.candidates.columns import Column
from newslink.models.languages.legal_forms import without_legal_form
from newslink.models.resolution.ranked_names import RankedNames
from newslink.models.text.names import name_key

# That of about the KB's 2,000th most popular entity.
_PROMINENT = 0.53
# What the odds of NIL are multiplied by.
_NIL_ODDS = 0.25


def favour_known_organizations(ranked: RankedNames) -> RankedNames:
    """Makes NIL less likely if the best candidate is prominent, or named with a legal form."""
    rows = {}
    for index, (name, row) in enumerate(zip(ranked.names, ranked.probabilities, strict=True)):
        if name.entity_type in ("ORG", "MISC") and len(row):
            found, best = ranked.candidates(index), int(row.argmax())
            entity, evidence = found.entities[best], found.evidence[best]
            # Only a large KB has counts of aliases. In a small one, every entity ranks high.
            is_counted = evidence[Column.COUNT] and evidence[Column.ALIAS]
            is_prominent = is_counted and evidence[Column.PROMINENCE] >= _PROMINENT
            is_registered = name.key != without_legal_form(name.key) == name_key(entity.name)
            if entity.type == "ORG" and (is_prominent or is_registered):
                linked = float(row.sum())
                rows[index] = row / np.float32(linked + _NIL_ODDS * (1 - linked))
    return ranked.with_rows(rows)
