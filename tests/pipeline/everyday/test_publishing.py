"""`WriteTables` and the commands, in one folder."""

import shutil
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from newslink.models.core.records import stable_id
from newslink.transforms import AnnotateEntities, InputOptions, ReadArticles, WriteTables
from newslink.transforms.sinks import tables
from tests import crashes, outputs
from tests.pipeline.everyday.stories import NEW, OLD, story
from tests.pipeline.store.test_erasure import SECRET, traces
from tests.release.stored import newslink


@pytest.fixture
def write_tables(tiny_options):
    def write_tables(inputs="news", output="out", options=None):
        with beam.Pipeline(FnApiRunner(), PipelineOptions([])) as pipeline:
            results = pipeline | ReadArticles(inputs, options) | AnnotateEntities(tiny_options)
            _ = results | WriteTables(output, append=True)

    return write_tables


@pytest.mark.parametrize("order", ["write run", "run write", "write write", "write compact run"])
def test_no_record_is_written_twice(desk, write_tables, order):
    def compact():
        newslink("compact", "out", "--output", "new")
        shutil.rmtree("out")
        Path("new").rename("out")

    desk.write("a.jsonl", *outputs.articles(5, null_every=5))
    for number, step in enumerate(order.split()):
        if step != "compact":
            desk.write(f"b{number}.jsonl", story("a1", NEW if number else OLD))
        {"write": write_tables, "run": desk.run, "compact": compact}[step]()
    assert sorted(outputs.positions("out").values()) == [1] * 7
    desk.export()
    assert ("a1", NEW) in desk.exported("documents", "doc_id", "title")
    newslink("verify", "out")


@pytest.mark.parametrize("place", ["disk", "bucket"])
def test_two_pipelines_at_once(desk, tmp_path, request, place):
    output = tmp_path / "out" if place == "disk" else request.getfixturevalue("bucket")
    path = desk.write("a.jsonl", *outputs.articles(5, null_every=5)).resolve()
    command = ["launch", "--runner", "DirectRunner", "--input", path, "--output", output]
    processes = [crashes.start([*command, *desk.flags], log=tmp_path / "log") for _ in range(2)]
    assert list(map(crashes.finish, processes)) == [0, 0], (tmp_path / "log").read_text()
    assert sorted(outputs.positions(output).values()) == [1] * 5
    newslink("verify", output)


def test_a_retry_gives_the_same_files(desk, write_tables, monkeypatch):
    publish, given = tables.append, []

    def twice(*arguments):
        given.extend([publish(*arguments), publish(*arguments)])
        return given[-1]

    monkeypatch.setattr(tables, "append", twice)
    desk.write("a.jsonl", *outputs.articles(5, null_every=5))
    write_tables()
    write_tables()
    found = sorted(str(path.resolve()) for path in Path("out").glob(f"*/part-{'?' * 32}.parquet"))
    assert len(found) == 3
    assert list(map(sorted, given)) == [found] * 4


@pytest.mark.parametrize("text_format", ["plain", "html"])
def test_it_knows_of_erasures_and_the_folder_learns_its_kb(desk, write_tables, text_format):
    text = f"<p>{SECRET} spoke.</p>"
    desk.write("a.jsonl", {"text": text}, {"id": "x", "title": SECRET}, story("b", "Toyota"))
    write_tables()
    desk.erase(stable_id("text", "", text), "x")
    write_tables(options=InputOptions(text_format=text_format))
    assert traces(Path("out")) == []
    assert sorted(outputs.positions("out").values()) == [1] * 3
    assert "No document needs it" in newslink("relink", "out", "--stale").out


def test_output_inside_the_input_is_not_news(desk, write_tables):
    desk.write("1.jsonl", story("a1", OLD))
    desk.run(output="news/out.old")
    for kind in ("parquet", "neo4j"):
        desk.export(folders=["news/out.old"], format=kind, output=f"news/{kind}")
    desk.write("2.jsonl", story("a1", NEW))
    desk.run()
    write_tables(output="written")
    assert outputs.positions("out").total() == outputs.positions("written").total() == 2
    desk.run(inputs="news/out.old/documents", output="meant")
    assert desk.titles(folders=["meant"]) == [OLD]
