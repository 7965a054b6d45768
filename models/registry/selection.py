"""Resolves MODEL options to model folders and versions. Imports no torch."""

import ast
import functools
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

from newslink.models.core.bucket_cache import first_copy
from newslink.models.core.buckets import is_bucket
from newslink.models.core.errors import UserError
from newslink.models.core.options import Device, MentionFinder, ModelOptions, Precision, Preset
from newslink.models.core.records import stable_id
from newslink.models.kb import current_version, resolve_kb
from newslink.models.kb.locations import SHIPPED_KBS
from newslink.models.languages import profiles, supported_language
from newslink.models.registry.model_folder import read_card
from newslink.models.resolution.rules import LINK_RULES
from newslink.models.spans.rules import SPAN_RULES

SHIPPED = Path(__file__).parents[1] / "data"


class TaggerChoice(NamedTuple):
    folder: Path
    head: str | None = None


def languages_for(options: ModelOptions) -> list[str]:
    return [options.lang] if options.lang else list(profiles())


def _recognizer_choice(options: ModelOptions, lang: str) -> str:
    return dict(options.ner_models).get(lang, profiles()[lang].presets[options.preset].recognizer)


def tagger_for(options: ModelOptions, lang: str) -> TaggerChoice:
    profile, choice = profiles()[lang], _recognizer_choice(options, lang)
    if shipped := profile.recognizers.get(choice):
        return TaggerChoice(SHIPPED / shipped.folder, shipped.head)
    if is_bucket(choice):
        url, mark, named_head = choice.partition("#")
        choice = f"{first_copy(url)}{mark}{named_head}"
    folder, _, head = (choice, "", "") if Path(choice).is_dir() else choice.rpartition("#")
    if not folder or not Path(folder).is_dir():
        names = ", ".join(profile.recognizers)
        raise UserError(f"--ner-model {lang}={choice} is neither a folder nor one of: {names}")
    if head and head not in (heads := read_card(Path(folder), "ner").config["heads"]):
        raise UserError(f"{folder} has no head {head!r}; it has: {', '.join(heads)}")
    return TaggerChoice(Path(folder).resolve(), head or None)


def linker_for(options: ModelOptions, lang: str) -> Path:
    chosen = dict(options.link_models).get(lang)
    return _local(chosen) if chosen else SHIPPED / profiles()[lang].presets[options.preset].linker


def _local(location: str) -> Path:
    return first_copy(location) if is_bucket(location) else Path(location)


def languages_of_linker(location: str) -> list[str]:
    """A linker of an earlier release names none. It links English if it stands on our bundle."""
    config = read_card(_local(location), "linker").config
    implied = [
        one.code
        for one in profiles().values()
        if one.is_default or not config["encoder"].get("bundle")
    ]
    return [lang for lang in config.get("languages") or implied if lang in profiles()]


def finds_names_with_shipped_models(options: ModelOptions, lang: str) -> bool:
    if options.mentions == "span":
        return linker_for(options, lang).is_relative_to(SHIPPED)
    return _recognizer_choice(options, lang) in profiles()[lang].recognizers


def pin(options: ModelOptions) -> ModelOptions:
    """Checks the options, and fixes the versions that they mean at this moment."""
    _check_choices(options)
    ner_models = {}
    for code, choice in options.ner_models:
        lang = _language(code)
        named = choice in profiles()[lang].recognizers
        ner_models[lang] = choice if named or is_bucket(choice) else str(Path(choice).absolute())
    link_models = {_language(code): _for_workers(path) for code, path in options.link_models}
    kb = resolve_kb(options.kb)
    # Each machine makes its own copy of these.
    is_copied = options.kb in (None, *SHIPPED_KBS) or is_bucket(options.kb)
    options = replace(
        options,
        kb=options.kb if is_copied else str(kb.resolve()),
        kb_version=current_version(kb),
        lang=_language(options.lang) if options.lang else None,
        ner_models=tuple(sorted(ner_models.items())),
        link_models=tuple(sorted(link_models.items())),
    )
    return replace(options, model_version=model_version(options))


def model_version(options: ModelOptions) -> str:
    """A hash of the models and rules in use, and of the options that change their results."""
    rules = [rule.__name__ for rule in (*SPAN_RULES, *LINK_RULES)]
    return stable_id(models_digest(options), options.precision, _rule_code(), *rules)[:16]


@functools.cache
def _rule_code() -> str:
    """A hash of the code around the networks, less its comments and layout."""
    steps = ("languages", "spans", "candidates", "resolution")
    files = sorted(path for step in steps for path in (SHIPPED.parent / step).rglob("*.py"))
    # Roles are read at export, and change no stored mention.
    files = [path for path in files if not path.stem.endswith("roles")]
    return stable_id(*(ast.unparse(ast.parse(path.read_bytes())) for path in files))


def models_digest(options: ModelOptions) -> str:
    """The same without the rules and the precision. Markers of --redo store it."""
    parts: list[object] = [options.mentions, options.min_link_score]
    for lang in languages_for(options):
        linker = read_card(linker_for(options, lang), "linker")
        parts.append(linker.digest)
        if options.mentions == "crf":
            folder, head = tagger_for(options, lang)
            parts += [read_card(folder, "ner").digest, head]
        elif (options.lang or profiles()[lang].is_default) and not linker.config["span_heads"]:
            raise UserError(f"--mentions span needs a linker with span heads for {lang}")
    return stable_id(*parts)[:16]


def _for_workers(path: str) -> str:
    return path if is_bucket(path) else str(Path(path).resolve())


def _language(code: str) -> str:
    if lang := supported_language(code):
        return lang
    raise UserError(f"there are no models for {code!r}; the languages are {', '.join(profiles())}")


def _check_choices(options: ModelOptions) -> None:
    kinds = {"device": Device, "preset": Preset, "mentions": MentionFinder, "precision": Precision}
    for name, kind in kinds.items():
        if getattr(options, name) not in get_args(kind):
            raise UserError(f"{name} must be one of: {', '.join(get_args(kind))}")
    if not 0 <= (options.min_link_score or 0) <= 1:
        raise UserError("min_link_score must be between 0 and 1")
