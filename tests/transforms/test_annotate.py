import threading

import apache_beam as beam
import pyarrow as pa
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing import test_stream
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms.window import FixedWindows, SlidingWindows, TimestampedValue

from newslink.models.annotator import Annotator, shared_annotator
from newslink.models.core.records import Document, Reject
from newslink.models.stages import DocumentWithCandidates
from newslink.transforms import AnnotateEntities, TableRows
from tests import outputs

DOCUMENTS = [
    Document(doc_id=article["id"], text=article["text"], position=position)
    for position, article in enumerate(outputs.articles(5))
]


def spans(result):
    return [(m.start_char, m.end_char, m.entity_id) for m in result.mentions]


def test_bounded_input_becomes_rows_of_our_schemas(tiny_options):
    french = Document(doc_id="fr", text="Bonjour", lang="fr", position=5)
    broken = Reject(source="", position=6, reason="bad_json", detail="")
    annotated = shared_annotator(tiny_options).annotate_documents(DOCUMENTS)
    expected = {
        ("documents", "doc_id"): [document.doc_id for document in DOCUMENTS],
        ("mentions", "surface"): [m.surface for result in annotated for m in result.mentions],
        ("rejects", "reason"): ["unsupported_language", "bad_json"],
    }
    assert expected["mentions", "surface"]
    with beam.Pipeline(FnApiRunner(), PipelineOptions([])) as pipeline:
        articles = pipeline | beam.Create([*DOCUMENTS, french, broken])
        results = articles | AnnotateEntities(tiny_options, batch_size=3)
        for (table, column), values in expected.items():
            to_rows = TableRows(table)
            found = (results | to_rows) | table >> beam.Map(stored, to_rows.schema, column)
            assert_that(found, equal_to(values), label=f"check {table}")


def stored(row, schema, column):
    assert list(row) == schema.names
    return pa.Table.from_pylist([row], schema)[column][0].as_py()


def placed(result, timestamp=beam.DoFn.TimestampParam, window=beam.DoFn.WindowParam):
    return result.document.doc_id, spans(result), int(timestamp), int(window.start)


@pytest.mark.parametrize(
    ("windows", "offsets"), [(FixedWindows(10), [0]), (SlidingWindows(20, 10), [0, -10])]
)
def test_a_stream_keeps_its_timestamps_and_windows(tiny_options, windows, offsets):
    times = [7, 1, 12, 25, 31]
    stamped = list(map(TimestampedValue, DOCUMENTS, times))
    stream = (
        test_stream.TestStream()
        .add_elements(stamped[:3])
        .advance_watermark_to(20)
        .add_elements(stamped[3:])
        .advance_watermark_to_infinity()
    )
    annotated = shared_annotator(tiny_options).annotate_documents(DOCUMENTS)
    expected = [
        (result.document.doc_id, spans(result), time, time // 10 * 10 + offset)
        for result, time in zip(annotated, times, strict=True)
        for offset in offsets
    ]
    with beam.Pipeline("BundleBasedDirectRunner", PipelineOptions([], streaming=True)) as pipeline:
        results = pipeline | stream | beam.WindowInto(windows) | AnnotateEntities(tiny_options)
        assert_that(results | beam.Map(placed), equal_to(expected))


def test_the_next_batch_is_chunked_while_the_recognizer_runs(tiny_options, monkeypatch):
    chunk, recognize = Annotator.chunk, Annotator.recognize
    second_is_chunked = threading.Event()

    def chunk_and_tell(self, items):
        if items[0].position == 1:
            second_is_chunked.set()
        return chunk(self, items)

    def wait_and_recognize(self, items):
        assert second_is_chunked.wait(120)
        return recognize(self, items)

    monkeypatch.setattr(Annotator, "chunk", chunk_and_tell)
    monkeypatch.setattr(Annotator, "recognize", wait_and_recognize)
    with beam.Pipeline(FnApiRunner(), PipelineOptions([])) as pipeline:
        articles = pipeline | beam.Create(DOCUMENTS, reshuffle=False)
        results = articles | AnnotateEntities(tiny_options, batch_size=1)
        assert_that(results | beam.Map(lambda one: one.document.position), equal_to(range(5)))


def test_an_unknown_table_is_refused_at_once():
    with pytest.raises(ValueError, match="mentions"):
        TableRows("entities")


def test_a_batch_is_not_encoded_between_steps_that_run_together(tiny_options, monkeypatch):
    def refuse(self, protocol):
        raise AssertionError("a batch with candidates was pickled")

    monkeypatch.setattr(DocumentWithCandidates, "__reduce_ex__", refuse, raising=False)
    with beam.Pipeline(FnApiRunner(), PipelineOptions([])) as pipeline:
        results = pipeline | beam.Create(DOCUMENTS) | AnnotateEntities(tiny_options)
        ids = results | beam.Map(lambda result: result.document.doc_id)
        assert_that(ids, equal_to([document.doc_id for document in DOCUMENTS]))
