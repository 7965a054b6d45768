"""The evidence from a mention's key and a candidate alone, whatever the article."""

import functools
import math
import operator
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from newslink.models.candidates.columns import Column
from newslink.models.candidates.commonness import chance_of, given_name_weight
from newslink.models.candidates.pairs import Pairs
from newslink.models.candidates.short_forms import initials
from newslink.models.languages.legal_forms import without_legal_form

_LONG_AGO = 1980


def fill_name_evidence(evidence: NDArray[np.float32], pairs: Pairs) -> None:
    entities, facts = pairs.entities, pairs.facts
    popularity = np.array([one.popularity or 0 for one in entities], np.float64)
    of_entities = {
        Column.ENTITY_GOLD_COUNT: np.array([one.gold_count for one in entities]),
        Column.POPULARITY: popularity.clip(0, 1e30),
        Column.QUALIFIED: _flags([one.name[-1:] == ")" or ", " in one.name for one in entities]),
        Column.HAS_DESCRIPTION: _flags([one.description for one in entities]),
        Column.HAS_COUNTRY: _flags(facts["country"]),
        Column.HAS_REGION: _flags(facts["region"]),
        Column.IS_LONG_DEAD: _flags([year and year < _LONG_AGO for year in facts["death_year"]]),
    }
    for column, values in of_entities.items():
        evidence[:, column] = values[pairs.entity]
    short_keys, *chances = zip(*map(_about_key, pairs.keys), strict=True)
    evidence[:, Column.NAME_CHANCE : Column.GIVEN_NAME_CHANCE + 1] = np.array(chances).T[pairs.key]

    keys, short = (np.array(own, object)[pairs.key].tolist() for own in (pairs.keys, short_keys))
    names = np.array(pairs.bare_names, object)[pairs.entity].tolist()
    evidence[:, Column.SAME_NAME] = is_same = _flags(map(operator.eq, names, keys))
    evidence[:, Column.IS_REGISTERED_NAME] = _flags(map(operator.eq, names, short)) & ~is_same
    evidence[:, Column.STARTS_NAME] = _flags(map(str.startswith, names, keys))
    evidence[:, Column.ENDS_NAME] = _flags(map(str.endswith, names, keys))
    letters = np.array([math.inf if " " in key else len(key) for key in pairs.keys])[pairs.key]
    words = np.array([name.count(" ") + 1 for name in pairs.bare_names])[pairs.entity]
    rows = np.flatnonzero(letters <= words).tolist()
    evidence[rows, Column.ACRONYM] = [keys[row] == initials(names[row]) for row in rows]

    # A Chinese alias counts as the entity's name.
    is_name = pairs.is_chinese & evidence[:, Column.ALIAS : Column.TRIMMED_ALIAS + 1].any(1)
    evidence[is_name, Column.SAME_NAME] = 1
    evidence[is_name, Column.MENTION_COVERED : Column.ACRONYM] = 1


def _flags(values: Iterable[object]) -> NDArray[np.bool_]:
    return np.fromiter(values, np.bool_)


@functools.lru_cache(maxsize=10_000)
def _about_key(key: str) -> tuple[str, float, float]:
    """The key less its legal form, and its two chances, which are from 0 to about 2."""
    chances = chance_of(key) / 0.002, given_name_weight(key) / 0.01
    return without_legal_form(key), math.log1p(chances[0]) / 4, math.log1p(chances[1]) / 4
