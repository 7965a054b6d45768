"""Whole jobs made of the public transforms. Kafka is among the stream's tests."""

import json
import subprocess
import sys

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.runner import PipelineRunner
from apache_beam.testing.test_stream import TestStream as ScriptedStream
from apache_beam.transforms.window import TimestampedValue

from newslink.models import UserError
from newslink.pipeline.cli import build_app
from newslink.transforms import AnnotateEntities, InputOptions, ReadArticles, WriteTables
from newslink.transforms.sources.kafka.transform import parse_record
from newslink.transforms.sources.kafka.units import MessageParser
from tests import outputs


def local_pipeline():
    return beam.Pipeline(FnApiRunner(), PipelineOptions([]))


@pytest.fixture
def news(tmp_path):
    folder = tmp_path / "news"
    outputs.write_json_lines(folder / "a.jsonl", outputs.articles(300, null_every=50))
    table = pa.Table.from_pylist(list(outputs.articles(25, seed=1, null_every=10)))
    pq.write_table(table, folder / "b.parquet", row_group_size=10)
    (folder / "c.csv").write_text("id,text\n0-0,Kenya in a later version\n")
    return folder


def test_files_give_the_rows_of_run_and_beam_counts_them(news, tmp_path, tiny_options, tiny_flags):
    pipeline = local_pipeline()
    out = tmp_path / "out"
    _ = pipeline | ReadArticles([news]) | AnnotateEntities(tiny_options) | WriteTables(out)
    result = pipeline.run()
    result.wait_until_finish()
    command = ["run", str(news), "--output", str(tmp_path / "run"), *tiny_flags]
    build_app()(command, standalone_mode=False)

    assert outputs.contents(out) == outputs.contents(tmp_path / "run")
    assert not list(out.glob("_staging/*"))
    versions = [row for row in outputs.rows(out, "documents") if row["doc_id"] == "0-0"]
    assert max(versions, key=lambda row: row["processed_at"])["text"].endswith("later version")
    metrics = result.metrics().query()
    counters = {each.key.metric.name: each.result for each in metrics["counters"]}
    assert (counters["records_read"], counters["rejects_no_text"]) == (326, 8)
    assert counters["mentions"] == counters["rows_mentions"] == outputs.mentions(out).total() > 0
    assert {"recognize_ms", "link_ms"} < {each.key.metric.name for each in metrics["distributions"]}

    with pytest.raises(UserError, match="already holds rows"):
        _ = local_pipeline() | ReadArticles(news) | WriteTables(out)


def test_no_input_still_gives_tables(tmp_path, tiny_options):
    (tmp_path / "a.csv").write_text("id,text\n")
    with local_pipeline() as pipeline:
        articles = pipeline | ReadArticles(tmp_path / "a.csv")
        _ = articles | AnnotateEntities(tiny_options) | WriteTables(tmp_path / "out")
    assert outputs.contents(tmp_path / "out") == {"documents": [], "mentions": [], "rejects": []}


def test_a_damaged_file_fails_the_job_and_publishes_nothing(news, tmp_path, tiny_options):
    (news / "d.jsonl").write_text('{"text": "Paris"}\n{"text": "cut sh')
    with pytest.raises(Exception, match=r"d\.jsonl, line 2: truncated"), local_pipeline() as p:
        _ = p | ReadArticles(news) | AnnotateEntities(tiny_options) | WriteTables(tmp_path / "out")
    assert not list(tmp_path.glob("out/**/*.parquet"))


def test_a_wrong_column_is_named_when_the_pipeline_is_built(news):
    with pytest.raises(UserError, match="no column named story"):
        _ = local_pipeline() | ReadArticles(news, InputOptions(text_column="story"))


def test_a_stream_is_written_window_by_window(tmp_path, tiny_options):
    values = [json.dumps(article).encode() for article in outputs.articles(3)] + [None]
    names = []
    # The second time is a retry of every window.
    for _ in range(2):
        messages = ScriptedStream()
        for offset, value in enumerate(values):
            place = {"topic": "news", "partition": 0, "offset": offset}
            message = beam.Row(**place, key=b"key", value=value, headers=None)
            messages.add_elements([TimestampedValue(message, 40 * offset)])
        messages.advance_watermark_to_infinity()
        with beam.Pipeline("BundleBasedDirectRunner", PipelineOptions([], streaming=True)) as p:
            parse = beam.Map(parse_record, MessageParser(InputOptions(), id_from_key=False))
            results = p | messages | parse | AnnotateEntities(tiny_options)
            _ = results | WriteTables(tmp_path, append=True, window_seconds=60)
        names.append(sorted(tmp_path.glob(f"documents/part-{'?' * 32}.parquet")))

    assert outputs.positions(tmp_path) == {("kafka:news/0", offset): 1 for offset in range(4)}
    assert len(names[0]) == 2
    assert names[1] == names[0]


def test_on_a_cluster_only_the_device_steps_ask_for_a_gpu(news, tmp_path):
    pipeline = beam.Pipeline(PipelineRunner(), PipelineOptions([]))
    annotate = AnnotateEntities(accelerator="type:nvidia-l4;count:1")
    _ = pipeline | ReadArticles(news) | annotate | WriteTables(tmp_path / "out")
    components = pipeline.to_runner_api().components
    with_gpu = {
        transform.unique_name.rpartition("/")[2]
        for transform in components.transforms.values()
        if "beam:resources:accelerator:v1"
        in components.environments[transform.environment_id].resource_hints
    }
    assert with_gpu == {"RecognizeEntities", "LinkEntities"}


def test_without_an_accelerator_no_hint_splits_the_pipeline(news):
    pipeline = beam.Pipeline(PipelineRunner(), PipelineOptions([]))
    _ = pipeline | ReadArticles(news) | AnnotateEntities()
    [environment] = pipeline.to_runner_api().components.environments.values()
    assert not environment.resource_hints


def test_importing_the_library_changes_no_logger():
    program = """
import logging
from newslink.models import *
from newslink.models.kb import *
from newslink.transforms import *
root = logging.root
assert (root.handlers, root.filters, root.level) == ([], [], logging.WARNING)
assert not logging.getLogger("kafka").level and logging.getLogger("kafka").propagate
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
