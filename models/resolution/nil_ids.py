"""The ids of unlinked names, which are the same in every article where the name is enough."""

import regex

from newslink.models.core.records import stable_id
from newslink.models.languages import name_forms, pattern
from newslink.models.resolution.ranked_names import RankedNames
from newslink.models.spans.names import Name
from newslink.models.text.names import has_han, name_key

_GLOSS = regex.compile(r"\s?[(（]\s?(\p{Lu}[\p{Latin}.'’&\- ]{1,60}\p{Ll}\.?)\s?[)）]")
# How many names back an earlier mention is sought.
_REACH = 200


def nil_id(ranked: RankedNames, index: int, doc_id: str) -> str:
    name, scope = ranked.names[index], ""
    key = name.key or name.surface
    if has_han(key) and (gloss := _GLOSS.match(ranked.text, name.end_char)):
        name = name._replace(key=(key := name_key(gloss[1])))
    if name.entity_type in ("PER", None) and not _is_full_name(name):
        scope = doc_id
    elif name.entity_type != "PER" and pattern(name_forms().generic_name).fullmatch(key):
        scope = _owner(ranked, index) or doc_id
    return f"nil-{stable_id(key, scope)[:20]}"


def _is_full_name(name: Name) -> bool:
    if not has_han(name.key):
        return " " in name.key
    is_dotted = len(name.key) > 1 and not name.surface.isalpha()
    return is_dotted or bool(pattern(name_forms().unspaced_full_name).fullmatch(name.key))


def _owner(ranked: RankedNames, index: int) -> str | None:
    """The place that stands just before a generic name, here or at an earlier mention."""
    names = ranked.names
    for one in range(index, max(0, index - _REACH), -1):
        if names[one].key == names[index].key:
            between = ranked.text[names[one - 1].end_char : names[one].start_char]
            place = pattern(ranked.cues.owner_link).fullmatch(between) and ranked.link(one - 1)
            if place and place.type == "LOC":
                return place.id
    return None
