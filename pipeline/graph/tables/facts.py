"""Copies what the KB says about the export's entities into the table `facts`."""

import operator
from typing import Any

import pyarrow as pa

from newslink.models.kb import Facts, KnowledgeBase
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.fact_columns import split_facts
from newslink.pipeline.store.snapshot import Snapshot

_IDS_A_BATCH = 20_000
_FIELDS = ("id", "name", "type", "description", "wikipedia", "wikidata")
_fields_of = operator.attrgetter(*_FIELDS)
_NUMBERS = {
    "latitude": pa.float64(),
    "longitude": pa.float64(),
    "birth_year": pa.int64(),
    "death_year": pa.int64(),
}
TEXT_FACTS = [name for name in Facts._fields if name not in _NUMBERS]
_SCHEMA = pa.schema(
    [
        *((field, _NUMBERS.get(field, pa.string())) for field in (*_FIELDS, *Facts._fields)),
        ("extra", pa.map_(pa.string(), pa.string())),
    ]
)


def property_names(kb: KnowledgeBase | None) -> set[str]:
    """Of all the KB's entities, so that a load clears a property that one no longer has."""
    segments = kb.segments if kb else ()
    names = {name for segment in segments for name in segment.property_names()}
    return names.difference(TEXT_FACTS)


def _row(record: EntityRecord) -> tuple[object, ...]:
    """The user's own text under a fact's name keeps that name, which their queries use."""
    facts = record.facts
    if properties := dict(record.properties):
        # A KB of an earlier release holds the user's coordinates and years as properties.
        facts = split_facts(properties)[0].over(facts)
        own: dict[str, Any] = {name: properties[name] for name in TEXT_FACTS if name in properties}
        facts = facts._replace(**own)
    return (*_fields_of(record), *facts, record.properties)


def build_facts(snapshot: Snapshot, kb: KnowledgeBase | None) -> None:
    """Needs the table `names`, with a row for each entity."""
    snapshot.register("some_facts", _SCHEMA.empty_table())
    snapshot.execute("CREATE TABLE facts AS FROM some_facts")
    if kb is None:
        return
    for start in range(0, snapshot.value("SELECT count(*) FROM names"), _IDS_A_BATCH):
        ids = snapshot.execute(
            "SELECT entity_id FROM names WHERE rowid >= ? AND rowid < ? AND NOT is_nil",
            (start, start + _IDS_A_BATCH),
        ).fetchall()
        records = (record for (entity_id,) in ids for record in kb.find("id", entity_id))
        rows = pa.array(list(map(_row, records)), pa.struct(_SCHEMA))
        snapshot.register("some_facts", pa.Table.from_struct_array(rows))
        snapshot.execute("INSERT INTO facts FROM some_facts")
