"""Cuts what Kafka holds into bounded batches.

The driver fetches the messages and their schemas, and the workers annotate them. So no worker needs
a password, a batch is bounded in bytes, and an outage never reaches a running pipeline.
"""

import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from newslink.pipeline.jobs.loop import Job
from newslink.pipeline.jobs.plan import Plan
from newslink.pipeline.jobs.stream.alignment import Alignment, align, position_of, with_epoch
from newslink.pipeline.jobs.stream.group import GroupOffsets, default_group
from newslink.pipeline.jobs.stream.metrics import StreamMetrics
from newslink.pipeline.jobs.stream.options import StreamOptions
from newslink.pipeline.jobs.stream.outbox import Outbox
from newslink.pipeline.jobs.stream.reject_limit import RejectLimit
from newslink.transforms.sources.column_report import column_summary, unused_lines
from newslink.transforms.sources.kafka.cluster import Cluster, Outage, Topic
from newslink.transforms.sources.kafka.messages import Message, source_of, with_schema
from newslink.transforms.sources.kafka.registry import RegistryOutage, SchemaRegistry
from newslink.transforms.sources.kafka.units import MessageParser, MessagesUnit
from newslink.transforms.sources.units import RejectUnit, SourceRange
from newslink.transforms.store.state import CommitRecord, SourceState
from newslink.transforms.tally import Tally

_BYTES_A_WORKER = 8 << 20
_MESSAGES_A_TASK = 256
# Few, so that large messages overshoot a batch's bytes by little.
_MESSAGES_A_POLL = 8
_LOOK_SECONDS = 0.1
_STALL_SECONDS = 2.0
_REPORT_SECONDS = 60
_REGISTRY_RETRY_SECONDS = 2.0
_UNUSED_COLUMNS = ("unused_date_column", "unused_url_column")
_log = logging.getLogger(__name__)

Positions = Mapping[TopicPartition, int]


