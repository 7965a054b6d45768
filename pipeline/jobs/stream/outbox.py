"""Sends each committed document to the output topic exactly once.

Messages are made from the tables, so the topic never has a document that they lack. The last commit
that was sent is a bookmark in Kafka, which moves in the same transaction as the messages. Kafka
forgets an old bookmark, so the folder keeps a note of it too, which is exact after a clean stop.
"""

import logging
import time
import uuid
from collections.abc import Iterator

import pyarrow as pa

from newslink.models.core.errors import UserError
from newslink.pipeline.jobs.stream.links import DOCUMENT_COLUMNS, link_messages
from newslink.pipeline.jobs.stream.metrics import StreamMetrics
from newslink.pipeline.jobs.stream.options import StreamOptions
from newslink.pipeline.jobs.stream.transactions import TransactionalTopic
from newslink.transforms.sources.kafka.settings import ClientSettings
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.parts import last_commit
from newslink.transforms.store.state import SourceState

_DOCUMENTS_A_TRANSACTION = 2000
_MOST_COMMITS_A_TRANSACTION = 64
# Kafka drops an offset that nobody has written for a week, by default.
_REFRESH_SECONDS = 600
_log = logging.getLogger(__name__)


class Outbox:
    """Any method but `note` and `close` may raise `Outage`, and can then be called again."""

    def __init__(
        self,
        folder: OutputFolder,
        topic: str,
        settings: ClientSettings,
        options: StreamOptions,
        metrics: StreamMetrics,
    ) -> None:
        self._folder = folder
        self._topic_name = topic
        self._source = f"output-topic:{topic}"
        self._accept_data_loss = options.accept_data_loss
        self._metrics = metrics
        fresh = SourceState(notes={"name": f"newslink-output-{uuid.uuid4().hex}", "exact": 1})
        self._stored = folder.state.sources.get(self._source, fresh)
        self._name = str(self._stored.notes["name"])
        self._topic = TransactionalTopic(options.brokers, settings, topic, self._name)
        self._sent = folder.keep_after = self._stored.position
        # The bookmark of a transaction whose outcome is not known.
        self._attempted: int | None = None
        self._is_started = False
        self._commits_a_transaction = 1
        self._refresh_at = 0.0
        self._has_warned = False

    def note(self, *, exact: bool = False) -> dict[str, SourceState]:
        """To be committed with a batch."""
        notes: dict[str, str | int] = {"name": self._name, "exact": int(exact)}
        return {self._source: SourceState(position=self._sent, notes=notes)}

    def send_next(self) -> bool:
        """Makes one transaction, if one is due. Returns whether more commits are waiting.

        No batch may be at work until this has returned once.
        """
        if not self._is_started:
            self._start()
        if not self._topic.is_open:
            self._reopen()
        newest = self._folder.newest_commit()[0]
        if self._sent < newest or time.monotonic() >= self._refresh_at:
            until = min(newest, self._sent + self._commits_a_transaction)
            documents = self._folder.rows_between("documents", self._sent, until, DOCUMENT_COLUMNS)
            mentions = self._folder.rows_between("mentions", self._sent, until)
            self._send(documents, mentions, until)
            wanted = self._commits_a_transaction * _DOCUMENTS_A_TRANSACTION // (len(documents) + 1)
            most = min(2 * self._commits_a_transaction, _MOST_COMMITS_A_TRANSACTION)
            self._commits_a_transaction = max(1, min(wanted, most))
        return self._sent < newest

    def finish(self) -> None:
        """After the last batch, once nothing is waiting."""
        self._folder.commit(self._folder.begin(), sources=self.note(exact=True))

    def close(self) -> None:
        self._topic.close()

    def _open(self) -> int | None:
        # A writer that has lost the folder must not take the topic from its successor.
        self._folder.check_writer()
        bookmark = self._topic.open()
        self._folder.check_writer()
        return bookmark

    def _start(self) -> None:
        bookmark, newest = self._open(), self._folder.newest_commit()[0]
        has_later_documents = max(map(last_commit, self._folder.parts("documents"))) > self._sent
        if bookmark is None and has_later_documents and not self._stored.notes["exact"]:
            self._accept(
                f"Kafka no longer knows whether the commits after {self._sent} were sent to "
                f"{self._topic_name}, and this stream did not stop cleanly",
                "send them, perhaps for the second time",
            )
        if (bookmark or 0) > newest:
            self._accept(
                f"{self._topic_name} has been sent commit {bookmark}, but {self._folder.path} ends "
                f"at {newest}, as an older copy would",
                "go on, and send some documents again",
            )
        self._sent = min(max(bookmark or 0, self._sent), newest)
        self._topic.send([], self._sent)
        # From here on the folder's note may be behind Kafka's bookmark.
        self._folder.commit(self._folder.begin(), sources=self.note())
        self._is_started = True

    def _accept(self, problem: str, remedy: str) -> None:
        if not self._accept_data_loss:
            raise UserError(f"{problem}; add --accept-data-loss to {remedy}")
        _log.warning("%s", problem)

    def _reopen(self) -> None:
        bookmark = self._open()
        if bookmark is None or bookmark not in (self._sent, self._attempted):
            raise UserError(
                f"the offset of group {self._name} has changed under this stream; "
                f"is a copy of {self._folder.path} being sent to {self._topic_name} too?"
            )
        self._sent, self._attempted = bookmark, None

    def _send(self, documents: pa.Table, mentions: pa.Table, until: int) -> None:
        cut = []

        def messages() -> Iterator[tuple[bytes, bytes]]:
            for key, value, is_cut in link_messages(documents, mentions, self._topic.room):
                if is_cut:
                    cut.append(key)
                yield key, value

        self._attempted = until
        self._topic.send(messages(), until)
        self._sent = self._folder.keep_after = until
        self._attempted = None
        self._refresh_at = time.monotonic() + _REFRESH_SECONDS
        self._metrics.count_sent(len(documents), len(cut))
        if cut and not self._has_warned:
            self._has_warned = True
            _log.warning(
                "the message for %r passed the max.message.bytes of %s, so its mentions are null",
                cut[0].decode(),
                self._topic_name,
            )
