import random

import numpy as np
import pytest

from newslink.models.candidates.columns import Column
from newslink.models.candidates.overlaps import fill_overlaps
from newslink.models.candidates.pairs import Pairs
from newslink.models.kb import Entity

WORDS = ("Lagos", "Nigeria", "Nigerian", "river", "Port", "club", "of", "Niger", "city", "Bank")
COLUMNS = [
    Column.MENTION_COVERED,
    Column.NAME_COVERED,
    *range(Column.NAME_IN_DOCUMENT, Column.HAS_DESCRIPTION),
    *range(Column.NAME_IN_RELATED, Column.COUNTRY_SHARE),
]


def stems(words):
    return {word[:4] for word in words} - {"of"}


def name_words(entity):
    return set(entity.name.lower().split())


def capitalized(entity):
    return {word.lower() for word in (entity.description or "").split() if word.istitle()}


def share(sought, among):
    return len(sought & among) / max(1, len(sought))


def plain_row(key, entity, likeliest, words):
    own, name = set(key.split()), name_words(entity)
    described = {word for word in (entity.description or "").lower().split() if len(word) > 3}
    others = {*likeliest.values()} - {None, likeliest[key]}
    in_descriptions = stems(word for other in others for word in capitalized(other))
    related = in_descriptions | stems(word for other in others for word in name_words(other))
    return (
        share(own, name),
        share(name, own),
        entity.name.lower() != key and entity.name.lower() in likeliest,
        share(name - own, words),
        len((described - own) & words) ** 0.5,
        len((capitalized(entity) - own) & words) ** 0.5,
        share(stems(name) - stems(own), related),
        len((stems(capitalized(entity)) - stems(own)) & related) ** 0.5,
        share(stems(name), in_descriptions),
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_batch_counts_what_plain_sets_do_for_each_article(seed):
    rng = random.Random(seed)

    def phrase(most):
        return " ".join(rng.choices(WORDS, k=rng.randint(1, most)))

    entities = [
        Entity(str(n), phrase(3), description=rng.choice([None, phrase(4)])) for n in range(6)
    ]
    articles = [
        {phrase(2).lower(): rng.sample(entities, rng.randrange(5)) for _ in range(rng.randrange(6))}
        for _ in range(3)
    ]
    articles.append({"lagos": entities[:1]})
    words = [phrase(6).split() for _ in articles]
    expected, is_alias = [], []
    for candidates, own in zip(articles, words, strict=True):
        likeliest = {key: rng.choice([None, *found[:1]]) for key, found in candidates.items()}
        for key, found in candidates.items():
            is_alias += [bool(likeliest[key])] * len(found)
            expected += [plain_row(key, one, likeliest, {*map(str.lower, own)}) for one in found]
    evidence = np.zeros((len(expected), len(Column)), np.float32)
    evidence[:, Column.ALIAS] = is_alias
    pairs = Pairs.of(articles, [found for one in articles for found in one.values()])
    fill_overlaps(evidence, pairs, words)
    np.testing.assert_allclose(evidence[:, COLUMNS], expected, rtol=1e-6)
