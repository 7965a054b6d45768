"""N-Triples in schema.org terms, and the SPARQL that retracts what they replace."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from newslink.pipeline.graph.export.options import ExportOptions
from newslink.pipeline.graph.export.properties import Properties
from newslink.pipeline.graph.export.statements import write_statements
from newslink.pipeline.graph.tables.facts import TEXT_FACTS
from newslink.pipeline.store.snapshot import Snapshot, sql_string

SCHEMA = "https://schema.org/"
TERMS = "urn:newslink:term:"
PROPERTIES = "urn:newslink:property:"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
_NODES_A_STATEMENT = 5000
_NODES_A_BATCH = 2048

# A JSON string is also an N-Triples string. Each macro gives null for null.
_MACROS = """
CREATE MACRO iri(value) AS '<' || value || '>';
CREATE MACRO literal(value) AS to_json(value)::VARCHAR;
CREATE MACRO typed(value, kind) AS
    '"' || value || '"^^<http://www.w3.org/2001/XMLSchema#' || kind || '>';
CREATE MACRO date_time(value) AS
    typed(strftime(value::TIMESTAMP, '%Y-%m-%dT%H:%M:%S.%fZ'), 'dateTime');
CREATE MACRO document_node(id) AS iri({base} || 'Document/' || url_encode(id));
CREATE MACRO entity_node(id) AS iri({base} || 'Entity/' || url_encode(id));
CREATE MACRO edge_node(doc_id, entity_id) AS
    iri({base} || 'Mentions/' || url_encode(doc_id) || '/' || url_encode(entity_id));
CREATE MACRO role_node(doc_id, number) AS
    iri({base} || 'Role/' || url_encode(doc_id) || '/' || number);
