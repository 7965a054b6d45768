"""The commands of release 0.1.0 keep their flags, exit statuses and summaries."""

import json
import math
import subprocess
import sys

import pytest

from tests.release import contract, stored
from tests.release.stored import model_flags, newslink, run_command

RECORDED = contract.recorded()
# The contract covers neither the KB that is used with no option, nor how soon a stream commits.
FREE_DEFAULTS = {"--kb", "--batch-seconds"}


@pytest.mark.parametrize("command", RECORDED["commands"])
def test_a_command_takes_all_that_it_took(command):
    flags = contract.describe_flags(contract.find_command(command))
    recorded = RECORDED["commands"][command]
    assert flags.keys() >= recorded.keys()
    assert not [name for name in flags.keys() - recorded.keys() if flags[name].get("required")]
    for name, old in recorded.items():
        new = flags[name]
        assert new["kind"] == old["kind"], name
        assert name in FREE_DEFAULTS or new.get("default") == old.get("default"), name
        assert old.get("required") or not new.get("required"), name
        assert new.get("repeatable") or not old.get("repeatable"), name
        assert set(new.get("opposite", ())) >= set(old.get("opposite", ())), name
        assert "choices" not in new or set(new["choices"]) >= set(old["choices"]), name
        assert new.get("min", -math.inf) <= old.get("min", -math.inf), name
        assert new.get("max", math.inf) >= old.get("max", math.inf), name


def assert_has_the_recorded_keys(summary, command):
    assert contract.keys_of(summary).items() >= RECORDED["summaries"][command].items()


def test_summaries_keep_their_keys(root):
    printed = json.loads(newslink(*run_command(root, "quoted-tsv", root / "new"), "--json").out)
    assert_has_the_recorded_keys(printed, "run")
    assert_has_the_recorded_keys(stored.last_summary(root / "new"), "run")
    assert printed["status"] == "done"

    newslink("export", root / "new", "--format", "parquet", "--output", root / "graph")
    assert_has_the_recorded_keys(json.loads((root / "graph" / "export.json").read_text()), "export")
    scores = newslink("evaluate", root / "gold.jsonl", "--json", *model_flags(root)).out
    assert_has_the_recorded_keys(json.loads(scores), "evaluate")


def test_exit_statuses_keep_their_meanings(root, monkeypatch):
    monkeypatch.chdir(root)
    flags = model_flags(root)
    (root / "cut.jsonl").write_text('{"text": "Paris"}\n{"text": "Pa')
    (root / "null.jsonl").write_text('{"text": null}\n')

    newslink("download", *flags)
    newslink("kb", "block", "kb", "Toyota", "Toyota")
    newslink("kb", "remove", "kb", "Toyota")
    for name, status in (("cut", "unreadable_files"), ("null", "too_many_rejects")):
        newslink("run", f"{name}.jsonl", "--output", name, *flags, status=1)
        assert stored.last_summary(root / name)["status"] == status
    for mistake in [
        ["run", "absent.jsonl", "--output", "out", *flags],
        ["run", "input/news.csv", "--output", "out", "--text-column", "absent", *flags],
        ["run", "input/news.csv", "--output", "input", *flags],
        ["run", "input/news.csv", "--no-such-flag"],
        ["stream", "--topic", "news", "--output", "out", *flags],
        ["annotate", "Paris", *flags, "--lang", "fr"],
        ["evaluate", "absent.jsonl", *flags],
        ["train", "ner", "absent.toml", "--output", "out"],
        ["compact", "input", "--output", "out"],
        ["export", "input", "--format", "rdf", "--output", "out"],
        ["report", "input", "--output", "out.html"],
        ["kb", "build", "absent.csv", "--output", "out"],
        ["kb", "remove", "kb", "absent"],
    ]:
        assert "Traceback" not in newslink(*mistake, status=2).err


def test_the_package_runs_as_a_module(root):
    command = [sys.executable, "-m", "newslink.pipeline", "kb", "lookup", "Toyota", "--json"]
    printed = subprocess.run([*command, "--kb", root / "kb"], check=True, capture_output=True)
    assert json.loads(printed.stdout)["id"] == "Toyota"
