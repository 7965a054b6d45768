"""The MODEL options, shared by every command that annotates."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from newslink.models.core.errors import UserError
from newslink.models.core.options import Device, MentionFinder, ModelOptions, Precision, Preset
from newslink.models.languages import profiles
from newslink.pipeline.cli.option_groups import option_group

_LANGUAGE_AND_PATH = re.compile(r"([\w-]+)=(.+)")


def _model_options(
    kb: Annotated[
        str | None, Option(help="world, starter, a built KB or an entity file. [default: world]")
    ] = None,
    lang: Annotated[
        str | None, Option(help=f"Treat every article as {' or '.join(profiles())}.")
    ] = None,
    device: Annotated[Device, Option(help="auto takes CUDA where there is one.")] = "auto",
    preset: Annotated[Preset, Option(help="Which shipped models to use.")] = "fast",
    min_link_score: Annotated[
        float | None, Option(min=0, max=1, help="Leave a name unlinked below this score.")
    ] = None,
    ner_model: Annotated[
        list[str] | None,
        Option(metavar="LANG=NAME_OR_PATH", help="The recognizer for a language; repeatable."),
    ] = None,
    link_model: Annotated[
        list[str] | None,
        Option(
            metavar="[LANG=]PATH",
            help="The folder of a trained linker, for its own languages or for one; repeatable.",
        ),
    ] = None,
    mentions: Annotated[
        MentionFinder, Option(help="Find names with the CRF or with the linker's span heads.")
    ] = "crf",
    precision: Annotated[
        Precision, Option(help="auto is int8 on a CPU that is fast at it, and 16 bits on a GPU.")
    ] = "auto",
) -> ModelOptions:
    ner_models = []
    for choice in ner_model or ():
        language, _, model = choice.partition("=")
        if not model:
            raise UserError(f"--ner-model takes LANG=NAME_OR_PATH, such as zh=msra, not {choice!r}")
        ner_models.append((language, model))
    of_their_own: dict[str, str] = {}
    link_models: dict[str, str] = {}
    for choice in link_model or ():
        # A folder's own name may hold an equals sign, as in lr=0.001.
        if (named := _LANGUAGE_AND_PATH.fullmatch(choice)) and not Path(choice).is_dir():
            link_models[named[1]] = named[2]
        else:
            from newslink.models.registry.selection import languages_of_linker

            of_their_own |= dict.fromkeys(languages_of_linker(choice), choice)
    return ModelOptions(
        kb=kb,
        lang=lang,
        device=device,
        preset=preset,
        min_link_score=min_link_score,
        ner_models=tuple(ner_models),
        link_models=tuple((of_their_own | link_models).items()),
        mentions=mentions,
        precision=precision,
    )


with_model_flags = option_group("model", _model_options)
