import json
import random

import pytest
import safetensors.torch
import torch

from newslink.models import Annotator, ModelOptions, UserError
from newslink.models.runtime.device import Runtime
from newslink.models.training import loop
from newslink.models.training.linking.data import LinkData
from newslink.models.training.linking.task import LinkerRecipe, train_linker
from newslink.models.training.ner.task import NerRecipe, train_ner
from newslink.models.training.recipes import read_recipe
from tests.tiny_models import build_encoder

RUNTIME = Runtime.choose("cpu", "fp32", training=True)
NAMES = [("Paris", "CITY", "Paris"), ("Toyota", "FIRM", "Toyota"), ("Zed", "FIRM", None)]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    rng = random.Random(0)
    with (folder / "gold.jsonl").open("w") as file:
        for _ in range(40):
            text, mentions = "", []
            for name, kind, entity in rng.sample(NAMES, 2):
                text += " ".join(rng.sample(["the", "said", "in", "met"], 2)) + " "
                span = {"start": len(text), "end": len(text) + len(name)}
                mentions.append(span | {"type": kind, "entity_id": entity})
                text += f"{name} "
            print(json.dumps({"text": text, "mentions": mentions}), file=file)
    return folder


def recipe_for(kind, encoder, model, kb=None, tuning="adapter", epochs=4, **rest):
    source = {"path": "gold.jsonl"} | ({"kb": kb, "counts": ["gold.jsonl"]} if kb else {})
    return kind(
        model={"encoder": {"name": encoder, "tuning": tuning}, **model},
        schedule={
            "epochs": epochs,
            "batch_size": 5,
            "learning_rate": 0.01,
            "checkpoint_seconds": 0,
        },
        train=[source],
        dev=[source],
        **rest,
    )


@pytest.mark.parametrize(
    ("architecture", "tuning", "model", "precision"),
    [
        ("bert", "adapter", {}, "auto"),
        ("bert", "full", {"recurrent": "lstm", "attention_heads": 0}, "fp32"),
        ("albert", "adapter", {"crf": False}, "fp32"),
        ("albert", "frozen", {"recurrent": "none"}, "fp32"),
    ],
)
def test_a_recognizer_learns_its_users_own_types(
    data, tmp_path, tiny_options, architecture, tuning, model, precision
):
    encoder = build_encoder(tmp_path / "encoder", architecture)
    recipe = recipe_for(
        NerRecipe, encoder, model | {"recurrent_width": 16}, tuning=tuning, epochs=8
    )
    runtime = Runtime.choose("cpu", precision, training=True)
    assert train_ner(recipe, data, tmp_path / "ner", runtime) > 0.95
    annotator = Annotator.load(
        ner_models=(("en", str(tmp_path / "ner")),),
        link_models=tiny_options.link_models,
        kb=tiny_options.kb,
        lang="en",
    )
    found = annotator.annotate("the said Toyota met in Paris")
    assert [(m.surface, m.entity_type) for m in found] == [("Toyota", "FIRM"), ("Paris", "CITY")]


@pytest.mark.parametrize(
    ("tuning", "model", "negatives"),
    [
        ("adapter", {}, "hard"),
        ("full", {"lstm": "states", "coherence": False}, "random"),
        ("frozen", {"lstm": "name", "lstm_width": 8, "context": False}, "none"),
    ],
)
def test_a_linker_learns_links_and_its_span_heads_find_names(
    data, tmp_path, tiny_options, tuning, model, negatives
):
    encoder = build_encoder(tmp_path / "encoder")
    recipe = recipe_for(
        LinkerRecipe, encoder, model, tiny_options.kb, tuning, epochs=3, negatives=negatives
    )
    runtime = Runtime.choose("cpu", "auto" if tuning == "adapter" else "fp32", training=True)
    assert train_linker(recipe, data, tmp_path / "linker", runtime) > 0.95
    options = ModelOptions(
        link_models=(("en", str(tmp_path / "linker")),), kb=tiny_options.kb, mentions="span"
    )
    found = Annotator(options).annotate("the said Zed met in Paris")
    assert [(m.surface, m.entity_id) for m in found] == [("Zed", None), ("Paris", "Paris")]


def test_span_heads_that_learn_no_nil_names_pass_over_them(data, tmp_path, tiny_options):
    encoder = build_encoder(tmp_path / "encoder")
    recipe = recipe_for(LinkerRecipe, encoder, {}, tiny_options.kb, epochs=12, nil_spans=False)
    train_linker(recipe, data, tmp_path / "linker", RUNTIME)
    options = ModelOptions(
        link_models=(("en", str(tmp_path / "linker")),), kb=tiny_options.kb, mentions="span"
    )
    found = Annotator(options).annotate("the said Zed met in Paris")
    assert [(m.surface, m.entity_id) for m in found] == [("Paris", "Paris")]


