"""Tiny random models and a tiny KB, built with no network."""

import json
import string

from newslink.models.core.options import ModelOptions
from newslink.models.kb import build_kb

ENTITIES = [
    {"id": "Paris", "name": "Paris", "type": "LOC", "description": "capital of France"},
    {"id": "Paris, Texas", "name": "Paris, Texas", "type": "LOC", "aliases": ["Paris"]},
    {"id": "Beijing", "name": "Beijing", "type": "LOC", "aliases": ["北京"], "wikidata": "Q956"},
    {"id": "Angela Merkel", "name": "Angela Merkel", "type": "PER", "aliases": ["Merkel"]},
    {"id": "Toyota", "name": "Toyota", "type": "ORG", "popularity": 5},
]
TYPES = ("LOC", "ORG", "PER")


def build_encoder(folder, architecture="bert"):
    """Saves a random encoder whose tokenizer spells most words out."""
    import torch
    import transformers

    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation]
    pieces += [f"##{letter}" for letter in letters] + list("北京上海。")
    pieces += ["the", "and", "said", "in", "of", "on", "met", "paris", "beijing", "toyota"]
    transformers.BertTokenizer(vocab={p: i for i, p in enumerate(pieces)}).save_pretrained(folder)
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.2,
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def build_tiny_models(folder):
    """The tagger is set up by hand to take each capitalized word for a name of a random type."""
    import torch

    from newslink.models.encoders.config import EncoderConfig
    from newslink.models.ner.config import TaggerConfig
    from newslink.models.ner.recognizer import Recognizer
    from newslink.models.ranking.config import LinkerConfig
    from newslink.models.ranking.linker import Linker
    from newslink.models.registry.weights import save_model
    from newslink.models.runtime.device import Runtime

    folder.mkdir(parents=True, exist_ok=True)
    encoder = EncoderConfig(name=build_encoder(folder / "encoder"), tuning="frozen")
    runtime = Runtime.choose("cpu", "fp32")
    config = TaggerConfig(
        encoder=encoder, heads={"default": TYPES}, recurrent="none", attention_heads=0
    )
    recognizer = Recognizer(config, runtime)
    network = recognizer.network
    with torch.no_grad():
        for gap in range(4):
            network.features.weight[recognizer.pieces.window(["Name"], [gap]).features[1], 0] = 100
        output = network.outputs[0]
        output.weight[:, 0] = 0
        output.weight[1::2, 0] = 1
        output.bias[0] = 50
    save_model(folder / "ner", "ner", config, network)
    linker = Linker(LinkerConfig(encoder=encoder, attention_window=32, width=8), runtime)
    with torch.no_grad():
        linker.network.ranker.local_scorer.nil_classifier[-1].bias.fill_(-3)
    save_model(folder / "linker", "linker", linker.config, linker.network)
    entities = folder / "entities.jsonl"
    entities.write_text("".join(f"{json.dumps(entity)}\n" for entity in ENTITIES))
    build_kb([str(entities)], folder / "kb")
    return ModelOptions(
        kb=str(folder / "kb"),
        device="cpu",
        precision="fp32",
        ner_models=(("en", str(folder / "ner")), ("zh", str(folder / "ner"))),
        link_models=(("en", str(folder / "linker")), ("zh", str(folder / "linker"))),
    )


def linker_of(options):
    return dict(options.link_models)["en"]


def command_flags(options):
    flags = ["--kb", options.kb]
    flags += ["--device", options.device, "--precision", options.precision]
    for lang, folder in options.ner_models:
        flags += ["--ner-model", f"{lang}={folder}"]
    for lang, folder in options.link_models:
        flags += ["--link-model", f"{lang}={folder}"]
    return flags
