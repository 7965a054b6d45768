"""`newslink report`."""

from typing import Annotated

from typer import Argument, Option, Typer

from newslink.pipeline.cli.folder_flags import DEFAULT_MEMORY_MB, KbFlag, MemoryFlag, TrustIdsFlag


def report(
    folders: Annotated[list[str], Argument(metavar="DIR...", help="Output of run or stream.")],
    output: Annotated[str, Option(metavar="FILE.html", help="The page to write.")],
    samples: Annotated[int, Option(min=0, max=200, help="How many articles to show.")] = 10,
    entity: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Show the newest articles that name this entity; repeatable."),
    ] = None,
    kb: KbFlag = None,
    trust_ids: TrustIdsFlag = False,
    memory_mb: MemoryFlag = DEFAULT_MEMORY_MB,
) -> None:
    """Write one HTML page of counts, top names, rejects and sample articles."""
    from newslink.pipeline.graph.report.page import write_report

    write_report(
        folders,
        output,
        samples=samples,
        entities=entity or (),
        kb=kb,
        trust_ids=trust_ids,
        memory_mb=memory_mb,
    )
    print(f"Wrote {output}")


def register(app: Typer) -> None:
    app.command()(report)
