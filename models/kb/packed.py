"""Entities as the package holds them: Parquet files that are a fraction of a segment's size."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from newslink.models.kb.entities import Alias, EntityRecord
from newslink.models.kb.facts import IDENTIFIERS, NO_FACTS, Facts
from newslink.models.kb.packed_writer import entity_table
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


def fact_columns(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    columns = {name: table[name] for name in Facts._fields}
    for name in ("latitude", "longitude"):
        columns[name] = pc.divide(columns[name], float(STEPS_PER_DEGREE))
    return columns | {name: columns[name].cast(pa.string()) for name in IDENTIFIERS}


def read_facts(table: pa.Table) -> Iterator[Facts]:
    rows = zip(*(column.to_pylist() for column in fact_columns(table).values()), strict=True)
    return (NO_FACTS if row == _UNKNOWN else Facts._make(row) for row in rows)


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


def read_bare_entities(path: Path, taken: pa.Array) -> pa.Table:
    """Entities that are known only by a name, which is their id unless that is `taken`."""
    table = pq.read_table(path)
    table = table.filter(pc.invert(pc.is_in(table["name"], taken)))
    names, offsets = table["name"].combine_chunks(), np.arange(len(table) + 1)
    popularity = np.full(len(table), BARE_POPULARITY)
    return entity_table(
        id=names,
        name=names,
        type=table["type"],
        kind=table["kind"],
        popularity=popularity,
        aliases=pa.ListArray.from_arrays(offsets, names),
        counts=pa.ListArray.from_arrays(offsets, popularity * COUNT_PER_POPULARITY),
    )
