"""`newslink run`."""

import contextlib
import itertools
import json
import signal
from dataclasses import replace
from typing import Annotated

import typer
from typer import Argument, Option

from newslink.models.core.errors import JobError, UserError
from newslink.models.core.options import ModelOptions
from newslink.pipeline.cli.folder_flags import with_folder_model_flags
from newslink.pipeline.cli.job_flags import with_job_flags
from newslink.pipeline.cli.logs import log_to_stderr
from newslink.pipeline.cli.restart import restarted_on_gpu_failure
from newslink.pipeline.jobs.options import JobOptions


@with_folder_model_flags("output")
@with_job_flags
def run(
    arguments: Annotated[
        list[str],
        Argument(
            metavar="INPUT... [-- BEAM_OPTIONS]",
            help="Parquet, Arrow, JSON or CSV files, folders or globs.",
        ),
    ],
    output: Annotated[
        str, Option(metavar="DIR", help="A folder on a disk or in a bucket, new or to add to.")
    ],
    job: JobOptions,
    model: ModelOptions,
    limit: Annotated[int | None, Option(min=1, help="Stop after this many new records.")] = None,
    redo: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Annotate these files again; repeatable.")
    ] = None,
    max_reject_rate: Annotated[
        float, Option(min=0, max=1, help="Exit with status 1 above this share of rejects.")
    ] = 0.5,
    commit_seconds: Annotated[
        float, Option(min=0, help="Commit about this often; a crash costs that much work.")
    ] = 60,
    unit_rows: Annotated[int, Option(min=1, help="Most records a worker takes at once.")] = 256,
    as_json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Annotate files into three Parquet tables. Run it again to resume, or to add new files."""
    inputs = list(itertools.takewhile(lambda argument: not argument.startswith("--"), arguments))
    if not inputs or not all([*inputs, output]):
        raise UserError("name at least one INPUT, before any --, and an --output folder")
    log_to_stderr()

    from newslink.pipeline.jobs.files.display import summary_lines
    from newslink.pipeline.jobs.files.job import RunOptions, run_files
    from newslink.pipeline.jobs.files.planner import Pace

    options = RunOptions(
        inputs=inputs,
        output=output,
        redo=redo or (),
        max_reject_rate=max_reject_rate,
        pace=Pace(limit=limit, unit_rows=unit_rows, commit_seconds=commit_seconds),
    )
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        job = replace(job, beam_options=tuple(arguments[len(inputs) :]))
        # A new process would count --limit from zero.
        with contextlib.nullcontext() if limit else restarted_on_gpu_failure():
            summary = run_files(options, job, model)
    except KeyboardInterrupt:
        raise JobError("stopped; the same command goes on from the last commit") from None
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    print(json.dumps(summary, indent=2) if as_json else "\n".join(summary_lines(summary)))
    if unreadable := summary["files_unreadable"]:
        raise JobError(
            f"{len(unreadable)} of the files could not be read to the end: {unreadable[0]}"
        )
    if summary["status"] == "too_many_rejects":
        raise JobError(
            f"{summary['reject_rate']:.0%} of the records were rejected, which is more than "
            f"--max-reject-rate {max_reject_rate:g}; the rejects table says why"
        )


def register(app: typer.Typer) -> None:
    app.command()(run)
