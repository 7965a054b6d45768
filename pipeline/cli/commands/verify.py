"""`newslink verify`."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer, echo

from newslink.pipeline.cli.folder_flags import DEFAULT_MEMORY_MB, MemoryFlag


def register(app: Typer) -> None:
    app.command()(verify)


def verify(
    folder: Annotated[str, Argument(metavar="DIR", help="The output of run or stream.")],
    accept: Annotated[
        bool, Option("--accept", help="Let jobs go on in a folder that has lost files.")
    ] = False,
    memory_mb: MemoryFlag = DEFAULT_MEMORY_MB,
) -> None:
    """Read every row of an output folder, and report records that are lost or doubled."""
    from newslink.pipeline.store import verification

    verdict = verification.verify(folder, accept=accept, memory_mb=memory_mb)
    for problem in verdict.problems:
        echo(f"newslink: {problem}", err=True)
    if verdict.problems:
        raise Exit(1)
    echo(f"{folder} is whole: {verdict.records:,} records, each once and with all its mentions.")
