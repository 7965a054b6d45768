"""`ReadKafkaArticles`."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.io.kafka import ReadFromKafka

from newslink.models.core.errors import UserError
from newslink.models.core.records import Document, Reject
from newslink.transforms.batches import Unbatch
from newslink.transforms.runners import is_local
from newslink.transforms.sources.kafka.messages import Message, source_of, with_schema
from newslink.transforms.sources.kafka.settings import properties_for_a_job, registry_login_in
from newslink.transforms.sources.kafka.units import Brokers, MessageParser, OffsetsUnit
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.read import Read, Task
from newslink.transforms.sources.units import SourceRange

DEFAULT_GROUP = "newslink-beam"
_OFFSETS_A_TASK = 4_096


class ReadKafkaArticles(beam.PTransform):  # type: ignore[misc]
    """Reads topics of JSON or Avro articles, and gives a `Document` or a `Reject` for each message.

    Only committed transactions are read.

    Args:
        brokers: One `HOST:PORT` or several, with commas.
        topics: The topics to read.
        options: Which fields hold the parts of an article. By default they are found by name.
        bounded: If true, workers read with kafka-python, from the oldest offsets to where the
            topics end when the job starts, on any runner. If false, Beam's KafkaIO reads without
            end, which needs Java and a runner such as Dataflow or Flink.
        config: A properties file with TLS and SASL settings. When bounded, the workers open it.
            Otherwise its settings become part of the job's graph, so it may hold no password but
            the registry's, which the workers read from the same path.
        group: When not bounded, the consumer group at whose offsets a new job starts, if it has
            any. The job commits none.
        id_from_key: Take each message's key as the article's id.
        schema_registry: The URL of the registry for Avro and JSON Schema values. Workers ask it.
    """

    def __init__(
        self,
        brokers: str,
        topics: str | Sequence[str],
        options: InputOptions | None = None,
        *,
        bounded: bool = False,
        config: str | os.PathLike[str] | None = None,
        group: str = DEFAULT_GROUP,
        id_from_key: bool = False,
        schema_registry: str | None = None,
    ) -> None:
        super().__init__()
        self._brokers = Brokers(brokers, Path(config) if config else None, schema_registry)
        self._topics = [topics] if isinstance(topics, str) else list(dict.fromkeys(topics))
        self._parse = MessageParser(options or InputOptions(), id_from_key)
        self._bounded = bounded
        self._group = group
        if not self._topics:
            raise UserError("name at least one topic")

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return self._read_to_the_end(begin) if self._bounded else self._read_forever(begin)

    def _read_to_the_end(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        tasks = (
            begin
            | "Brokers" >> beam.Create([self._brokers])
            | "Split" >> beam.FlatMap(_tasks, self._topics, self._parse)
        )
        if not is_local(begin.pipeline):
            tasks = tasks | "Spread" >> beam.Reshuffle()
        return (
            tasks
            | "Read" >> beam.ParDo(Read())
            | "Unbatch" >> beam.ParDo(Unbatch()).with_output_types(Document | Reject)
        )

    def _read_forever(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        if is_local(begin.pipeline):
            raise UserError(
                "a local runner cannot run KafkaIO; pass bounded=True, or use `newslink stream`"
            )
        records = begin | ReadFromKafka(
            consumer_config={
                "auto.offset.reset": "earliest",
                "isolation.level": "read_committed",
                **properties_for_a_job(self._brokers.config),
                "bootstrap.servers": self._brokers.address,
                "group.id": self._group,
            },
            topics=self._topics,
            with_metadata=True,
            # Beam would commit offsets before their rows are in a file, and a new job skip those.
            commit_offset_in_finalize=False,
            dynamic_read_poll_interval_seconds=60,
            # By the messages' own times, a window would drop those that come late.
            timestamp_policy=ReadFromKafka.processing_time_policy,
        )
        self._brokers.registry()  # Refuses a wrong address at once.
        # The workers need the file only if it has the registry's login.
        config = self._brokers.config if registry_login_in(self._brokers.config) else None
        brokers = replace(self._brokers, config=config)
        return records | "Parse" >> beam.Map(parse_record, self._parse, brokers)


def parse_record(
    record: Any, parse: MessageParser, brokers: Brokers | None = None
) -> Document | Reject:
    registry = brokers.registry() if brokers else None
    return parse(with_schema(Message.of(record), registry), Counter())


def _tasks(brokers: Brokers, topics: Sequence[str], parse: MessageParser) -> Iterator[Task]:
    with brokers.connect() as cluster:
        partitions = [p for topic in cluster.topics(topics).values() for p in topic.partitions]
        firsts, ends = cluster.first_offsets(partitions), cluster.end_offsets(partitions)
    for partition in partitions:
        for start in range(firsts[partition], ends[partition], _OFFSETS_A_TASK):
            stop = min(start + _OFFSETS_A_TASK, ends[partition])
            offsets = SourceRange(source_of(partition), start, stop)
            yield Task([OffsetsUnit(offsets, partition, brokers, parse)])
