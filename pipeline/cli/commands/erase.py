"""`newslink erase`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

from newslink.models.core import files
from newslink.models.core.buckets import BucketPath
from newslink.models.core.errors import JobError, UserError
from newslink.pipeline.cli.folder_flags import DEFAULT_MEMORY_MB, MemoryFlag, TrustIdsFlag
from newslink.pipeline.graph.export.options import read_document_ids


def register(app: Typer) -> None:
    app.command()(erase)


def erase(
    folder: Annotated[str, Argument(metavar="DIR", help="The output of run or stream.")],
    ids: Annotated[Path, Option(metavar="FILE", help="The documents' ids, one a line.")],
    trust_ids: TrustIdsFlag = False,
    memory_mb: MemoryFlag = DEFAULT_MEMORY_MB,
) -> None:
    """Remove every version of some documents, and keep them out from now on."""
    from newslink.pipeline.store import erasure

    if not (doc_ids := read_document_ids(ids)):
        raise UserError(f"{ids} holds no document id")
    try:
        done = erasure.erase(folder, doc_ids, trust_ids=trust_ids, memory_mb=memory_mb)
    except OSError as error:
        raise JobError(
            f"cannot erase from {folder}: {error}; run the same command again"
        ) from error
    echo(
        f"Erased {done.counts.versions:,} versions of documents, {done.counts.mentions:,} mentions "
        f"and {done.counts.rejects:,} rejects. The next export deletes them from the graph."
    )
    if isinstance(place := files.folder_path(folder), BucketPath):
        echo(f"newslink: {place.retention_note()}", err=True)
    if done.unknown_ids:
        echo(
            f"newslink: {len(done.unknown_ids):,} of the ids match no document in {folder}, such "
            f"as {done.unknown_ids[0]!r}; they too are kept out from now on",
            err=True,
        )
    if done.other_files:
        echo(
            f"newslink: {folder} also holds files that no job wrote, and they were not searched: "
            f"{', '.join(done.other_files)}",
            err=True,
        )
