"""Which records are versions of one article."""

from pathlib import Path

import pytest

from newslink.models.core.records import stable_id
from tests.pipeline.everyday.stories import NEW, OLD, story
from tests.pipeline.graph.export.test_stores import Ladybug
from tests.pipeline.store.test_erasure import traces
from tests.release.stored import newslink

TEXTS = ["Merkel spoke in Paris", "Rain falls on Kenya", "Toyota opens a plant", "北京今天下雪了"]


def write_numbered(desk, first=1, with_urls=True):
    for name, texts in (("a.jsonl", TEXTS[:2]), ("b.jsonl", TEXTS[2:])):
        records = [story(str(number), text) for number, text in enumerate(texts, first)]
        for number, record in enumerate(records if with_urls else ()):
            record["url"] = f"https://example.org/{name}/{number}"
        desk.write(name, *records)
    desk.run()


@pytest.mark.parametrize(("first", "with_urls"), [(1, True), (0, False)])
def test_unrelated_articles_with_one_row_number_stop_the_commands(desk, first, with_urls):
    write_numbered(desk, first, with_urls)
    refusals = [
        desk.export(status=2),
        desk.erase(str(first), status=2),
        newslink("report", "out", "--output", "report.html", status=2),
        newslink("query", "out", "FROM documents", status=2),
    ]
    for refusal in refusals:
        assert f"the id {first} " in refusal.err
        assert all(word in refusal.err for word in ("a.jsonl", "b.jsonl", "--ignore-ids"))
    assert traces(Path("out"), "Merkel spoke")
    assert len(desk.titles("--trust-ids")) == 2


def test_a_redo_without_the_ids_mends_the_folder_and_the_graph(desk, tmp_path):
    write_numbered(desk)
    store = Ladybug(tmp_path)
    store.load(desk.export("--trust-ids"))
    desk.run("--redo", "news", "--ignore-ids")
    store.load(desk.export())
    assert sorted(title for _, title in store.graph()["documents"]) == sorted(TEXTS)
    desk.erase("1", status=2)
    desk.erase(stable_id("url", "https://example.org/a.jsonl/0"))
    assert traces(Path("out"), "Merkel spoke") == []
    assert desk.titles() == sorted(TEXTS[1:])
    newslink("verify", "out")


def test_a_correction_stays_one_whatever_becomes_of_its_url_or_its_text(desk):
    ids = ["1", "2", "3", "4", "5", "6"]
    desk.write("1.jsonl", *(story(n, f"{OLD} {n}", url=f"https://a.org/{n}") for n in ids))
    desk.write("2.jsonl", story("1", NEW, url="https://b.org/1"))
    desk.write("3.jsonl", story("2", "Withdrawn", url="https://a.org/2"))
    desk.write("4.jsonl", story("6", "Rewritten", url="https://b.org/6"))
    desk.run()
    assert {NEW, "Withdrawn", "Rewritten"} < set(desk.titles())
    desk.erase("1")
    assert len(desk.titles()) == 5


def test_an_article_whose_derived_id_changes_is_not_doubled(desk, tmp_path):
    desk.write("a.jsonl", story(None, OLD, text="<p>Merkel <b>spoke</b>.</p>"))
    store = Ladybug(tmp_path)
    for flags in [(), ("--text-format", "html", "--redo", "news"), ("--redo", "news")]:
        desk.run(*flags)
        store.load(desk.export())
        assert store.graph()["documents"] == desk.exported("documents", "doc_id", "title")
        assert len(desk.exported("documents", "doc_id")) == 1


@pytest.mark.parametrize("erased", ["k1", stable_id("url", "https://example.org/1")])
def test_an_article_goes_on_under_an_id_whose_column_has_become_known(desk, erased):
    url = "https://example.org/1"
    desk.write("1.jsonl", story(None, OLD, url=url))
    desk.run()
    desk.write("2.jsonl", story(None, NEW, url=url, _id="k1"))
    desk.write("3.jsonl", story(None, "Merkel moved", url=f"{url}/moved", _id="k1"))
    desk.run()
    assert desk.titles() == ["Merkel moved"]
    assert desk.exported("deleted", "doc_id") == [stable_id("url", url)]
    desk.erase(erased)
    desk.run("--redo", "news")
    assert traces(Path("out"), "Merkel") == []
