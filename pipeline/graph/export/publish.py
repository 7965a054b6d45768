"""Moves a finished export into its folder, in the place of any earlier one."""

import contextlib
from pathlib import Path

from newslink.transforms.sinks.schemas import EXPORT_SUMMARY

_TABLES = ("documents", "entities", "mentions", "roles", "erased")
# The last file of each comes first and goes last, and so shows whether the others are an export's.
_FILES = {
    "parquet": [*(f"{table}.parquet" for table in _TABLES), "load.cypher", "deleted.parquet"],
    "neo4j": [
        *(f"{kind}/{table}.csv" for kind in ("bulk", "daily") for table in _TABLES),
        *("import.sh", "constraints.cypher", "load.cypher", "daily/deleted.csv"),
    ],
    "rdf": ["graph.nt", "retract.ru"],
}


def publish(staging: Path, output: Path, kind: str, summary: str) -> None:
    """The summary is absent while old and new files are mixed."""
    (output / EXPORT_SUMMARY).unlink(missing_ok=True)
    # They may hold articles that have since been corrected or erased.
    for other, names in _FILES.items():
        if other != kind and (output / names[-1]).exists():
            for name in names:
                (output / name).unlink(missing_ok=True)
            for folder in {(output / name).parent for name in names} - {output}:
                with contextlib.suppress(OSError):
                    folder.rmdir()
    made = [path for path in staging.rglob("*") if path.is_file()]
    for file in sorted(made, key=lambda path: path != staging / _FILES[kind][-1]):
        destination = output / file.relative_to(staging)
        destination.parent.mkdir(exist_ok=True)
        file.replace(destination)
    (staging / EXPORT_SUMMARY).write_text(summary, encoding="utf-8")
    (staging / EXPORT_SUMMARY).replace(output / EXPORT_SUMMARY)
