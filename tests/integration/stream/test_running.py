import functools
import os
import signal
import time
import urllib.request

import psutil
from prometheus_client.parser import text_string_to_metric_families

from newslink.transforms.store import folder
from tests import crashes, outputs
from tests.integration.maven import free_ports
from tests.integration.stream_crashes import crash_trial


def scrape(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def listening(process):
    sockets = psutil.Process(process.pid).net_connections()
    return [tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN]


def terminate_itself():
    os.kill(os.getpid(), signal.SIGTERM)


def checkpoint_often():
    folder.COMMITS_A_CHECKPOINT = 3


def test_kills_and_a_dead_broker_lose_and_double_nothing(broker, tmp_path, tiny_flags):
    outcome = crash_trial(broker, tmp_path, tiny_flags, messages=300, kills=4, seed=3)
    assert (outcome.kills, outcome.outlived_broker) == (4, True)
    assert (outcome.records, outcome.lost, outcome.doubled) == (300, 0, 0)
    assert outcome.mentions > 0
    assert outcome.same_mentions_as_run


def test_a_live_stream_follows_its_topic_and_reports_on_it(broker, stream):
    [port] = free_ports(1)
    sent = stream.send(3)
    with stream.running("--metrics", port, "--batch-seconds", 0) as process:
        assert crashes.wait_for(lambda: len(stream.ids()) == 3, process), stream.log()
        assert listening(process) == [("127.0.0.1", port)]

        broker.admin.create_partitions({stream.topic: 3})
        broker.wait_for_partitions(stream.topic, 3)
        sent += stream.send(2, partition=2)
        broker.send(stream.topic, [b"not JSON"])
        latencies = ("newslink_latency_seconds_count",)
        assert crashes.wait_for(lambda: scrape(port)[latencies] == 6, process), stream.log()
        assert stream.ids() == sorted(sent)

        files = stream.files()
        time.sleep(1)
        assert stream.files() == files
        metrics = scrape(port)
        assert metrics["newslink_documents_total",] == 5
        assert metrics["newslink_mentions_total",] == outputs.mentions(stream.output).total()
        assert metrics["newslink_rejects_total", "bad_json"] == 1
        assert metrics["newslink_kafka_up",] == 1
        lags = [value for key, value in metrics.items() if key[0] == "newslink_lag_offsets"]
        assert lags == [0, 0, 0]

        broker.kill()
        try:
            assert crashes.wait_for(lambda: scrape(port)["newslink_kafka_up",] == 0, process)
            process.terminate()
            assert crashes.finish(process) == 0, stream.log()
        finally:
            broker.start()
    assert "5 documents" in stream.log()


def test_messages_wait_for_a_full_batch_and_show_as_lag(stream):
    [port] = free_ports(1)
    stream.send(1)
    with stream.running("--batch-seconds", 3600, "--batch-size", 4, "--metrics", port) as process:
        assert crashes.wait_for(lambda: len(stream.ids()) == 1, process), stream.log()
        stream.send(3)

        def lag():
            return sum(v for key, v in scrape(port).items() if key[0] == "newslink_lag_offsets")

        assert crashes.wait_for(lambda: lag() == 3, process)
        assert len(stream.ids()) == 1
        stream.send(1)
        assert crashes.wait_for(lambda: len(stream.ids()) == 5, process)


def test_sigterm_commits_the_batch_at_work_and_stops(stream):
    sent = stream.send(9)
    prepare = functools.partial(crashes.poison, 4, terminate_itself)
    with stream.running("--batch-size", 3, prepare=prepare) as process:
        assert crashes.finish(process) == 0, stream.log()
    assert stream.ids() == sent[:6]
    assert not list(stream.output.glob("_staging/*"))


def test_a_message_that_breaks_the_models_can_be_rejected(stream):
    sent = stream.send(3)
    prepare = functools.partial(crashes.poison, 1, functools.partial(divmod, 1, 0))
    culprit = f"kafka:{stream.topic}/0:1-1"
    assert f"--reject-range {culprit}" in stream.catch_up(status=1, prepare=prepare)
    stream.catch_up("--reject-range", culprit, prepare=prepare)
    assert stream.ids() == [sent[0], sent[2]]
    assert [row["position"] for row in stream.rejects()] == [1]


def test_state_stays_small_and_nothing_listens_unasked(stream):
    stream.send(12)
    with stream.running("--batch-size", 1, prepare=checkpoint_often) as process:
        assert crashes.wait_for(lambda: crashes.published(stream.output) == 13, process)
        assert listening(process) == []
        process.terminate()
        assert crashes.finish(process) == 0
    state = [path for path in stream.files() if path.suffix != ".parquet"]
    assert len(state) < 8
