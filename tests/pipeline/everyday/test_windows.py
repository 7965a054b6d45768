"""Exports in windows, and what their loads do to a graph."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from newslink.models.core import files
from newslink.pipeline.graph.export.job import export_graph
from newslink.pipeline.graph.export.options import ExportOptions
from newslink.transforms.store import history
from tests import outputs
from tests.pipeline.everyday.stories import NEW, OLD, story
from tests.pipeline.graph.export.test_stores import Ladybug, Oxigraph
from tests.release.stored import newslink


def now():
    return datetime.now(UTC).isoformat()


@pytest.mark.parametrize("table", ["_commits", "documents"])
def test_a_window_that_ended_during_a_run_and_the_next_miss_nothing(desk, monkeypatch, table):
    """The first ends just before a commit's record is written, or its documents appear."""
    monkeypatch.setattr(history, "_MOST_INTERVALS", 4)
    desk.write("1.jsonl", *outputs.articles(8))
    desk.run("--limit", 2)
    rename, ends = files.rename, []

    def export_and_rename(path, target):
        if target.parent.name == table and not ends:
            ends.append(datetime.now(UTC))
            export_graph(["out"], "graph", ExportOptions(format="parquet", until=ends[0]))
        rename(path, target)

    monkeypatch.setattr(files, "rename", export_and_rename)
    desk.run("--unit-rows", 1, "--commit-seconds", 0)
    first = desk.exported("documents", "doc_id")
    newslink("compact", "out", "--output", "new")
    desk.export("--since", ends[0].isoformat(), folders=["new"])
    assert len(first) == 2
    assert len({*first, *desk.exported("documents", "doc_id")}) == 8
    assert desk.titles("--since", now()) == []


def test_a_window_that_ended_in_the_future_and_the_next_miss_nothing(desk):
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    desk.write("1.jsonl", story("a", OLD))
    desk.run()
    assert desk.titles("--until", tomorrow) == [OLD]
    desk.write("2.jsonl", story("b", NEW))
    desk.run()
    newslink("compact", "out", "--output", "new")
    assert desk.titles("--since", tomorrow, folders=["new"]) == [NEW]


@pytest.mark.parametrize("change", ["correct", "erase"])
def test_an_older_rdf_export_is_refused_and_changes_nothing(desk, tmp_path, change):
    desk.write("1.jsonl", story("a1", OLD), story("b", "Kenya"))
    desk.run()
    store, older = Oxigraph(tmp_path), desk.export(format="rdf", output="older")
    desk.write("2.jsonl", story("a1", NEW))
    _ = desk.run() if change == "correct" else desk.erase("a1")
    store.load(desk.export(format="rdf"))
    loaded = store.everything()
    with pytest.raises(RuntimeError, match="older-than-the-store"):
        store.load(older)
    assert store.everything() == loaded


def test_a_load_deletes_no_node_of_the_users(desk, tmp_path):
    desk.write("1.jsonl", story("a", "Kenya"))
    desk.run("--min-link-score", 0)
    store = Ladybug(tmp_path)
    store.load(desk.export())
    store.connection.execute(
        "CREATE (:Entity {entity_id: 'mine'}), (:Entity {entity_id: 'Toyota'})"
    )
    for number, name in enumerate(["Toyota", "Beijing"], 2):
        desk.write(f"{number}.jsonl", story("a", name))
        desk.run("--min-link-score", 0)
        store.load(desk.export())
        assert (name, name) in store.graph()["entities"]
    assert [each for each, _ in store.graph()["entities"]] == ["Beijing", "Toyota", "mine"]


def test_a_window_moves_earlier_edges_to_a_merged_entity(desk, tmp_path):
    Path("kb.csv").write_text("id,name,same_as\nold,Acme,\n")
    desk.write("1.jsonl", story("a", "Acme"))
    desk.run("--kb", "kb.csv", "--min-link-score", 0)
    store = Ladybug(tmp_path)
    store.load(desk.export())
    Path("kb.csv").write_text("id,name,same_as\nnew,Acme,old\n")
    store.load(desk.export("--since", now()))
    assert store.graph()["entities"] == [("new", "Acme")]


def test_a_story_keeps_one_id_when_its_first_member_is_erased(desk, tmp_path):
    text = " ".join(f"Talks on plant {number} go on." for number in range(12))
    desk.write("1.jsonl", story("a", text), story("b", text + "More soon."))
    desk.run()
    store = Ladybug(tmp_path)
    store.load(desk.export())
    since = now()
    desk.erase("a")
    desk.write("2.jsonl", story("c", text + "Updated."))
    desk.run()
    store.load(desk.export("--since", since))
    assert store.query("MATCH (d:Document) RETURN count(*), count(DISTINCT d.story_id)") == [(2, 1)]
