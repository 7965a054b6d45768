"""From a Kafka message to a Document or a Reject."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple, Self

from kafka import TopicPartition

from newslink.models.core.errors import UserError
from newslink.models.core.records import Document, Reject
from newslink.models.formats.lines import MAX_RECORD_SIZE
from newslink.transforms.sources.kafka.framing import (
    confluent_frame,
    is_about_schema,
    other_framing,
)
from newslink.transforms.sources.kafka.registry import (
    SchemaRegistry,
    UnusableSchemaError,
    ValueSchema,
    decode_avro,
)
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.records import from_json, from_record


class Message(NamedTuple):
    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    # Only those that name a schema.
    headers: tuple[tuple[str, bytes | None], ...] = ()
    # That of a framed value, once it has been looked up and the frame taken off.
    schema: ValueSchema | None = None

    @classmethod
    def of(cls, record: Any) -> Self:
        """From kafka-python's record or KafkaIO's, which have these fields among others."""
        headers = tuple(
            (name, each) for name, each in record.headers or () if is_about_schema(name)
        )
        return cls(record.topic, record.partition, record.offset, record.key, record.value, headers)

    @property
    def source(self) -> str:
        return source_of(TopicPartition(self.topic, self.partition))


def source_prefix(topic: str) -> str:
    return f"kafka:{topic}/"


def source_of(partition: TopicPartition) -> str:
    return f"{source_prefix(partition.topic)}{partition.partition}"


def with_schema(message: Message, registry: SchemaRegistry | None) -> Message:
    """Raises if a framed value cannot be read, since the rest of its topic would follow it."""
    if not message.value or not (frame := confluent_frame(message.value, message.headers)):
        return message
    data = message.value[frame.start :]
    if registry is None and data.startswith(b"{") and not frame.start:
        return message  # JSON whose schema is named in a header needs none.
    place = f"{message.source}:{message.offset}"
    try:
        if registry is None:
            raise UnusableSchemaError("name its registry with --schema-registry URL")
        return message._replace(value=data, schema=registry.schema(frame.schema_id))
    except UnusableSchemaError as error:
        raise UserError(
            f"{place} is framed with schema {frame.schema_id} of a Schema Registry: {error}. "
            f"If it is a stray message, `stream` passes over it with --reject-range {place}"
        ) from None


def from_message(
    message: Message, options: InputOptions, warnings: Counter[str], *, id_from_key: bool
) -> Document | Reject:
    source = message.source
    # Escaped, so that two binary keys never become one id.
    key = message.key.decode(errors="backslashreplace") if message.key else None
    if message.value is None:
        return Reject(
            source=source,
            position=message.offset,
            reason="tombstone",
            detail="the message has no value; the payload is its key",
            payload=key,
        )
    if id_from_key and key is None:
        warnings["missing_key"] += 1
    doc_id = key if id_from_key else None
    value = message.value
    if message.schema and message.schema.avro and len(value) <= MAX_RECORD_SIZE:
        record = decode_avro(value, message.schema)
        return from_record(record, source, message.offset, options, warnings, doc_id)
    item = from_json(value, source, message.offset, options, warnings, doc_id)
    if isinstance(item, Document) or item.reason not in ("bad_json", "bad_encoding"):
        return item
    if name := other_framing(value, message.headers):
        return replace(item, detail=f"it has the framing of {name}, and only Confluent's is read")
    return item
