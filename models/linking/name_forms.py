"""The shorter forms under which a KB may know a name."""

import functools

import regex

from newslink.models.linking.short_forms import Name
from newslink.models.text.legal_forms import LEGAL_FORMS
from newslink.models.text.names import name_key

# Words that companies have in their full names, and that the press and Wikipedia often drop.
_TRADES = (
    "airways|airlines|motor|motors|technologies|technology|systems|communications|industries|"
    "international|enterprises|electronics|pharmaceuticals|platforms|energy|financial|software"
)
_AFFIXES = [
    regex.compile(pattern)
    for pattern in (
        r"^(?:the|anti|pro|non|ex|mr|mrs|ms|dr|sir|president|prime minister|senator|sen) ",
        rf" (?:{LEGAL_FORMS}|city|province|district|state|region|county)$",
        rf"(?: (?:{LEGAL_FORMS}))+$",
        rf"(?: (?:{_TRADES}))(?: (?:{LEGAL_FORMS}))*$",
        r"(?<=\p{Han}{2})(?:市|省|县|州|区|地区|公司|集团|队|政府|人)$",
        r"(?<=\p{Han}{2})(?:集团|控股|科技|股份|有限|责任|公司)+$",
        r"(?<=\w{3})s$",
    )
]
_LOWER_CASE_TAIL = regex.compile(r"[- ]\p{Ll}+$")
_MIDDLE_INITIALS = regex.compile(r"(?<=\w{2})(?: \w)+(?= \w{2})")
# News wires write Jürgen as Juergen, whereas a key just drops the dots.
_SPELLED_UMLAUT = regex.compile(r"(?<=[^aeiouq][aou])e(?=[a-z]{2})")
# Chinese writes a foreign name with a dot between its parts, and spells the given name freely.
_DOTTED_NAME = regex.compile(r"\p{Han}+(?:[·•・‧.．][\p{Han}A-Z]+)*[·•・‧.．](\p{Han}{2,})")


def trimmed_forms(name: Name) -> tuple[str, ...]:
    """The key without one affix, such as "Mr", "Airways Ltd", a plural s or "-based"."""
    return _trimmed(name.surface, name.key, name.entity_type == "PER")


@functools.lru_cache(maxsize=20_000)
def _trimmed(surface: str, key: str, is_person: bool) -> tuple[str, ...]:
    forms = [affix.sub("", key) for affix in _AFFIXES if affix.search(key)]
    if shorter := _LOWER_CASE_TAIL.search(surface):
        forms.append(name_key(surface[: shorter.start()]))
    if is_person:
        forms.append(_MIDDLE_INITIALS.sub("", key))
    forms.append(_SPELLED_UMLAUT.sub("", key))
    if dotted := _DOTTED_NAME.fullmatch(surface):
        forms.append(name_key(dotted[1]))
    return tuple(form for form in dict.fromkeys(forms) if form and form != key)
