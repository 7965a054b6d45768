"""The evidence for a candidate that needs no encoder: the KB's counts, and words in common."""

from enum import IntEnum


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
