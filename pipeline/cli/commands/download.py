"""`newslink download`."""

from dataclasses import replace
from typing import get_args

from typer import Typer

from newslink.models.core.options import ModelOptions, Preset
from newslink.pipeline.cli.model_flags import with_model_flags


@with_model_flags
def download(model: ModelOptions) -> None:
    """Fetch the base encoders of both presets into the Hugging Face cache, for offline use."""
    from newslink.models.encoders.config import EncoderConfig
    from newslink.models.encoders.hub import load_pretrained, load_tokenizer
    from newslink.models.registry.model_folder import read_card
    from newslink.models.registry.selection import languages_for, linker_for, pin, tagger_for

    options = pin(model)
    cards = []
    for lang in languages_for(options):
        for chosen in (replace(options, preset=preset) for preset in get_args(Preset)):
            cards.append(read_card(linker_for(chosen, lang), "linker"))
            cards.append(read_card(tagger_for(chosen, lang).folder, "ner"))
    for encoder in dict.fromkeys(EncoderConfig(**card.config["encoder"]) for card in cards):
        if not encoder.bundle:
            load_tokenizer(encoder)
            load_pretrained(encoder)
        print(f"{encoder.name} is ready")


def register(app: Typer) -> None:
    app.command()(download)
