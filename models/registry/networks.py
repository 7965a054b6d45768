"""Loads a model's folder as a network that is ready to run."""

from pathlib import Path

from newslink.models.ner.config import TaggerConfig
from newslink.models.ner.recognizer import Recognizer
from newslink.models.ranking.config import LinkerConfig
from newslink.models.ranking.linker import Linker
from newslink.models.registry.model_folder import read_card
from newslink.models.registry.weights import load_weights
from newslink.models.runtime.device import Runtime


def load_recognizer(folder: Path, runtime: Runtime) -> Recognizer:
    config = TaggerConfig.model_validate(read_card(folder, "ner").config)
    recognizer = Recognizer(config, runtime, trained=True)
    load_weights(folder, recognizer.network)
    recognizer.fix_transitions()
    runtime.prepare(recognizer.network)
    return recognizer


def load_linker(folder: Path, runtime: Runtime) -> Linker:
    config = LinkerConfig.model_validate(read_card(folder, "linker").config)
    linker = Linker(config, runtime, trained=True)
    load_weights(folder, linker.network)
    runtime.prepare(linker.network)
    return linker
