"""Decides which language's models an article goes to."""

import pycld2
import regex

LANGUAGES = ("en", "zh")

_SYNONYMS = {
    **dict.fromkeys(("en", "eng", "english"), "en"),
    **dict.fromkeys(("zh", "zho", "chi", "cmn", "yue", "cn", "chinese"), "zh"),
}
_SAMPLE_CHARACTERS = 3_000
# Below this much evidence, nothing is called a third language.
_CONFIDENT_CHARACTERS = 100
_HAN = regex.compile(r"\p{Han}")
_LATIN_WORD = regex.compile(r"\p{Latin}+")
# Names say little about the language around them, so capitalized words are left out.
_COMMON_WORD = regex.compile(r"(?<![\p{L}\p{M}])[\p{Ll}\p{Lo}][\p{L}\p{M}]*")


def supported_language(code: str) -> str | None:
    """`en` or `zh` for any usual spelling of them, such as `zh-CN` or `English`."""
    return _SYNONYMS.get(_primary(code))


def _primary(code: str) -> str:
    return code.strip().lower().replace("_", "-").partition("-")[0]


def language_of(text: str, declared: str | None) -> str:
    """A two-letter code, which may be that of a language with no models."""
    code = _primary(declared or "")
    if code in _SYNONYMS or (len(code) == 2 and code.isalpha()):
        return _SYNONYMS.get(code, code)
    sample = text[:_SAMPLE_CHARACTERS]
    evidence = " ".join(_COMMON_WORD.findall(sample))
    if len(evidence) >= _CONFIDENT_CHARACTERS:
        reliable, _, guesses = pycld2.detect(evidence, isPlainText=True)
        shares = {_primary(guess[1]): guess[2] for guess in reversed(guesses)}
        best: str = _primary(guesses[0][1])
        ours = sum(shares.get(language, 0) for language in LANGUAGES)
        if reliable and best != "un" and ours < 10 and shares[best] >= 80:
            return best
    return "zh" if len(_HAN.findall(sample)) > len(_LATIN_WORD.findall(sample)) else "en"
