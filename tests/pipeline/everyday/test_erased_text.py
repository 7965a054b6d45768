"""No file keeps an erased article, and no command brings it back."""

import gzip
import itertools
import json
import shutil
from pathlib import Path

import pytest

from newslink.models.core.records import stable_id
from newslink.transforms.store.attempt import Attempt
from tests import crashes, outputs
from tests.pipeline.everyday.stories import story
from tests.pipeline.store.test_erasure import SECRET, traces
from tests.release.stored import newslink

URL = "https://example.org/a"


def broken(**record):
    return json.dumps(record)[:-1] + "\n"


@pytest.mark.parametrize(
    ("name", "content", "doc_id"),
    [
        ("a.jsonl", json.dumps({"url": URL, "title": SECRET}) + "\n", stable_id("url", URL)),
        ("a.jsonl", broken(url=URL, text=SECRET), stable_id("url", URL)),
        ("a.jsonl", broken(text=f"{SECRET} " * 1000, id="x"), "x"),
        ("a.csv", f'id,text\n"x,y",{SECRET},and more\n', "x,y"),
        ("a.csv", f"text,id\n{f'{SECRET} ' * 1000},and more,x\n", "x"),
    ],
    ids=["url", "url-unparsable", "late-id", "csv-comma", "csv-late-id"],
)
def test_a_reject_has_its_articles_id_and_goes_with_it(desk, name, content, doc_id):
    desk.write("b.jsonl", story("b", "Paris"))
    Path("news", name).write_text(content + ('{"text": "Kenya"}\n' if "json" in name else "z,z\n"))
    desk.run()
    assert desk.query("SELECT doc_id FROM rejects") == [(doc_id,)]
    desk.erase(doc_id)
    desk.run("--redo", "news")
    assert traces(Path("out")) == []


def test_a_short_id_blanks_no_other_reject(desk):
    lines = [broken(id=7, text=SECRET), broken(id=8, page=7), broken(page=7)]
    desk.write("a.jsonl").write_text("".join(['{"text": "Paris"}\n', *lines]))
    Path("news/b.csv").write_text("page,id,text\n7,9,one cell,too many\n")
    desk.run()
    desk.erase("7")
    desk.run("--redo", "news")
    assert desk.query("SELECT count(payload), count(*) FROM rejects") == [(6, 8)]


@pytest.mark.parametrize(("first", "then"), itertools.permutations(["plain", "html"]))
def test_an_article_with_no_id_or_url_stays_erased_in_another_text_format(desk, first, then):
    record = story(None, SECRET, text=f"<p>{SECRET} <b>spoke</b>.</p>")
    path = desk.write("a.jsonl", record)
    desk.run("--text-format", first)
    desk.erase(desk.query("SELECT doc_id FROM documents")[0][0])
    desk.write("b.jsonl", story("b", "Paris"), record)
    desk.run("--text-format", then, "--redo", path.name)
    assert traces(Path("out")) == []


def test_an_erased_record_stays_out_of_its_file_whatever_columns_are_read(desk):
    path = desk.write(
        "a.jsonl", story(None, "Paris", xyz=SECRET), story(None, "Kenya", xyz="Kenya")
    )
    desk.run()
    desk.erase(stable_id("text", "Paris", "Paris"))
    Path("news/z.jsonl.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    desk.run("--text-column", "xyz", "--redo", "news")
    assert traces(Path("out")) == []
    assert desk.titles() == ["Kenya"]


def die_before_commit():
    Attempt.add_file = lambda *_: crashes.die()


def die_in_snapshot():
    from newslink.pipeline.store import snapshot

    snapshot.add_versions = lambda *_: crashes.die()


def test_a_killed_relink_leaves_nothing_that_erase_misses(desk, tmp_path):
    desk.write("a.jsonl", story("x", SECRET))
    desk.run()
    command = ["relink", tmp_path / "out", "--stale", "--min-link-score", 0.2]
    assert crashes.finish(crashes.start(command, prepare=die_before_commit)) == crashes.KILLED
    assert traces(tmp_path / "out/_staging")
    desk.erase("x")
    assert traces(tmp_path / "out") == traces(tmp_path / "tmp") == []


def test_what_a_killed_reader_took_from_a_bucket_goes_with_the_erasure(desk, tmp_path, bucket):
    desk.write("a.jsonl", story("x", SECRET))
    desk.run(output=bucket)
    killed = crashes.start(["relink", bucket, "--stale"], prepare=die_in_snapshot)
    assert crashes.finish(killed) == crashes.KILLED
    assert traces(tmp_path / "tmp")
    Path("ids.txt").write_text("x")
    newslink("erase", bucket, "--ids", "ids.txt")
    assert traces(tmp_path / "tmp") == []


@pytest.mark.parametrize(
    ("first", "then"), [("parquet", "rdf"), ("rdf", "neo4j"), ("neo4j", "parquet")]
)
def test_an_export_replaces_one_of_another_format(desk, first, then):
    desk.write("a.jsonl", story("x", SECRET))
    desk.run()
    assert traces(desk.export(format=first))
    Path("graph/notes.txt").write_text("mine")
    desk.erase("x")
    assert traces(desk.export(format=then)) == []
    fresh = desk.export(format=then, output="fresh")
    names = [{path.name for path in folder.iterdir()} for folder in (Path("graph"), fresh)]
    assert names[0] == names[1] | {"notes.txt"}


def test_a_killed_erase_shows_no_row_twice_and_is_never_called_whole(desk, monkeypatch):
    desk.write("a.jsonl", *outputs.articles(29), story("x", SECRET))
    desk.run()
    wrecks = []
    with monkeypatch.context() as patches:
        for step in range(40):

            def copy(step=step):
                wrecks.append(shutil.copytree("out", f"wreck{step}"))

            crashes.on_step(step, copy, ["rename"], patches.setattr)
        desk.erase("x")
    unfinished = 0
    for wreck in wrecks:
        assert len(outputs.rows(wreck, "documents")) in (29, 30)
        outputs.check_view(wreck)
        if any("erased" in path.read_text() for path in Path(wreck, "_commits").glob("*.json")):
            unfinished += 1
            assert "erasure has not finished" in newslink("verify", wreck, status=1).err
            assert newslink("query", wreck, "SELECT count(*) FROM documents").out.split()[1] == "29"
    assert unfinished >= 4
