"""Changes a KB by laying a small segment over it."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.locations import SHIPPED_KBS, local_path
from newslink.models.kb.packed_segment import AnySegment
from newslink.models.kb.pool import EntityPool
from newslink.models.kb.rulings import Ruling
from newslink.models.kb.segment import Segment, write_segment
from newslink.models.kb.versions import publish, read_manifest, share_segment, writing

# A last segment below this size is rewritten by the next change, so that segments stay few.
_SMALL_SEGMENT = 10_000


@dataclass
class Change:
    path: Path
    scratch: Path
    kb: KnowledgeBase
    pool: EntityPool
    kept: list[AnySegment]
    """The segments that the new one will lie over."""
    rulings: list[Ruling]

    def record(self, entity_id: str) -> EntityRecord:
        if not (found := self.kb.find("id", entity_id)):
            current = self.kb.current_id(entity_id)
            hint = "" if current == entity_id else f"; {current!r} has replaced it"
            raise UserError(f"{self.path} has no entity with the id {entity_id!r}{hint}")
        return found[0]

    def commit(self, hidden: Iterable[str]) -> str:
        """Publishes the pool's entities as the last segment."""
        hidden = set(hidden)
        if len(self.kept) > 1 and self.kept[-1].size < _SMALL_SEGMENT:
            self.fold(hidden, keep=len(self.kept) - 1)
        return self.publish(self.pool.records(), hidden)

    def fold(self, hidden: set[str], keep: int) -> None:
        """Moves all but the first `keep` segments into the pool, and what they hide to `hidden`."""
        while len(self.kept) > keep:
            last = self.kept.pop()
            self.pool.load(0, enumerate(old for old in last.records() if old.id not in hidden))
            hidden.update(last.hidden())

    def publish(self, records: Iterable[EntityRecord], hidden: set[str]) -> str:
        segment = self.scratch / "segment"
        digest = write_segment(segment, records, hidden, rulings=self.rulings)
        check_corrections(self.kept, segment)
        for old in self.kept:
            share_segment(old.path, self.path, self.scratch)
        return publish(self.path, [old.path.stem for old in self.kept], segment, digest)


def check_corrections(kept: Sequence[AnySegment], new: Path) -> None:
    """Reads the coming version's corrections, which refuses a name that is pinned twice."""
    with contextlib.closing(Segment(new)) as segment:
        _ = KnowledgeBase("", [*kept, segment]).corrections


def changing(kb: str | Path) -> contextlib.AbstractContextManager[Change]:
    if kb in SHIPPED_KBS:
        raise UserError(
            f"the {kb} KB cannot be changed; copy it with `newslink kb build {kb} --output KB`"
        )
    path = local_path(kb)
    read_manifest(path)
    return laying_over(path, path)


@contextlib.contextmanager
def laying_over(base: Path, kb: Path) -> Iterator[Change]:
    with (
        writing(kb) as scratch,
        KnowledgeBase.open(base) as current,
        contextlib.closing(EntityPool(scratch / "pool")) as pool,
    ):
        yield Change(kb, scratch, current, pool, list(current.segments), current.rulings)
