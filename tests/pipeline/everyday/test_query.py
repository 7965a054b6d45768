"""`newslink query` and `open_tables`."""

import csv
import re
from pathlib import Path

import pytest

from newslink.pipeline import open_tables
from newslink.pipeline.store.upkeep import Upkeep
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.store.folder import OutputFolder
from tests import outputs
from tests.pipeline.everyday.stories import NEW, OLD, story
from tests.pipeline.store.test_folder import commit_two
from tests.release.stored import newslink


def test_it_sees_each_article_once_in_its_current_version(desk):
    desk.write("1.jsonl", story("a1", OLD), story("a1", NEW), story("b", "北京", lang="zh"))
    desk.run()
    newslink("relink", "out", "--stale", "--min-link-score", 0.2)
    printed = newslink("query", "out", "SELECT title, doc_id FROM documents ORDER BY doc_id").out
    assert printed.splitlines() == [f"{'title':28}  doc_id", f"{NEW}  a1", f"{'北京':26}  b"]
    with open_tables("out") as tables:
        for name, schema in TABLES.items():
            assert tables.table(name).columns == schema.names
        names = tables.sql("SELECT surface FROM mentions WHERE field = 'text' AND doc_id = 'a1'")
        assert sorted(names.fetchall()) == [("Beijing",), ("Merkel",)]


def test_upkeep_changes_nothing_under_a_reader(tmp_path):
    with OutputFolder(tmp_path) as folder:
        for start in range(0, 20, 2):
            commit_two(folder, start)
        upkeep = Upkeep(folder)
        with open_tables(tmp_path) as tables:
            commit_two(folder, 20)
            upkeep.step()
            assert tables.sql("SELECT count(*) FROM mentions").fetchall() == [(10,)]
        assert upkeep.step()


def test_text_stays_text_on_a_terminal_and_in_a_spreadsheet(desk):
    titles = ["=1+1", " @SUM(A1)", "-2", "\x1b[2J[red]x", 'a "b",\nc']
    desk.write("1.jsonl", *(story(f"a{n}", title) for n, title in enumerate(titles)))
    desk.run()
    query = 'SELECT title, -position AS "=n", processed_at FROM documents ORDER BY position;'
    printed = newslink("query", "out", query, "--max-rows", 4).out
    assert "\x1b" not in printed
    assert "[red]x" in printed
    assert "more than these 4 rows" in printed
    newslink("query", "out", query, "--output", "rows.csv")
    with Path("rows.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[1] == "'=n"
    assert [row[0] for row in rows] == ["'=1+1", "' @SUM(A1)", "'-2", *titles[3:]]
    assert rows[1][1] == "-1"
    assert [row[0] for row in desk.query(query)] == titles


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["SELEC 1"], "syntax error"),
        (["SELECT titel FROM documents"], "titel"),
        (["SELECT 'x'::INTEGER", "--output", "rows.csv"], "Could not convert"),
        (["DROP VIEW documents"], "must be a query"),
        ([""], "must be a query"),
        (["SELECT 1", "--output", "rows.xlsx"], ".csv or .parquet"),
        (["SELECT 1", "--output", "out/documents/rows.parquet"], "outside the table"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(desk, arguments, cause):
    with OutputFolder("out"):
        pass
    [line] = newslink("query", "out", *arguments, status=2).err.splitlines()
    assert cause in line
    assert sorted(map(str, Path().iterdir())) == ["out", "tmp"]
    assert not list(Path("tmp").iterdir())


def test_the_manuals_queries_run(desk, pytestconfig):
    desk.write("1.jsonl", *outputs.articles(3, null_every=3))
    desk.run()
    root = pytestconfig.rootpath
    manual = "".join(page.read_text() for page in (root / "README.md", *root.glob("docs/*.md")))
    queries = re.findall(r'^newslink query [^"\n]*"([^"]+)"', manual, re.MULTILINE)
    assert queries
    for query in queries:
        newslink("query", "out", query)
