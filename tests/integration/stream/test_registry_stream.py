import apache_beam as beam
import pytest
from apache_beam.testing.util import assert_that, equal_to
from kafka import TopicPartition

from newslink.pipeline.jobs.stream.group import default_group
from newslink.transforms import ReadKafkaArticles
from tests import crashes
from tests.schema_registry import ARTICLE, avro, framed, running_registry, schema_header
from tests.transforms.test_pipelines import local_pipeline


@pytest.fixture
def registry(broker, stream):
    """The topic has two articles in Avro."""
    with running_registry() as running:
        number = running.register("news-value", ARTICLE)
        articles = ({"id": name, "text": "Paris", "date": None} for name in "ab")
        broker.send(stream.topic, [framed(number, avro(ARTICLE, each)) for each in articles])
        yield running


def test_framed_messages_wait_for_their_registry(broker, stream, registry):
    assert "--schema-registry" in stream.catch_up(status=2)
    broker.send(stream.topic, [framed(99, b"junk")])
    registry.is_down = True
    flags = ["--schema-registry", registry.url, "--reject-range", f"kafka:{stream.topic}/0:2"]
    with stream.running("--until-caught-up", *flags) as process:
        assert crashes.wait_for(lambda: "waiting for it" in stream.log(), process)
        assert (stream.ids(), stream.rejects()) == ([], [])
        registry.is_down = False
        assert crashes.finish(process) == 0, stream.log()
    assert stream.ids() == ["a", "b"]
    assert [reject["position"] for reject in stream.rejects()] == [2]


def test_a_schema_in_a_header_is_read(broker, stream, registry):
    value = avro(ARTICLE, {"id": "c", "text": "Paris", "date": None})
    with broker.producer() as producer:
        producer.send(stream.topic, value, headers=[schema_header(1)]).get(timeout=60)
    stream.catch_up("--schema-registry", registry.url)
    assert stream.ids() == ["a", "b", "c"]


def test_a_topic_in_another_framing_stops_the_stream_uncommitted(broker, stream):
    broker.send(stream.topic, [b"\3\0" + b"\xab" * 30] * 25)
    assert "AWS Glue" in stream.catch_up(status=2)
    assert stream.rejects() == []
    log = stream.catch_up("--max-reject-rate", 1)
    assert len(stream.rejects()) == 25
    group = default_group(stream.output)
    assert group in log and group != default_group(stream.output.parent)
    assert broker.group_offsets(group)[TopicPartition(stream.topic, 0)] == 25


def test_the_transform_reads_avro(broker, stream, registry):
    read = ReadKafkaArticles(
        broker.address, stream.topic, bounded=True, schema_registry=registry.url
    )
    with local_pipeline() as pipeline:
        assert_that(pipeline | read | beam.Map(lambda each: each.doc_id), equal_to(["a", "b"]))
