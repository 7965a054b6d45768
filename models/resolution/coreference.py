"""Finds the short forms that share the link of a longer name in the same article."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import regex

from newslink.models.candidates.cues import offices_before
from newslink.models.candidates.short_forms import initials
from newslink.models.languages import name_forms, pattern
from newslink.models.languages.descriptions import holds_office, is_female
from newslink.models.resolution.ranked_names import RankedNames
from newslink.models.spans.names import Name
from newslink.models.text.names import has_han, name_key

_OPENING = regex.compile(r"\s?[(（]\s?[\"“‘']?")
_CLOSING = regex.compile(r"[\"”’']?\s?[)）]")


def follow_defined_acronyms(ranked: RankedNames) -> RankedNames:
    """After "the International Cricket Council (ICC)", that is what "ICC" means."""
    defined, antecedents = _defined_acronyms(ranked), dict(ranked.antecedents)
    for index, name in enumerate(ranked.names):
        if (full := defined.get(name.key)) is not None:
            own, words = ranked.link(index), set(ranked.names[full].key.split())
            # The KB may merely spell the full name a little differently.
            shared = words.intersection(name_key(own.name).split()) if own else ()
            if len(shared) <= len(words) / 2 or ranked.link(full):
                antecedents[index] = full
    return replace(ranked, antecedents=antecedents)


def _defined_acronyms(ranked: RankedNames) -> dict[str, int]:
    """For each acronym's key, the index of the name that it stands for, which is longer."""
    defined: dict[str, int] = {}
    text, cue = ranked.text, ranked.cues.known_as
    known_as = pattern(cue) if cue else None
    for index, (first, second) in enumerate(itertools.pairwise(ranked.names)):
        between = first.end_char, second.start_char
        in_brackets = _is_in_brackets(text, first, second)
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
        and _abbreviates(short.key, full.key)
    )


def _abbreviates(short: str, full: str) -> bool:
    """Whether the letters come in order in a name of several words, starting with its first.

    Exact initials may leave out its first words, as those of "U.S. Patent and Trademark Office" do.
    """
    if len(short) > 2 and initials(full).endswith(short):
        return True
    first, _, rest = full.partition(" ")
    full = rest if first in name_forms().minor_words else full
    letters = iter(full)
    in_order = all(letter in letters for letter in short)
    return in_order and " " in full and " " not in short and short[:1] == full[:1]


def follow_glosses(ranked: RankedNames) -> RankedNames:
    """A Chinese name and its Latin form in brackets are one: the linked one, or else the Latin."""
    names, text, leaders = ranked.names, ranked.text, dict[str, int]()
    for index, (name, gloss) in enumerate(itertools.pairwise(names)):
        is_gloss = has_han(name.key) and not has_han(gloss.key) and not gloss.surface.isupper()
        if is_gloss and _is_in_brackets(text, name, gloss):
            if ranked.link(index) and not ranked.link(index + 1):
                leaders.setdefault(gloss.key, index)
            else:
                leaders.setdefault(name.key, index + 1)
    followers = {
        index: leader
        for index, name in enumerate(names)
        if (leader := leaders.get(name.key)) is not None
        and names[ranked.root(leader)].key not in leaders
    }
    return replace(ranked, antecedents=followers | dict(ranked.antecedents))


def _is_in_brackets(text: str, before: Name, name: Name) -> bool:
    is_opened = _OPENING.fullmatch(text, before.end_char, name.start_char)
    return bool(is_opened and _CLOSING.match(text, name.end_char))


def follow_full_names(ranked: RankedNames) -> RankedNames:
    """A surname means one of the article's people who have it, unless the text says otherwise."""
    names, antecedents = ranked.names, dict(ranked.antecedents)
    ranked = replace(ranked, antecedents=antecedents)
    bearers = full_forms(names, ranked.document.longer)
    # Longest first, so that a short form finds its full name settled.
    for index in sorted(range(len(names)), key=lambda i: -len(names[i].key)):
        is_open = bearers[index] and names[index].entity_type == "PER" and index not in antecedents
        # A glossed name may already lead here.
        others = [one for one in bearers[index] if ranked.root(one) != index] if is_open else []
        if others and (bearer := _bearer(ranked, index, others)) is not None:
            antecedents[index] = bearer
    return ranked


def _bearer(ranked: RankedNames, index: int, bearers: list[int]) -> int | None:
    """The one who fits the title or the sex that the text gives, and else the ranker's choice."""
    surname = ranked.names[index].key
    ending = surname if has_han(surname) else f" {surname}"

    def is_one_person(one: int, most_words: int) -> bool:
        """A longer run of words is several names that a page's markup has glued together."""
        return bool(ranked.link(one)) or ranked.names[one].key.count(" ") < most_words

    bearers = [
        one for one in bearers if ranked.names[one].key.endswith(ending) and is_one_person(one, 4)
    ] or [one for one in bearers if is_one_person(one, 3)]
    if not bearers:
        return None
    links = {one: ranked.link(one) for one in (index, *bearers)}
    described = {one: (entity and entity.description) or "" for one, entity in links.items()}
    if offices := offices_before(ranked.names[index], ranked.text, ranked.cues):
        # Nothing speaks against a person whom the KB lacks or does not describe.
        holders = [i for i in bearers if not described[i] or holds_office(described[i], offices)]
        if not holders and holds_office(described[index], offices):
            return None
        bearers = holders or bearers
    if sex := _sex(ranked, index, ""):
        sexes = {one: _sex(ranked, one, described[one]) for one in bearers}
        fitting, unknown = ([i for i in bearers if sexes[i] == wanted] for wanted in (sex, None))
        bearers = fitting or unknown or bearers
    # An article names its subject first. Only among people whom the KB has can the ranker tell.
    if not links[first := min(bearers)]:
        return first
    row = zip(ranked.candidates(index).entities, ranked.probabilities[index].tolist(), strict=True)
    chances = {entity.id: probability for entity, probability in row}
    return max(bearers, key=lambda one: chances.get(link.id, 0) if (link := links[one]) else 0)


def _sex(ranked: RankedNames, index: int, description: str) -> str | None:
    if ranked.names[index].preceded_by(ranked.cues.female, ranked.text):
        return "female"
    if ranked.names[index].preceded_by(ranked.cues.male, ranked.text):
        return "male"
    return "female" if is_female(description) else None


def full_forms(names: Sequence[Name], longer: dict[str, list[str]]) -> list[list[int]]:
    """For each name, the first mention of each longer name of its own type that it shortens.

    Places are left out: "Sudan" is not short for "South Sudan".
    """
    first: dict[tuple[str, str | None], int] = {}
    for index, name in enumerate(names):
        first.setdefault((name.key, name.entity_type), index)
    forms = {
        (short, its_type): [
            first[key, its_type]
            for key in longer[short]
            if (key, its_type) in first
            and (
                its_type == "PER"
                or short == initials(key)
                or (its_type != "LOC" and key.startswith(short))
            )
        ]
        for short, its_type in first
        if longer[short]
    }
    return [forms.get((name.key, name.entity_type), []) for name in names]
