"""`newslink relink`."""

import json
import signal
from typing import Annotated

from typer import Argument, Option, Typer, echo

from newslink.models.core.errors import JobError, UserError
from newslink.models.core.options import ModelOptions
from newslink.pipeline.cli.folder_flags import (
    DEFAULT_MEMORY_MB,
    MemoryFlag,
    with_folder_model_flags,
)
from newslink.pipeline.cli.job_flags import source_range
from newslink.pipeline.cli.logs import log_to_stderr
from newslink.pipeline.cli.restart import restarted_on_gpu_failure
from newslink.pipeline.graph.export.options import parse_time
from newslink.pipeline.jobs.options import JobOptions


def register(app: Typer) -> None:
    app.command()(relink)


@with_folder_model_flags("folder", of_stored_text=True)
def relink(
    folder: Annotated[str, Argument(metavar="DIR", help="The output of run or stream.")],
    model: ModelOptions,
    name: Annotated[
        list[str] | None, Option(help="Documents whose title or text has this name; repeatable.")
    ] = None,
    stale: Annotated[
        bool, Option("--stale", help="All documents of another model or KB than this run's.")
    ] = False,
    since: Annotated[
        str | None, Option(metavar="T", help="Only those processed at T or later (UTC).")
    ] = None,
    reject_range: Annotated[
        list[str] | None,
        Option(metavar="SOURCE:FIRST-LAST", help="Leave these records as they are; repeatable."),
    ] = None,
    workers: Annotated[
        int | None, Option(min=1, help="Start this many worker processes, on Dask.")
    ] = None,
    threads: Annotated[
        int | None, Option(min=1, help="Threads a worker. [default: its share of the cores]")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Join the Dask cluster with this scheduler.")
    ] = None,
    memory_mb: MemoryFlag = DEFAULT_MEMORY_MB,
    as_json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Annotate stored documents again, with a new KB or model. Run it again to resume."""
    if not name and not stale:
        raise UserError("say which documents to annotate again, with --name NAME or --stale")
    log_to_stderr()

    from newslink.pipeline.jobs.relink.choice import Wanted
    from newslink.pipeline.jobs.relink.job import relink_folder, summary_lines

    wanted = Wanted(
        names=() if stale else tuple(name or ()),
        since=parse_time("--since", since),
        memory_mb=memory_mb,
    )
    job = JobOptions(
        rejected=tuple(map(source_range, reject_range or ())),
        workers=workers,
        threads=threads,
        scheduler=scheduler,
    )
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with restarted_on_gpu_failure():
            summary = relink_folder(folder, wanted, job, model)
    except KeyboardInterrupt:
        raise JobError("stopped; the same command goes on from the last commit") from None
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    echo(json.dumps(summary, indent=2) if as_json else "\n".join(summary_lines(summary)))
