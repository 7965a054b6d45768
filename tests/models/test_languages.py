import dataclasses
import json
import re
import shutil
import sys

import pytest
from typer.testing import CliRunner

from newslink.models import Annotator, Document, UserError, languages
from newslink.models.registry.selection import model_version, pin
from newslink.pipeline.cli import build_app
from newslink.pipeline.cli.model_flags import _model_options
from tests.tiny_models import linker_of

GERMAN = (
    "Die Regierung hat am Montag mit Toyota gesprochen, weil die Bauern seit mehreren Wochen "
    "gegen die steigenden Preise protestieren und sich auch weiterhin nicht beruhigen wollen."
)
GERMAN_PROFILE = """
from newslink.models.languages import LanguageProfile, PresetModels, ShippedRecognizer

PROFILE = LanguageProfile(
    code="de",
    synonyms=("german",),
    script=r"\\p{{Latin}}+",
    recognizers={{"tiny": ShippedRecognizer({recognizer!r})}},
    presets=dict.fromkeys(("fast", "accurate"), PresetModels("tiny", {linker!r})),
)
"""


def changed_linker(options, folder, **config):
    card_path = shutil.copytree(linker_of(options), folder) / "model.json"
    card = json.loads(card_path.read_text())
    card_path.write_text(json.dumps(card | {"digest": "other", "config": card["config"] | config}))
    return str(folder)


@pytest.fixture
def doubting_linker(tiny_options, tmp_path):
    """It links nothing, which shows where it is in use."""
    return changed_linker(tiny_options, tmp_path / "lr=0.1", calibration={"entity_bias": -20})


@pytest.fixture
def german(tiny_options, tmp_path, monkeypatch):
    recognizer, linker = dict(tiny_options.ner_models)["en"], linker_of(tiny_options)
    (tmp_path / "de.py").write_text(GERMAN_PROFILE.format(recognizer=recognizer, linker=linker))
    monkeypatch.setattr(languages, "__path__", [*languages.__path__, str(tmp_path)])
    languages.profiles.cache_clear()
    yield
    del sys.modules[f"{languages.__name__}.de"]
    languages.profiles.cache_clear()


def outcomes(options, *articles):
    documents = [Document(doc_id=text, text=text, lang=lang) for text, lang in articles]
    return [
        getattr(one, "reason", None) or (one.lang, {m.entity_id for m in one.mentions} - {None})
        for one in Annotator(options).annotate_documents(documents)
    ]


def test_a_third_language_is_one_file_and_its_models(german, tiny_options, doubting_linker):
    others = (("en", doubting_linker), ("zh", doubting_linker))
    options = dataclasses.replace(tiny_options, link_models=others)
    assert outcomes(
        options, (GERMAN, None), ("Toyota", "German"), ("Toyota", None), ("北京", None), ("a", "fr")
    ) == [
        ("de", {"Toyota"}),
        ("de", {"Toyota"}),
        ("en", set()),
        ("zh", set()),
        "unsupported_language",
    ]


def test_without_its_file_a_language_is_turned_away(tiny_options):
    assert outcomes(tiny_options, (GERMAN, None)) == ["unsupported_language"]


def test_a_language_whose_linker_has_no_span_heads_is_turned_away(tiny_options, tmp_path):
    headless = changed_linker(tiny_options, tmp_path / "linker", span_heads=False)
    options = dataclasses.replace(
        tiny_options, mentions="span", link_models=(*tiny_options.link_models, ("zh", headless))
    )
    assert outcomes(options, ("北京", None)) == ["unsupported_language"]
    with pytest.raises(UserError, match="span heads for zh"):
        pin(dataclasses.replace(options, lang="zh"))


def test_link_model_names_one_language_or_all(tiny_flags, doubting_linker, monkeypatch, tmp_path):
    shared = [re.sub(r"^\w+=(?=.*linker$)", "", flag) for flag in tiny_flags]

    def linked(lang, choice):
        arguments = ["annotate", "Toyota", "--json", *shared, "--lang", lang]
        arguments += ["--link-model", choice]
        result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
        return json.loads(result.stdout)[0]["entity_id"]

    assert linked("en", f"zh-CN={doubting_linker}") == "Toyota"
    assert linked("zh", f"zh-CN={doubting_linker}") is None
    monkeypatch.chdir(tmp_path)
    assert linked("en", "lr=0.1") is None
    with pytest.raises(UserError, match="no models for 'fr'"):
        linked("en", f"fr={doubting_linker}")


def test_a_linker_for_one_language_changes_the_model_version(tiny_options, doubting_linker):
    options = dataclasses.replace(
        tiny_options, link_models=(*tiny_options.link_models, ("zh", doubting_linker))
    )
    assert model_version(options) != model_version(tiny_options)


@pytest.mark.parametrize(
    ("config", "languages"),
    [
        ({}, ["en", "zh"]),
        ({"languages": ["zh"]}, ["zh"]),
        ({"encoder": {"bundle": "minilm"}}, ["en"]),
    ],
)
def test_a_linker_knows_its_languages(tiny_options, tmp_path, config, languages):
    linker = changed_linker(tiny_options, tmp_path / "linker", **config)
    assert _model_options(link_model=[linker]).link_models == tuple(
        (one, linker) for one in languages
    )
