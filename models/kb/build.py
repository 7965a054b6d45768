"""Builds a KB, and changes one by laying a small segment over it."""

import contextlib
import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.formats.gold import read_gold
from newslink.models.formats.lines import is_utf8
from newslink.models.kb.comparison import MAX_LIST_ENTITIES, compare_sources
from newslink.models.kb.entities import Alias, EntityRecord, register_ids
from newslink.models.kb.entity_files import Columns, check_columns, read_entity_file
from newslink.models.kb.entity_rows import MAX_NAME_CHARACTERS
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.locations import SHIPPED_KBS, local_path, source_path
from newslink.models.kb.pool import DuplicateIdError, EntityPool
from newslink.models.kb.priors import leading_popularities, with_counts
from newslink.models.kb.review import LookAlike, listed, write_review
from newslink.models.kb.same_entities import same_entities
from newslink.models.kb.segment import Segment, write_segment
from newslink.models.kb.tables import place_word
from newslink.models.kb.versions import publish, read_manifest, share_segment, writing
from newslink.models.text.names import name_key, written_form

# A last segment below this size is rewritten by the next change, so that segments stay few.
_SMALL_SEGMENT = 10_000
_NO_SOURCE = "name at least one source of entities"


@dataclass(frozen=True, kw_only=True)
class BuildReport:
    version: str
    entities: int
    """All of them after a build; those given, after an add."""
    merged: int = 0
    """Entities that were merged into, or replaced by, a later one."""
    unknown_gold_ids: int = 0
    look_alikes: tuple[LookAlike, ...] = ()
    review_file: Path | None = None
    """Where the look-alikes are listed, to be edited and given back."""


def build_kb(
    sources: Sequence[str | Path],
    output: str | Path,
    *,
    counts: Sequence[str | Path] = (),
    columns: Columns = (),
) -> BuildReport:
    """Builds from shipped KBs, entity files and built KBs. A KB at `output` is replaced.

    `columns` are pairs of a field and the entity files' column that holds it.
    """
    paths = [source_path(source) for source in sources]
    gold = _count_gold_links(counts)
    kb = local_path(output)
    if not paths:
        raise UserError(_NO_SOURCE)
    counted = [path for path in paths if _counts_all_names(path)]
    if counted[:1] == paths[:1]:
        return _build_over(paths[0], paths[1:], kb, gold, columns)
    with writing(kb) as scratch, contextlib.closing(EntityPool(scratch / "pool")) as pool:
        sizes = _load_all(pool, paths, columns)
        own_ids = compare_sources(pool, paths, sizes, scratch, known=None)
        if counted:
            with KnowledgeBase.open(counted[0]) as model:
                _count_names(pool, paths, sizes, scale_of=model)
        elif len(paths) > 1:
            pool.unify_popularity()
        merged = _merge_in_turn(pool, 2, len(paths))
        records = _with_gold_counts(pool.records(), gold)
        digest = write_segment(scratch / "segment", records, counts_all_names=bool(counted))
        _check_corrections([], scratch / "segment")
        version = publish(kb, [], scratch / "segment", digest)
        look_alikes, review_file = _review(kb, own_ids, paths)
    return BuildReport(
        version=version,
        entities=sum(sizes) - merged,
        merged=merged,
        unknown_gold_ids=len(gold),
        look_alikes=look_alikes,
        review_file=review_file,
    )


def _build_over(
    base: Path, paths: Sequence[Path], kb: Path, gold: dict[str, Counter[str]], columns: Columns
) -> BuildReport:
    """Shares the base's large first segment, and writes only what the other sources change."""
    with _laying_over(base, kb) as change:
        known, pool = change.kb, change.pool
        sizes = _load_all(pool, paths, columns)
        own_ids = compare_sources(pool, paths, sizes, change.scratch, known)
        _count_names(pool, paths, sizes, scale_of=known)
        changed = {entity_id for entity_id in gold if known.get(entity_id)}
        for record in pool.records():
            changed.update(old.id for _, _, old in same_entities(known, record))
        pool.load(0, enumerate(map(change.record, sorted(changed))))
        merged = _merge_in_turn(pool, 1, len(paths))
        entities = known.count_entities() + sum(sizes) - merged
        change.fold(changed, keep=1)
        version = change.publish(_with_gold_counts(pool.records(), gold), changed)
        look_alikes, review_file = _review(kb, own_ids, paths)
    return BuildReport(
        version=version,
        entities=entities,
        merged=merged,
        unknown_gold_ids=len(gold),
        look_alikes=look_alikes,
        review_file=review_file,
    )


