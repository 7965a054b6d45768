"""A stream's folder from release 0.1.0 goes on, with the release's metrics and summary."""

import json

from tests import crashes
from tests.integration.maven import free_ports
from tests.release import contract, stored


def test_a_stream_goes_on_to_the_rows_of_the_release(broker, tmp_path):
    root, log, recorded = stored.unpack(tmp_path), tmp_path / "log", contract.recorded()
    output, topic = (
        root / "half" / "stream",
        json.loads((root / "expected.json").read_text())["stream"],
    )
    broker.create_topic(stored.TOPIC, partitions=len(topic["partitions"]))
    for partition, values in enumerate(topic["partitions"]):
        broker.send(stored.TOPIC, map(str.encode, values), partition)
    topic_id = str(broker.admin.describe_topics([stored.TOPIC])[0]["topic_id"])
    assert stored.replace_text(output, topic["topic_id"], topic_id)

    [port] = free_ports(1)
    command = ["stream", "--brokers", broker.address, "--topic", stored.TOPIC, "--output", output]
    process = crashes.start([*command, "--metrics", port, *stored.model_flags(root)], log=log)
    try:
        for condition in (
            lambda: len(stored.rows(output, "documents")) >= 9,
            lambda: "newslink_rejects_total" in contract.scrape_metrics(port),
        ):
            assert crashes.wait_for(condition, process), log.read_text()
        metrics = contract.scrape_metrics(port)
        process.terminate()
        assert crashes.finish(process) == 0, log.read_text()
    finally:
        process.kill()

    stored.assert_same_rows(output, root / "finished" / "stream")
    assert {name: metrics.get(name) for name in recorded["metrics"]} == recorded["metrics"]
    keys = contract.keys_of(stored.last_summary(output))
    assert keys.items() >= recorded["summaries"]["stream"].items()
