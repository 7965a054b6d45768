"""The packed file of Wikipedia's long tail, and the `world` KB that it makes with the starter."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from newslink.models.kb.entities import (
    Alias,
    EntityRecord,
    merge_aliases,
    merge_records,
    without_qualifier,
)
from newslink.models.kb.priors import COUNT_PER_POPULARITY, with_counts

_BATCH = 10_000
_SEPARATOR = "|"


class TailRow(NamedTuple):
    """A row of the file. `{0}`, `{1}` and so on in a text stand for the words of the title."""

    title: str
    popularity: int
    type: str | None
    description: str | None
    starter_id: str | None
    """Of the same entity in the starter KB."""
    weight: int | None
    """Of the title as a name: its count is a full count times 2 to this power.

    None leaves the starter's entity its own count.
    """
    aliases: str
    chinese: str
    weights: list[int]
    """Of the aliases, then of the Chinese names."""


def title_words(title: str) -> list[str]:
    return title.replace(",", "").replace("(", "").replace(")", "").split()


def join_names(names: Iterable[str]) -> str:
    return _SEPARATOR.join(names)


def count_entities(tail: Path, starter_size: int) -> int:
    joined = pq.read_table(tail, columns=["starter_id"], use_threads=False)["starter_id"]
    return int(starter_size + joined.null_count)


def read_titles(path: Path) -> dict[str, str]:
    """Today's Wikipedia title, by an entity's older one or by its id."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return dict(line.split(" | ") for line in lines if not line.startswith("#"))


def world_records(
    tail: Path, starter: Iterable[EntityRecord], titles: Mapping[str, str]
) -> Iterator[EntityRecord]:
    """The starter's entities with what the tail adds, and the tail's own. Most popular first.

    The tail need not be compiled again when the starter gains entities, or `titles` gains lines:
    an entity of the tail is merged into any other that has its title today.
    """
    table = pq.read_table(tail, use_threads=False)
    is_joined = table["starter_id"].is_valid()
    joined = {row.starter_id: row for row in _rows(table.filter(is_joined))}
    # Titles go first to the listed entities, and last to those that are given a new one.
    listed_first = sorted(starter, key=lambda record: not record.wikipedia)
    known = [_extended(record, joined.get(record.id)) for record in listed_first]
    del joined, listed_first
    known.sort(key=lambda record: _title_today(record, titles) != record.wikipedia)
    holders: dict[str, EntityRecord] = {}
    untitled = []
    for record in known:
        if (title := _title_today(record, titles)) and title not in holders:
            holders[title] = record._replace(wikipedia=title)
        else:
            untitled.append(record._replace(wikipedia=None))

    table = table.filter(pc.invert(is_joined))
    involved = pc.is_in(table["title"], pa.array([*holders, *titles, *titles.values()]))
    for row in sorted(_rows(table.filter(involved)), key=lambda row: row.title in titles):
        title = titles.get(row.title, row.title)
        record = _renamed(_record(row), title)
        holders[title] = merge_records(record, holders[title]) if title in holders else record
    table = table.filter(pc.invert(involved))
    table = table.sort_by([("popularity", "descending"), ("title", "ascending")])
    known = sorted([*holders.values(), *untitled], key=_order)
    return heapq.merge(known, map(_record, _rows(table)), key=_order)


def _title_today(record: EntityRecord, titles: Mapping[str, str]) -> str | None:
    return titles.get(record.wikipedia or record.id, record.wikipedia)


def _renamed(record: EntityRecord, title: str) -> EntityRecord:
    """It keeps its id, and its new name counts as much as the old one."""
    name = without_qualifier(title)
    aliases = merge_aliases([*record.aliases, record.aliases[0]._replace(text=name)])
    return record._replace(name=name, wikipedia=title, aliases=aliases)


def _order(record: EntityRecord) -> tuple[float, str]:
    return -(record.popularity or 0), record.id


def _rows(table: pa.Table) -> Iterator[TailRow]:
    for batch in table.select(TailRow._fields).to_batches(_BATCH):
        yield from map(TailRow, *(column.to_pylist() for column in batch.columns))


def _record(row: TailRow) -> EntityRecord:
    title, popularity, entity_type, description, _, weight, aliases, chinese, weights = row
    name = without_qualifier(title)
    full = popularity * COUNT_PER_POPULARITY
    names: Sequence[Alias] = (Alias(name, full * 2 ** (weight or 0)),)
    if weights or description:
        words = title_words(title)
        description = description and description.format(*words)
        texts = filter(None, f"{aliases.format(*words)}{_SEPARATOR}{chinese}".split(_SEPARATOR))
        counts = (full * 2**power for power in weights)
        names = (*names, *map(Alias, texts, counts))
    return EntityRecord(
        title, name, entity_type, description, float(popularity), title, None, 0, (), tuple(names)
    )


def _extended(record: EntityRecord, row: TailRow | None) -> EntityRecord:
    """The starter's id, name, type and description stay, since they are the newer."""
    if row is None:
        return with_counts(record)
    twin = _record(row)
    added = twin.aliases[1:] if row.weight is None else twin.aliases
    texts = {alias.text for alias in added}
    kept = tuple(alias for alias in record.aliases if alias.text not in texts)
    return with_counts(
        record._replace(
            popularity=max(record.popularity or 0, row.popularity),
            wikipedia=record.wikipedia or row.title,
            aliases=kept + added,
        )
    )
