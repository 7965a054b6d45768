from pathlib import Path

import pytest
import torch

from newslink.models.core.errors import UserError
from newslink.models.ranking.config import LinkerConfig
from newslink.models.ranking.linker import Linker
from newslink.models.registry.model_folder import read_card
from newslink.models.registry.networks import load_linker
from newslink.models.registry.weights import save_model, trained_weights, warm_start
from newslink.models.runtime.device import Runtime
from tests.tiny_models import linker_of


def tiny_linker(options, **changes):
    config = read_card(Path(linker_of(options)), "linker").config
    return Linker(LinkerConfig.model_validate(config | changes), Runtime.choose("cpu", "fp32"))


def test_vectors_have_unit_length_and_do_not_depend_on_their_batch(tiny_options):
    vectors = tiny_linker(tiny_options, entity_vectors="embeddings").vectors
    together = vectors(["paris", "", "toyota of beijing", "paris", "\u200b"])
    assert together.norm(dim=1).tolist() == pytest.approx([1, 0, 1, 1, 1])
    torch.testing.assert_close(together[[2, 0]], vectors(["toyota of beijing", "paris"]))
    assert vectors([]).shape == (0, together.shape[1])
    assert not vectors([""]).any()


def test_it_learns_to_imitate_the_encoder(tiny_options):
    linker = tiny_linker(tiny_options, entity_vectors="embeddings")
    texts = [f"{a}{b} {b}" for a in "abcdefghijkl" for b in "mnopqrstuvwx"]
    encoder = linker.untuned_encoder(layers=None)

    def similarity():
        return (linker.vectors(texts[1::2]) * encoder(texts[1::2])).sum(1).mean().item()

    assert similarity() < 0.5
    linker.vectors.initialize(torch.ones(len(linker.vectors.log_weights)), encoder, texts[::2])
    assert similarity() > 0.8


def test_a_linker_can_gain_inputs_that_start_with_no_effect(tiny_options):
    folder = Path(linker_of(tiny_options))
    old = trained_weights(load_linker(folder, Runtime.choose("cpu", "fp32")).network)
    grown = tiny_linker(tiny_options, entity_vectors="embeddings", large_kb_features=True).network
    assert {name.partition(".")[0] for name in warm_start(folder, grown)} == {
        "bag_of_words",
        "correction",
    }
    new = trained_weights(grown)
    assert any(new[name].shape != value.shape for name, value in old.items())
    for name, value in old.items():
        torch.testing.assert_close(new[name][..., : value.shape[-1]], value)
        assert not new[name][..., value.shape[-1] :].any()
    with pytest.raises(UserError, match="do not fit"):
        warm_start(folder, tiny_linker(tiny_options, width=16).network)


def test_adapters_start_under_the_heads_of_a_fully_tuned_linker(tiny_options, tmp_path):
    def tuned(tuning):
        config = tiny_linker(tiny_options).config
        encoder = config.encoder.model_copy(update={"tuning": tuning})
        return tiny_linker(tiny_options, encoder=encoder)

    full, adapted = tuned("full"), tuned("adapter")
    save_model(tmp_path, "linker", full.config, full.network)
    fresh = warm_start(tmp_path, adapted.network)
    assert fresh == {n for n in trained_weights(adapted.network) if n.startswith("encoder.")}
    heads = (one.network.ranker.state_dict() for one in (full, adapted))
    torch.testing.assert_close(*heads, atol=2e-3, rtol=0)
