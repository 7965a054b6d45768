"""Hurts a stream that writes to MinIO and to an output topic, and compares the two.

python -m benchmarks.topic_crashes [--messages 5000] [--kills 20]
"""

import argparse
import functools
import sys
import tempfile
from pathlib import Path

from benchmarks.bucket_crashes import told
from benchmarks.run_crashes import complete
from tests import crashes, outputs
from tests.integration import topic_crashes
from tests.integration.bucket_crashes import race
from tests.integration.kafka_broker import Broker, running_broker
from tests.integration.minio_server import running_minio
from tests.integration.stream_crashes import PARTITIONS, as_messages, stream_command
from tests.tiny_models import build_tiny_models, command_flags

# Batches are small enough that there is work left for every fault to interrupt.
COMMITS_A_KILL = 6
OTHER_COMMITS = 380
# A commit of three files takes seven requests: its record, and a copy and a delete for each file.
# The two threads of the driver make other requests in between.
COMMIT_STEPS = 12


def trial(broker: Broker, output: str, folder: Path, messages: int, kills: int, seed: int) -> bool:
    flags = command_flags(build_tiny_models(folder / "models"))
    articles = list(outputs.articles(messages, seed=seed, null_every=20))
    news, links = (broker.create_topic(partitions=PARTITIONS) for _ in range(2))
    for partition in range(PARTITIONS):
        broker.send(news, as_messages(articles[partition::PARTITIONS]), partition)
    command = stream_command(broker, news, output, "--until-caught-up", "--output-topic", links)
    batch_size = max(4, messages // (COMMITS_A_KILL * kills + OTHER_COMMITS))
    slowly = [*command, *flags, "--batch-size", batch_size]
    check = functools.partial(topic_crashes.check_topic, broker, links, output)
    logs = (folder / f"{number}.log" for number in range(99))

    topic_crashes.kill_at_each_transaction_step(slowly, check)
    print(f"a SIGKILL at each of {len(topic_crashes.TRANSACTION_STEPS)} steps of a transaction")
    statuses = set()
    for step in range(COMMIT_STEPS):
        prepare = functools.partial(crashes.die_in_commit, step, crashes.BUCKET_STEPS)
        statuses.add(crashes.finish(crashes.start(slowly, prepare=prepare)))
    passed = [told(f"a SIGKILL at each of {COMMIT_STEPS} requests", statuses == {crashes.KILLED})]
    check()
    killed = crashes.kill_at_random(slowly, output, kills=kills, seed=seed)
    passed.append(told(f"{killed} SIGKILLs at random moments", killed == kills))
    check()
    outlived = topic_crashes.outlives_broker(broker, slowly, output, next(logs), "bookmarked")
    passed.append(told("a stream outlives a broker that dies in its transaction", outlived))
    status = race(slowly, output, next(logs), pause=False)
    passed.append(told("a writer that is raced exits with 2", status == 2))
    for step in ("one sent", "bookmarked"):
        status = topic_crashes.wakes_after_a_takeover(slowly, output, next(logs), step)
        passed.append(told(f"one that was paused with {step} exits with 2", status == 2))
    complete([*command, *flags])

    sent = topic_crashes.received(broker, links)
    differences = topic_crashes.differences(sent, output)
    positions = outputs.positions(output)
    print(f"{positions.total():,} records, {len(sent):,} messages: {differences}")
    passed.append(told("each record once", len(positions) == positions.total() == messages))
    file = outputs.write_json_lines(folder / "news.jsonl", articles)
    complete(["run", file, "--output", folder / "calm", *flags])
    is_same = outputs.mentions(output) == outputs.mentions(folder / "calm")
    passed.append(told("the mentions of a local run", is_same))
    return all(passed) and not any(differences.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=5000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        running_minio(Path(name, "minio")) as server,
        running_broker(Path(name, "kafka")) as broker,
    ):
        passed = trial(broker, server.create_bucket(), Path(name), **vars(options))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