"""

# From each predicate to the SQL of its object.
_DOCUMENT = {
    _TYPE: f"iri('{SCHEMA}NewsArticle')",
    f"{SCHEMA}identifier": "literal(doc_id)",
    f"{SCHEMA}headline": "literal(title)",
    f"{SCHEMA}url": "literal(url)",
    f"{SCHEMA}inLanguage": "literal(lang)",
    f"{SCHEMA}datePublished": "date_time(published_at)",
    f"{SCHEMA}dateModified": "date_time(updated_at)",
    f"{SCHEMA}version": "literal(doc_version)",
    f"{TERMS}processedAt": "date_time(processed_at)",
    f"{TERMS}source": "literal(source)",
    f"{TERMS}position": "typed(position, 'integer')",
    f"{TERMS}recordId": "literal(record_id)",
    f"{TERMS}modelVersion": "literal(model_version)",
    f"{TERMS}kbVersion": "literal(kb_version)",
    f"{TERMS}storyId": "literal(story_id)",
    f"{TERMS}revision": "literal(revision)",
    f"{TERMS}appearedAt": "date_time(appeared_at)",
}
_ENTITY = {
    _TYPE: f"""iri('{SCHEMA}' || CASE type WHEN 'PER' THEN 'Person' WHEN 'ORG' THEN 'Organization'
        WHEN 'LOC' THEN 'Place' ELSE 'Thing' END)""",
    f"{SCHEMA}identifier": "literal(entity_id)",
    f"{SCHEMA}name": "literal(name)",
    f"{SCHEMA}description": "literal(description)",
    f"{TERMS}entityType": "literal(type)",
    f"{TERMS}isNil": "typed(is_nil, 'boolean')",
    f"{TERMS}wikipedia": "literal(wikipedia)",
    _SAME_AS: "iri('http://www.wikidata.org/entity/' || url_encode(nullif(wikidata, '')))",
    f"{SCHEMA}latitude": "typed(latitude, 'double')",
    f"{SCHEMA}longitude": "typed(longitude, 'double')",
    f"{TERMS}firstSeenAt": "date_time(first_seen_at)",
    f"{TERMS}birthYear": "typed(birth_year, 'integer')",
    f"{TERMS}deathYear": "typed(death_year, 'integer')",
    # Under the names that users' columns of these names have always had.
    **{PROPERTIES + name: f"literal({name})" for name in TEXT_FACTS},
}
_EDGE = {
    f"{TERMS}document": "document_node(doc_id)",
    f"{TERMS}entity": "entity_node(entity_id)",
    f"{TERMS}count": "typed(count, 'integer')",
    f"{TERMS}score": "typed(score, 'float')",
    f"{TERMS}inTitle": "typed(in_title, 'boolean')",
    f"{TERMS}firstChar": "typed(first_char, 'integer')",
    f"{TERMS}salience": "typed(salience, 'float')",
    f"{TERMS}isCredit": "typed(is_credit, 'boolean')",
    f"{TERMS}spans": """literal(array_to_string(
        [field || ':' || start_chars[i] || '-' || end_chars[i] FOR field, i IN fields], ' '))""",
}
# Not `document` or `entity`, by which users' queries find the nodes of mentions.
_ROLE = {
    _TYPE: f"iri('{SCHEMA}Role')",
    f"{SCHEMA}roleName": "literal(role)",
    f"{TERMS}person": "entity_node(person_id)",
    f"{TERMS}heldAt": "entity_node(entity_id)",
    f"{TERMS}isFormer": "typed(is_former, 'boolean')",
    f"{TERMS}statedIn": "document_node(doc_id)",
    f"{TERMS}words": "literal(field || ':' || start_char || '-' || end_char)",
}
_NUMBERED_ROLES = """(
    SELECT *, row_number() OVER (PARTITION BY doc_id ORDER BY rowid) AS number FROM roles
)"""


def write_rdf(
    snapshot: Snapshot, staging: Path, output: Path, options: ExportOptions, properties: Properties
) -> None:
    base = options.base_iri + options.label_prefix
    snapshot.execute(_MACROS.format(base=sql_string(base)))
    mentions = {f"{SCHEMA}mentions": "entity_node(entity_id)"}
    queries = [
        _triples("documents", "document_node(doc_id)", _DOCUMENT | _own(properties.documents)),
        _triples("entities", "entity_node(entity_id)", _ENTITY | _own(properties.entities)),
        _triples(_NUMBERED_ROLES, "role_node(doc_id, number)", _ROLE),
        _triples("edges", "document_node(doc_id)", mentions),
        _triples("edges", "edge_node(doc_id, entity_id)", _EDGE),
    ]
    # DuckDB's own COPY gathers over 100,000 rows at a time, which need not fit in its memory.
    with (staging / "graph.nt").open("wb") as graph:
        for query in queries:
            for batch in snapshot.sql(query).to_arrow_reader(_NODES_A_BATCH):
                graph.writelines(batch[0].cast("binary").to_pylist())
    write_statements(
        "retract.ru.jinja",
        staging / "retract.ru",
        options,
        terms=TERMS,
        properties=PROPERTIES,
        schema=SCHEMA,
        base=base,
        revisions=_nodes(
            snapshot,
            "SELECT concat_ws(' ', document_node(doc_id), literal(revision), updated_at IS NULL) "
            "FROM documents",
        ),
        erased=_nodes(snapshot, "SELECT document_node(doc_id) FROM erased_ids"),
        documents=_nodes(
            snapshot,
            "SELECT document_node(doc_id) "
            "FROM (SELECT doc_id FROM documents UNION ALL FROM deleted)",
        ),
        entities=_nodes(snapshot, "SELECT entity_node(entity_id) FROM entities"),
        described=_nodes(
            snapshot,
            "SELECT entity_node(entity_id) FROM entities WHERE is_nil AND description NOTNULL",
        ),
        document_predicates=[*_DOCUMENT, *mentions],
        entity_predicates=list(_ENTITY),
        has_kb=properties.has_kb,
    )


def _own(properties: Iterable[str]) -> dict[str, str]:
    return {PROPERTIES + name: f'literal("{name}")' for name in properties}


def _triples(rows: str, subject: str, objects: Mapping[str, str]) -> str:
    """A query for the lines about each row. concat leaves out those whose object is null."""
    lines = (f"_subject || ' <{name}> ' || {value} || ' .\n'" for name, value in objects.items())
    return f"SELECT concat({', '.join(lines)}) FROM (SELECT {subject} AS _subject, * FROM {rows})"


def _nodes(snapshot: Snapshot, query: str) -> Iterator[list[str]]:
    result = snapshot.execute(query)
    while rows := result.fetchmany(_NODES_A_STATEMENT):
        yield [node for (node,) in rows]