class KafkaPlanner:
    def __init__(
        self,
        job: Job,
        cluster: Cluster,
        registry: SchemaRegistry | None,
        outbox: Outbox | None,
        options: StreamOptions,
        metrics: StreamMetrics,
        should_stop: Callable[[], bool],
    ) -> None:
        self._job = job
        self._cluster = cluster
        self._registry = registry
        self._outbox = outbox
        self._options = options
        self._metrics = metrics
        self._should_stop = should_stop
        self._group = GroupOffsets(cluster, options.group or default_group(job.folder.path))
        self._parse = MessageParser(job.options.input, options.id_from_key)
        self._reject_limit = RejectLimit(self._parse, options.max_reject_rate)
        self._ends: Positions = {}
        self._goal: Positions | None = None
        self._is_down = False
        self._registry_retry_at: float | None = None
        self._next_batch_at = 0.0
        self._next_report_at = time.monotonic() + _REPORT_SECONDS
        # The Kafka timestamps of the messages in each plan that is not yet committed.
        self._produced_at: deque[list[float]] = deque()

    def plan(self, *, wait: bool) -> Plan | None:
        while not self._should_stop() and not self._is_caught_up():
            self._metrics.note_step()
            try:
                plan = self._look(workers_are_idle=wait)
            except Outage as outage:
                self._note_outage(outage)
                plan = None
            if plan or not wait:
                return plan
            if not self._is_caught_up():
                until_due = self._next_batch_at - time.monotonic()
                time.sleep(until_due if 0 < until_due < _LOOK_SECONDS else _LOOK_SECONDS)
        return None

    def committed(self, record: CommitRecord, tally: Tally) -> None:
        self._metrics.count_commit(tally, self._produced_at.popleft())
        self._show_lag()
        total = self._job.total
        for reason, count in tally.rejects.items():
            if total.rejects[reason] == count:
                _log.warning("first reject for %s: see commit_seq %d", reason, record.commit_seq)
        if tally.warnings["looks_like_html"] == total.warnings["looks_like_html"] > 0:
            _log.warning("some texts look like HTML; see --text-format html")
        if any(tally.warnings[code] == total.warnings[code] > 0 for code in _UNUSED_COLUMNS):
            for line in unused_lines(column_summary(tally.columns)):
                _log.warning("%s", line)
        if time.monotonic() >= self._next_report_at:
            self._next_report_at = time.monotonic() + _REPORT_SECONDS
            _log.info("%d documents and %d rejects so far", total.documents, total.rejects.total())
            self._job.write_summary()

    def finish(self) -> None:
        """Sends the last commits to any output topic, and their positions to the consumer group."""
        if self._outbox and not self._empty_outbox(self._outbox):
            _log.warning("some documents are not in the output topic yet; the next run sends them")
        if not self._is_down:
            self._group.flush(self._positions(self._job.folder.state.sources))

    def _empty_outbox(self, outbox: Outbox) -> bool:
        """Waits out an outage, unless the stream is asked to stop."""
        while not (self._is_down and self._should_stop()):
            try:
                if not self._send(outbox):
                    return False
            except Outage as outage:
                self._note_outage(outage)
                time.sleep(_LOOK_SECONDS)
            else:
                outbox.finish()
                self._is_down = False
                return True
        return False

    def _send(self, outbox: Outbox) -> bool:
        """False if a stop came before all commits were sent."""
        self._metrics.note_step()
        while outbox.send_next():
            self._metrics.note_step()
            if self._should_stop():
                return False
        return True

    def _note_outage(self, outage: Outage) -> None:
        if not self._is_down:
            _log.warning("Kafka does not answer (%s); waiting for it", outage)
        self._is_down = True
        self._metrics.kafka_up.set(0)

    def _positions(self, sources: Mapping[str, SourceState]) -> Positions:
        return {
            partition: sources[source].position
            for partition in self._ends
            if (source := source_of(partition)) in sources
        }

    def _is_caught_up(self) -> bool:
        return self._goal is not None and _reaches(self._positions(self._job.planned), self._goal)

    def _show_lag(self) -> None:
        positions = self._positions(self._job.folder.state.sources)
        for partition, position in positions.items():
            self._metrics.set_lag(partition, self._ends[partition] - position)
        self._group.update(positions)

    def _look(self, *, workers_are_idle: bool) -> Plan | None:
        topics = self._cluster.topics(self._options.topics)
        if self._outbox and not self._send(self._outbox):
            return None
        alignment = align(self._cluster, topics, self._job.planned, self._options)
        if self._is_down:
            _log.warning("Kafka answers again")
        self._is_down = False
        self._metrics.kafka_up.set(1)
        self._ends = alignment.ends
        if alignment.sources:
            self._goal = None
            return self._realign(alignment)
        if self._options.until_caught_up and self._goal is None:
            self._goal = self._ends
        self._show_lag()
        starts = self._positions(self._job.planned)
        lag = sum(self._ends[partition] - start for partition, start in starts.items())
        is_full = lag >= self._options.batch_size * self._job.workers()
        # Fetching less than a full batch early would make the next messages wait a batch longer.
        is_due = workers_are_idle and time.monotonic() >= self._next_batch_at
        if lag and (is_full or is_due or self._options.until_caught_up):
            return self._read(topics, starts)
        return None

    def _realign(self, alignment: Alignment) -> Plan:
        plan = Plan(self._job.folder)
        plan.sources = alignment.sources
        if alignment.losses:
            self._cluster.close()  # What it has fetched ahead is of a log that is gone.
        for loss in alignment.losses:
            _log.warning("%s", loss.detail)
            position = alignment.sources[loss.source].position
            plan.add_task([RejectUnit(SourceRange(loss.source, position, position), loss)])
        self._produced_at.append([])
        return plan

    def _read(self, topics: Mapping[str, Topic], starts: Positions) -> Plan | None:
        started = time.monotonic()
        if started < (self._registry_retry_at or 0):
            return None
        workers = self._job.workers()
        records, stops, is_full = self._fetch(starts, workers)
        # After an election, or if a topic was created anew, these could be of another log.
        if stops == starts or self._cluster.topics(self._options.topics) != topics:
            return None
        if (messages := self._with_schemas(records)) is None:
            return None
        counted = (message for message in messages if not self._is_passed_over(message))
        outcomes = self._reject_limit.check(counted, self._job.planned)
        self._next_batch_at = started + (0 if is_full else self._options.batch_seconds)
        self._produced_at.append([each.timestamp / 1000 for each in records if each.timestamp > 0])
        plan = Plan(self._job.folder)
        plan.sources = outcomes | (self._outbox.note() if self._outbox else {})
        for partition, (offset, epoch) in self._cluster.positions.items():
            if offset > starts[partition]:
                source = source_of(partition)
                plan.sources[source] = with_epoch(self._job.planned[source], epoch)
        size = max(1, min(_MESSAGES_A_TASK, math.ceil(len(records) / workers)))
        for task in cut(messages, starts, stops, size):
            plan.add_task([MessagesUnit(*piece, self._parse) for piece in task])
        self._job.total.spend("plan", time.monotonic() - started)
        return plan

    def _is_passed_over(self, message: Message) -> bool:
        return any(
            each.holds(message.source, message.offset) for each in self._job.options.rejected
        )

    def _with_schemas(self, records: Sequence[ConsumerRecord]) -> list[Message] | None:
        """None while the registry is away. The next fetch starts at the same offsets."""
        messages = []
        try:
            for message in map(Message.of, records):
                is_rejected = self._is_passed_over(message)
                messages.append(message if is_rejected else with_schema(message, self._registry))
        except RegistryOutage as outage:
            if self._registry_retry_at is None:
                _log.warning("the schema registry does not answer (%s); waiting for it", outage)
            self._registry_retry_at = time.monotonic() + _REGISTRY_RETRY_SECONDS
            self._metrics.registry_outage.set(1)
            return None
        if self._registry_retry_at is not None:
            _log.warning("the schema registry answers again")
        self._registry_retry_at = None
        self._metrics.registry_outage.set(0)
        return messages

    def _fetch(
        self, starts: Positions, workers: int
    ) -> tuple[list[ConsumerRecord], Positions, bool]:
        """Reads to the ends last seen, unless the batch fills first. Offsets have gaps."""
        planned = self._job.planned
        self._cluster.seek({each: position_of(planned[source_of(each)]) for each in starts})
        messages: list[ConsumerRecord] = []
        stops = starts
        room, bytes_left = self._options.batch_size * workers, _BYTES_A_WORKER * workers
        # A dead broker makes polls empty, not fail; the next look finds the outage.
        stalled_at = time.monotonic() + _STALL_SECONDS
        while not _reaches(stops, self._ends) and time.monotonic() < stalled_at:
            fetched = self._cluster.poll(min(room, _MESSAGES_A_POLL), self._ends)
            reached = {each: at.offset for each, at in self._cluster.positions.items()}
            if reached != stops:
                stops = reached
                stalled_at = time.monotonic() + _STALL_SECONDS
            messages += fetched
            room -= len(fetched)
            bytes_left -= sum(len(each.value or b"") + len(each.key or b"") for each in fetched)
            if room <= 0 or bytes_left <= 0:
                return messages, stops, True
        return messages, stops, False


def cut(
    messages: Sequence[Message], starts: Positions, stops: Positions, size: int
) -> list[list[tuple[SourceRange, Sequence[Message]]]]:
    """Tasks of `size` messages, as ranges that tile each partition from its start to its stop."""
    by_partition = defaultdict(list)
    for message in messages:
        by_partition[TopicPartition(message.topic, message.partition)].append(message)
    tasks: list[list[tuple[SourceRange, Sequence[Message]]]] = []
    room = 0
    for partition, start in starts.items():
        left = by_partition[partition]
        while start < stops[partition]:
            if not tasks or (left and not room):
                tasks.append([])
                room = size
            taken, left = left[:room], left[room:]
            stop = left[0].offset if left else stops[partition]
            tasks[-1].append((SourceRange(source_of(partition), start, stop), taken))
            start, room = stop, room - len(taken)
    return tasks


def _reaches(positions: Positions, ends: Positions) -> bool:
    return all(positions.get(partition, 0) >= end for partition, end in ends.items())
