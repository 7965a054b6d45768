"""The cases that one real broker cannot be made to show."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from kafka import TopicPartition

from newslink.models.core.errors import UserError
from newslink.pipeline.jobs.stream.alignment import align
from newslink.pipeline.jobs.stream.options import StreamOptions
from newslink.transforms.sources.kafka.cluster import Leader, Topic
from newslink.transforms.store.state import SourceState

PARTITION = TopicPartition("news", 0)
TOPICS = {"news": Topic("one", {PARTITION: Leader(broker=1, epoch=0)})}
CLUSTER = SimpleNamespace(
    first_offsets=lambda _: {PARTITION: 2}, end_offsets=lambda _: {PARTITION: 7}
)
OPTIONS = StreamOptions(brokers="unused", topics=("news",))


def read_up_to(position, topic_id="one"):
    return {"kafka:news/0": SourceState(position=position, notes={"topic_id": topic_id})}


def test_a_log_that_was_cut_short_is_refused_or_read_again():
    with pytest.raises(UserError, match="ends at 7, but we had read up to 9"):
        align(CLUSTER, TOPICS, read_up_to(9), OPTIONS)
    accepted = align(CLUSTER, TOPICS, read_up_to(9), replace(OPTIONS, accept_data_loss=True))
    state = accepted.sources["kafka:news/0"]
    assert (state.position, state.reading) == (2, 1)
    assert [loss.reason for loss in accepted.losses] == ["offsets_lost"]


def test_a_broker_upgraded_to_topic_ids_is_still_the_same():
    alignment = align(CLUSTER, TOPICS, read_up_to(5, topic_id=""), OPTIONS)
    assert (alignment.sources, alignment.losses) == ({}, [])
