"""Runs an export: builds the graph, writes one format, and moves the files into place."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

from newslink.models.core.buckets import BucketError
from newslink.models.core.errors import UserError
from newslink.pipeline.graph.export.graph import GraphCounts, build_graph
from newslink.pipeline.graph.export.neo4j import write_neo4j
from newslink.pipeline.graph.export.options import ExportOptions
from newslink.pipeline.graph.export.parquet import write_parquet
from newslink.pipeline.graph.export.publish import publish
from newslink.pipeline.graph.export.rdf import write_rdf
from newslink.pipeline.graph.knowledge import open_kb
from newslink.pipeline.store.identity import check_identity
from newslink.pipeline.store.scratch import scratch_folder
from newslink.pipeline.store.snapshot import check_paths, open_snapshot
from newslink.pipeline.store.windows import note_early_end

FORMAT_VERSION = 1

_WRITERS = {"neo4j": write_neo4j, "parquet": write_parquet, "rdf": write_rdf}


def export_graph(
    locations: Sequence[str | Path], destination: str | Path, options: ExportOptions
) -> GraphCounts:
    """Leaves an earlier export in `destination` as it was until the new files are complete."""
    folders, output = check_paths(locations, destination)
    note_early_end(folders, options.until)
    try:
        with scratch_folder(output, ".export-") as scratch:
            staging = scratch / "files"
            staging.mkdir()
            with open_snapshot(folders, scratch, options.memory_mb) as snapshot:
                if not options.trust_ids:
                    check_identity(snapshot)
                with open_kb(snapshot, options.kb) as kb:
                    counts, properties = build_graph(snapshot, options, kb, scratch)
                _WRITERS[options.format](snapshot, staging, output, options, properties)
            publish(staging, output, options.format, _summary(options, counts))
    except BucketError:
        raise
    except OSError as error:
        raise UserError(f"cannot export to {output}: {error.strerror or error}") from None
    return counts


def _summary(options: ExportOptions, counts: GraphCounts) -> str:
    settings = dataclasses.asdict(options)
    del settings["trust_ids"], settings["memory_mb"]
    summary = {"format_version": FORMAT_VERSION, **settings, **dataclasses.asdict(counts)}
    return json.dumps(summary, indent=2, default=lambda time: time.isoformat()) + "\n"
