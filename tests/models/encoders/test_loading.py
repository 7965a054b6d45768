from array import array

import pytest
import tokenizers
import torch
import transformers

from newslink.models.core.errors import UserError
from newslink.models.encoders.config import EncoderConfig
from newslink.models.encoders.hub import load_pretrained, load_tokenizer
from newslink.models.encoders.tuning import build_encoder
from newslink.models.runtime.device import Runtime
from tests.models.encoders.test_encoders import (
    CPU,
    encode,
    random_longformer,
    random_model,
    random_rows,
)

CONFIG = EncoderConfig(name="unused", adapter_rank=2)


def test_a_longformer_loads_from_a_folder_cut_to_its_first_layers(tmp_path):
    random_longformer().save_pretrained(tmp_path)
    model = load_pretrained(EncoderConfig(name=str(tmp_path), layers=1))
    assert isinstance(model, transformers.LongformerModel)
    assert len(model.encoder.layer) == 1


def test_pickled_weights_are_refused(tmp_path):
    model = random_model("bert")
    model.config.save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(UserError, match="safetensors"):
        load_pretrained(EncoderConfig(name=str(tmp_path)))


@pytest.mark.parametrize("architecture", ["bert", "roberta", "albert"])
def test_an_encoder_without_its_vocabulary_is_refused(tmp_path, architecture):
    random_model(architecture).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="vocabulary is missing"):
        load_tokenizer(EncoderConfig(name=str(tmp_path)))


@torch.no_grad()
def test_merging_adapters_keeps_the_states():
    encoder, rows, runtime = (
        build_encoder(random_model("bert"), CONFIG),
        random_rows(9),
        Runtime(CPU, "fp32"),
    )
    untuned = encode(encoder, rows, runtime)
    for parameter in filter(lambda one: one.requires_grad, encoder.parameters()):
        parameter.normal_(std=0.2)
    tuned = encode(encoder, rows, runtime)
    runtime.prepare(encoder)
    assert not torch.allclose(tuned, untuned, atol=0.1)
    torch.testing.assert_close(encode(encoder, rows, runtime), tuned, atol=1e-4, rtol=0)


def test_loading_is_silent_and_leaves_the_users_logging_as_it_was(tmp_path, capfd):
    random_model("bert").save_pretrained(tmp_path)
    capfd.readouterr()
    logging, config = transformers.logging, EncoderConfig(name=str(tmp_path), layers=1)
    load_pretrained(config)
    with pytest.raises(UserError):
        load_tokenizer(config)
    assert capfd.readouterr().err == ""
    assert logging.get_verbosity() == logging.WARNING
    assert not isinstance(logging.tqdm([]), logging.EmptyTqdm)


def save_unigram_encoder(folder, pieces):
    model = random_model("bert")
    model.save_pretrained(folder)
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    vocabulary = [(piece, -1.0) for piece in [*special, *pieces]]
    backend = tokenizers.Tokenizer(tokenizers.models.Unigram(vocabulary, unk_id=3))
    backend.add_special_tokens([*special, "<mask>"])
    backend.save(str(folder / "tokenizer.json"))
    return model.get_input_embeddings().weight, backend


def test_a_pruned_vocabulary_keeps_each_pieces_embedding(tmp_path):
    pieces = ["мир", "北京", "news", "7", "東京", "link", "l", "i", "n", "k", "<mask>"]
    embeddings, whole = save_unigram_encoder(tmp_path, pieces)
    config = EncoderConfig(name=str(tmp_path), pieces_by_script=(("Han", 5), ("Latin", 1)))
    tokenizer, pruned = load_tokenizer(config), load_pretrained(config).get_input_embeddings()
    text = "東京news7北京"
    ids, foreign, latin = (list(array("i", one)) for one in tokenizer.ids([text, "мир", "link"]))
    assert torch.equal(pruned.weight[ids], embeddings[whole.encode(text).ids])
    assert foreign == [tokenizer.unknown_id]
    assert len(latin) == 4
    assert pruned.num_embeddings == tokenizer.backend.get_vocab_size() == 12


def test_only_a_unigram_vocabulary_is_pruned(tmp_path):
    backend = tokenizers.Tokenizer(tokenizers.models.WordPiece({"a": 0}, unk_token="a"))
    backend.save(str(tmp_path / "tokenizer.json"))
    with pytest.raises(UserError, match="XLM-R"):
        load_tokenizer(EncoderConfig(name=str(tmp_path), pieces_by_script=(("Han", 5),)))
