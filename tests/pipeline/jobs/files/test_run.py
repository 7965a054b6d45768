import gzip
import json
import os
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from newslink.pipeline.jobs.files.display import progress_line
from newslink.pipeline.jobs.files.planner import FilePlanner
from tests import outputs
from tests.outputs import articles, rows, write_json_lines


def once_each(path, count):
    return {(str(Path(path).resolve()), position): 1 for position in range(count)}


def test_articles_in_tables_out(run):
    gold = {"id": "g", "lang": "en", "text": "Paris is in France.", "mentions": [{"start": 0}]}
    records = [*articles(6, null_every=3), gold, {"text": "", "title": "Kenya", "date": "3/4/2020"}]
    write_json_lines(Path("a.jsonl"), records)
    outcome = run("a.jsonl")
    assert outcome.status == 0
    assert "6 documents and 2 rejects" in outcome.out
    assert "1 ambiguous dates" in outcome.out
    assert outputs.positions("out") == once_each("a.jsonl", 8)
    outputs.check_view("out")
    documents = {row["record_id"]: row for row in rows("out", "documents")}
    mentions = rows("out", "mentions")
    assert len({row["mention_id"] for row in mentions}) == len(mentions) > 0
    for row in mentions:
        field = documents[row["record_id"]][row["field"]]
        assert field[row["start_char"] : row["end_char"]] == row["surface"]
    [summary] = [json.loads(path.read_text()) for path in Path("out/_runs").iterdir()]
    assert (summary["status"], summary["mentions"]) == ("done", len(mentions))
    assert summary["rejects_by_reason"] == {"no_text": 2}
    assert {"load", "read", "chunk", "recognize", "link", "write"} < summary["seconds"].keys()


