"""What is particular to each language. A module named for its code has its `PROFILE`."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from newslink.models.core.options import Preset
from newslink.models.languages.roles import RoleForms

# Compiles one of a profile's patterns, once.
pattern = functools.cache(regex.compile)


class PresetModels(NamedTuple):
    """One of the profile's `recognizers`, and a linker's folder in models/data."""

    recognizer: str
    linker: str


class ShippedRecognizer(NamedTuple):
    """A folder in models/data, and which of that model's heads to use if not the first."""

    folder: str
    head: str | None = None


@dataclass(frozen=True, kw_only=True)
class Cues:
    """Words beside a name that say what it means. Each string is a `regex` pattern, or empty."""

    # After a name: an age, which only a person has; "Jr." and the like; what joins a list.
    age: str = ""
    generation: str = ""
    list_separator: str = ""
    # Before and after a name: the way that news introduces a private person. A group named `role`
    # holds the job, so that an entity described by the same word still counts.
    private_before: str = ""
    private_after: str = ""
    # Between a full name and its acronym, where that is not simply in brackets.
    known_as: str = ""
    # Before a name: a word that is used of one sex only.
    female: str = ""
    male: str = ""
    # Titles that stand before a name, each with the word that a KB's description has for it, and
    # how several of them are joined. `{title}` stands for any one.
    titles: Mapping[str, str] = field(default_factory=dict)
    title_run: str = "{title}"
    # What joins two names that a recognizer may take for one, beside dashes and slashes.
    conjunctions: frozenset[str] = frozenset()
    # What stands between a place and a separate name, which a recognizer may run together.
    after_place: str = ""
    # What stands between a place and a body of its own, as in "Peru's Congress".
    owner_link: str = ""
    # The regions that a place's name is followed by in short.
    region_abbreviations: Mapping[str, str] = field(default_factory=dict)

    @functools.cached_property
    def run_of_titles(self) -> str:
        return self.title_run.format(title="|".join(map(regex.escape, self.titles)))


@dataclass(frozen=True, kw_only=True)
class NameForms:
    """How a language's names are built. These hold in any article, and are in `name_key`'s form."""

    # Patterns for what a KB may know a name without, such as "Mr" or "Ltd".
    affixes: tuple[str, ...] = ()
    # Words that an acronym leaves out, and those that tell a son from his father.
    minor_words: frozenset[str] = frozenset()
    generations: frozenset[str] = frozenset()
    # The ways to title a country's body, with `{body}` and `{country}`.
    national_bodies: tuple[str, ...] = ()
    # A pattern for a full personal name that is written with no space or dot.
    unspaced_full_name: str = ""
    # A pattern for a name that every country or town may have, such as "Foreign Ministry".
    generic_name: str = ""


@dataclass(frozen=True, kw_only=True)
class LanguageProfile:
    # The two-letter ISO 639-1 code, as the output gives it.
    code: str
    # Other codes and names for the language, in lower case.
    synonyms: tuple[str, ...] = ()
    # A `regex` pattern for about one word of the language's script. An article goes to the script
    # with the most matches. A detector chooses among languages whose patterns are the same.
    script: str
    # Frequent strings that other languages lack. A text with enough of them skips the detector.
    markers: tuple[str, ...] = ()
    # The default language takes a text that gives no evidence for another.
    is_default: bool = False
    # If true, a name with no capital is doubted, unless the whole article is in lower case.
    capitalizes_names: bool = False
    cues: Cues = field(default_factory=Cues)
    name_forms: NameForms = NameForms()
    role_forms: RoleForms = field(default_factory=RoleForms)
    # The choices of `--ner-model`.
    recognizers: Mapping[str, ShippedRecognizer]
    presets: Mapping[Preset, PresetModels]


@functools.cache
def profiles() -> Mapping[str, LanguageProfile]:
    """Every language that has models, by its code, in the order of the codes."""
    codes = (module.name for module in pkgutil.iter_modules(__path__) if len(module.name) == 2)
    modules = (f"{__name__}.{code}" for code in codes)
    found: list[LanguageProfile] = [importlib.import_module(name).PROFILE for name in modules]
    return {profile.code: profile for profile in sorted(found, key=lambda one: one.code)}


@functools.cache
def name_forms() -> NameForms:
    """Those of all languages together, since an article may hold foreign names."""
    forms = [profile.name_forms for profile in profiles().values()]
    return NameForms(
        affixes=tuple(affix for one in forms for affix in one.affixes),
        minor_words=frozenset(word for one in forms for word in one.minor_words),
        generations=frozenset(word for one in forms for word in one.generations),
        national_bodies=tuple(form for one in forms for form in one.national_bodies),
        generic_name="|".join(filter(None, (one.generic_name for one in forms))),
        unspaced_full_name="|".join(filter(None, (one.unspaced_full_name for one in forms))),
    )


def primary_subtag(code: str) -> str:
    """The language alone, in lower case: `zh` for `zh_TW`."""
    return code.strip().lower().replace("_", "-").partition("-")[0]


def supported_language(code: str) -> str | None:
    """A profile's code for any usual spelling of it, such as `zh-CN` or `English`."""
    wanted = primary_subtag(code)
    return next(
        (one.code for one in profiles().values() if wanted in (one.code, *one.synonyms)), None
    )
