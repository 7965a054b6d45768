"""A model on a bundle, from its training format to the compact one of the package."""

import pytest
import torch

from newslink.models.core.errors import UserError
from newslink.models.encoders.packing import Packing
from newslink.models.ner.config import TaggerConfig
from newslink.models.ner.recognizer import Recognizer
from newslink.models.registry.model_folder import COMPACT_WEIGHTS, read_card
from newslink.models.registry.networks import load_recognizer
from newslink.models.registry.weights import save_model
from newslink.models.runtime.device import Runtime
from newslink.models.runtime.fused_layer import FusedInt8Layer
from newslink.models.training.shipping import write_compact_model
from tests.models.encoders.test_encoders import CPU, needs_int8

TEXTS = ["Angela Merkel met Toyota executives in Beijing on Monday.", "Shares fell by 3% in Oslo."]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shipping")
    encoder = {"name": "unused", "layers": 1, "tuning": "full", "bundle": "minilm"}
    config = TaggerConfig(encoder=encoder, heads={"default": ("LOC",)})
    network = Recognizer(config, Runtime(CPU, "fp32"), trained=True).network
    torch.manual_seed(0)
    for layer in network.encoder.modules():
        if isinstance(layer, torch.nn.Linear):
            torch.nn.Linear.reset_parameters(layer)
    save_model(folder / "trained", "ner", config, network)
    write_compact_model(folder / "trained", TEXTS, folder / "compact")
    return folder / "trained", folder / "compact"


@torch.inference_mode()
def states(recognizer, texts):
    rows = [recognizer.pieces.window(text.split(), [1] * len(text.split())).ids for text in texts]
    ids = torch.cat([torch.tensor(row).long() for row in rows])
    return recognizer.network.encoder(ids, Packing([len(row) for row in rows], CPU))


@pytest.mark.parametrize("numbers", ["fp32", pytest.param("int8", marks=needs_int8)])
def test_a_compact_model_gives_nearly_the_same_states(folders, numbers):
    trained, compact = folders
    assert (read_card(trained).format, read_card(compact).format) == (1, 2)
    expected = states(load_recognizer(trained, Runtime(CPU, "fp32")), TEXTS)
    recognizer = load_recognizer(compact, Runtime(CPU, numbers))
    assert isinstance(recognizer.network.encoder.layers[0], FusedInt8Layer) == (numbers == "int8")
    found = states(recognizer, TEXTS)
    assert 0 < (found - expected).norm() / expected.norm() < 0.05
    alone = states(recognizer, TEXTS[:1])
    torch.testing.assert_close(alone, found[: len(alone)], atol=0.02, rtol=0)


def test_cut_weights_are_named(folders, tmp_path):
    for path in folders[1].iterdir():
        content = path.read_bytes()
        (tmp_path / path.name).write_bytes(
            content[: 9999 if path.name == COMPACT_WEIGHTS else None]
        )
    with pytest.raises(UserError, match="cannot read"):
        load_recognizer(tmp_path, Runtime(CPU, "fp32"))
