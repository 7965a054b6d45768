import random

import numpy as np
import pytest

from newslink.models.candidates.columns import stems_of, words_of
from newslink.models.candidates.overlaps import overlaps, terms_of
from newslink.models.kb import Entity

WORDS = ("Lagos", "Nigeria", "Nigerian", "river", "Port", "club", "of", "Niger", "city", "Bank")


def plain_row(key, entity, likeliest, words):
    one, own = words_of(entity.name, entity.description), set(key.split())
    others = [
        words_of(e.name, e.description) for e in {*likeliest.values()} - {None, likeliest[key]}
    ]
    described = {stem for other in others for stem in other.description_stems}
    related = described.union(*(other.name_stems for other in others))
    rest, rest_stems = one.name_words - own, one.name_stems - stems_of(own)
    return (
        one.bare_name != key and one.bare_name in likeliest,
        len(rest & words) / max(1, len(rest)),
        len((one.description_words - own) & words) ** 0.5,
        len((one.description_names - own) & words) ** 0.5,
        len(rest_stems & related) / max(1, len(rest_stems)),
        len((one.description_stems - stems_of(own)) & related) ** 0.5,
        len(one.name_stems & described) / max(1, len(one.name_stems)),
    )


@pytest.mark.parametrize("seed", range(40))
def test_hashed_terms_count_what_plain_sets_do(seed):
    rng = random.Random(seed)

    def phrase(most):
        return " ".join(rng.sample(WORDS, rng.randint(1, most)))

    entities = [
        Entity("id", phrase(3), description=rng.choice([None, phrase(4)])) for _ in range(6)
    ]
    candidates = {phrase(2).lower(): rng.sample(entities, rng.randrange(5)) for _ in range(5)}
    likeliest = {key: rng.choice([None, *found]) for key, found in candidates.items()}
    words = phrase(6).split()
    rows = overlaps([terms_of(*one) for one in candidates.items()], likeliest, words)
    expected = [
        plain_row(key, entity, likeliest, {word.lower() for word in words})
        for key, found in candidates.items()
        for entity in found
    ]
    np.testing.assert_allclose(rows, np.reshape(expected, (-1, 7)))
