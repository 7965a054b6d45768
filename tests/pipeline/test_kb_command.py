import json
import os
import subprocess
import sys

import pytest

from newslink.pipeline.cli import main


@pytest.fixture
def newslink(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["newslink", "kb", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        assert stopped.value.code == status
        return printed.err if status else printed.out

    return run


def test_a_kbs_life(newslink, tmp_path):
    (tmp_path / "a.csv").write_text("id,name,aliases\nacme,Acme Robotics,Acme\n")
    (tmp_path / "b.csv").write_text("id,name,description\nbank,Acme Bank,a lender\n")

    def lookup():
        lines = newslink("lookup", "ACME", "--kb", "kb", "--json").splitlines()
        return [(row["id"], row["match"]) for row in map(json.loads, lines)]

    assert "with 1 entity" in newslink("build", "a.csv", "--output", "kb")
    newslink("add", "kb", "b.csv")
    assert lookup() == [("acme", "name"), ("bank", "part")]
    assert "description a lender" in newslink("lookup", "bank", "--kb", "kb")
    newslink("block", "kb", "bank", "Acme")
    assert lookup() == [("acme", "name")]
    newslink("unblock", "kb", "bank", "Acme")
    newslink("remove", "kb", "acme")
    assert lookup() == [("bank", "part")]
    assert "No entity is named" in newslink("lookup", "Robotics", "--kb", "kb")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build", "absent.csv", "--output", "kb"], "absent.csv: no such file"),
        (["build", "a.csv", "--output", "a.csv"], "cannot write a knowledge base at a.csv"),
        (["build", "a.csv", "--output", "kb", "--training-data", "g.jsonl"], "a Wikipedia dump"),
        (["build", "a.csv", "--output", "kb", "--column", "title"], "takes FIELD=COLUMN"),
        (["build", "a.csv", "--output", "kb", "--column", "name=title"], "they have id, name"),
        (["add", "absent", "a.csv"], "absent is not a knowledge base"),
        (["lookup", "Acme", "--kb", "."], ". is not a knowledge base"),
    ],
)
def test_mistakes_exit_2_with_one_line(newslink, tmp_path, arguments, message):
    (tmp_path / "a.csv").write_text("id,name\nacme,Acme\n")
    (line,) = newslink(*arguments, status=2).splitlines()
    assert message in line


def test_names_are_printed_in_utf8_whatever_the_locale(tmp_path):
    (tmp_path / "e.csv").write_text("id,name\nlodz,Łódź\n", encoding="utf-8")
    command = ["kb", "lookup", "Łódź", "--kb", tmp_path / "e.csv", "--json"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "newslink.pipeline", *command],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert json.loads(printed)["name"] == "Łódź"


def test_the_line_that_a_build_prints_merges_two_entities(newslink, tmp_path):
    (tmp_path / "a.csv").write_text("id,name,description\nold,Acme Ltd,maker of anvils\n")
    (tmp_path / "b.csv").write_text("id,name,ticker\nmine,Acme,ACM\n")
    *_, heading, other, line = newslink("build", "a.csv", "b.csv", "--output", "kb").splitlines()
    assert (heading, other) == ("Acme (mine) looks like", "  Acme Ltd: maker of anvils")
    (tmp_path / "merge.jsonl").write_text(line)
    assert "looks like" not in newslink("add", "kb", "merge.jsonl")
    newslink("pin", "kb", "mine", "the anvil firm")
    for name, match in [("old", "id"), ("ACM", "id"), ("the anvil firm", "pin")]:
        row = json.loads(newslink("lookup", name, "--kb", "kb", "--json"))
        assert (row["id"], row["match"], row["ticker"]) == ("mine", match, "ACM")
    newslink("unpin", "kb", "mine", "the anvil firm")
    assert "No entity is named" in newslink("lookup", "the anvil firm", "--kb", "kb")
