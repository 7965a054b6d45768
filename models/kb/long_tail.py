"""The packed file of Wikipedia's long tail, and the `world` KB that it makes with the starter."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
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
from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.kb.packed import (
    SEPARATOR,
    fact_columns,
    generic_count,
    read_facts,
    split_names,
)
from newslink.models.kb.packed_writer import entity_table, table_of
from newslink.models.kb.priors import COUNT_PER_POPULARITY, with_counts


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


class Amendment(NamedTuple):
    """What later sources add to a row, or correct in it. Its file has the tail's order."""

    new_type: str | None = None
    new_title: str | None = None
    """The article's title today."""
    added: str | None = None
    """Names that count as much as the title."""
    generic: str | None = None
    """Names that it shares with its kind or its town."""
    dropped: str | None = None
    """False names."""
    facts: Facts = NO_FACTS


def title_words(title: str) -> list[str]:
    return title.replace(",", "").replace("(", "").replace(")", "").split()


def read_tail(tail: Path, amendments: Path) -> pa.Table:
    """The columns of both files, side by side."""
    tables = pq.read_table(tail), pq.read_table(amendments)
    return pa.table({name: table[name] for table in tables for name in table.column_names})


def read_pairs(path: Path) -> dict[str, str]:
    """Of lines such as `older title | today's title`."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return dict(line.split(" | ") for line in lines if not line.startswith("#"))


def world_table(
    table: pa.Table,
    starter: Iterable[EntityRecord],
    titles: Mapping[str, str],
    duplicates: Mapping[str, str],
) -> pa.Table:
    """The starter's entities with what the tail adds, and the tail's own.

    The tail need not be compiled again when the starter gains entities, or `titles` gains lines:
    an entity of the tail is merged into any other that has its title today. `duplicates` has
    the ids of further entities to merge, each with that of the one that absorbs it.
    """
    moved = table.filter(table["new_title"].is_valid())
    titles = dict(zip(moved["title"].to_pylist(), moved["new_title"].to_pylist(), strict=True)) | {
        **titles
    }
    is_joined = table["starter_id"].is_valid()
    joined = {row.starter_id: (row, amendment) for row, amendment in _rows(table.filter(is_joined))}
    # Titles go first to the listed entities, and last to those that are given a new one.
    listed_first = sorted(starter, key=lambda record: not record.wikipedia)
    known = [
        _extended(record, *joined[record.id]) if record.id in joined else with_counts(record)
        for record in listed_first
    ]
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
    named = [*holders, *titles, *titles.values(), *duplicates, *duplicates.values()]
    involved = pc.is_in(table["title"], pa.array(named))
    for row, amendment in sorted(
        _rows(table.filter(involved)), key=lambda both: both[0].title in titles
    ):
        title = titles.get(row.title, row.title)
        record = _renamed(tail_record(row, amendment), title)
        holders[title] = merge_records(record, holders[title]) if title in holders else record
    by_id = {record.id: record for record in (*holders.values(), *untitled)}
    for duplicate, kept in duplicates.items():
        by_id[kept] = merge_records(by_id.pop(duplicate), by_id[kept])
    table = table.filter(pc.invert(involved))
    changes = (table[name].is_valid() for name in ("added", "generic", "dropped"))
    is_amended = functools.reduce(pc.or_, changes)
    amended = itertools.starmap(tail_record, _rows(table.filter(is_amended)))
    records = table_of([*by_id.values(), *amended])
    return pa.concat_tables([records, _plain_entities(table.filter(pc.invert(is_amended)))])


def _plain_entities(table: pa.Table) -> pa.Table:
    """What `tail_record` gives for the rows whose names no amendment changes, many times sooner."""
    titles, descriptions, aliases, chinese, weights = (
        table[name].combine_chunks()
        for name in ("title", "description", "aliases", "chinese", "weights")
    )

    def filled(texts: pa.Array) -> pa.Array:
        has_words = pc.match_substring(texts, "{")
        return _changed(
            texts, has_words, lambda one, title: one.format(*title_words(title)), titles
        )

    names = _changed(titles, pc.match_substring_regex(titles, "[)）]$"), without_qualifier)
    others = (pc.if_else(pc.equal(one, ""), None, one) for one in (filled(aliases), chinese))
    joined = pc.binary_join_element_wise(names, *others, SEPARATOR, null_handling="skip")
    all_names = pc.split_pattern(joined, SEPARATOR)
    own_weights = table["weight"].fill_null(0).to_numpy()
    powers = np.insert(weights.values.to_numpy(), weights.offsets[:-1], own_weights)
    full = table["popularity"].to_numpy() * COUNT_PER_POPULARITY
    counts = np.ldexp(full.repeat(np.diff(all_names.offsets)), powers)
    return entity_table(
        id=titles,
        name=names,
        type=pc.coalesce(table["new_type"], table["type"]),
        description=filled(descriptions),
        popularity=table["popularity"],
        wikipedia=titles,
        aliases=all_names,
        counts=pa.ListArray.from_arrays(all_names.offsets, counts),
        **fact_columns(table),
    )


def _title_today(record: EntityRecord, titles: Mapping[str, str]) -> str | None:
    return titles.get(record.wikipedia or record.id, record.wikipedia)


def _renamed(record: EntityRecord, title: str) -> EntityRecord:
    """It keeps its id, and its new name counts as much as the old one."""
    name = without_qualifier(title)
    aliases = merge_aliases([*record.aliases, record.aliases[0]._replace(text=name)])
    return record._replace(name=name, wikipedia=title, aliases=aliases)


def _rows(table: pa.Table) -> Iterator[tuple[TailRow, Amendment]]:
    rows = map(TailRow, *(table[name].to_pylist() for name in TailRow._fields))
    changes = (table[name].to_pylist() for name in Amendment._fields[:-1])
    return zip(rows, map(Amendment, *changes, read_facts(table)), strict=True)


def tail_record(row: TailRow, amendment: Amendment) -> EntityRecord:
    title, popularity, entity_type, description, _, weight, aliases, chinese, weights = row
    name = without_qualifier(title)
    full = popularity * COUNT_PER_POPULARITY
    names: Sequence[Alias] = (Alias(name, full * 2 ** (weight or 0)),)
    if weights or description:
        words = title_words(title)
        description = description and description.format(*words)
        texts = filter(None, f"{aliases.format(*words)}{SEPARATOR}{chinese}".split(SEPARATOR))
        counts = (full * 2**power for power in weights)
        names = (*names, *map(Alias, texts, counts))
    if amendment.added or amendment.generic or amendment.dropped:
        dropped = split_names(amendment.dropped)
        names = (
            *(alias for alias in names if alias.text not in dropped),
            *(Alias(text, full) for text in split_names(amendment.added)),
            *(Alias(text, generic_count(popularity)) for text in split_names(amendment.generic)),
        )
    return EntityRecord(
        title,
        name,
        amendment.new_type or entity_type,
        description,
        float(popularity),
        title,
        aliases=tuple(names),
        facts=amendment.facts,
    )


def _extended(record: EntityRecord, row: TailRow, amendment: Amendment) -> EntityRecord:
    """The starter's id, name, type and description stay, since they are the newer."""
    twin = tail_record(row, amendment)
    added = twin.aliases[1:] if row.weight is None else twin.aliases
    texts = {alias.text for alias in added}
    kept = tuple(alias for alias in record.aliases if alias.text not in texts)
    return with_counts(
        record._replace(
            popularity=max(record.popularity or 0, row.popularity),
            wikipedia=record.wikipedia or row.title,
            aliases=kept + added,
            facts=record.facts.over(twin.facts),
        )
    )


def _changed(texts: pa.Array, where: pa.Array, change: Callable[..., str], *more: pa.Array) -> Any:
    """`change` takes each of the chosen texts, with what `more` has in the same row."""
    where = where.fill_null(False)
    results = map(change, *(column.filter(where).to_pylist() for column in (texts, *more)))
    return pc.replace_with_mask(texts, where, pa.array(results, pa.string()))
