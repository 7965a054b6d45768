"""CSV files for Neo4j's bulk importer and for LOAD CSV, with the script and Cypher for each."""

from pathlib import Path

from newslink.models.core.errors import UserError
from newslink.pipeline.graph.export.options import ExportOptions
from newslink.pipeline.graph.export.properties import Properties
from newslink.pipeline.graph.export.statements import write_statements
from newslink.pipeline.store.snapshot import Snapshot

# Neo4j cannot index a much longer key, and would stop part of the way through a load.
MAX_ID_BYTES = 8000

_CSV = "FORMAT csv, HEADER, FORCE_QUOTE *, TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%S.%fZ'"
_FILES = {"documents": "documents", "entities": "entities", "mentions": "edges", "roles": "roles"}

# From DuckDB's types to the bulk importer's.
_TYPES = {
    "VARCHAR": "string",
    "INTEGER": "long",
    "BIGINT": "long",
    "FLOAT": "double",
    "DOUBLE": "double",
    "BOOLEAN": "boolean",
    "TIMESTAMP WITH TIME ZONE": "datetime",
    "VARCHAR[]": "string[]",
    "INTEGER[]": "long[]",
}
_KEY_HEADERS = {
    ("documents", "doc_id"): "doc_id:ID(Document)",
    ("entities", "entity_id"): "entity_id:ID(Entity)",
    ("edges", "doc_id"): ":START_ID(Document)",
    ("edges", "entity_id"): ":END_ID(Entity)",
    ("roles", "person_id"): ":START_ID(Entity)",
    ("roles", "entity_id"): ":END_ID(Entity)",
}
# How load.cypher reads a field of each type.
_READERS = {
    "string": "replace(replace({}, '%5C', '\\\\'), '%25', '%')",
    "long": "toInteger({})",
    "double": "toFloat({})",
    "boolean": "toBoolean({})",
    "datetime": "datetime({})",
    "string[]": "split({}, ';')",
    "long[]": "toIntegerList(split({}, ';'))",
}


def write_neo4j(
    snapshot: Snapshot, staging: Path, output: Path, options: ExportOptions, properties: Properties
) -> None:
    _check_ids(snapshot)
    (staging / "bulk").mkdir()
    (staging / "daily").mkdir()
    readers = {}
    for name, table in {**_FILES, "deleted": "deleted", "erased": "erased_ids"}.items():
        types = {
            column["column_name"]: _TYPES[column["column_type"]]
            for column in snapshot.rows(f"DESCRIBE {table}")
        }
        if name in _FILES:
            bulk = ", ".join(_bulk_column(table, *column) for column in types.items())
            snapshot.copy(f"SELECT {bulk} FROM {table}", staging / "bulk" / f"{name}.csv", _CSV)
        daily = ", ".join(_daily_column(*column) for column in types.items())
        snapshot.copy(f"SELECT {daily} FROM {table}", staging / "daily" / f"{name}.csv", _CSV)
        readers[name] = {
            column: _READERS[kind].format(f"row.`{column}`") for column, kind in types.items()
        }
    write_statements("neo4j-import.sh.jinja", staging / "import.sh", options)
    (staging / "import.sh").chmod(0o755)
    write_statements("neo4j-constraints.cypher.jinja", staging / "constraints.cypher", options)
    write_statements(
        "neo4j-load.cypher.jinja",
        staging / "load.cypher",
        options,
        files=readers,
        has_kb=properties.has_kb,
    )


def _check_ids(snapshot: Snapshot) -> None:
    for table, key in (("documents", "doc_id"), ("entities", "entity_id")):
        too_long = snapshot.value(
            f"SELECT min({key}) FROM {table} WHERE strlen({key}) > {MAX_ID_BYTES}"
        )
        if too_long:
            raise UserError(
                f"Neo4j takes ids of up to {MAX_ID_BYTES:,} bytes, and the {key} that begins "
                f"{too_long[:60]!r} is longer; `newslink erase` removes a document"
            )


def _field(column: str, kind: str) -> str:
    value = f'"{column}"'
    if kind == "datetime":
        return f"{value}::TIMESTAMP"
    return f"array_to_string({value}, ';')" if kind.endswith("[]") else value


def _bulk_column(table: str, column: str, kind: str) -> str:
    header = _KEY_HEADERS.get((table, column), f"{column}:{kind}")
    return f'{_field(column, kind)} AS "{header}"'


def _daily_column(column: str, kind: str) -> str:
    """LOAD CSV reads a backslash by a setting of the server, so these files hold none."""
    field = _field(column, kind)
    if kind == "string":
        field = f"replace(replace({field}, '%', '%25'), '\\', '%5C')"
    return f'{field} AS "{column}"'
