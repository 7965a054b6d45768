"""The normal form under which names are compared."""

import functools
import unicodedata

import opencc
import regex

from newslink.models.text.words import split_words

_HAN = regex.compile(r"\p{Han}")
# Marks, invisible characters, and the punctuation that spellings of one name differ by.
_DROPPED = regex.compile(r"[\p{M}\p{Cf}.'’ʻʼ`]")
_SEPARATORS = regex.compile(r"[^\p{L}\p{N}&+]+")
_SPACE_BESIDE_HAN = regex.compile(r"(?<=\p{Han}) | (?=\p{Han})")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ASCII_KEYS = bytes(
    byte if chr(byte).isalnum() or chr(byte) in "&+" else ord(" ") for byte in range(256)
).lower()


@functools.cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def has_han(text: str) -> bool:
    return not text.isascii() and _HAN.search(text) is not None


def simplify(text: str) -> str:
    """Traditional Chinese characters as Simplified ones."""
    return str(_simplifier().convert(text)) if has_han(text) else text


def name_key(name: str) -> str:
    """Folds case, accents, width, punctuation and Traditional characters.

    Built KBs store these keys, so a change here is a change of the KB format.
    """
    if name.isascii():  # The same key, several times sooner.
        return " ".join(name.encode().translate(_ASCII_KEYS, b".'`").decode().split())
    folded = _DROPPED.sub("", unicodedata.normalize("NFKD", name).casefold())
    key: str = _SEPARATORS.sub(" ", folded.translate(_PLAIN_LETTERS)).strip()
    return simplify(_SPACE_BESIDE_HAN.sub("", key)) if has_han(key) else key


def written_form(name: str) -> tuple[str, ...]:
    """A name's words with their case, accents and script, which is how pins are compared."""
    return tuple(map(written_word, split_words(name).texts))


def written_word(word: str) -> str:
    return unicodedata.normalize("NFC", word).replace("’", "'")
