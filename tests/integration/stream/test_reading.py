import json
import time
from collections import Counter
from datetime import UTC, datetime

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from kafka import TopicPartition

from newslink.models.formats.json_lines import MAX_NESTING
from newslink.models.formats.lines import MAX_RECORD_SIZE
from newslink.pipeline.store.compaction import compact
from newslink.transforms import AnnotateEntities, ReadKafkaArticles, WriteTables
from newslink.transforms.sources.kafka import transform
from tests import crashes, outputs
from tests.integration.stream_crashes import as_messages

ARTICLE = b'{"id": "%s", "lang": "en", "text": "Angela Merkel is in Paris."}'


def test_topics_in_every_codec_are_read_once(broker, stream):
    other = broker.create_topic()
    sent = stream.send(2, topic=other)
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        sent += stream.send(20, partition=1, compression_type=codec, linger_ms=50)
    stream.catch_up("--topic", other, "--group", stream.topic, "--batch-size", 30)
    assert stream.ids() == sorted(sent)
    commits = Counter(row["commit_seq"] for row in outputs.rows(stream.output, "documents"))
    assert sorted(commits.values()) == [22, 30, 30]
    assert broker.group_offsets(stream.topic) == {
        TopicPartition(stream.topic, 0): 0,
        TopicPartition(stream.topic, 1): 80,
        TopicPartition(other, 0): 2,
    }

    sent += stream.send(3, partition=1)
    stream.catch_up("--topic", other, "--group", "another-group")
    assert stream.ids() == sorted(sent)


def test_bad_messages_are_rejects_that_say_where_they_were(broker, stream):
    messages = {
        "tombstone": None,
        "bad_json": b'{"text": "cut sh',
        "bad_encoding": '{"text": "北京"}'.encode("gbk"),
        "too_deep": b'{"text": "a", "b": %s}' % (b"[" * MAX_NESTING + b"]" * MAX_NESTING),
        "no_text": b'{"title": "Only a title"}',
        "too_large": json.dumps({"text": "a", "html": "x" * MAX_RECORD_SIZE}).encode(),
    }
    broker.send(stream.topic, [*messages.values(), ARTICLE % b"good"], partition=1)
    log = stream.catch_up()
    found = [(row["source"], row["position"], row["reason"]) for row in stream.rejects()]
    source = f"kafka:{stream.topic}/1"
    assert sorted(found) == [(source, offset, reason) for offset, reason in enumerate(messages)]
    assert stream.ids() == ["good"]
    assert "first reject for too_large" in log


def test_a_message_is_read_as_a_files_record_is(broker, stream):
    article = {"_id": {"$oid": "6"}, "fields": {"正文": ["北京", "上海"]}, "when": "2024-03-05"}
    broker.send(stream.topic, [json.dumps(article, ensure_ascii=False).encode("gbk")])
    assert "their column when holds one" in stream.catch_up("--encoding", "gbk")
    rows = outputs.rows(stream.output, "documents", ["doc_id", "text"])
    assert rows == [{"doc_id": "6", "text": "北京\n\n上海"}]


def test_large_messages_make_small_batches(broker, stream):
    large = json.dumps({"lang": "en", "text": "Paris", "html": "x" * 1_100_000}).encode()
    broker.send(stream.topic, [large] * 20, compression_type="zstd")
    stream.catch_up()
    commits = Counter(row["commit_seq"] for row in outputs.rows(stream.output, "documents"))
    assert commits.total() == 20
    assert max(commits.values()) < 16


def test_only_committed_transactions_are_read(broker, stream):
    with broker.producer(transactional_id=stream.topic) as producer:
        producer.init_transactions()

        def begin(name):
            producer.begin_transaction()
            producer.send(stream.topic, ARTICLE % name, partition=0).get(timeout=60)

        def settle(end, offset):
            end()
            # The broker writes the marker a moment after it has answered.
            while broker.stable_offset(TopicPartition(stream.topic, 0)) < offset:
                time.sleep(0.05)

        begin(b"aborted")
        settle(producer.abort_transaction, 2)
        begin(b"committed")
        settle(producer.commit_transaction, 4)
        begin(b"open")
        stream.catch_up()
        assert stream.ids() == ["committed"]

        tables = sorted(stream.output.glob("*/*.parquet"))
        settle(producer.abort_transaction, 6)
    stream.catch_up("--group", stream.topic)
    assert sorted(stream.output.glob("*/*.parquet")) == tables
    assert broker.group_offsets(stream.topic)[TopicPartition(stream.topic, 0)] == 6


