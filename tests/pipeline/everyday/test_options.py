"""A folder remembers its KB and its models."""

import json
import shutil
from pathlib import Path

import pytest

from tests import outputs
from tests.pipeline.everyday.stories import story
from tests.release.stored import newslink


@pytest.fixture
def made(desk):
    """The summary of a run with an entity file, a relative path and a threshold."""
    Path("mine.csv").write_text("id,name,description\nacme,Acme,maker of anvils\n")
    desk.write("1.jsonl", story("a", "Acme"))
    return json.loads(desk.run("--kb", "mine.csv", "--min-link-score", 0, "--json").out)


def versions(*command):
    summary = json.loads(newslink(*command, "--json").out)
    return summary["model_version"], summary["kb_version"]


def test_every_command_takes_them_from_the_folder(desk, made, monkeypatch):
    desk.write("2.jsonl", story("b", "Acme"))
    expected = made["model_version"], made["kb_version"]
    assert versions("run", "news", "--output", "out") == expected
    newslink("compact", "out", "--output", "new")
    monkeypatch.chdir("news")
    assert versions("relink", "../new", "--stale") == expected
    assert desk.titles(folders=["../new"]) == ["Acme", "Acme"]
    assert desk.exported("entities", "entity_id", "description") == [("acme", "maker of anvils")]
    assert len(outputs.rows("../new", "documents")) == 2


def test_an_option_that_is_given_wins_and_is_remembered(desk, made):
    Path("mine.csv").write_text("id,name\nanvil,Acme\n")
    changed = versions("relink", "out", "--stale", "--min-link-score", 0.01)
    assert {*changed}.isdisjoint([made["model_version"], made["kb_version"]])
    assert versions("run", "news", "--output", "out") == changed
    forgetting = ["run", "news", "--output", "out", "--forget-options", "--kb", "mine.csv"]
    shipped = versions(*forgetting)
    assert shipped[0] != changed[0]
    assert versions("run", "news", "--output", "out") == shipped


def test_a_kb_that_is_gone_stops_them_until_it_is_named_again(desk, made):
    Path("mine.csv").rename("moved.csv")
    for command in [
        ("run", "news", "--output", "out"),
        ("relink", "out", "--stale"),
        ("export", "out", "--format", "rdf", "--output", "graph"),
        ("report", "out", "--output", "report.html"),
    ]:
        assert "mine.csv, which is gone" in newslink(*command, status=2).err
    newslink("relink", "out", "--stale", "--kb", "moved.csv")
    assert desk.titles() == ["Acme"]


def test_a_model_that_is_gone_stops_a_job(desk, tiny_options):
    shutil.copytree(dict(tiny_options.ner_models)["en"], "ner")
    desk.write("1.jsonl", story("a", "Paris"))
    desk.run("--ner-model", "en=ner")
    shutil.rmtree("ner")
    assert "--ner-model" in newslink("relink", "out", "--stale", status=2).err


def test_a_language_is_forced_on_no_other_text(desk):
    desk.write("1.jsonl", story("a", "Paris"))
    desk.run("--lang", "en")
    assert json.loads(newslink("relink", "out", "--stale", "--json").out)["documents"] == 0
    desk.write("2.jsonl", story("b", "北京", lang="zh"))
    newslink("run", "news", "--output", "out")
    newslink("relink", "out", "--stale")
    assert desk.query("SELECT lang FROM documents ORDER BY doc_id") == [("en",), ("zh",)]


def test_folders_with_different_kbs_need_one_to_be_named(desk, made):
    desk.run(output="other")
    assert "name one with --kb" in desk.export(folders=["out", "other"], status=2).err
