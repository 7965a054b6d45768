"""The KB that an export or a report describes entities from."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from newslink.models.kb import KnowledgeBase, resolve_kb
from newslink.pipeline.store.options import kb_of_folders, shipped_kb
from newslink.pipeline.store.snapshot import Snapshot

_LINKED_MENTIONS = """
CREATE TABLE replaced_ids AS FROM kb_ids;
CREATE VIEW linked_mentions AS
SELECT all_mentions.* REPLACE (coalesce(current_id, entity_id) AS entity_id)
FROM all_mentions LEFT JOIN replaced_ids USING (entity_id);
CREATE VIEW mentions AS FROM linked_mentions SEMI JOIN current_records USING (part, record_id)
"""


@contextlib.contextmanager
def open_kb(snapshot: Snapshot, given: str | Path | None) -> Iterator[KnowledgeBase | None]:
    """The given KB, or else the one that the folders were last made with."""
    given = given or kb_of_folders([(view.folder, view.state.options) for view in snapshot.views])
    if given is None:
        given = shipped_kb(
            snapshot.value("SELECT arg_max(kb_version, processed_at) FROM all_documents")
        )
    with KnowledgeBase.open(resolve_kb(given)) if given else contextlib.nullcontext() as kb:
        yield kb


def follow_replaced_ids(snapshot: Snapshot, kb: KnowledgeBase | None) -> None:
    """Makes the views `linked_mentions` (all) and `mentions` (the current), with today's ids."""
    current = {old: kb.current_id(old) for old in kb.corrections.current_ids} if kb else {}
    columns = {"entity_id": list(current), "current_id": list(current.values())}
    snapshot.register("kb_ids", pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))))
    snapshot.execute(_LINKED_MENTIONS)
