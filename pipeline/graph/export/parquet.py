"""Parquet files, and the statements that load them into ladybug."""

import glob
from pathlib import Path

from newslink.pipeline.graph.export.options import ExportOptions
from newslink.pipeline.graph.export.properties import Properties
from newslink.pipeline.graph.export.statements import write_statements
from newslink.pipeline.store.snapshot import Snapshot

_TABLES = {
    "documents": "documents",
    "entities": "entities",
    "mentions": "edges",
    "roles": "roles",
    "deleted": "deleted",
    "erased": "erased_ids",
}


def write_parquet(
    snapshot: Snapshot, staging: Path, output: Path, options: ExportOptions, properties: Properties
) -> None:
    for name, table in _TABLES.items():
        path = staging / f"{name}.parquet"
        snapshot.copy(f"FROM {table}", path, "FORMAT parquet, COMPRESSION zstd")
    files = {name: _path_literal(output / f"{name}.parquet") for name in _TABLES}
    write_statements(
        "ladybug.cypher.jinja", staging / "load.cypher", options, files=files, properties=properties
    )


def _path_literal(path: Path) -> str:
    pattern = glob.escape(str(path))
    return "'" + pattern.replace("\\", "\\\\").replace("'", "\\'") + "'"
