"""The review loop, through the commands. The tiny models take each capitalized word for a name."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from newslink.models.kb import current_version
from tests.release.stored import newslink

LINKS = "SELECT doc_id, surface, entity_id FROM mentions ORDER BY doc_id, start_char"


@pytest.fixture
def reviewed(desk, tiny_options):
    shutil.copytree(tiny_options.kb, "kb")
    desk.write(
        "news.jsonl",
        {"id": "a", "text": "the Zed met in Paris and said Junk"},
        {"id": "b", "text": "in Paris the Zed said Toyota"},
        {"id": "007", "text": "=1+1 and Zed met Toyota;=2+2"},
    )
    desk.run("--kb", "kb")
    return desk


def sheet(path="sheet.csv"):
    newslink("review", "out", "--output", path)
    return list(csv.DictReader(io.StringIO(Path(path).read_text(encoding="utf-8-sig"))))


def apply(*rows, status=0, encoding="utf-8", delimiter=","):
    with Path("decided.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(
            file, [*{key: 0 for row in rows for key in row}], delimiter=delimiter
        )
        writer.writeheader()
        writer.writerows(rows)
    return newslink("review", "out", "--apply", "decided.csv", status=status)


def links(desk, name):
    return {doc: entity for doc, surface, entity in desk.query(LINKS) if surface == name}


def test_the_sheet_leads_with_the_commonest_unlinked_name_and_no_cell_can_run(reviewed):
    # Where it is typed as a person, one word is someone else in each article, so both texts recur.
    texts = ["the Zed met in Paris", "in Paris the Zed said Toyota"] * 2 + ["=1+1 and Ott;=2+2"]
    reviewed.write("more.jsonl", *({"id": f"0{n}", "text": one} for n, one in enumerate(texts)))
    reviewed.run()
    rows = sheet()
    assert (rows[0]["name"], rows[0]["decision"]) == ("Zed", "")
    assert int(rows[0]["articles"]) > 1
    [ott] = [row for row in rows if row["name"] == "Ott"]
    assert (ott["doc_id"], ott["evidence"]) == ("'04", "'=1+1 and Ott; =2+2")
    [doubtful] = [row for row in rows if row["name"] == "Paris"]
    assert doubtful["question"] == "doubtful link"
    assert "Paris [LOC, capital of France]" in doubtful["candidates"]


@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-8-sig", "delimiter": ";"}])
def test_decisions_change_the_graph_and_a_second_time_nothing(reviewed, saved):
    rows = {row["name"]: row for row in sheet()}
    decisions = {"Zed": "NEW", "Junk": " Ignore", "Paris": "paris, texas"}
    decided = [row | {"decision": decisions.get(name, "")} for name, row in rows.items()]
    decided.append({"name": "Toyota", "decision": "Wrong", "entity_id": "Toyota"})
    printed = apply(*decided, **saved).out
    assert "Zed: unlinked -> new:Zed (mentions: 3, articles: 3)" in printed
    after, version = reviewed.query(LINKS), current_version("kb")
    assert {row[1:] for row in after} == {
        ("Zed", "new:Zed"),
        ("Paris", "Paris, Texas"),
        ("Toyota", None),
    }
    files = sorted(Path("out/documents").iterdir())
    assert "were already in" in apply(*decided, **saved).out
    assert (sorted(Path("out/documents").iterdir()), current_version("kb")) == (files, version)
    assert [row["name"] for row in sheet("next.csv")] == ["Toyota"]
    assert "has decisions" in newslink("review", "out", "--output", "decided.csv", status=2).err


def test_decisions_hold_through_a_new_build_and_a_relink(reviewed, tiny_options):
    one = {"only_this_article": "Yes", "doc_id": "'007"}
    apply(
        {"name": "Zed", "decision": "new"},
        {"name": "Zed", "decision": "Beijing", **one},
        {"name": "Toyota", "decision": "wrong", "entity_id": "Toyota", **one},
    )
    newslink("kb", "pin", "kb", "Angela Merkel", "Junk")
    Path("more.csv").write_text("id,name\nmore,More\n")
    entities = Path(tiny_options.kb).with_name("entities.jsonl")
    newslink("kb", "build", entities, "more.csv", "--output", "kb")
    assert "Annotated 3 documents" in newslink("relink", "out", "--stale").out
    assert links(reviewed, "Zed") == {"a": "new:Zed", "b": "new:Zed", "007": "Beijing"}
    assert links(reviewed, "Toyota") == {"b": "Toyota", "007": None}
    assert links(reviewed, "Junk") == {"a": "Angela Merkel"}
    newslink("kb", "unpin", "kb", "Angela Merkel", "Junk")
    newslink("relink", "out", "--stale")
    assert links(reviewed, "Junk") == {"a": None}


def test_a_later_decision_takes_the_place_of_an_earlier_one(reviewed):
    apply({"name": "Junk", "decision": "ignore"})
    assert links(reviewed, "Junk") == {}
    apply({"name": "junk", "decision": "Toyota"})
    assert links(reviewed, "Junk") == {"a": "Toyota"}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"name": "Paris", "decision": "Pariss"}, "'Pariss' is not new, wrong, ignore or an id"),
        ({"name": "2-Sep", "decision": "new"}, "no article has the name '2-Sep'"),
        ({"name": "???", "decision": "new"}, "save the sheet as CSV in UTF-8"),
        ({"name": "ZED", "decision": "ignore"}, "row 2 decides otherwise"),
        ({"name": "Junk", "decision": "new", "only_this_article": "yes"}, "needs the article's"),
        ({"name": "Junk", "decision": "new", "only_this_article": "x", "doc_id": "b"}, "lacks"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_applied(reviewed, bad, message):
    version = current_version("kb")
    error = apply({"name": "Zed", "decision": "new"}, bad, status=2).err
    assert "decided.csv, row 3: " in error and message in error
    assert current_version("kb") == version


def test_a_shipped_kb_gets_a_layer_that_the_folder_remembers(desk):
    desk.write("news.jsonl", {"id": "a", "text": "the Zedd met"})
    desk.run("--kb", "starter")
    assert "your own layer over starter" in apply({"name": "Zedd", "decision": "new"}).out
    desk.write("more.jsonl", {"id": "b", "text": "in Zedd"})
    newslink("run", "news", "--output", "out")
    assert links(desk, "Zedd") == {"a": "new:Zedd", "b": "new:Zedd"}
    assert "new:Zedd" not in newslink("kb", "lookup", "Zedd", "--kb", "starter").out


@pytest.mark.parametrize(("decision", "is_merged"), [("Toyota", True), ("wrong", False)])
def test_a_look_alike_is_merged_or_told_apart(reviewed, decision, is_merged):
    Path("mine.csv").write_text("id,name,type\nmine,Toyota,ORG\n")
    newslink("kb", "add", "kb", "mine.csv")
    [row] = [row for row in sheet() if row["question"] == "look-alike"]
    assert (row["entity_id"], row["candidates"], row["articles"]) == ("mine", "Toyota [ORG]", "2")
    apply(row | {"decision": decision})
    assert "were already in" in apply(row | {"decision": decision}).out
    found = newslink("kb", "lookup", "Toyota", "--kb", "kb", "--json").out.splitlines()
    assert len(found) == (1 if is_merged else 2)
    assert "look-alike" not in [row["question"] for row in sheet("next.csv")]


def test_the_decided_articles_make_a_gold_file_whose_errors_are_listed(reviewed):
    assert "no stored article" in newslink("review", "out", "--gold", "g.jsonl", status=2).err
    apply({"name": "Junk", "decision": "Beijing"})
    newslink("review", "out", "--gold", "gold.jsonl")
    [gold] = map(json.loads, Path("gold.jsonl").read_text().splitlines())
    labels = [
        (gold["text"][m["start"] : m["end"]], m.get("entity_id", "?")) for m in gold["mentions"]
    ]
    assert labels == [("Zed", "?"), ("Paris", "?"), ("Junk", "Beijing")]
    printed = newslink("evaluate", "gold.jsonl", "--errors", *reviewed.flags).out
    assert "'a' 30-34 'Junk': not a candidate; expected Beijing, found none" in printed
