"""Forces an unclean leader election on three real brokers, under a running stream.

python -m benchmarks.unclean_election

A replica is killed, the leader takes messages without it, and the stream reads them. Then the
leader is killed, and the replica leads, and gives the same offsets to new messages.
"""

import base64
import contextlib
import os
import signal
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaConnectionError

from tests import crashes, outputs
from tests.integration.maven import Jvm, free_ports
from tests.integration.stream_crashes import as_messages
from tests.tiny_models import build_tiny_models, command_flags

TOPIC = "news"
PROPERTIES = """
node.id={node}
process.roles=broker{controller_role}
listeners=PLAINTEXT://127.0.0.1:{port}{controller_listener}
advertised.listeners=PLAINTEXT://127.0.0.1:{port}
log.dirs={folder}/data-{node}
controller.listener.names=CONTROLLER
controller.quorum.voters=0@127.0.0.1:{controller_port}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
unclean.leader.election.enable=true
unclean.leader.election.interval.ms=1000
broker.heartbeat.interval.ms=1000
broker.session.timeout.ms=6000
"""


class Nodes:
    """Node 0 is also the controller, and stays up. Nodes 1 and 2 hold the topic."""

    def __init__(self, folder: Path) -> None:
        *self._ports, controller_port = free_ports(4)
        self.address = f"127.0.0.1:{self._ports[0]}"
        self._folder = folder
        self._running: dict[int, Jvm] = {}
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        for node, port in enumerate(self._ports):
            properties = PROPERTIES.format(
                node=node,
                port=port,
                folder=folder,
                controller_port=controller_port,
                controller_role="" if node else ",controller",
                controller_listener="" if node else f",CONTROLLER://127.0.0.1:{controller_port}",
            )
            (folder / f"{node}.properties").write_text(properties)
            settings = f"--config={folder}/{node}.properties", f"--cluster-id={cluster_id}"
            self._java(node, "kafka.tools.StorageTool", "format", *settings).finish()

    def _java(self, node: int, main_class: str, *arguments: str) -> Jvm:
        return Jvm("kafka", main_class, arguments, log=self._folder / f"{node}.log")

    def start(self, node: int) -> None:
        self._running[node] = self._java(node, "kafka.Kafka", f"{self._folder}/{node}.properties")
        self._running[node].wait_for_port(self._ports[node])

    def kill(self, node: int) -> None:
        self._running.pop(node).kill()

    def close(self) -> None:
        for node in list(self._running):
            self.kill(node)


def wait_until(event: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"waited in vain until {event}")
        time.sleep(0.2)


def trial(nodes: Nodes, admin: KafkaAdminClient, folder: Path) -> bool:
    def has_replicas(*in_step: int) -> bool:
        try:
            partitions = admin.describe_topics([TOPIC])[0]["partitions"]
        except KafkaConnectionError:
            # The client may ask the broker that was just killed.
            return False
        states = [(each["leader_id"], sorted(each["isr_nodes"])) for each in partitions]
        return states == [(in_step[0], sorted(in_step))]

    def send(count: int) -> None:
        articles = list(outputs.articles(count, seed=len(sent)))
        with contextlib.closing(KafkaProducer(bootstrap_servers=nodes.address)) as producer:
            for value in as_messages(articles):
                producer.send(TOPIC, value).get(timeout=60)
        sent.extend(article["id"] for article in articles)

    def read() -> list[str]:
        if stream.exitcode not in (None, crashes.KILLED):
            sys.exit(f"the stream ended with status {stream.exitcode}")
        if not (output / "documents").exists():
            return []
        return sorted(row["doc_id"] for row in outputs.rows(output, "documents", ["doc_id"]))

    sent: list[str] = []
    output = folder / "out"
    admin.create_topics({TOPIC: {"assignments": {0: [1, 2]}}})
    wait_until("node 1 leads", lambda: has_replicas(1, 2))
    command = ["stream", "--brokers", nodes.address, "--topic", TOPIC, "--output", output]
    flags = command_flags(build_tiny_models(folder / "models"))
    stream = crashes.start([*command, "--accept-data-loss", *flags], log=folder / "stream.log")
    try:
        send(2)
        nodes.kill(2)
        wait_until("node 2 is out of step", lambda: has_replicas(1))
        send(3)
        wait_until("the first messages are read", lambda: read() == sorted(sent))
        nodes.kill(1)
        # Paused, the stream cannot see the log while it is shorter than its own position.
        os.kill(stream.pid, signal.SIGSTOP)
        nodes.start(2)
        wait_until("node 2 leads", lambda: has_replicas(2))
        send(5)
        os.kill(stream.pid, signal.SIGCONT)
        wait_until("the last message is read", lambda: sent[-1] in read())
    finally:
        stream.kill()
        print((folder / "stream.log").read_text(), end="")
    lost, doubled = len(set(sent) - set(read())), len(read()) - len(set(read()))
    print(f"{len(sent)} messages, 5 of them after the election: {lost} lost, {doubled} doubled")
    print(*(row["detail"] for row in outputs.rows(output, "rejects")), sep="\n")
    return not lost and not doubled


def main() -> None:
    with tempfile.TemporaryDirectory() as name, contextlib.closing(Nodes(Path(name))) as nodes:
        for node in range(3):
            nodes.start(node)
        with contextlib.closing(KafkaAdminClient(bootstrap_servers=nodes.address)) as admin:
            passed = trial(nodes, admin, Path(name))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
