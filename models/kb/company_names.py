"""The names that news gives a company, from the one that a register gives it."""

import functools
import re
from typing import NamedTuple

import regex

from newslink.models.kb.entities import without_qualifier
from newslink.models.languages.legal_forms import FORMS_AFTER, FORMS_BEFORE
from newslink.models.text.names import name_key

# The SEC's notes, such as /DE/, /NEW or /ADR, and a bracket at the end. A/S is a legal form.
_NOTE = regex.compile(
    r"(?:\s*[/\\]\s*(?:[A-Za-z]{2,3}|[A-Z]{3,}(?=[/\\]))\s*[/\\]?|\s*[/\\]|\s*\([^()]*\)"
    r"|,? THE|, [Tt]he)$"
)
_QUOTES = regex.compile(r"[\"“”„«»]")
_WORD_END = regex.compile(r"\s+|(?<=,)")
_CHINESE_FORM = regex.compile(r"(?<=\p{Han}{2})(?:股份)?(?:有限)?(?:责任|責任)?公司$")
_CHINESE_GROUP = regex.compile(r"(?<=\p{Han}{2})(?:[（(]?(?:集团|集團|控股)[）)]?)+$")
_GROUP_WORDS = {"group", "holding", "holdings", "hldg", "hldgs", "grp"}
_JOINING_WORDS = {"&", "and", "of", "the", "de", "for", ""}
_LONGEST_FORM = max(form.count(" ") for form in FORMS_AFTER) + 1
_OPENING_WORDS = {"the", *(form.partition(" ")[0] for form in FORMS_BEFORE)}
_UNEVEN = re.compile(r'^\W|["“”„«»]|,\S|\s\s|[^\S ]')
_ABBREVIATIONS = {
    "intl": "International", "natl": "National", "mfg": "Manufacturing", "finl": "Financial",
    "svcs": "Services", "bros": "Brothers", "&": "and", "and": "&",
}  # fmt: skip


class CompanyName(NamedTuple):
    bare: str
    """Without notes and legal forms."""
    forms: frozenset[str]
    """The legal forms that it had, each under its short spelling."""


@functools.lru_cache(maxsize=4096)
def split_legal_form(name: str) -> CompanyName:
    name = _QUOTES.sub(" ", name).strip()
    while " " in name and (shorter := _NOTE.sub("", name)) and shorter != name:
        name = shorter
    name, count = _CHINESE_FORM.subn("", name)
    forms = {"ltd"} if count else set()
    words = [word for word in _WORD_END.split(name) if word]
    while found := _form_at_end(words):
        forms.add(found[0])
        words = words[: -found[1]]
        while len(words) > 1 and name_key(words[-1]) in ("", "&", "and"):
            words.pop()
    # "AB Electrolux" and "PT Astra Tbk" have a form in front, and "AB Foods plc" has none.
    for length in range(min(_LONGEST_FORM, len(words) - 1), 0, -1):
        form = FORMS_BEFORE.get(name_key(" ".join(words[:length])))
        if form and (len(form) > 2 or not forms - {"tbk", "persero", "publ", form}):
            forms.add(form)
            words = words[length:]
            break
    if len(words) > 1 and words[0].lower() == "the":
        words = words[1:]
    bare = " ".join(words).strip(" ,-")
    return CompanyName(without_qualifier(bare) or name, frozenset(forms))


def may_lose_its_start(name: str) -> bool:
    """A quick test that every name passes whose bare form is not how it begins."""
    return name_key(name).partition(" ")[0] in _OPENING_WORDS or bool(_UNEVEN.search(name))


def _form_at_end(words: list[str]) -> tuple[str, int] | None:
    """The form, and its number of words."""
    keys = [name_key(word) for word in words[-_LONGEST_FORM:]]
    for length in range(min(_LONGEST_FORM, len(words) - 1), 0, -1):
        form = FORMS_AFTER.get(" ".join(keys[-length:]))
        # "Bank of SA" is no bank named "Bank of".
        if form and words[-length - 1].lower() not in ("of", "the", "for"):
            return form, length
    return None


def company_names(name: str) -> list[str]:
    """From the longest to the shortest. The first may be the name itself."""
    names = [split_legal_form(name).bare]
    words = names[0].split()
    if len(words) > 1 and words[-1].lower() == "com":
        names += [f"{' '.join(words[:-1])}.{words[-1]}", " ".join(words[:-1])]
    while len(words) > 1 and name_key(words[-1]) in _GROUP_WORDS:
        words.pop()
    if words and name_key(words[-1]) not in _JOINING_WORDS:
        names.append(_CHINESE_GROUP.sub("", " ".join(words).rstrip(",")))
        names.append(" ".join(_ABBREVIATIONS.get(name_key(word), word) for word in words))
        # The SEC writes J.B. Hunt as J B HUNT.
        names.append(regex.sub(r"(?<=(?:^| )\p{L}) (?=\p{L}(?: |$))", "", " ".join(words)))
    return [one for one in dict.fromkeys(names) if len(name_key(one)) > 1]