def add_entities(
    kb: str | Path, sources: Sequence[str | Path], *, columns: Columns = ()
) -> BuildReport:
    """Replaces entities of the same id, and absorbs those that are known to be the same."""
    paths = [source_path(source) for source in sources]
    if not paths:
        raise UserError(_NO_SOURCE)
    with _changing(kb) as change:
        sizes = _load_all(change.pool, paths, columns)
        own_ids = compare_sources(change.pool, paths, sizes, change.scratch, change.kb)
        if change.kb.counts_all_names:
            _count_names(change.pool, paths, sizes, scale_of=None)
        merged = _merge_in_turn(change.pool, 2, len(paths))
        known: dict[str, EntityRecord] = {}
        for record in change.pool.records():
            for field, value, old in same_entities(change.kb, record):
                if field == "id":
                    known[old.id] = _what_survives_replacement(old, record)
                elif old.id not in known and not _are_siblings(change.kb, record, field, value):
                    known[old.id] = old
        change.pool.load(0, enumerate(known.values()))
        change.pool.merge(1, len(paths))
        version = change.commit(hidden=known)
        look_alikes, review_file = _review(change.path, own_ids, paths)
    return BuildReport(
        version=version,
        entities=sum(sizes) - merged,
        merged=len(known),
        look_alikes=look_alikes,
        review_file=review_file,
    )


def remove_entities(kb: str | Path, entity_ids: Sequence[str]) -> str:
    """Returns the new version."""
    with _changing(kb) as change:
        return change.commit(hidden=[change.record(entity_id).id for entity_id in entity_ids])


def block_alias(kb: str | Path, entity_id: str, alias: str, *, blocked: bool = True) -> str:
    """Stops one name from leading to one entity, or allows it again. Returns the new version."""
    key = name_key(alias)
    with _changing(kb) as change:
        record = change.record(entity_id)
        others = tuple(text for text in record.blocked if name_key(text) != key)
        if not blocked and others == record.blocked:
            raise UserError(f"{alias!r} is not blocked for {entity_id!r}")
        if blocked and (pins := [text for text in record.curation.pinned if name_key(text) == key]):
            raise UserError(f"{pins[0]!r} is pinned to {entity_id!r}; unpin it first")
        changed = record._replace(blocked=(*others, alias) if blocked else others)
        change.pool.load(1, [(0, changed)])
        return change.commit(hidden=[entity_id])


def pin_alias(kb: str | Path, entity_id: str, alias: str, *, pinned: bool = True) -> str:
    """Makes a name, as written, always link to one entity, or stops that. Returns the version."""
    if len(alias) > MAX_NAME_CHARACTERS or not is_utf8(alias):
        raise UserError(f"a pinned name must be text of up to {MAX_NAME_CHARACTERS} characters")
    form = written_form(alias)
    with _changing(kb) as change:
        record = change.record(entity_id)
        others = tuple(text for text in record.curation.pinned if written_form(text) != form)
        if not pinned and others == record.curation.pinned:
            raise UserError(f"{alias!r} is not pinned to {entity_id!r}")
        change.pool.load(1, [(0, record.curated(pinned=(*others, alias) if pinned else others))])
        return change.commit(hidden=[entity_id])


def _what_survives_replacement(old: EntityRecord, new: EntityRecord) -> EntityRecord:
    """Corrections and gold counts, which the entity file that replaces an entity did not give."""
    if old.curation.former_ids or new.curation.former_ids or register_ids(new) or not new.name:
        # Nor does it give the names and facts of the entities that are merged into this one.
        return old
    counted = tuple(
        Alias(alias.text, None, alias.gold_count, False)
        for alias in old.aliases
        if alias.gold_count
    )
    return EntityRecord(
        old.id,
        new.name,
        gold_count=old.gold_count,
        blocked=old.blocked,
        aliases=counted,
        curation=old.curation,
    )


def _are_siblings(kb: KnowledgeBase, record: EntityRecord, field: str, value: str) -> bool:
    """Whether the KB already holds this id apart from others that share the value."""
    olds = () if field == "same_as" else kb.find("id", record.id)
    return any(getattr(old, field) == value for old in olds)


@dataclass
class _Change:
    path: Path
    scratch: Path
    kb: KnowledgeBase
    pool: EntityPool
    kept: list[Segment]
    """The segments that the new one will lie over."""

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
        digest = write_segment(segment, records, hidden)
        _check_corrections(self.kept, segment)
        for old in self.kept:
            share_segment(old.path, self.path, self.scratch)
        return publish(self.path, [old.path.stem for old in self.kept], segment, digest)


