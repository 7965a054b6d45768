"""Decides which language's models an article goes to."""

import functools
import itertools
import re
from typing import Any

import regex

from newslink.models.languages import LanguageProfile, pattern, profiles, supported_language
from newslink.models.text.language_names import language_code

_SAMPLE_CHARACTERS = 3_000
# Less text than this does not tell apart languages that share a script.
_CONFIDENT_CHARACTERS = 100
_PIECES = 6
_CHARACTERS_A_MARKER = 150
# Names say little about the language around them, so capitalized words are left out.
_COMMON_WORD = regex.compile(r"(?<![\p{L}\p{M}])[\p{Ll}\p{Lo}][\p{L}\p{M}]*")
_KANA = re.compile("[ぁ-ゖァ-ヺ]")
# Chinese news quotes Japanese titles and names in these.
_BRACKETED = regex.compile(r"《[^《》]*》|「[^「」]*」|『[^『』]*』|[(（][^()（）]*[)）]")
# The detector takes some English for Nigerian Pidgin and some Chinese for Wu. `zxx` is no language.
_DETECTED_AS = {"pcm": "en", "wuu": "zh", "zxx": ""}


def language_of(text: str, declared: str | None) -> str:
    """An ISO 639 code, which may be that of a language with no models."""
    if code := language_code(declared or ""):
        return code
    sample = text[:_SAMPLE_CHARACTERS]
    in_script = _languages_of_main_script(sample)
    if _looks_japanese(sample):
        return "ja"
    if len(in_script) == 1 and _has_markers(sample, in_script[0]):
        return in_script[0].code
    # Where the script itself is foreign, even a headline is enough.
    if _is_in_foreign_script(sample) and (code := _detect(sample)):
        return code
    evidence = " ".join(_COMMON_WORD.findall(sample))
    detected = _detect(evidence) if len(evidence) >= _CONFIDENT_CHARACTERS else ""
    if detected and detected not in profiles() and not _has_a_part_of_ours(evidence):
        return detected
    return max(in_script, key=lambda one: (one.code == detected, one.is_default)).code


def _languages_of_main_script(sample: str) -> list[LanguageProfile]:
    """Of the script with the most matches. They are counted only until one script is left."""
    languages = sorted(profiles().values(), key=lambda one: not one.is_default)
    matches = {one.script: pattern(one.script).finditer(sample) for one in languages}
    while len(matches) > 1 and (left := {s: m for s, m in matches.items() if next(m, None)}):
        matches = left
    script = next(iter(matches))
    return [one for one in languages if one.script == script]


def _has_markers(sample: str, language: LanguageProfile) -> bool:
    needed = max(2, len(sample) // _CHARACTERS_A_MARKER)
    counts = itertools.accumulate(map(sample.count, language.markers))
    return any(count >= needed for count in counts)


def _looks_japanese(sample: str) -> bool:
    if not _KANA.search(sample):
        return False
    plain = _BRACKETED.sub("", sample)
    kana = len(_KANA.findall(plain))
    return kana > 1 and 10 * kana > sum(map(str.isalpha, plain)) and _detect(plain) == "ja"


def _is_in_foreign_script(sample: str) -> bool:
    scripts = {one.script for one in profiles().values()}
    ours = sum(len(word) for script in scripts for word in pattern(script).findall(sample))
    return 4 * ours < sum(map(str.isalpha, sample))


def _has_a_part_of_ours(evidence: str) -> bool:
    """An article is turned away only if languages without models fill all of it."""
    size = max(_CONFIDENT_CHARACTERS, len(evidence) // _PIECES)
    starts = range(0, len(evidence) - size + 1, size)
    return any(_detect(evidence[start : start + size]) in profiles() for start in starts)


def _detect(text: str) -> str:
    """Empty if no language is likelier than all the others together."""
    found, probability = _detector().classify(text)
    code: str = _DETECTED_AS.get(found, found) if probability > 0.5 else ""
    return supported_language(code) or code


@functools.cache
def _detector() -> Any:
    """It takes over a second to load and a millisecond an article, so it is asked last."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
