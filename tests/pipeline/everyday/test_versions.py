"""Which version of an article is current."""

import gzip
import json
import lzma
import shutil
from pathlib import Path

import pytest

from tests import outputs
from tests.pipeline.everyday.stories import NEW, OLD, story
from tests.pipeline.graph.export.test_stores import Ladybug, Oxigraph
from tests.release.stored import newslink


@pytest.fixture
def day1(desk):
    path = desk.write("day1.jsonl", story("a1", OLD))
    desk.write("day2.jsonl", story("a1", NEW))
    desk.run()
    return path


def compress(path, name, module=gzip, keep=False):
    path.with_name(name).write_bytes(module.compress(path.read_bytes()))
    if not keep:
        path.unlink()
    return path.with_name(name)


@pytest.mark.parametrize(
    "move",
    [
        lambda path: compress(path, "day1.jsonl.gz"),
        lambda path: compress(path, "day1.jsonl.gz", keep=True),
        lambda path: compress(path, "monday.jsonl.xz", lzma),
        lambda path: path.rename(path.with_name("z.jsonl")),
        lambda path: Path(shutil.copy2(path, "news/day1 (copy).jsonl")),
    ],
)
def test_a_file_that_was_only_moved_or_compressed_is_no_new_input(desk, day1, move):
    moved = move(day1)
    summary = json.loads(desk.run("--json").out)
    assert summary["records"] == 0
    assert summary["files_moved"] == {str(moved.resolve()): str(day1.resolve())}
    desk.run("--redo", moved.name)
    assert desk.titles() == [NEW]
    newslink("verify", "out")


def test_a_half_read_file_goes_on_under_another_name_and_back_under_its_own(desk):
    path = desk.write("a.jsonl", *outputs.articles(6))
    content = path.read_bytes()
    desk.run("--limit", 2)
    packed = compress(path, "a.jsonl.gz")
    desk.run("--limit", 2)
    packed.unlink()
    path.write_bytes(content)
    desk.run()
    assert sorted(row["position"] for row in outputs.rows("out", "documents")) == list(range(6))
    newslink("verify", "out")


def test_a_rotated_log_needs_no_redo(desk):
    log = desk.write("log.jsonl", story("a1", OLD), story("b", "Kenya"))
    desk.run()
    log.rename("news/log1.jsonl")
    desk.write("log.jsonl", story("a1", NEW), story("c", "Toyota"))
    assert json.loads(desk.run("--json").out)["records"] == 2
    desk.run("--redo", "log1.jsonl")
    newslink("relink", "out", "--stale", "--min-link-score", 0.2)
    assert desk.titles() == ["Kenya", NEW, "Toyota"]


@pytest.mark.parametrize("flags", [(), ("--text-format", "html"), ("--date-format", "%d/%m/%Y")])
def test_a_redo_undoes_no_correction(desk, flags):
    desk.write("day1.jsonl", story("a1", OLD, text=f"<p>{OLD}</p>"), story("b", "Kenya"))
    desk.write("day2.jsonl", story("a1", NEW))
    desk.run()
    desk.run("--redo", "day1.jsonl", *flags)
    assert desk.titles() == ["Kenya", NEW]
    assert desk.query("SELECT commit_seq > 1 FROM documents WHERE doc_id = 'b'") == [(True,)]


def test_a_record_that_only_a_redo_can_read_arrived_with_its_file(desk):
    desk.write("day1.jsonl", {"id": "a1", "title": OLD, "text": None, "xyz": OLD})
    desk.write("day2.jsonl", story("a1", NEW, xyz=NEW))
    desk.run()
    desk.run("--redo", "day1.jsonl", "--text-column", "xyz")
    assert desk.titles() == [NEW]


def test_of_a_changed_file_only_what_has_changed_is_new(desk, day1):
    desk.write("day1.jsonl", story("b", "Kenya"), story("a1", OLD))
    desk.run("--redo", "day1.jsonl")
    assert desk.titles() == ["Kenya", NEW]
    desk.write("day1.jsonl", story("c", "Toyota"), story("a1", "Merkel stayed at home"))
    desk.run("--redo", "day1.jsonl")
    newslink("relink", "out", "--stale", "--min-link-score", 0.2)
    assert desk.titles() == ["Kenya", "Merkel stayed at home", "Toyota"]
    desk.write("day1.jsonl", story("a1", OLD))
    desk.run("--redo", "day1.jsonl")
    assert desk.titles() == ["Kenya", OLD, "Toyota"]


@pytest.mark.parametrize("name", ["day3.jsonl", "later/day1.jsonl"])
def test_a_later_file_that_goes_back_to_the_old_text_wins(desk, day1, name):
    compress(day1, "day1.jsonl.gz")
    desk.write(name, story("a1", OLD))
    desk.run()
    assert desk.titles() == [OLD]


@pytest.mark.parametrize("date", [None, "yesterday"])
def test_an_undated_correction_counts_as_updated_at_the_latest_date_before_it(desk, date):
    desk.write("1.jsonl", story("a1", OLD, updated_at="2026-01-05"))
    desk.write("2.jsonl", story("a1", NEW, updated_at=date))
    desk.write("3.jsonl", story("a1", "A stale copy", updated_at="2026-01-04"))
    desk.run()
    assert desk.titles() == [NEW]
    desk.write("4.jsonl", story("a1", "The last word", updated_at="2026-01-05"))
    desk.run()
    assert desk.titles() == ["The last word"]


@pytest.mark.parametrize("date", [None, "2026-01-05"])
def test_relinking_the_older_of_two_folders_undoes_no_correction(desk, tmp_path, date):
    desk.run(inputs=desk.write("1.jsonl", story("a1", OLD, updated_at=date)), output="one")
    desk.run(inputs=desk.write("2.jsonl", story("a1", NEW)), output="two")
    newslink("relink", "one", "--stale", "--min-link-score", 0.2)
    assert desk.titles(folders=["two", "one"]) == [NEW]
    ladybug, oxigraph = Ladybug(tmp_path), Oxigraph(tmp_path)
    for folder in ("one", "two", "one"):
        ladybug.load(desk.export(folders=[folder]))
    for folder in ("one", "two"):
        oxigraph.load(desk.export(folders=[folder], format="rdf"))
    with pytest.raises(RuntimeError, match="older-than-the-store"):
        oxigraph.load(desk.export(folders=["one"], format="rdf"))
    assert ladybug.graph()["documents"] == oxigraph.graph()["documents"] == [("a1", NEW)]


def test_a_file_that_is_moved_and_then_grows_undoes_no_correction(desk, day1):
    others = []
    for name in ("monday.jsonl", "archive.jsonl"):
        day1 = day1.rename(day1.with_name(name))
        desk.run()
        others.append(story(name, name))
        desk.write(name, story("a1", OLD), *others)
        desk.run("--redo", name)
        assert desk.query("SELECT title FROM documents WHERE doc_id = 'a1'") == [(NEW,)]


def test_a_rotated_log_that_then_grows_undoes_no_correction(desk):
    for name, title in (("day1.jsonl", OLD), ("day2.jsonl", NEW)):
        today = desk.write("today.jsonl", story("a1", title))
        desk.run()
        today.rename(today.with_name(name))
    desk.run()
    desk.write("day1.jsonl", story("a1", OLD), story("b", "Other"))
    desk.run("--redo", "day1.jsonl")
    assert desk.query("SELECT title FROM documents WHERE doc_id = 'a1'") == [(NEW,)]
