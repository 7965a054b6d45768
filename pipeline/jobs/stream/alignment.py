"""Lines up an output folder's positions with what Kafka still holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kafka import TopicPartition

from newslink.models.core.errors import UserError
from newslink.models.core.records import Reject
from newslink.pipeline.jobs.stream.options import StreamOptions
from newslink.transforms.sources.kafka.cluster import Cluster, Leader, Position, Topic
from newslink.transforms.sources.kafka.messages import source_of, source_prefix
from newslink.transforms.store.state import SourceState

_TOPIC_ID = "topic_id"
_EPOCH = "leader_epoch"


@dataclass
class Alignment:
    """The positions to commit before reading on, and a reject for each loss that they pass."""

    ends: dict[TopicPartition, int] = field(default_factory=dict)
    sources: dict[str, SourceState] = field(default_factory=dict)
    losses: list[Reject] = field(default_factory=list)


def position_of(state: SourceState) -> Position:
    if _EPOCH in state.notes:
        return Position(state.position, int(state.notes[_EPOCH]))
    return Position(state.position)


def with_epoch(state: SourceState, epoch: int) -> SourceState:
    return state.model_copy(update={"notes": {**state.notes, _EPOCH: epoch}})


def align(
    cluster: Cluster,
    topics: Mapping[str, Topic],
    committed: Mapping[str, SourceState],
    options: StreamOptions,
) -> Alignment:
    partitions = [partition for topic in topics.values() for partition in topic.partitions]
    firsts = cluster.first_offsets(partitions)
    alignment = Alignment(ends=cluster.end_offsets(partitions))

    def lose(source: str, position: int, detail: str, remedy: str) -> None:
        if not options.accept_data_loss:
            raise UserError(f"{detail}; add --accept-data-loss to record that and {remedy}")
        alignment.losses.append(
            Reject(
                source=source, position=position, reason="offsets_lost", detail=detail, payload=""
            )
        )

    for name, topic in topics.items():
        notes: dict[str, str | int] = {_TOPIC_ID: topic.id}
        known = {s: state for s, state in committed.items() if s.startswith(source_prefix(name))}
        if not known:
            # Committed at once, or each restart would take a later "latest".
            for partition, offset in _start(cluster, topic, options).items():
                alignment.sources[source_of(partition)] = SourceState(position=offset, notes=notes)
        elif any(state.notes[_TOPIC_ID] not in ("", topic.id) for state in known.values()):
            detail = f"topic {name} is not the one read before: it is new, or on another cluster"
            starts = {source_of(partition): firsts[partition] for partition in topic.partitions}
            reading = max(state.reading for state in known.values()) + 1
            for source in sorted(known.keys() | starts.keys()):
                if source in known:
                    lose(source, known[source].position, detail, "read it from its beginning")
                alignment.sources[source] = SourceState(
                    position=starts.get(source, 0), reading=reading, notes=notes
                )
        else:
            for partition, leader in topic.partitions.items():
                source, first = source_of(partition), firsts[partition]
                # A partition that was added since is read whole, whatever --start says.
                state = known.get(source, SourceState(notes=notes))
                if state.position < first:
                    detail = (
                        f"Kafka deleted {source}:{state.position}-{first - 1} before we read it"
                    )
                    lose(source, state.position, detail, "go on")
                    state = SourceState(position=first, reading=state.reading, notes=notes)
                elif (kept := _kept_by(cluster, partition, leader, state)) < state.position:
                    detail = (
                        f"an unclean leader election dropped {source}:{kept}-{state.position - 1} "
                        "after we read it, and Kafka gives those offsets to new messages"
                    )
                    lose(source, state.position, detail, "read the new messages")
                    state = SourceState(
                        position=max(first, kept), reading=state.reading + 1, notes=notes
                    )
                elif state.position > (end := alignment.ends[partition]):
                    detail = f"{source} ends at {end}, but we had read up to {state.position}"
                    lose(source, state.position, detail, "read it again from its beginning")
                    state = SourceState(position=first, reading=state.reading + 1, notes=notes)
                if state != known.get(source):
                    alignment.sources[source] = state
    return alignment


def _kept_by(
    cluster: Cluster, partition: TopicPartition, leader: Leader, state: SourceState
) -> int:
    """How much of what we have read is still in the log of the present leader."""
    offset, epoch = position_of(state)
    if not 0 <= epoch < leader.epoch:
        return offset
    return max(0, min(offset, cluster.epoch_end(partition, leader, epoch)))


def _start(cluster: Cluster, topic: Topic, options: StreamOptions) -> dict[TopicPartition, int]:
    if options.start == "earliest":
        return cluster.first_offsets(topic.partitions)
    if options.start == "latest":
        return cluster.end_offsets(topic.partitions)
    return cluster.offsets_at(topic.partitions, options.start)
