"""Writes to a topic in transactions, each of which also moves a bookmark.

The bookmark is a consumer group's offset, since that is the one thing besides messages that a
transaction can hold. So Kafka has both a commit's messages and its bookmark, or neither.
"""

import contextlib
from collections.abc import Iterable, Iterator

from kafka import KafkaConsumer, KafkaProducer, TopicPartition, errors

from newslink.models.core.errors import UserError
from newslink.transforms.sources.kafka import patches
from newslink.transforms.sources.kafka.cluster import Cluster, Outage
from newslink.transforms.sources.kafka.settings import ClientSettings

_WAIT_SECONDS = 20
# How long a killed stream holds up the topic's readers, unless it is started again sooner.
_TRANSACTION_SECONDS = 300
# More than a batch and its one record take beside the key and the value.
_OVERHEAD_BYTES = 128
_BATCH_BYTES = 256 << 10


class TransactionalTopic:
    """`name` is both the transactional id and the group of the bookmark."""

    def __init__(self, brokers: str, settings: ClientSettings, topic: str, name: str) -> None:
        self._cluster = Cluster(brokers, settings)
        self._partition = TopicPartition(topic, 0)
        self._name = name
        self._producer: KafkaProducer | None = None
        # The most bytes of key and value in one message.
        self.room = 0

    @property
    def is_open(self) -> bool:
        return self._producer is not None

    def open(self) -> int | None:
        """Shuts out any earlier producer and settles its transaction. Returns the bookmark."""
        topic = self._partition.topic
        with self._sorted_failures():
            self._cluster.topics([topic])
            limit = self._cluster.largest_batch(topic)
            self.room = limit - _OVERHEAD_BYTES
            self._producer = KafkaProducer(
                **self._cluster.config_for(KafkaProducer),
                transactional_id=self._name,
                transaction_timeout_ms=_TRANSACTION_SECONDS * 1000,
                max_block_ms=_WAIT_SECONDS * 1000,
                max_request_size=limit,
                batch_size=min(limit, _BATCH_BYTES),
                metrics_enabled=False,
            )
            self._producer.init_transactions()
            with KafkaConsumer(
                **self._cluster.config_for(KafkaConsumer),
                group_id=self._name,
                enable_auto_commit=False,
                # With this, the broker does not answer while the offset is in a transaction.
                isolation_level="read_committed",
                metrics_enabled=False,
            ) as group:
                bookmark: int | None = group.committed(
                    self._partition, timeout_ms=_WAIT_SECONDS * 1000
                )
        return bookmark

    def send(self, messages: Iterable[tuple[bytes, bytes]], bookmark: int) -> None:
        """Takes keys with their values. After an `Outage`, only `open` tells if they arrived."""
        assert self._producer
        producer, topic = self._producer, self._partition.topic
        with self._sorted_failures():
            producer.begin_transaction()
            for sent in [producer.send(topic, value, key) for key, value in messages]:
                sent.get(timeout=_WAIT_SECONDS)
            patches.commit_with_offset(
                producer, self._name, self._partition, bookmark, _WAIT_SECONDS
            )

    def close(self) -> None:
        if self._producer:
            patches.abandon(self._producer)
        self._producer = None
        self._cluster.close()

    @contextlib.contextmanager
    def _sorted_failures(self) -> Iterator[None]:
        """A producer that has failed is of no further use, whatever the cause."""
        try:
            yield
        except (errors.KafkaError, Outage) as error:
            cause = (self._producer and patches.first_failure(self._producer)) or error
            self.close()
            described = self._cluster.cause(cause)
            lasting = errors.AuthorizationError, errors.UnsupportedVersionError
            if isinstance(cause, lasting):
                raise UserError(
                    f"cannot write to {self._partition.topic} as {self._name}: {described}"
                ) from None
            raise Outage(f"in a transaction on {self._partition.topic}: {described}") from None
