"""The models that some options mean, each loaded when it is first needed."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from newslink.models.core.options import ModelOptions
from newslink.models.encoders.loading import tokenizer_for
from newslink.models.ner.config import TaggerConfig
from newslink.models.ner.inputs import WordPieces
from newslink.models.ranking.config import LinkerConfig
from newslink.models.registry.model_folder import read_card
from newslink.models.registry.selection import TaggerChoice, linker_for, tagger_for
from newslink.models.runtime.heap import trim_heap
from newslink.models.text.chunks import Chunker

if TYPE_CHECKING:
    from newslink.models.ner.recognizer import Recognizer
    from newslink.models.ranking.linker import Linker
    from newslink.models.runtime.device import Runtime

Part = TypeVar("Part")


class LoadedModels:
    """Safe to share among threads. Only `runtime`, `recognizer` and `linker` need the device.

    Imports wait until a part is loaded, since torch and transformers take seconds to import.
    """

    def __init__(self, options: ModelOptions) -> None:
        # By the thread that did the loading.
        self._load_seconds: dict[int, float] = defaultdict(float)
        # Held while a network runs, since one network already uses every thread that it may.
        self.inference_lock = threading.Lock()
        self._options = options
        self._parts: dict[object, Any] = {}
        self._loading_lock = threading.Lock()

    def load_seconds_of_this_thread(self) -> float:
        return self._load_seconds[threading.get_ident()]

    def tagger(self, lang: str) -> TaggerChoice:
        return self._once(("tagger", lang), lambda: tagger_for(self._options, lang))

    def word_pieces(self, folder: Path) -> WordPieces:
        def load() -> WordPieces:
            config = TaggerConfig.model_validate(read_card(folder, "ner").config)
            return WordPieces(tokenizer_for(config.encoder), config)

        return self._once(("word pieces", folder), load)

    def linker_config(self, lang: str) -> LinkerConfig:
        def load() -> LinkerConfig:
            card = read_card(linker_for(self._options, lang), "linker")
            return LinkerConfig.model_validate(card.config)

        return self._once(("linker config", lang), load)

    def chunker(self, lang: str) -> Chunker:
        config = self.linker_config(lang)

        def load() -> Chunker:
            return Chunker(
                tokenizer_for(config.encoder), config.max_tokens, by_word=config.tokenize_by_word
            )

        return self._once(("chunker", lang), load)

    def runtime(self) -> "Runtime":
        def load() -> "Runtime":
            from newslink.models.runtime.device import Runtime

            return Runtime.choose(self._options.device, self._options.precision)

        return self._once("runtime", load)

    def recognizer(self, folder: Path) -> "Recognizer":
        runtime = self.runtime()

        def load() -> "Recognizer":
            from newslink.models.registry.networks import load_recognizer

            return load_recognizer(folder, runtime)

        return self._once(("recognizer", folder), load)

    def linker(self, lang: str) -> "Linker":
        folder, runtime = linker_for(self._options, lang), self.runtime()

        def load() -> "Linker":
            from newslink.models.registry.networks import load_linker

            return load_linker(folder, runtime)

        return self._once(("linker", folder), load)

    def unload(self) -> None:
        with self._loading_lock:
            self._parts = {}

    def _once(self, key: object, load: Callable[[], Part]) -> Part:
        # A part that is already loaded never waits for one that is loading.
        part: Part | None = self._parts.get(key)
        if part is not None:
            return part
        with self._loading_lock:
            if key not in self._parts:
                began = time.perf_counter()
                # Loading is a worker's peak of memory, so it starts and ends with none to spare.
                trim_heap()
                self._parts[key] = load()
                trim_heap()
                self._load_seconds[threading.get_ident()] += time.perf_counter() - began
            return self._parts[key]  # type: ignore[no-any-return]
