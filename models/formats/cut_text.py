"""Texts that a news API has cut short, as in `… in South Afr… [+1234 chars]`."""

import re

_MARK = re.compile(r"(?:…|\.{3})\s?\[\+?\d[\d,]* (?:chars|characters|symbols)\]\s*\Z")
# Letters of the scripts before Chinese in Unicode, which put spaces between words.
_LAST_WORD = re.compile(r"[^\W\u2e80-\U0010ffff]*\Z")
_TAIL_CHARACTERS = 64


def cut_at(text: str) -> int | None:
    """If the text was cut, the offset past which no name can be trusted to be whole."""
    mark = _MARK.search(text, max(len(text) - _TAIL_CHARACTERS, 0))
    if not mark:
        return None
    end = mark.start()
    word = _LAST_WORD.search(text, max(end - _TAIL_CHARACTERS, 0), end)
    # A script without spaces shows no word's start, so there it is the last character.
    return min(word.start() if word else end, end - text[end - 1 : end].isalnum())
