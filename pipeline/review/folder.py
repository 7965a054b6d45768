"""An output folder's current articles beside its KB, as each step of a review reads them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from newslink.models.kb import KnowledgeBase, resolve_kb
from newslink.pipeline.graph.knowledge import follow_replaced_ids
from newslink.pipeline.store.scratch import temporary_folder
from newslink.pipeline.store.snapshot import Snapshot, open_snapshot
from newslink.transforms.store.state import check_output_folder


@contextlib.contextmanager
def open_folder(
    location: str, kb: str | None, memory_mb: int
) -> Iterator[tuple[Snapshot, KnowledgeBase, Path]]:
    """The path is a scratch folder."""
    with (
        temporary_folder() as scratch,
        open_snapshot([check_output_folder(location)], scratch, memory_mb) as snapshot,
        KnowledgeBase.open(resolve_kb(kb)) as opened,
    ):
        follow_replaced_ids(snapshot, opened)
        yield snapshot, opened, scratch