def _check_corrections(kept: Sequence[Segment], new: Path) -> None:
    """Reads the coming version's corrections, which refuses a name that is pinned twice."""
    with contextlib.closing(Segment(new)) as segment:
        _ = KnowledgeBase("", [*kept, segment]).corrections


def _review(
    kb: Path, own_ids: Sequence[str], sources: Sequence[Path]
) -> tuple[tuple[LookAlike, ...], Path | None]:
    with KnowledgeBase.open(kb) as built:
        found = listed(built, own_ids)
        return found, write_review(built, kb, sources) if found else None


def _changing(kb: str | Path) -> contextlib.AbstractContextManager[_Change]:
    if kb in SHIPPED_KBS:
        raise UserError(
            f"the {kb} KB cannot be changed; copy it with `newslink kb build {kb} --output KB`"
        )
    path = local_path(kb)
    read_manifest(path)
    return _laying_over(path, path)


@contextlib.contextmanager
def _laying_over(base: Path, kb: Path) -> Iterator[_Change]:
    with (
        writing(kb) as scratch,
        KnowledgeBase.open(base) as current,
        contextlib.closing(EntityPool(scratch / "pool")) as pool,
    ):
        yield _Change(kb, scratch, current, pool, list(current.segments))


def _counts_all_names(source: Path) -> bool:
    if not source.is_dir():
        return False
    with KnowledgeBase.open(source) as kb:
        return kb.counts_all_names


def _load_all(pool: EntityPool, paths: Sequence[Path], columns: Columns) -> list[int]:
    """Numbers the sources from 1, and returns their sizes."""
    check_columns(paths, columns)
    sizes = []
    for number, path in enumerate(paths, 1):
        sizes.append(_load(pool, number, path, columns))
        if not sizes[-1]:
            raise UserError(f"{path} holds no entities")
        if not path.is_dir() and sizes[-1] <= MAX_LIST_ENTITIES:
            pool.mark_own(number)
    return sizes


def _count_names(
    pool: EntityPool, paths: Sequence[Path], sizes: Sequence[int], scale_of: KnowledgeBase | None
) -> None:
    """Fits the sources to a KB that has a count for every name."""
    for number, (path, size) in enumerate(zip(paths, sizes, strict=True), 1):
        if not _counts_all_names(path):
            if scale_of:
                pool.rescale(number, leading_popularities(scale_of.segments[0], size))
            pool.rewrite(number, functools.partial(with_counts, is_own=True))


def _merge_in_turn(pool: EntityPool, first: int, last: int) -> int:
    """Returns how many entities were absorbed."""
    return sum(pool.merge(number, number) for number in range(first, last + 1))


def _load(pool: EntityPool, number: int, path: Path, columns: Columns) -> int:
    if path.is_dir():
        with KnowledgeBase.open(path) as kb:
            return pool.load(number, enumerate(kb.records()))
    try:
        return pool.load(number, read_entity_file(path, columns))
    except DuplicateIdError as error:
        word = place_word(path)
        raise UserError(
            f"{path}, {word} {error.place}: "
            f"the id {error.entity_id!r} is already on {word} {error.first_place}"
        ) from None


def _count_gold_links(paths: Sequence[str | Path]) -> dict[str, Counter[str]]:
    surfaces: dict[str, Counter[str]] = defaultdict(Counter)
    for path in paths:
        for document in read_gold(path):
            for mention in document.mentions:
                if mention.entity_id is not None:
                    surfaces[mention.entity_id][document.text[mention.start : mention.end]] += 1
    return surfaces


def _with_gold_counts(
    records: Iterable[EntityRecord], gold: dict[str, Counter[str]]
) -> Iterator[EntityRecord]:
    """Leaves in `gold` the ids that no record has."""
    for record in records:
        yield _counted(record, gold.pop(record.id)) if record.id in gold else record


def _counted(record: EntityRecord, surfaces: Mapping[str, int]) -> EntityRecord:
    aliases = {alias.text: alias for alias in record.aliases}
    for text, count in sorted(surfaces.items()):
        alias = aliases.get(text, Alias(text, listed=False))
        aliases[text] = alias._replace(gold_count=alias.gold_count + count)
    return record._replace(
        gold_count=record.gold_count + sum(surfaces.values()), aliases=tuple(aliases.values())
    )