def test_the_key_is_the_id_on_request(broker, stream):
    with broker.producer() as producer:
        for key in (b"from-key", b"\x00\xfe", b"\x00\xff", None):
            producer.send(stream.topic, ARTICLE % b"from-value", key=key).get(timeout=60)
    stream.catch_up("--id-from-key")
    assert stream.ids() == ["\x00\\xfe", "\x00\\xff", "from-key", "from-value"]


def test_latest_is_fixed_at_the_first_start(broker, stream):
    stream.send(2)
    stream.catch_up("--start", "latest")
    broker.admin.create_partitions({stream.topic: 3})
    broker.wait_for_partitions(stream.topic, 3)
    later = [*stream.send(1), *stream.send(1, partition=1), *stream.send(1, partition=2)]
    stream.catch_up("--start", "latest")
    assert stream.ids() == sorted(later)


def test_start_at_a_time(broker, stream):
    now = int(time.time())
    with broker.producer() as producer:
        for name, partition, age in ((b"old", 0, 300), (b"new", 0, 100), (b"alone", 1, 300)):
            sent_at = (now - age) * 1000
            producer.send(stream.topic, ARTICLE % name, partition=partition, timestamp_ms=sent_at)
        producer.flush()
    stream.catch_up("--start", datetime.fromtimestamp(now - 200, UTC).isoformat())
    assert stream.ids() == ["new"]


def test_a_stream_goes_on_in_its_compacted_folder(stream, tmp_path):
    sent = stream.send(4)
    stream.catch_up("--batch-size", 1)
    compact([stream.output], tmp_path / "compacted")
    stream.output = tmp_path / "compacted"
    sent += stream.send(2)
    stream.catch_up()
    assert stream.ids() == sorted(sent)


def test_dask_workers_share_a_batch(stream):
    sent = stream.send(12)
    stream.catch_up("--workers", 2)
    assert stream.ids() == sorted(sent)
    outputs.check_view(stream.output)


def test_a_bounded_pipeline_gives_the_rows_of_stream_and_the_mentions_of_run(
    broker, stream, tmp_path, tiny_options, tiny_flags, monkeypatch
):
    monkeypatch.setattr(transform, "_OFFSETS_A_TASK", 8)
    articles = list(outputs.articles(30, null_every=7))
    broker.send(stream.topic, as_messages(articles[:20]), partition=0)
    with broker.producer(transactional_id=stream.topic) as producer:
        producer.init_transactions()
        for values, end in (
            ([ARTICLE % b"aborted"], producer.abort_transaction),
            (as_messages(articles[20:]), producer.commit_transaction),
        ):
            producer.begin_transaction()
            for value in values:
                producer.send(stream.topic, value, partition=1).get(timeout=60)
            end()
    while broker.stable_offset(TopicPartition(stream.topic, 1)) < 13:
        time.sleep(0.05)

    with beam.Pipeline(FnApiRunner(), PipelineOptions([])) as pipeline:
        _ = (
            pipeline
            | ReadKafkaArticles(broker.address, [stream.topic], bounded=True)
            | AnnotateEntities(tiny_options)
            | WriteTables(tmp_path / "beam")
        )

    stream.catch_up()
    assert outputs.contents(tmp_path / "beam") == outputs.contents(stream.output)
    file = outputs.write_json_lines(tmp_path / "a.jsonl", articles)
    run = crashes.start(["run", file, "--output", tmp_path / "run", *tiny_flags])
    assert crashes.finish(run) == 0
    assert outputs.mentions(tmp_path / "beam") == outputs.mentions(tmp_path / "run") != {}
    assert outputs.positions(tmp_path / "beam").total() == len(articles)
