"""Mirrors the output's positions in a consumer group, for tools that watch lag."""

import logging
import time
from collections.abc import Mapping

from kafka import TopicPartition

from newslink.models.core.files import Place
from newslink.models.core.records import stable_id
from newslink.transforms.sources.kafka.cluster import Cluster

# A cluster's first commit fails, while it creates the topic that holds offsets.
_QUICK_TRIES = 10
_QUICK_RETRY_SECONDS = 0.3
_SLOW_RETRY_SECONDS = 60
_log = logging.getLogger(__name__)


def default_group(output: Place) -> str:
    """Two streams on one topic would overwrite each other's offsets in a group that they shared."""
    return f"newslink-{stable_id(output)[:8]}"


class GroupOffsets:
    """Nothing reads these offsets back, so a failure never stops the stream."""

    def __init__(self, cluster: Cluster, group: str) -> None:
        _log.info("consumer group %s shows the lag", group)
        self._cluster = cluster
        self._group = group
        self._stored: Mapping[TopicPartition, int] = {}
        self._failures = 0
        self._retry_at = 0.0

    def update(self, positions: Mapping[TopicPartition, int]) -> None:
        if positions == self._stored or time.monotonic() < self._retry_at:
            return
        failure = self._cluster.commit_offsets(self._group, positions)
        if failure is None:
            self._stored, self._failures = dict(positions), 0
            return
        self._failures += 1
        if self._failures == _QUICK_TRIES:
            _log.warning("group %s will not show this stream's lag: %s", self._group, failure)
        is_quick = self._failures < _QUICK_TRIES
        self._retry_at = time.monotonic() + (
            _QUICK_RETRY_SECONDS if is_quick else _SLOW_RETRY_SECONDS
        )

    def flush(self, positions: Mapping[TopicPartition, int]) -> None:
        deadline = time.monotonic() + _QUICK_TRIES * _QUICK_RETRY_SECONDS
        while positions != self._stored and max(time.monotonic(), self._retry_at) < deadline:
            time.sleep(max(0, self._retry_at - time.monotonic()))
            self.update(positions)
