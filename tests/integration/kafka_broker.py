"""One Apache Kafka node in KRaft mode, on loopback."""

import base64
import contextlib
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from tests.integration.maven import Jvm, free_ports

USER = "reader"
PASSWORD = "s3cret-of-the-test-broker"
MAX_MESSAGE_BYTES = 40_000_000

_PROPERTIES = """
process.roles=broker,controller
node.id=1
log.dirs={folder}/data
listeners=PLAINTEXT://{plain},SSL://{mutual_tls},SASL_SSL://{sasl},CONTROLLER://{controller}
advertised.listeners=PLAINTEXT://{plain},SSL://{mutual_tls},SASL_SSL://{sasl}
controller.listener.names=CONTROLLER
controller.quorum.voters=1@{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
ssl.keystore.type=PEM
ssl.keystore.location={folder}/broker.pem
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config={security}.plain.PlainLoginModule required \\
  user_{user}="{password}";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={security}.scram.ScramLoginModule required;
message.max.bytes={max_message_bytes}
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
log.cleaner.dedupe.buffer.size=2000000
num.network.threads=1
num.io.threads=2
broker.heartbeat.interval.ms=1000
broker.session.timeout.ms=6000
"""


class Broker:
    """Listens in plain text at `address`, and with TLS at `mutual_tls` and `sasl`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._ports = free_ports(4)
        self.address, self.mutual_tls, self.sasl, controller = (
            f"127.0.0.1:{port}" for port in self._ports
        )
        self._write_certificates()
        self._properties = folder / "server.properties"
        self._properties.write_text(
            _PROPERTIES.format(
                folder=folder,
                plain=self.address,
                mutual_tls=self.mutual_tls,
                sasl=self.sasl,
                controller=controller,
                security="org.apache.kafka.common.security",
                user=USER,
                password=PASSWORD,
                max_message_bytes=MAX_MESSAGE_BYTES,
            )
        )
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self._java(
            "kafka.tools.StorageTool",
            "format",
            f"--config={self._properties}",
            f"--cluster-id={cluster_id}",
            f"--add-scram=SCRAM-SHA-512=[name={USER},password={PASSWORD}]",
        ).finish()

    def _write_certificates(self) -> None:
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.folder / "ca.pem")
        for name in ("broker", "client"):
            issued = authority.issue_cert("127.0.0.1")
            # Java reads only PKCS #8 keys.
            key = load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
                Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()
            )
            (self.folder / f"{name}.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())

    def _java(self, main_class: str, *arguments: str | Path) -> Jvm:
        return Jvm("kafka", main_class, arguments, log=self.folder / "broker.log")

    def start(self) -> None:
        self._jvm = self._java("kafka.Kafka", self._properties)
        self._jvm.wait_for_port(self._ports[0])
        self.admin = KafkaAdminClient(bootstrap_servers=self.address, bootstrap_timeout_ms=120_000)

    def kill(self) -> None:
        self._jvm.kill()
        if hasattr(self, "admin"):
            self.admin.close()

    def create_topic(self, name: str | None = None, partitions: int = 1) -> str:
        name = name or f"news-{uuid.uuid4().hex[:8]}"
        self.admin.create_topics({name: {"num_partitions": partitions}})
        self.wait_for_partitions(name, partitions)
        return name

    def wait_for_partitions(self, topic: str, count: int) -> None:
        while len(self.admin.describe_topics([topic])[0]["partitions"]) != count:
            time.sleep(0.05)

    def producer(self, **settings: object) -> contextlib.closing[KafkaProducer]:
        return contextlib.closing(
            KafkaProducer(
                bootstrap_servers=self.address, max_request_size=MAX_MESSAGE_BYTES, **settings
            )
        )

    def send(
        self, topic: str, values: Iterable[bytes | None], partition: int = 0, **settings: object
    ) -> list[int]:
        """Returns the offsets, once the broker has taken every value."""
        with self.producer(**settings) as producer:
            sent = [
                producer.send(topic, value, key=b"key-%d" % index, partition=partition)
                for index, value in enumerate(values)
            ]
            return [each.get(timeout=60).offset for each in sent]

    def stable_offset(self, partition: TopicPartition) -> int:
        """Where the oldest open transaction begins, or else the partition's end."""
        settings = {"bootstrap_servers": self.address, "isolation_level": "read_committed"}
        with KafkaConsumer(**settings) as consumer:
            return consumer.end_offsets([partition])[partition]

    def group_offsets(self, group: str) -> dict[TopicPartition, int]:
        offsets = self.admin.list_group_offsets(group)[group]
        return {partition: committed.offset for partition, committed in offsets.items()}


@contextlib.contextmanager
def running_broker(folder: Path) -> Iterator[Broker]:
    folder.mkdir(parents=True, exist_ok=True)
    broker = Broker(folder)
    try:
        broker.start()
        yield broker
    finally:
        broker.kill()
