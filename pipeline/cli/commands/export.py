"""`newslink export`."""

import sys
from typing import Annotated

from typer import Argument, Option, Typer

from newslink.pipeline.cli.folder_flags import DEFAULT_MEMORY_MB, KbFlag, MemoryFlag, TrustIdsFlag
from newslink.pipeline.graph.export.options import (
    DEFAULT_BASE_IRI,
    ExportOptions,
    Format,
    parse_time,
)

_NEXT_STEP = {
    "parquet": "To load it into ladybug, run the statements in {}/load.cypher.",
    "neo4j": "For a new database run {0}/import.sh; for a running one, see {0}/load.cypher.",
    "rdf": "Run {0}/retract.ru, and if that succeeds, load {0}/graph.nt.",
}


def export(
    folders: Annotated[list[str], Argument(metavar="DIR...", help="Output of run or stream.")],
    format: Annotated[Format, Option(help="parquet also loads into ladybug.")],
    output: Annotated[str, Option(metavar="OUT", help="The folder to write the files to.")],
    kb: KbFlag = None,
    since: Annotated[
        str | None, Option(metavar="T", help="Only articles processed at T or later (UTC).")
    ] = None,
    until: Annotated[
        str | None, Option(metavar="T", help="Only articles processed before T (UTC).")
    ] = None,
    min_score: Annotated[float, Option(help="Leave out links that score below this.")] = 0.0,
    nil: Annotated[bool, Option(help="Make nodes of unlinked names too.")] = True,
    label_prefix: Annotated[
        str, Option(help="Put this before Document, Entity and the other labels.")
    ] = "",
    base_iri: Annotated[str, Option(help="What the IRIs of nodes begin with.")] = DEFAULT_BASE_IRI,
    trust_ids: TrustIdsFlag = False,
    memory_mb: MemoryFlag = DEFAULT_MEMORY_MB,
) -> None:
    """Write documents, entities and the edges between them for a graph store."""
    from newslink.pipeline.graph.export.job import export_graph

    options = ExportOptions(
        format=format,
        kb=kb,
        since=parse_time("--since", since),
        until=parse_time("--until", until),
        min_score=min_score,
        nil=nil,
        trust_ids=trust_ids,
        label_prefix=label_prefix,
        base_iri=base_iri,
        memory_mb=memory_mb,
    )
    counts = export_graph(folders, output, options)
    print(
        f"Exported {counts.documents:,} documents, {counts.entities:,} entities "
        f"({counts.nil_entities:,} unlinked) and {counts.edges:,} edges "
        f"for {counts.mentions:,} mentions, and {counts.roles:,} roles."
    )
    if counts.stories < counts.documents:
        print(f"With near-copies taken together, they are {counts.stories:,} stories.")
    if counts.kb_version is None and counts.entities > counts.nil_entities:
        print("The folder does not know its KB: give --kb for descriptions, properties and merges.")
    if counts.superseded:
        print(f"Left out {counts.superseded:,} superseded versions, which have the same doc_id.")
    if counts.future_dated:
        print(
            f"newslink: {counts.future_dated:,} documents were processed at a time in the future, "
            "so --since and --until may miss them; the next job on a correct clock puts that right",
            file=sys.stderr,
        )
    if counts.deleted:
        print(f"Loading it deletes up to {counts.deleted:,} documents.")
    print(_NEXT_STEP[format].format(output))


def register(app: Typer) -> None:
    app.command()(export)
