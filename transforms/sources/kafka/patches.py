"""Fixes faults of kafka-python 3.0.13, and reaches what it has no public method for.

All use of its internals is here, which is why setup.py pins its version. The patches apply to the
whole process, and change only what would otherwise fail.
"""

import functools
from collections.abc import Callable
from typing import Any

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition, errors
from kafka.consumer.fetcher import Fetcher, OffsetForLeaderEpochRequest
from kafka.net.compat import KafkaNetClient
from kafka.net.connection import KafkaConnection
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport
from kafka.record.default_records import DefaultRecordBatch

NO_EPOCH = -1


@functools.cache
def apply() -> None:
    _wrap(Fetcher.PartitionRecords, "_contains_abort_marker", _allow_empty_markers)
    _wrap(DefaultRecordBatch, "_read_msg", _allow_any_header_name)
    _wrap(KafkaTCPTransport, "_sock_recv", _deliver_before_closing)
    _wrap(KafkaSSLTransport, "_sock_recv", _deliver_before_closing)
    _wrap(KafkaConnection, "_sasl_authenticate", _remember_refusal)


def _wrap(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
    setattr(owner, name, functools.partialmethod(wrapper, getattr(owner, name)))


def _allow_empty_markers(records: Any, original: Callable[..., bool], batch: Any) -> bool:
    """Compaction removes a transaction's marker, but may keep the batch that held it."""
    return batch.records_count > 0 and original(records, batch)


class _LenientBytes(bytearray):
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _LenientBytes(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


def _allow_any_header_name(batch: Any, original: Callable[..., Any]) -> Any:
    """Brokers accept a header name that is not UTF-8, and Java's client reads it."""
    try:
        return original(batch)
    except UnicodeDecodeError:
        batch._buffer = _LenientBytes(batch._buffer)
        return original(batch)


def _deliver_before_closing(
    transport: Any, original: Callable[..., tuple[bytes, Exception | None]]
) -> tuple[bytes, Exception | None]:
    """A broker refuses a login and hangs up. If both arrive together, the refusal is dropped.

    So the data goes first, and the next read finds the connection closed.
    """
    data, error = original(transport)
    return data, None if data else error


async def _remember_refusal(connection: Any, original: Callable[..., Any], *arguments: Any) -> None:
    """The client tries a refused login again until it times out, and then reports the timeout."""
    try:
        await original(connection, *arguments)
    except (errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError) as error:
        connection.net.newslink_refusal = error
        raise
    connection.net.newslink_refusal = None


def login_refusal(network: KafkaNetClient) -> Exception | None:
    """Why a broker refused this client's latest login, if it did."""
    return getattr(network._net, "newslink_refusal", None)


def seek(consumer: KafkaConsumer, partition: TopicPartition, offset: int, epoch: int) -> None:
    """With the epoch of the last message read, the broker checks that its log still has it."""
    consumer._subscription.seek(partition, OffsetAndMetadata(offset, "", epoch))


def position(consumer: KafkaConsumer, partition: TopicPartition) -> tuple[int, int]:
    """The next offset, and the leader epoch of what came before it."""
    current = consumer._subscription.assignment[partition].position
    return current.offset, current.leader_epoch


def epoch_end(
    network: KafkaNetClient, leader: int, partition: TopicPartition, epoch: int, current: int
) -> int:
    """The offset at which an epoch ends in the leader's log, or -1 if it knows no such epoch."""
    asked = OffsetForLeaderEpochRequest.OffsetForLeaderTopic.OffsetForLeaderPartition(
        partition=partition.partition, leader_epoch=epoch, current_leader_epoch=current
    )
    request = OffsetForLeaderEpochRequest(replica_id=-1, topics=[(partition.topic, [asked])])
    [answer] = network._net.run(network.send, leader, request).topics[0].partitions
    if answer.error_code:
        raise errors.for_code(answer.error_code)(partition)
    return int(answer.end_offset)


def commit_with_offset(
    producer: KafkaProducer, group: str, partition: TopicPartition, offset: int, seconds: float
) -> None:
    """The producer's own methods for these two steps wait for ever while the brokers are away."""
    manager = producer._transaction_manager
    offsets = {partition: OffsetAndMetadata(offset, "", NO_EPOCH)}
    for step in (lambda: manager.send_offsets_to_transaction(offsets, group), manager.begin_commit):
        result = step()
        producer._sender.wakeup()
        if not result.wait(timeout_ms=seconds * 1000):
            raise errors.KafkaTimeoutError(f"no answer in {seconds:g} s")


def first_failure(producer: KafkaProducer) -> Exception | None:
    """Once a transaction has failed, each later call raises only that it is in an error state."""
    failure: Exception | None = producer._transaction_manager._last_error
    return failure


def abandon(producer: KafkaProducer) -> None:
    """Closes it without sending what it holds, and waits for its thread to end."""
    producer._sender.force_close()
    producer._sender.join()
    producer.close(timeout=0)
