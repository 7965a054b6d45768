"""Finds the roles and the credit lines in one text."""

import bisect
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from newslink.models.languages import profiles
from newslink.models.languages.roles import PERSON
from newslink.models.text.names import has_han, simplify

# A name's start, its end, and its character of `languages.roles`.
MarkedName = tuple[int, int, str]


class Role(NamedTuple):
    # Indices among the names.
    person: int
    entity: int
    role: str
    is_former: bool
    # Of all the words that say so, with both names.
    start_char: int
    end_char: int


class People(NamedTuple):
    roles: list[Role]
    # The indices of the names that stand in a byline or a credit.
    credited: list[int]


def read_people(text: str, lang: str, names: Sequence[MarkedName]) -> People:
    """`names` are in the order of the text, and do not overlap."""
    found = People([], [])
    if lang not in profiles():
        return found
    patterns, credit = _patterns(lang)
    shrunk = _ShrunkText(text, names)
    taken: set[int] = set()
    for person, position in enumerate(shrunk.positions):
        if names[person][2] != PERSON:
            continue
        if credit.match(shrunk.text, position):
            found.credited.append(person)
        for match in filter(None, [one.match(shrunk.text, position) for one in patterns]):
            words = range(*match.span("role"))
            if taken.isdisjoint(words):
                taken.update(words)
                found.roles.extend(shrunk.role(person, match))
    return found


@functools.cache
def _patterns(lang: str) -> tuple[list[regex.Pattern[str]], regex.Pattern[str]]:
    forms = profiles()[lang].role_forms
    return list(map(regex.compile, forms.roles)), regex.compile(forms.credit)


class _ShrunkText:
    """A text with one character in the place of each name."""

    def __init__(self, text: str, names: Sequence[MarkedName]) -> None:
        self._original, self._names = text, names
        self.positions: list[int] = []
        pieces: list[str] = []
        copied = removed = 0
        for start, end, mark in names:
            pieces += (text[copied:start], mark)
            self.positions.append(start - removed)
            copied, removed = end, removed + end - start - 1
        self.text = "".join([*pieces, text[copied:]]).replace("\xa0", " ")
        if has_han(self.text) and len(simplified := simplify(self.text)) == len(self.text):
            self.text = simplified

    def role(self, person: int, match: regex.Match[str]) -> Iterator[Role]:
        entity = bisect.bisect_left(self.positions, match.start("entity"))
        # The text may have had such a character of its own.
        if self.positions[entity : entity + 1] == [match.start("entity")]:
            is_former = bool(match.groupdict().get("former"))
            parts = (0, "role", "entity", *(["former"] if is_former else []))
            start = self._offset(min(map(match.start, parts)))
            end = self._offset(max(self.positions[person] + 1, *map(match.end, parts[1:])))
            role = self._original[slice(*map(self._offset, match.span("role")))]
            yield Role(person, entity, " ".join(role.split()), is_former, start, end)

    def _offset(self, position: int) -> int:
        before = bisect.bisect_left(self.positions, position) - 1
        if before < 0:
            return position
        return self._names[before][1] + position - self.positions[before] - 1
