"""Builds a KB from its sources, and adds sources to one."""

import contextlib
import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.models.formats.gold import read_gold
from newslink.models.kb.change import changing, check_corrections, laying_over
from newslink.models.kb.comparison import MAX_LIST_ENTITIES, compare_sources
from newslink.models.kb.entities import Alias, EntityRecord, register_ids
from newslink.models.kb.entity_files import Columns, check_columns, read_entity_file
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.locations import local_path, source_path
from newslink.models.kb.pool import DuplicateIdError, EntityPool
from newslink.models.kb.priors import leading_popularities, with_counts
from newslink.models.kb.review import LookAlike, listed, write_review
from newslink.models.kb.rulings import NEW_ID_PREFIX, Ruling, in_force
from newslink.models.kb.same_entities import same_entities
from newslink.models.kb.segment import write_segment
from newslink.models.kb.tables import place_word
from newslink.models.kb.versions import is_kb, publish, writing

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
    """Builds from shipped KBs, entity files and built KBs.

    A KB at `output` is replaced, but for its rulings and the entities that they made.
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
        rulings, made = _rulings_to_keep(paths, kb)
        sizes.append(pool.load(0, enumerate(made)))
        merged = _merge_in_turn(pool, 1 if made else 2, len(paths))
        records = _with_gold_counts(pool.records(), gold)
        digest = write_segment(
            scratch / "segment", records, rulings=rulings, counts_all_names=bool(counted)
        )
        check_corrections([], scratch / "segment")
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
    with laying_over(base, kb) as change:
        known, pool = change.kb, change.pool
        sizes = _load_all(pool, paths, columns)
        own_ids = compare_sources(pool, paths, sizes, change.scratch, known)
        _count_names(pool, paths, sizes, scale_of=known)
        for former in [one for one in gold if known.current_id(one) != one]:
            if not any(pool.holds(source, former) for source in range(1, len(paths) + 1)):
                gold.setdefault(known.current_id(former), Counter()).update(gold.pop(former))
        changed = {entity_id for entity_id in gold if known.get(entity_id)}
        for record in pool.records():
            changed.update(old.id for _, _, old in same_entities(known, record))
        pool.load(0, enumerate(map(change.record, sorted(changed))))
        change.rulings, made = _rulings_to_keep([base, *paths], kb)
        sizes.append(pool.load(0, enumerate(one for one in made if not known.get(one.id))))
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
    with changing(kb) as change:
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


def _rulings_to_keep(sources: Sequence[Path], kb: Path) -> tuple[list[Ruling], list[EntityRecord]]:
    """Those of the sources and of the KB that is replaced, with the entities that they made."""
    rulings: list[Ruling] = []
    for path in filter(is_kb, sources):
        with KnowledgeBase.open(path) as source:
            rulings += source.rulings
    made: list[EntityRecord] = []
    # A damaged KB must not stand in the way of the build that mends it.
    with contextlib.suppress(UserError), KnowledgeBase.open(kb) as replaced:
        rulings += replaced.rulings
        ids = {one.entity_id for one in rulings if one.entity_id.startswith(NEW_ID_PREFIX)}
        made = [record for entity_id in sorted(ids) for record in replaced.find("id", entity_id)]
    return in_force(rulings), made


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


def _review(
    kb: Path, own_ids: Sequence[str], sources: Sequence[Path]
) -> tuple[tuple[LookAlike, ...], Path | None]:
    with KnowledgeBase.open(kb) as built:
        found = listed(built, own_ids)
        return found, write_review(built, kb, sources) if found else None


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
