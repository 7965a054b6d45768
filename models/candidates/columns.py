"""The evidence for a candidate that needs no encoder: the KB's counts, and words in common."""

import functools
import math
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from newslink.models.candidates.commonness import chance_of, given_name_weight
from newslink.models.candidates.short_forms import initials
from newslink.models.kb import Entity
from newslink.models.languages import name_forms
from newslink.models.languages.legal_forms import without_legal_form
from newslink.models.spans.known_names import bare_key
from newslink.models.text.names import name_key

# Four letters make one word of Nigeria and Nigerian.
_STEM_LETTERS = 4
_LONG_AGO = 1980


class Column(IntEnum):
    """The columns of a candidate's evidence. Trained linkers depend on their order."""

    # Raw counts: of the alias in the KB's source, of the alias in gold files, of the entity in
    # gold files, and the entity's popularity.
    COUNT = 0
    GOLD_COUNT = 1
    ENTITY_GOLD_COUNT = 2
    POPULARITY = 3
    # How the candidate was found. First by an alias, or by one that is the mention less an affix:
    # 1 if the KB lists the alias, and -1 if only gold files have it. Then by a name that holds
    # the mention's words, or as a candidate of a longer name in the document.
    ALIAS = 4
    TRIMMED_ALIAS = 5
    NAME_CONTAINS_MENTION = 6
    LONGER_NAME = 7
    # How its name compares with the mention. A qualified name is like "Paris, Texas", and
    # "covered" is the share of one's words that the other has.
    SAME_NAME = 8
    QUALIFIED = 9
    MENTION_COVERED = 10
    NAME_COVERED = 11
    STARTS_NAME = 12
    ENDS_NAME = 13
    ACRONYM = 14
    # How much the rest of the document has of its name, of its description's words, and of its
    # description's capitalized words.
    NAME_IN_DOCUMENT = 15
    REST_OF_NAME_IN_DOCUMENT = 16
    DESCRIPTION_IN_DOCUMENT = 17
    DESCRIPTION_NAMES_IN_DOCUMENT = 18
    HAS_DESCRIPTION = 19
    # From 1 for the KB's most popular entity down to 0 for its ten millionth, or for none given.
    PROMINENCE = 20
    # How much the likeliest entities of the document's other names have of the rest of its name,
    # and of its description's capitalized words; and how much of its name their descriptions have.
    # These need no words of the document, so they serve Chinese too.
    NAME_IN_RELATED = 21
    DESCRIPTION_IN_RELATED = 22
    RELATED_TO_OTHERS = 23
    # The setting, from the entities that the document's other names usually mean: the share and
    # the number of them in its country; whether that country is itself named; the number in its
    # region; the number that have any country; and how near the nearest is.
    COUNTRY_SHARE = 24
    IN_SAME_COUNTRY = 25
    COUNTRY_IS_NAMED = 26
    IN_SAME_REGION = 27
    SETTING_SIZE = 28
    NEARNESS = 29
    # Its facts.
    HAS_COUNTRY = 30
    HAS_REGION = 31
    IS_LONG_DEAD = 32
    # Whether the mention is its name with a legal form, and whether it lies in a region that the
    # mention is named with: 1 if so, and -1 if not.
    IS_REGISTERED_NAME = 33
    IN_STATED_REGION = 34
    # How common the mention is as a personal name, and its first word as a given name.
    NAME_CHANCE = 35
    GIVEN_NAME_CHANCE = 36
    # The text gives the name an age; an ordinary job, which its description lacks; or an office,
    # which its description has (1) or lacks (-1).
    HAS_AGE = 37
    HAS_OTHER_JOB = 38
    HOLDS_OFFICE = 39


class EntityWords(NamedTuple):
    """An entity's words in normal form. The bare name has no qualifier such as "(band)"."""

    bare_name: str
    bare_words: frozenset[str]
    name_words: frozenset[str]
    description_words: frozenset[str]
    description_names: frozenset[str]
    name_stems: frozenset[str]
    description_stems: frozenset[str]


@functools.lru_cache(maxsize=10_000)
def words_of(name: str, description: str | None) -> EntityWords:
    bare = bare_key(name)
    key = name_key(name) if name.endswith(")") else bare
    name_words = frozenset(key.split())
    description_words, description_names, description_stems = _description_words(description or "")
    return EntityWords(
        bare,
        name_words if bare == key else frozenset(bare.split()),
        name_words,
        description_words,
        description_names,
        stems_of(name_words),
        description_stems,
    )


@functools.lru_cache(maxsize=10_000)
def _description_words(description: str) -> tuple[frozenset[str], ...]:
    names = name_key(" ".join([word for word in description.split() if word[0].isupper()])).split()
    words = [word for word in name_key(description).split() if len(word) > 3]
    return frozenset(words), frozenset(names), stems_of(names)


def stems_of(words: Iterable[str]) -> frozenset[str]:
    return frozenset([word[:_STEM_LETTERS] for word in words]) - name_forms().minor_words


def name_evidence(key: str, entity: Entity, prominence: float) -> list[float]:
    """A row of all the columns, in which those about the way of finding and the document are 0."""
    entity_words = words_of(entity.name, entity.description)
    words, bare = set(key.split()), entity_words.bare_name
    shared = len(words & entity_words.bare_words)
    evidence = [0.0] * _COLUMNS
    popularity = min(max(entity.popularity or 0, 0), 1e30)
    evidence[_ENTITY_COUNTS] = entity.gold_count, popularity
    evidence[_NAME_COMPARISONS] = (
        key == bare,
        entity.name.endswith(")") or ", " in entity.name,
        shared / (len(words) or 1),
        shared / (len(entity_words.bare_words) or 1),
        bare.startswith(key),
        bare.endswith(key),
        " " not in key and len(key) <= bare.count(" ") + 1 and key == initials(bare),
    )
    evidence[_DESCRIBED_AND_PROMINENCE] = bool(entity.description), prominence
    facts = entity.facts
    evidence[_FACTS] = (
        bool(facts.country),
        bool(facts.region),
        (facts.death_year or _LONG_AGO) < _LONG_AGO,
        bare != key and bare == _less_legal_form(key),
    )
    evidence[_CHANCES] = _chances(key)
    return evidence


_less_legal_form = functools.lru_cache(maxsize=100)(without_legal_form)


@functools.lru_cache(maxsize=100)
def _chances(key: str) -> tuple[float, float]:
    """From 0 to about 2."""
    return math.log1p(chance_of(key) / 0.002) / 4, math.log1p(given_name_weight(key) / 0.01) / 4


# Made once, since looking a column up by name costs more than filling it.
_COLUMNS = len(Column)
_ENTITY_COUNTS = slice(Column.ENTITY_GOLD_COUNT, Column.POPULARITY + 1)
_NAME_COMPARISONS = slice(Column.SAME_NAME, Column.ACRONYM + 1)
_DESCRIBED_AND_PROMINENCE = slice(Column.HAS_DESCRIPTION, Column.PROMINENCE + 1)
_FACTS = slice(Column.HAS_COUNTRY, Column.IS_REGISTERED_NAME + 1)
_CHANCES = slice(Column.NAME_CHANCE, Column.GIVEN_NAME_CHANCE + 1)
