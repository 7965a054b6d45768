"""Kills a stream again and again, and its broker once. For the tests and the benchmark."""

import json
from collections import Counter
from dataclasses import dataclass

from tests import crashes, outputs

PARTITIONS = 3


@dataclass(frozen=True)
class Outcome:
    kills: int
    outlived_broker: bool
    records: int
    lost: int
    doubled: int
    mentions: int
    same_mentions_as_run: bool


def stream_command(broker, topic, output, *more):
    return ["stream", "--brokers", broker.address, "--topic", topic, "--output", output, *more]


def as_messages(articles):
    return [json.dumps(article).encode() for article in articles]


def crash_trial(broker, folder, model_flags, *, messages, kills, seed):
    articles = list(outputs.articles(messages, seed=seed, null_every=20))
    topic, output = broker.create_topic(partitions=PARTITIONS), folder / "stream"
    sent = Counter()

    def send(part):
        for partition in range(PARTITIONS):
            offsets = broker.send(topic, as_messages(part[partition::PARTITIONS]), partition)
            sent.update((f"kafka:{topic}/{partition}", offset) for offset in offsets)

    command = stream_command(broker, topic, output, "--until-caught-up", *model_flags)
    # Small batches, so that there is work left for every kill to interrupt.
    slowly = [*command, "--batch-size", max(1, messages // (6 * kills + 20))]
    send(articles[: messages * 3 // 4])
    killed = crashes.kill_at_random(slowly, output, kills=kills // 2, seed=seed)
    outlived_broker = _outlives_broker(broker, slowly, output, folder / "outage.log")
    send(articles[messages * 3 // 4 :])
    killed += crashes.kill_at_random(slowly, output, kills=kills - kills // 2, seed=seed + 1)
    assert crashes.finish(crashes.start(command)) == 0
    outputs.check_view(output)

    file = outputs.write_json_lines(folder / "articles.jsonl", articles)
    run = crashes.start(["run", file, "--output", folder / "run", *model_flags])
    assert crashes.finish(run) == 0
    found, mentions = outputs.positions(output), outputs.mentions(output)
    return Outcome(
        kills=killed,
        outlived_broker=outlived_broker,
        records=found.total(),
        lost=(sent - found).total(),
        doubled=(found - sent).total(),
        mentions=mentions.total(),
        same_mentions_as_run=mentions == outputs.mentions(folder / "run"),
    )


def _outlives_broker(broker, command, output, log):
    """Whether one process, at work when the broker dies, commits again once it is back."""

    def commits():
        before = crashes.published(output)
        return crashes.wait_for(lambda: crashes.published(output) > before, process)

    process = crashes.start(command, log=log)
    try:
        was_at_work = commits()
        broker.kill()
        try:
            noticed = crashes.wait_for(lambda: "waiting for it" in log.read_text(), process)
        finally:
            broker.start()
        return was_at_work and noticed and commits()
    finally:
        process.kill()
        process.join()