def test_a_hive_folder_of_files_that_differ(run):
    Path("in/lang=zh").mkdir(parents=True)
    Path("in/_SUCCESS").touch()
    Path("in/empty.parquet").touch()
    Path("in/header.csv").write_text("id,text\n")
    pq.write_table(pa.table({"ID": [1], "body": ["2020"]}), "in/lang=zh/a.parquet")
    write_json_lines(Path("in/lang=en/b.jsonl"), [{"id": "b", "text": "2020", "desk": "world"}])
    assert run("in", "--keep-column", "desk", "--no-store-text").status == 0
    assert [
        tuple(row.values()) for row in rows("out", "documents", ["doc_id", "lang", "extra"])
    ] == [
        ("b", "en", [("desk", "world")]),
        ("1", "zh", [("desk", None)]),
    ]
    assert rows("out", "documents", ["text"]) == [{"text": None}] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.csv"], "gone.csv: no such file"),
        (["--text-column", "story"], "no column named story; its columns are id, lang, text"),
        (["--id-column", "key"], "no column named key"),
        (["--keep-column", "desk"], "column named desk"),
        (["--redo", "b*"], "names none of the input"),
        (["--reject-range", "b.jsonl:1"], "names none of the input"),
        (["--reject-range", "a.jsonl"], "SOURCE:FIRST-LAST"),
        (["--date-format", "DD/MM/YYYY"], "strptime"),
        (["--runner", "nothing"], "cannot use --runner"),
        (["--kb", "gone"], "gone"),
        (["--", "--workerz=2"], "Beam has no option --workerz"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(run, arguments, cause):
    write_json_lines(Path("a.jsonl"), articles(1))
    outcome = run("a.jsonl", *arguments)
    assert (outcome.status, len(outcome.err.splitlines())) == (2, 1)
    assert cause in outcome.err
    assert not Path("out").exists()


def test_limits_unit_sizes_and_paths_never_double_or_skip_a_row(run):
    write_json_lines(Path("in/a.jsonl"), articles(10, null_every=4))
    pq.write_table(pa.Table.from_pylist(list(articles(7, seed=1))), "in/b.parquet")
    Path("link").symlink_to("in")
    assert run("in", "--limit", 3, "--json").summary["records"] == 3
    assert run("link/*", "--limit", 7, "--unit-rows", 2, "--json").summary["records"] == 7
    assert run(Path("in").resolve(), "--limit", 2, "--json").summary["records"] == 2
    assert run("in", "in/b.parquet", "--json", "--", "--job_name=x").summary["records"] == 5
    assert "No new records" in run("in").out
    assert outputs.positions("out") == once_each("in/a.jsonl", 10) | once_each("in/b.parquet", 7)
    run("in", output="at-once")
    assert outputs.mentions("out") == outputs.mentions("at-once")
    assert rows("out", "mentions", ["mention_id"]) == rows("at-once", "mentions", ["mention_id"])


def test_new_files_are_added_and_a_touched_one_is_not_changed(run):
    write_json_lines(Path("in/a.jsonl"), articles(2))
    Path("in/b.jsonl").touch()
    run("in")
    os.utime("in/a.jsonl", (0, 0))
    write_json_lines(Path("in/b.jsonl"), articles(3, seed=1))
    summary = run("in", "--json").summary
    assert (summary["records"], summary["files_done_before"]) == (3, 1)


def test_a_changed_file_waits_for_a_redo_and_holds_up_no_other(run):
    path = write_json_lines(Path("in/a.jsonl"), articles(3))
    write_json_lines(Path("in/b.jsonl"), articles(2, seed=1))
    run("in")
    path.write_text(path.read_text().replace("day 1", "day 9"))
    write_json_lines(Path("in/c.jsonl"), articles(4, seed=2))
    outcome = run("in", "--json")
    assert (outcome.status, outcome.summary["records"]) == (1, 4)
    assert "a.jsonl: it has changed" in outcome.err
    assert run("in", "--redo", "a.*", "--json").summary["records"] == 3
    outputs.check_view("out")
    readings = [row for row in rows("out", "documents") if row["doc_id"] == "0-1"]
    assert max(readings, key=lambda row: row["processed_at"])["text"].endswith("day 9.")
    assert "No new records" in run("in").out


def test_a_redo_that_was_cut_off_carries_on(run):
    write_json_lines(Path("in/a.jsonl"), articles(3))
    write_json_lines(Path("in/b.jsonl"), articles(3, seed=1))
    run("in")
    run("in", "--redo", "in", "--limit", 4)
    assert run("in", "--redo", "in", "--json").summary["records"] == 2
    assert Counter(outputs.positions("out").values()) == {2: 6}
    assert run("in", "--redo", "in/b.jsonl", "--json").summary["records"] == 3


def test_a_job_goes_on_with_a_new_kb(run):
    write_json_lines(Path("a.jsonl"), articles(2))
    run("a.jsonl", "--limit", 1)
    write_json_lines(Path("kb.jsonl"), [{"id": "Paris", "name": "Paris"}])
    assert run("a.jsonl", "--kb", "kb.jsonl").status == 0
    assert len({row["kb_version"] for row in rows("out", "documents")}) == 2


def test_the_later_of_two_versions_in_a_batch_is_current(run):
    write_json_lines(Path("1.jsonl"), [{"id": "x", "text": "a"}, {"id": "y", "text": "old"}])
    write_json_lines(Path("2.jsonl"), [{"id": "y", "text": "new"}])
    run("*.jsonl")
    current = max(rows("out", "documents"), key=lambda row: (row["processed_at"], row["position"]))
    assert current["text"] == "new"


def test_a_truncated_file_is_named_every_time_and_the_others_are_finished(run):
    whole = write_json_lines(Path("whole"), articles(2)).read_bytes()
    write_json_lines(Path("in/c.jsonl"), articles(2, seed=1))
    Path("in/a.jsonl").write_bytes(whole[:-5])
    Path("in/b.jsonl.gz").write_bytes(gzip.compress(whole)[:30])
    for _ in range(2):
        outcome = run("in", "--json")
        assert outcome.status == 1
        assert "a.jsonl, line 2: truncated" in outcome.err
        assert len(outcome.summary["files_unreadable"]) == 2
        assert outputs.positions("out") == once_each("in/a.jsonl", 1) | once_each("in/c.jsonl", 2)


def test_a_file_that_changes_under_the_job_is_given_up(run, monkeypatch):
    path = write_json_lines(Path("a.jsonl"), articles(6))
    monkeypatch.setattr(FilePlanner, "committed", lambda *_: write_json_lines(path, articles(9)))
    outcome = run(path, "--unit-rows", 2)
    # The second batch had been read by the time that the first was committed.
    assert outcome.status == 1
    assert "changed while the job was running" in outcome.err
    assert outputs.positions("out") == once_each(path, 4)


def test_too_many_rejects(run):
    write_json_lines(Path("a.jsonl"), articles(4, null_every=2))
    assert run("a.jsonl").status == 0
    outcome = run("a.jsonl", "--max-reject-rate", 0.4, output="strict")
    assert outcome.status == 1
    assert "50% of the records were rejected" in outcome.err


def test_progress(run, monkeypatch):
    estimates = []
    monkeypatch.setattr(
        FilePlanner, "committed", lambda planner, *_: estimates.append(planner.expected_records())
    )
    for name in "ab":
        pq.write_table(pa.table({"text": [""] * 640}), f"{name}.parquet")
    run("*.parquet", "--limit", 64)
    run("*.parquet", "--unit-rows", 320)
    assert estimates[0] == 64
    assert estimates[1:] == pytest.approx([1216] * len(estimates[1:]), rel=0.1)
    assert estimates[-1] == 1216
    assert progress_line(100, 1600, 4) == "100 of about 1,600 records, 25.0 a second, 0:01:00 left"
