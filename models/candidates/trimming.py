"""The shorter forms under which a KB may know a name."""

import regex

from newslink.models.languages import name_forms, pattern
from newslink.models.text.names import name_key

_LOWER_CASE_TAIL = regex.compile(r"[- ]\p{Ll}+$")
_MIDDLE_INITIALS = regex.compile(r"(?<=\w{2})(?: \w)+(?= \w{2})")
# Chinese writes a foreign name with a dot between its parts, and spells the given name freely.
_DOTTED_NAME = regex.compile(r"\p{Han}+(?:[·•・‧.．][\p{Han}A-Z]+)*[·•・‧.．](\p{Han}{2,})")


def trimmed_forms(surface: str, key: str, is_person: bool) -> tuple[str, ...]:
    """The key without one affix, such as "Mr", "Airways Ltd", a plural s or "-based"."""
    forms = [pattern(affix).sub("", key) for affix in name_forms().affixes]
    if shorter := _LOWER_CASE_TAIL.search(surface):
        forms.append(name_key(surface[: shorter.start()]))
    if is_person:
        forms.append(_MIDDLE_INITIALS.sub("", key))
    if dotted := _DOTTED_NAME.fullmatch(surface):
        forms.append(name_key(dotted[1]))
    return tuple(form for form in dict.fromkeys(forms) if form and form != key)
