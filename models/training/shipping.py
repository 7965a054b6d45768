"""Makes a trained model small and quick enough to ship in the package.

python -m newslink.models.training.shipping bundle ENCODER REVISION models/data/minilm
python -m newslink.models.training.shipping model trained/NAME TRAIN.jsonl models/data/NAME
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import torch
from torch import Tensor, nn

from newslink.models.core import files
from newslink.models.encoders import bundle
from newslink.models.encoders.compact_weights import compact
from newslink.models.encoders.config import EncoderConfig
from newslink.models.encoders.from_transformers import packed_encoder
from newslink.models.encoders.hub import load_pretrained, load_tokenizer
from newslink.models.formats.gold import read_gold
from newslink.models.ner.config import TaggerConfig
from newslink.models.ner.recognizer import Recognizer
from newslink.models.ranking.config import LinkerConfig
from newslink.models.ranking.linker import Linker
from newslink.models.registry.model_folder import read_card
from newslink.models.registry.networks import load_linker, load_recognizer
from newslink.models.registry.weights import load_weights, save_compact_model
from newslink.models.runtime.device import Runtime
from newslink.models.text.chunks import Chunker
from newslink.models.text.words import split_words

# Embeddings are half of a small encoder, and bear coarser rounding than its layers.
_EMBEDDING_LEVELS = 31
_CALIBRATION_CHARACTERS = 80_000


def write_bundle(config: EncoderConfig, folder: Path) -> None:
    model, tokenizer = load_pretrained(config), load_tokenizer(config)
    encoder = packed_encoder(model, dropout=0).state_dict()
    embeddings = {
        "words": encoder["word_embeddings.weight"],
        "positions": encoder["position_embeddings.weight"],
        "norm.weight": encoder["embedding_norm.weight"],
        "norm.bias": encoder["embedding_norm.bias"],
    }
    shape = bundle.BundleShape(
        layers=model.config.num_hidden_layers,
        heads=model.config.num_attention_heads,
        feed_forward_width=model.config.intermediate_size,
        norm_epsilon=model.config.layer_norm_eps,
        cls_id=tokenizer.cls_id,
        sep_id=tokenizer.sep_id,
        pad_id=tokenizer.pad_id,
        unknown_id=tokenizer.unknown_id,
    )
    contents = {
        bundle.EMBEDDINGS: compact(embeddings, levels=_EMBEDDING_LEVELS, exact={"positions"}),
        bundle.TOKENIZER: pa.Codec("zstd", 19).compress(
            tokenizer.backend.to_str().encode(), asbytes=True
        ),
        bundle.SHAPE: f"{shape.model_dump_json(indent=2)}\n".encode(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        files.write(folder / name, content, durable=True)


def write_compact_model(trained: Path, texts: Sequence[str], folder: Path) -> None:
    """Measures the ranges of the encoder's activations on the texts, which should be typical."""
    card, runtime = read_card(trained), Runtime.choose("cpu", "fp32")
    if card.kind == "ner":
        recognizer = load_recognizer(trained, runtime)
        ranges = _watch_inputs(recognizer.network.encoder)
        recognizer.find([(words.texts, words.gaps) for words in map(split_words, texts)])
    else:
        linker = load_linker(trained, runtime)
        ranges = _watch_inputs(linker.network.encoder)
        by_word = linker.config.tokenize_by_word
        chunker = Chunker(linker.tokenizer, linker.config.max_tokens, by_word=by_word)
        with torch.inference_mode():
            for chunk in (chunk for text in texts for chunk in chunker.split(text).chunks):
                linker.network.encode([chunk], runtime)
    # Loaded afresh, since preparing a network merges its adapters and freezes its encoder.
    model: Recognizer | Linker
    if card.kind == "ner":
        model = Recognizer(TaggerConfig.model_validate(card.config), runtime, trained=True)
    else:
        model = Linker(LinkerConfig.model_validate(card.config), runtime, trained=True)
    load_weights(trained, model.network)
    joined = {path: torch.stack([*torch.cat(seen).aminmax(dim=0)]) for path, seen in ranges.items()}
    save_compact_model(folder, card.kind, model.config, model.network, joined)


def _watch_inputs(encoder: nn.Module) -> dict[str, list[Tensor]]:
    """For each linear layer, a list that gains the [2, inputs] extremes of each of its calls."""
    seen: dict[str, list[Tensor]] = {}
    for path, layer in encoder.named_modules():
        if isinstance(layer, nn.Linear):
            extremes = seen[path] = []

            def note(_: nn.Module, inputs: tuple[Tensor], own: list[Tensor] = extremes) -> None:
                own.append(torch.stack([*inputs[0].aminmax(dim=0)]))

            layer.register_forward_pre_hook(note)
    return seen


def _sample(gold: Sequence[Path]) -> list[str]:
    """An even sample of each file's documents."""
    texts: list[str] = []
    for path in gold:
        documents = [document.text for document in read_gold(path)]
        step = 1 + sum(map(len, documents)) * len(gold) // _CALIBRATION_CHARACTERS
        texts += documents[::step]
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    of_bundle, of_model = commands.add_parser("bundle"), commands.add_parser("model")
    of_bundle.add_argument("encoder")
    of_bundle.add_argument("revision")
    of_model.add_argument("trained", type=Path)
    of_model.add_argument("gold", type=Path, nargs="+")
    for command in (of_bundle, of_model):
        command.add_argument("output", type=Path)
    given = parser.parse_args()
    if given.command == "bundle":
        write_bundle(EncoderConfig(name=given.encoder, revision=given.revision), given.output)
    else:
        write_compact_model(given.trained, _sample(given.gold), given.output)


if __name__ == "__main__":
    main()