def test_interrupted_training_ends_with_the_same_weights(data, tmp_path, monkeypatch):
    recipe = recipe_for(NerRecipe, build_encoder(tmp_path / "encoder"), {}, epochs=2)
    train_ner(recipe, data, tmp_path / "whole", RUNTIME)
    steps, real_step = iter(range(11)), loop._step
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(loop, "_step", lambda *arguments: (next(steps), real_step(*arguments))[1])
        train_ner(recipe, data, tmp_path / "broken", RUNTIME)
    train_ner(recipe, data, tmp_path / "broken", RUNTIME)
    whole, resumed = (
        safetensors.torch.load_file(tmp_path / name / loop.CHECKPOINT)
        for name in ("whole", "broken")
    )
    torch.testing.assert_close(resumed, whole)

    other = recipe.model_copy(update={"schedule": loop.Schedule(seed=1)})
    with pytest.raises(UserError, match="another config"):
        train_ner(other, data, tmp_path / "broken", RUNTIME)


def test_every_committed_config_is_valid(pytestconfig):
    paths = list((pytestconfig.rootpath / "configs").glob("*.toml"))
    assert paths
    for path in paths:
        assert read_recipe(LinkerRecipe if "linker" in path.name else NerRecipe, path).train


def test_a_misspelt_setting_is_named(pytestconfig):
    path = pytestconfig.rootpath / "configs" / "ner-zh.toml"
    assert not read_recipe(NerRecipe, path, ["model.crf=false"]).model.crf
    with pytest.raises(UserError, match=r"model\.cfr"):
        read_recipe(NerRecipe, path, ["model.cfr=false"])


def write_gold(path, texts):
    with path.open("w") as file:
        for text, name, entity in texts:
            span = {"start": text.index(name), "end": text.index(name) + len(name)}
            mention = span | {"type": "LOC", "entity_id": entity}
            print(json.dumps({"text": text, "mentions": [mention]}), file=file)


def test_fine_tuning_on_a_few_wrong_examples_keeps_the_shipped_linker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kb.csv").write_text("id,name,type\nLima,Lima,LOC\n")
    write_gold(tmp_path / "train.jsonl", [("It rained in Lima.", "Lima", None)] * 8)
    write_gold(tmp_path / "dev.jsonl", [("She flew to Lima.", "Lima", "Lima")] * 200)
    sources = {key: [{"path": f"{key}.jsonl", "kb": "kb.csv"}] for key in ("train", "dev")}
    recipe = LinkerRecipe(start_from="linker-en", schedule={"epochs": 1}, **sources)
    train_linker(recipe, tmp_path, tmp_path / "tuned", RUNTIME)
    shipped, tuned = (
        [
            m.link_score
            for m in Annotator.load(kb="kb.csv", precision="fp32", **own).annotate("He left Lima.")
        ]
        for own in ({}, {"link_models": (("en", "tuned"),)})
    )
    assert tuned == pytest.approx(shipped, abs=0.01) and shipped[0]

    too_few = recipe.model_copy(update={"dev": (LinkData(path="train.jsonl", kb="kb.csv"),)})
    with pytest.raises(UserError, match="have 8 labelled names"):
        train_linker(too_few, tmp_path, tmp_path / "refused", RUNTIME)
    assert not (tmp_path / "refused").exists()


def test_a_shipped_recognizer_keeps_the_types_that_new_data_lacks(tmp_path):
    write_gold(tmp_path / "gold.jsonl", [("She flew to Lima.", "Lima", None)] * 200)
    sources = {"train": [{"path": "gold.jsonl", "limit": 4}], "dev": [{"path": "gold.jsonl"}]}
    recipe = NerRecipe(start_from="ner-en-fast", schedule={"epochs": 1}, **sources)
    assert train_ner(recipe, tmp_path, tmp_path / "tuned", RUNTIME) == 1
    card = json.loads((tmp_path / "tuned/model.json").read_text())
    assert card["config"]["heads"] == {"default": ["LOC", "MISC", "ORG", "PER"]}


def test_a_model_that_has_learnt_nothing_is_not_saved(data, tmp_path):
    recipe = recipe_for(NerRecipe, build_encoder(tmp_path / "encoder"), {})
    idle = loop.Schedule(epochs=1, learning_rate=1e-9, encoder_learning_rate=1e-9)
    with pytest.raises(UserError, match="no model was saved"):
        train_ner(recipe.model_copy(update={"schedule": idle}), data, tmp_path / "ner", RUNTIME)
    assert list((tmp_path / "ner").iterdir()) == []
