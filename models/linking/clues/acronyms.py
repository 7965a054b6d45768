"""Acronyms that an article defines, as in "the International Cricket Council (ICC)"."""

import itertools

import regex

from newslink.models.core.languages import pattern
from newslink.models.linking.clues.evidence import RankedNames
from newslink.models.linking.short_forms import Name

_OPENING = regex.compile(r"\s?[(（]\s?[\"“‘']?")
_CLOSING = regex.compile(r"[\"”’']?\s?[)）]")


def defined_acronyms(ranked: RankedNames) -> dict[str, int]:
    """For each acronym's key, the index of the name that it stands for, which is longer."""
    defined: dict[str, int] = {}
    text, cue = ranked.text, ranked.cues.known_as
    known_as = pattern(cue) if cue else None
    for index, (first, second) in enumerate(itertools.pairwise(ranked.names)):
        between = first.end_char, second.start_char
        in_brackets = _OPENING.fullmatch(text, *between) and _CLOSING.match(text, second.end_char)
        if in_brackets or (known_as and known_as.fullmatch(text, *between)):
            if _is_acronym_of(second, first):
                defined.setdefault(second.key, index)
            elif in_brackets and _is_acronym_of(first, second):
                defined.setdefault(first.key, index + 1)
    return defined


def _is_acronym_of(short: Name, full: Name) -> bool:
    return (
        full.entity_type != "PER"
        and sum(map(str.isupper, short.surface)) >= 2
        and _abbreviates(short.key, full.key.removeprefix("the "))
    )


def _abbreviates(short: str, full: str) -> bool:
    """Whether the letters come in order in a name of several words, starting with its first."""
    letters = iter(full)
    in_order = all(letter in letters for letter in short)
    return in_order and " " in full and " " not in short and short[:1] == full[:1]
