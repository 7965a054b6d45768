"""The names that news gives a person, from the one that a register gives them."""

import re
from collections.abc import Collection, Iterator

from newslink.models.text.names import name_key

_TITLE = re.compile(r"^(?:(?:mr|mrs|ms|dr|prof|sir|gen|col|maj|lt|sheikh|haji)\.? )+", re.I)
_SUFFIX = re.compile(r",? (?:jr|sr|ii|iii|iv)\.?(?=,|$)", re.I)
_INVERTED = re.compile(r"[^\d,&]+, ?[^\d,&]+")
_PATRONYMIC = re.compile(
    r"\w{2,}(?:[oe][vw][iy]t?(?:ch|c|sch)|[oei][vw]na|ichna|[oe]vn[ae])|ilyich"
)
# These follow the father's name, as in "Ilham Heydar oglu Aliyev".
_CHILD_OF = {"ogly", "oglu", "ogli", "uulu", "kyzy", "kizi", "qizi", "gizi"}
_PARTICLES = {
    "abd", "abdul", "abu", "al", "ben", "bin", "bint", "da", "das", "de", "del", "den", "der", "di",
    "do", "dos", "du", "el", "la", "las", "le", "los", "san", "ter", "van", "von", "y",
}  # fmt: skip
# Where the first of two family names is the one in daily use, and where the last is.
_SPANISH = {
    "AR", "BO", "CL", "CO", "CR", "CU", "DO", "EC", "ES", "GQ", "GT", "HN", "MX", "NI", "PA", "PE",
    "PR", "PY", "SV", "UY", "VE",
}  # fmt: skip
_PORTUGUESE = {"AO", "BR", "CV", "GW", "MZ", "PT"}
_FAMILY_NAME_FIRST = {"CN", "HK", "KH", "KP", "KR", "MM", "MO", "SG", "TW", "VN"}
# Common second given names, which tell "Juan Carlos Pérez" from "Nicolás Maduro Moros".
_GIVEN_NAMES = {
    "alberto", "alejandra", "alejandro", "alfonso", "alfredo", "andres", "angel", "antonio",
    "armando", "arturo", "carlos", "carmen", "cristina", "daniel", "david", "eduardo", "elena",
    "enrique", "ernesto", "eugenia", "felipe", "fernanda", "fernando", "francisco", "gabriel",
    "guadalupe", "guillermo", "ignacio", "isabel", "javier", "jesus", "jorge", "jose", "juan",
    "luis", "luisa", "manuel", "maria", "mario", "miguel", "pablo", "patricia", "pedro", "rafael",
    "ramon", "ricardo", "roberto", "teresa",
}  # fmt: skip
# Lists and newspapers spell the same Cyrillic name in these ways.
_SPELLINGS = (
    (re.compile(r"e[iyj]$", re.I), ("ei", "ey")),
    (re.compile(r"(?<=[^aeiou])(?:i[iyj]|y|i)$", re.I), ("y", "i", "iy")),
    (re.compile(r"^ale(?:ks|x)ande?r$", re.I), ("Alexander", "Aleksandr")),
    (re.compile(r"^ale(?:ks|x)e[iyj]$", re.I), ("Alexei", "Alexey")),
)


def is_inverted(name: str) -> bool:
    """Whether it reads "SURNAME, Given", which marks a person even in a file without types."""
    return _INVERTED.fullmatch(name) is not None


def person_names(name: str, countries: Collection[str]) -> list[str]:
    """The first is the whole name, in the order in which it is spoken."""
    name = _SUFFIX.sub("", _TITLE.sub("", name))
    words = name.replace(",", " ").split()
    if not 2 <= len(words) <= 10:
        return []
    given, family = _split(name, countries)
    if not (given and family):
        return []
    if _FAMILY_NAME_FIRST.intersection(countries) and len(words) <= 3 and len(family) == 1:
        names = [[*family, *given], [*family, given[0] + "".join(given[1:]).lower()]]
        return list(dict.fromkeys(map(" ".join, [words, *names, [*given, *family]])))
    return list(dict.fromkeys(map(" ".join, _forms(given, family, countries))))


def _forms(given: list[str], family: list[str], countries: Collection[str]) -> Iterator[list[str]]:
    yield [*given, *family]
    firsts = [given[0]]
    if any(map(_is_patronymic, given[1:])):
        for pattern, endings in _SPELLINGS:
            firsts += [pattern.sub(ending, given[0]) for ending in endings]
    yield from ([first, *family] for first in firsts)
    if len(family) > 1 and _PORTUGUESE.intersection(countries):
        yield [given[0], family[-1]]
    elif len(family) > 1 and (not countries or _SPANISH.intersection(countries)):
        yield [*given, family[0]]
        yield [given[0], family[0]]


def _is_patronymic(part: str) -> bool:
    key = name_key(part)
    return _PATRONYMIC.fullmatch(key) is not None or key.rpartition(" ")[2] in _CHILD_OF


def _parts(text: str) -> list[str]:
    """Words, with each particle joined to its name: "de la Cruz" is one."""
    parts: list[str] = []
    joins = False
    for word in text.replace(",", " ").split():
        if parts and (joins or word.lower() in _CHILD_OF):
            parts[-1] += f" {word}"
        else:
            parts.append(word)
        # Ben and Al are also given names.
        joins = word.lower() in _PARTICLES and (len(parts) > 1 or not word.istitle())
    return parts


def _split(name: str, countries: Collection[str]) -> tuple[list[str], list[str]]:
    """The given names with any patronymic, and the family names."""
    before, comma, after = name.partition(",")
    if comma:
        return _parts(after), _parts(before)
    parts = _parts(name)
    # Lists mark the family name by capitals. An initial is none.
    capitals = [one for one in parts if one.split()[-1].isupper() and len(name_key(one)) > 1]
    if 0 < len(capitals) < len(parts):
        return [part for part in parts if part not in capitals], capitals
    if len(parts) == 3 and _is_patronymic(parts[2]) and not _is_patronymic(parts[1]):
        return parts[1:], parts[:1]
    if _FAMILY_NAME_FIRST.intersection(countries) and len(parts) <= 3:
        return parts[1:], parts[:1]
    has_two = len(parts) > 3 or (len(parts) == 3 and name_key(parts[1]) not in _GIVEN_NAMES)
    count = 2 if has_two and _SPANISH.intersection(countries) else 1
    return parts[:-count], parts[-count:]
