"""`relink` and `erase`, on the output of `run`."""

import json
import shutil
from pathlib import Path

import duckdb
import pytest

from newslink.models.kb import add_entities
from newslink.pipeline.jobs.relink import job as relink_job
from newslink.pipeline.jobs.relink.name_pattern import name_pattern
from newslink.pipeline.store.verification import verify
from newslink.transforms.store.folder import OutputFolder
from tests import crashes, outputs
from tests.outputs import rows, write_json_lines
from tests.pipeline.store.test_erasure import traces
from tests.release.stored import newslink

NEWS = [
    {"id": "a", "text": "Acme rose in Paris.", "desk": "money", "url": "https://example.org/a"},
    {"id": "b", "text": "Paris is calm.", "title": "ACME's day", "date": "2026-01-02"},
    {"id": "c", "text": "Acmeology is a word."},
    {"id": "d", "text": "Acme was named here, before a correction."},
    {"id": "d", "text": "Toyota is meant."},
]


@pytest.fixture
def kb(run, tiny_options):
    """A KB that has gained an entity since out/ was written."""
    shutil.copytree(tiny_options.kb, "kb")
    write_json_lines(Path("a.jsonl"), [{"lang": "en", **each} for each in NEWS])
    assert "newslink relink" not in run("a.jsonl", "--kb", "kb", "--keep-column", "desk").out
    add_entities("kb", [str(write_json_lines(Path("new.jsonl"), [{"id": "A", "name": "Acme"}]))])
    return ["--kb", "kb"]


@pytest.fixture
def relink(tiny_flags):
    def relink(*flags, status=0):
        outcome = newslink("relink", "out", *tiny_flags, *flags, "--json", status=status)
        return outcome.err if status else json.loads(outcome.out)

    return relink


def test_only_current_documents_that_hold_the_name_get_a_new_version(kb, relink):
    assert relink(*kb, "--name", "Acme", "--since", "2999-01-01")["documents"] == 0
    assert relink(*kb, "--name", "Acme")["documents"] == 2
    documents = rows("out", "documents")
    changing = {"record_id", "commit_seq", "processed_at", "kb_version"}
    lasting = [{key: row[key] for key in row.keys() - changing} for row in documents]
    assert sorted(lasting[5:], key=lambda row: row["doc_id"]) == lasting[:2]
    found = [m for m in rows("out", "mentions") if m["surface"] == "Acme" and m["candidates"]]
    assert [(m["doc_id"], m["commit_seq"]) for m in found] == [("a", 2)]
    assert relink(*kb, "--name", "Acme")["documents"] == 0
    assert verify("out").problems == []


def test_run_tells_of_an_older_kb_until_nothing_is_stale(kb, relink, run):
    relink(*kb, "--name", "Acme")
    assert "newslink relink" in run("a.jsonl", *kb).out
    assert relink(*kb, "--stale")["documents"] == 2
    assert "newslink relink" not in run("a.jsonl", *kb).out


def test_going_back_to_the_first_kb_and_a_redo_double_no_record(kb, relink, run):
    assert [relink(*flags, "--stale")["documents"] for flags in (kb, (), kb)] == [4, 4, 4]
    assert run("a.jsonl", *kb, "--redo", "a.jsonl").status == 0
    assert (verify("out").records, verify("out").problems) == (22, [])


def test_a_relink_that_fails_goes_on_where_it_was(kb, relink, monkeypatch):
    monkeypatch.setattr(relink_job, "BATCH_ARTICLES", 1)
    monkeypatch.setattr(relink_job, "TASKS_A_WORKER", 1)
    with monkeypatch.context() as patches:
        crashes.poison(4, crashes.fill_disk, patches.setattr)
        assert "no space" in relink(*kb, "--stale", status=1)
    assert relink(*kb, "--stale")["documents"] == 1
    assert sorted(row["doc_id"] for row in rows("out", "documents")[5:]) == list("abcd")


def test_a_folder_of_the_release_learns_its_kbs_from_its_rows(kb, run):
    with OutputFolder("out") as folder:
        folder.state.kb_versions = None
        folder.check_tables(accept_missing=True)
    assert "newslink relink" in run("a.jsonl", *kb).out


def test_what_cannot_be_relinked_is_said(run, relink):
    write_json_lines(Path("a.jsonl"), outputs.articles(2))
    run("a.jsonl", "--no-store-text")
    assert relink("--stale", "--min-link-score", 0.9)["without_text"] == 2
    assert "--name NAME or --stale" in relink(status=2)
    assert "letters or digits" in relink("--name", "?!", status=2)


@pytest.mark.parametrize(
    ("name", "holding", "lacking"),
    [
        ("Société Générale", ["SOCIETE  GENERALE's", "Socie\u0301te\u0301-Générale"], ["Société"]),
        ("US Steel", ["(U.S. Steel)"], ["bus steel", "US Steelers"]),
        ("Strauss", ["Strauß."], ["Straus"]),
        ("AT&T", ["at&t,"], ["att"]),
        ("C++ (x.*)'", ["C++ x"], ["C x"]),
        ("臺北", ["在台北市", "臺北"], ["台南"]),
        ("比尔·盖茨", ["比爾蓋茲和比爾‧蓋茨"], ["比尔"]),
        ("Tesla", ["特斯拉Tesla公司"], ["Teslas"]),
    ],
)
def test_a_name_is_found_however_it_is_spelled(name, holding, lacking):
    query = "SELECT list(text) FROM unnest($texts) t(text) WHERE regexp_matches(text, $pattern)"
    found = duckdb.execute(query, {"texts": holding + lacking, "pattern": name_pattern([name])})
    assert found.fetchone()[0] == holding


def test_a_redo_or_a_new_file_does_not_bring_back_what_was_erased(run):
    story = [
        {"id": "x", "lang": "en", "text": "Zebediah spoke."},
        {"id": "x", "title": "Zebediah", "text": None},
        {"id": "x", "lang": "fr", "text": "Zebediah a parlé."},
        {"id": "x", "lang": "en", "text": "Zebediah", "url": "u" * 100_000},
        {"title": "Zebediah " * 1000, "text": None, "id": "x"},
    ]
    write_json_lines(Path("in/a.jsonl"), [*story, *outputs.articles(5)])
    assert run("in").status == 0
    Path("ids").write_text("x\n")
    newslink("erase", "out", "--ids", "ids")
    assert traces(Path("out")) == []
    write_json_lines(Path("in/b.jsonl"), story)
    outcome = run("in", "--redo", "a.jsonl", "--json")
    assert (outcome.status, outcome.summary["rejects_by_reason"]) == (0, {"erased": 10})
    assert traces(Path("out")) == []
    assert verify("out").problems == []
