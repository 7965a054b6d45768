"""Runs the demo on tiny models: a real job, then its report, export and graph."""

import html
import re
import shutil
import subprocess
import sys
from pathlib import Path

import ladybug

from newslink.models.kb import KnowledgeBase, build_kb
from tests.outputs import rows

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_demo_graph_and_report_match_the_tables(tmp_path, tiny_flags):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    demo = tmp_path / "out/demo"
    demo.mkdir(parents=True)
    (demo / "graph.lbug").write_text("left by an earlier run")
    command = [sys.executable, tmp_path / "examples/demo.py", *tiny_flags]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

    documents, mentions = rows(demo / "tables", "documents"), rows(demo / "tables", "mentions")
    entities = {mention["entity_id"] or mention["nil_id"] for mention in mentions}
    assert documents[0]["title"] in result.stdout
    with ladybug.Database(str(demo / "graph.lbug")) as database:
        counts = ladybug.Connection(database).execute(
            "MATCH (d:Document) OPTIONAL MATCH (d)-[m:MENTIONS]->(e:Entity) "
            "RETURN count(DISTINCT d.doc_id), count(DISTINCT e.entity_id), sum(m.count)"
        )
        assert counts.get_all() == [[len(documents), len(entities), len(mentions)]]

    page = (demo / "report.html").read_text()
    pasted = html.unescape(re.search(r"<textarea.*?>(.*)</textarea>", page, re.DOTALL)[1])
    (tmp_path / "new.jsonl").write_text(pasted)
    build_kb([str(tmp_path / "new.jsonl")], tmp_path / "kb")
    kb = KnowledgeBase.open(tmp_path / "kb")
    assert any(kb.get(f"new:{mention['surface']}") for mention in mentions if mention["nil_id"])
