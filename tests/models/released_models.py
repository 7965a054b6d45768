"""Model folders as release 9922273 wrote them, with every weight derived from its stored name.

`released_models.json` holds, for each combination of config switches, that release's config, the
names and shapes of its weights in the optimizer's order, and the mentions that it then found.
"""

import dataclasses
import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import safetensors.numpy

from newslink.models import Annotator, Document
from newslink.models.kb import build_kb
from newslink.models.spans.names import names_of

CASES = Path(__file__).with_suffix(".json")
TEXTS = ["Toyota met Merkel in Paris, Texas.\n\nAngela Merkel said Paris of Zed.", "北京。上海北"]
ENTITIES = [
    {"id": "a", "name": "Paris", "type": "LOC", "description": "in France", "popularity": 90},
    {"id": "b", "name": "Paris, Texas", "aliases": ["Paris"], "popularity": 3},
    {"id": "c", "name": "Beijing", "type": "LOC", "aliases": ["北京", "北", "京"]},
    {"id": "d", "name": "Angela Merkel", "type": "PER", "description": "met Toyota"},
    {"id": "e", "name": "Toyota (Zed)", "type": "ORG", "aliases": ["Toyota", "said", "met"]},
]


def weights_named(shapes, dtype):
    def values(name, shape):
        noise = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
        if len(shape) > 1:
            return noise * shape[-1] ** -0.5
        return 0.2 * noise + name.endswith("weight")

    return {name: values(name, shape).astype(dtype) for name, shape in shapes.items()}


def write_encoder(random_encoder, folder):
    path = shutil.copytree(random_encoder, folder) / "model.safetensors"
    shapes = {name: value.shape for name, value in safetensors.numpy.load_file(path).items()}
    safetensors.numpy.save_file(weights_named(shapes, np.float32), path, {"format": "pt"})


def write_kb(folder):
    source = folder / "entities.jsonl"
    source.write_text("".join(f"{json.dumps(entity)}\n" for entity in ENTITIES))
    build_kb([source], folder / "kb")


def config_in(folder, case):
    encoder = case["config"]["encoder"]
    return case["config"] | {"encoder": encoder | {"name": str(folder / encoder["name"])}}


def write_model(folder, name, case):
    card = {"format": 1, "kind": case["kind"], "digest": name, "config": config_in(folder, case)}
    (folder / name).mkdir()
    (folder / name / "model.json").write_text(json.dumps(card))
    weights = weights_named(case["weights"], np.float16)
    safetensors.numpy.save_file(weights, folder / name / "weights.safetensors")


def network_scores(folder, name, case):
    """Each capitalized span with its type and score, and its candidates' probabilities."""
    recognizer, linker = (name, "linker") if case["kind"] == "ner" else ("ner", name)
    annotator = Annotator.load(
        kb=str(folder / "kb"),
        lang="en",
        device="cpu",
        precision="fp32",
        ner_models=(("en", str(folder / recognizer)),),
        link_models=(("en", str(folder / linker)),),
        mentions=case["mentions"],
    )
    scores = {}
    for index, text in enumerate(TEXTS):
        (found,) = annotator.recognize(annotator.chunk([Document(doc_id=text, text=text)]))
        named = zip(found.spans, names_of(found.body, found.spans), strict=True)
        found = dataclasses.replace(found, spans=[s for s, n in named if not n.surface.islower()])
        (ranked,) = annotator.rank(annotator.find_candidates([found]))
        names = ranked.names
        for one, own, row in zip(names.names, names.by_name, ranked.probabilities, strict=True):
            span = f"{index}:{one.start_char}-{one.end_char} {one.entity_type}"
            scores[span] = one.score
            scores |= {f"{span} {e.id}": p for e, p in zip(own.entities, row.tolist(), strict=True)}
    return scores
