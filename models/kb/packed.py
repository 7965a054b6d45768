"""Entities as the package holds them: Parquet files that are a fraction of a segment's size."""

import functools
import math
from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from newslink.models.kb.entities import Alias, EntityRecord
from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.kb.priors import COUNT_PER_POPULARITY

SEPARATOR = "|"
# Coordinates are stored as whole numbers, to about a kilometre.
STEPS_PER_DEGREE = 100
# Below that of any entity of the long tail.
BARE_POPULARITY = 300.0
_DOUBTFUL_SHARE = 1 / 32
_UNKNOWN = tuple(NO_FACTS)


def split_names(joined: str | None) -> list[str]:
    return joined.split(SEPARATOR) if joined else []


def generic_count(popularity: float) -> float:
    """Of a name that only the article's setting can tie to the entity, such as "Senate".

    It grows slowly, so that a famous team does not outweigh the small town that it is named for.
    """
    return round(math.sqrt(popularity * COUNT_PER_POPULARITY) / 8, 3)


def read_facts(table: pa.Table | pa.RecordBatch) -> Iterator[Facts]:
    columns = []
    for name in Facts._fields:
        column = table[name]
        if name in ("latitude", "longitude"):
            column = pc.divide(column, float(STEPS_PER_DEGREE))
        elif name in ("cik", "geonames"):
            column = column.cast(pa.string())
        columns.append(column.to_pylist())
    return (NO_FACTS if row == _UNKNOWN else Facts._make(row) for row in zip(*columns, strict=True))


def read_records(path: Path, *, counted: bool) -> list[EntityRecord]:
    """The most popular first.

    `counted` gives low counts to doubtful and generic names. Otherwise the generic ones are left
    out, since nothing would rank them after the other names.
    """
    table = pq.read_table(path, use_threads=False)
    table = table.sort_by([("popularity", "descending"), ("id", "ascending")])
    records = []
    for row, facts in zip(table.drop(Facts._fields).to_pylist(), read_facts(table), strict=True):
        popularity = float(row["popularity"])
        counts: dict[str, float | None] = dict.fromkeys(split_names(row["aliases"]))
        if counted:
            doubtful = popularity * COUNT_PER_POPULARITY * _DOUBTFUL_SHARE
            counts |= dict.fromkeys(split_names(row["doubtful"]), doubtful)
            counts |= dict.fromkeys(split_names(row["generic"]), generic_count(popularity))
        records.append(
            EntityRecord(
                row["id"],
                row["name"],
                row["type"],
                row["description"],
                popularity,
                row["wikipedia"],
                row["wikidata"],
                aliases=tuple(Alias(*item) for item in counts.items()),
                facts=facts,
            )
        )
    return records


def read_bare_records(path: Path, taken: Collection[str]) -> Iterator[EntityRecord]:
    """Entities that are known only by a name, which is their id unless that is `taken`."""
    count = BARE_POPULARITY * COUNT_PER_POPULARITY
    facts = functools.cache(lambda kind: Facts(kind=kind) if kind else NO_FACTS)
    for batch in pq.ParquetFile(path).iter_batches(use_threads=False):
        for name, entity_type, kind in zip(*batch.to_pydict().values(), strict=True):
            if name not in taken:
                aliases = (Alias(name, count),)
                yield EntityRecord(
                    name,
                    name,
                    entity_type,
                    None,
                    BARE_POPULARITY,
                    aliases=aliases,
                    facts=facts(kind),
                )
