"""Writes the Parquet files that `newslink.models.kb.packed` reads."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from newslink.models.kb.facts import Facts
from newslink.models.kb.long_tail import Amendment
from newslink.models.kb.packed import SEPARATOR, STEPS_PER_DEGREE
from starter.drafts import Draft

_NUMBERS = ("latitude", "longitude", "birth_year", "death_year", "cik", "geonames")
_REPEATED = (
    "type",
    "new_type",
    "popularity",
    "country",
    "region",
    "kind",
    "birth_year",
    "death_year",
)


def join_names(names: Iterable[str]) -> str | None:
    return SEPARATOR.join(name.replace(SEPARATOR, " ") for name in names) or None


def fact_columns(facts: Sequence[Facts]) -> dict[str, pa.Array]:
    columns = {}
    for place, name in enumerate(Facts._fields):
        values = [one[place] for one in facts]
        if name in _NUMBERS:
            scale = STEPS_PER_DEGREE if name in ("latitude", "longitude") else 1
            numbers = [None if value is None else round(float(value) * scale) for value in values]
            columns[name] = pa.array(numbers, pa.int32())
        else:
            columns[name] = pa.array(values, pa.string())
    return columns


def write_table(table: pa.Table, path: Path, *, sorted_by: str | None = None) -> None:
    """Sorted texts share their beginnings, and one large page compresses best."""
    repeated = [name for name in table.column_names if name in _REPEATED]
    encodings = {
        name: "BYTE_STREAM_SPLIT"
        for name in table.column_names
        if name in _NUMBERS and name not in repeated
    }
    for field in table.schema:
        if pa.types.is_string(field.type) and field.name not in repeated:
            is_sorted = field.name == sorted_by
            encodings[field.name] = "DELTA_BYTE_ARRAY" if is_sorted else "DELTA_LENGTH_BYTE_ARRAY"
    pq.write_table(
        table,
        path,
        compression="brotli",
        compression_level=11,
        use_dictionary=repeated,
        column_encoding=encodings,
        row_group_size=len(table) + 1,
        data_page_size=1 << 30,
        max_rows_per_page=len(table) + 1,
        write_statistics=False,
    )


def write_entities(drafts_by_id: Mapping[str, Draft], path: Path) -> None:
    ids = sorted(drafts_by_id, key=lambda key: (drafts_by_id[key].name, key))
    drafts = [drafts_by_id[key] for key in ids]
    columns = {
        "id": pa.array(ids, pa.string()),
        "popularity": pa.array([round(draft.popularity) for draft in drafts], pa.int64()),
    }
    for name in ("name", "type", "description", "wikipedia", "wikidata"):
        columns[name] = pa.array([getattr(draft, name) or None for draft in drafts], pa.string())
    for name in ("aliases", "doubtful", "generic"):
        columns[name] = pa.array([join_names(getattr(one, name)) for one in drafts], pa.string())
    columns |= fact_columns([draft.facts for draft in drafts])
    write_table(pa.table(columns), path, sorted_by="name")


def write_amendments(amendments: Sequence[Amendment], path: Path) -> None:
    *texts, facts = zip(*amendments, strict=True)
    columns = {
        name: pa.array(values, pa.string())
        for name, values in zip(Amendment._fields[:-1], texts, strict=True)
    }
    write_table(pa.table(columns | fact_columns(facts)), path)
