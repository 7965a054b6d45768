"""Models that users trained with release 9922273 load, and give the results that they gave then."""

import json

import pytest

from newslink.models.ner.config import TaggerConfig
from newslink.models.ner.recognizer import Recognizer
from newslink.models.ranking.config import LinkerConfig
from newslink.models.ranking.linker import Linker
from newslink.models.registry.weights import trained_weights
from newslink.models.runtime.device import Runtime
from tests.models import released_models
from tests.tiny_models import build_encoder

CASES = json.loads(released_models.CASES.read_text())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for architecture in ("bert", "albert"):
        encoder = build_encoder(folder / f"random-{architecture}", architecture)
        released_models.write_encoder(encoder, folder / architecture)
    released_models.write_kb(folder)
    for name, case in CASES.items():
        released_models.write_model(folder, name, case)
    return folder


@pytest.mark.parametrize("name", CASES)
def test_a_model_gives_the_same_scores(folder, name):
    scores = released_models.network_scores(folder, name, CASES[name])
    assert scores
    assert scores == pytest.approx(CASES[name]["scores"], abs=2e-5)


@pytest.mark.parametrize("name", CASES)
def test_weights_keep_the_names_and_the_order_that_checkpoints_use(folder, name):
    case = CASES[name]
    model, config = (Recognizer, TaggerConfig) if case["kind"] == "ner" else (Linker, LinkerConfig)
    settings = config(**released_models.config_in(folder, case))
    weights = trained_weights(model(settings, Runtime.choose("cpu", "fp32")).network)
    assert [(key, list(one.shape)) for key, one in weights.items()] == [*case["weights"].items()]
