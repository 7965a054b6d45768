"""What commit ada60d0 stored opens whole, and is upgraded. `make_format_2.py` made the archive."""

import gzip
import itertools
import json
import shutil
import tarfile
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from newslink.models.core.records import stable_id
from newslink.pipeline import open_tables
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.store.folder import OutputFolder
from tests import crashes, outputs
from tests.pipeline.graph.export.test_stores import Ladybug, Oxigraph
from tests.pipeline.store.test_erasure import traces
from tests.release import stored
from tests.release.stored import model_flags, newslink

CORRECTED = "Merkel met Toyota in Beijing"


@pytest.fixture
def old(root, monkeypatch):
    with tarfile.open(Path(__file__).with_name("format-2.tar.xz")) as archive:
        archive.extractall(root, filter="data")
    monkeypatch.chdir(folder := root / "format-2")
    stored.replace_text(folder, str(stored.MADE_IN), str(root))
    for path in folder.glob("exports/*/load.cypher"):
        path.write_text(path.read_text().replace(str(stored.MADE_IN), str(root)))
    for path in (path for table in TABLES for path in folder.glob(f"*/{table}/*.parquet")):
        stored.relocate_sources(path, root)
    return folder


def run(old, name, *flags):
    command = ["run", "news", "--output", name, "--max-reject-rate", 1, "--json"]
    return json.loads(newslink(*command, *model_flags(old.parent), *flags).out)


def current(name):
    with open_tables(name) as tables:
        tables.sql("SELECT doc_id FROM rejects").fetchall()
        counts = "SELECT count(*), (SELECT sum(n_mentions) FROM documents) FROM mentions"
        assert len(set(tables.sql(counts).fetchall()[0])) == 1
        found = tables.sql("SELECT doc_id, text FROM documents").fetchall()
    assert len(dict(found)) == len(found)
    return dict(found)


@pytest.mark.parametrize(
    ("name", "left"), [("finished", 0), ("killed-erase", 0), ("half", 5), ("redone", 0)]
)
def test_a_folder_goes_on_and_one_plain_query_reads_old_and_new_files(old, name, left):
    before = current(name)
    Path("news/day4.jsonl").write_text('{"id": "d", "text": "Paris"}\n{"id": "e", "text": null}\n')
    assert run(old, name)["records"] == left + 2
    after = current(name)
    assert after["a1"] == CORRECTED
    assert after.keys() - {"gone"} == {"a1", "b", "c", "d"}
    assert ("gone" in after) == ("gone" in before) == (name in ("half", "redone"))
    for table, schema in TABLES.items():
        assert {tuple(pq.read_schema(p).names) for p in Path(name, table).iterdir()} == {
            tuple(schema.names)
        }
    rejects = (
        duckdb.connect().sql(f"SELECT doc_id, detail FROM '{name}/rejects/*.parquet'").fetchall()
    )
    assert {"fr", "none", "e"} <= dict(rejects).keys()
    assert not any("doc_id" in detail for _, detail in rejects)
    newslink("verify", name)


@pytest.mark.parametrize("name", ["finished", "redone"])
def test_old_input_can_be_compressed_and_redone(old, name):
    path = Path("news/day1.jsonl")
    Path("news/day1.jsonl.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    assert run(old, name)["records"] == 0
    assert run(old, name, "--redo", "day1.*")["records"] == 6
    assert current(name)["a1"] == CORRECTED
    newslink("verify", name)


def test_erase_finds_the_rejects_that_had_no_column_for_their_id(old):
    ids = ["fr", "none", "x,y", stable_id("url", "https://example.org/broken")]
    names = ["Ysolde", "Xanthe", "Vashti", "Wystan"]
    assert all(traces(Path("finished"), name) for name in names)
    Path("ids.txt").write_text("\n".join(ids))
    newslink("erase", "finished", "--ids", "ids.txt")
    assert not any(traces(Path("finished"), name) for name in names)


def test_an_erasure_that_was_killed_is_reported(old):
    assert "erasure has not finished" in newslink("verify", "killed-erase", status=1).err


def test_an_upgrade_survives_a_kill_at_any_step(old, monkeypatch):
    before = outputs.positions("half")
    for step in itertools.count():
        live, wreck = shutil.copytree("half", f"live{step}"), Path(f"wreck{step}")
        with monkeypatch.context() as patches:
            crashes.on_step(
                step, lambda a=live, b=wreck: shutil.copytree(a, b), patch=patches.setattr
            )
            with OutputFolder(live):
                pass
        if not wreck.exists():
            break
        assert outputs.positions(wreck) == before
        with OutputFolder(wreck):
            pass
        assert [row["doc_id"] for row in outputs.rows(wreck, "rejects")] == ["fr", "none"]
    assert step >= 5


def test_a_job_asks_once_for_a_kb_that_the_folder_does_not_know(old):
    assert "--kb" in newslink("relink", "finished", "--stale", status=2).err
    run(old, "finished")
    assert json.loads(newslink("relink", "finished", "--stale", "--json").out)["documents"] == 3


@pytest.mark.parametrize("name", ["written", "doubled"])
def test_the_rows_of_write_tables_count_once(old, name):
    assert current(name)["a1"] == CORRECTED
    run(old, name)
    newslink("relink", name, "--stale", *model_flags(old.parent, "full"))
    newslink("export", name, "--format", "parquet", "--output", "graph")
    assert pq.read_table("graph/documents.parquet").num_rows == len(current(name)) == 4


@pytest.mark.parametrize("kind", [Ladybug, Oxigraph])
def test_a_graph_gets_back_the_correction_that_a_redo_had_undone(old, kind):
    store = kind(old)
    store.load(old / "exports" / kind.format)
    assert dict(store.graph()["documents"])["a1"] != CORRECTED
    described = (
        "SELECT ?d { [] s:description ?d }",
        "MATCH (e:Entity) RETURN coalesce(e.description, '')",
    )
    before = {each for each in store.query(described[kind is Ladybug]) if each[0]}
    newslink("export", "redone", "--format", kind.format, "--output", "today")
    store.load(old / "today")
    assert dict(store.graph()["documents"])["a1"] == CORRECTED
    assert before & set(store.query(described[kind is Ladybug]))
