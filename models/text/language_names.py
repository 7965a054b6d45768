"""From the ways that people name a language to its code."""

import functools
import re
import unicodedata

from newslink.models.languages import supported_language

_LONGEST = 100
# Most words of three letters, such as `all` and `mix`, are also the code of some small language.
_FEWEST_WRITERS = 5_000_000


def language_code(tag: str) -> str | None:
    """`fr` for `fr-CA`, `fra`, `French` or `français`. None if the tag names no language."""
    if not 0 < len(tag.strip()) <= _LONGEST:
        return None
    return _code(unicodedata.normalize("NFKC", tag).strip().lower())


@functools.lru_cache(maxsize=1024)
def _code(tag: str) -> str | None:
    first = re.split(r"[-_.,;(\s]", tag, maxsplit=1)[0]
    if supported := supported_language(first):
        return supported
    # Imported only here, since most input is in a language that has models.
    import langcodes

    if re.fullmatch("[a-z]{2}", first):
        code = langcodes.Language.get(first).language
    else:
        names = (_by_name(name) for name in (tag, first))
        code = _by_long_code(first) or next(filter(None, names), None)
    return code and (supported_language(code) or code)


def _by_long_code(text: str) -> str | None:
    import langcodes

    if re.fullmatch("[a-z]{3}", text) and (language := langcodes.Language.get(text)).language:
        code = str(language.prefer_macrolanguage().language)
        if len(code) == 2 or language.writing_population() >= _FEWEST_WRITERS:
            return code
    return None


def _by_name(name: str) -> str | None:
    import langcodes

    try:
        code = langcodes.find(name).prefer_macrolanguage().language
    except LookupError:
        return None
    return _by_long_code(code) if code and len(code) == 3 else code
