"""Where the Beam pipeline of each batch runs."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import apache_beam as beam
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.runner import create_runner

from newslink.models.core.errors import UserError
from newslink.models.core.options import Device
from newslink.pipeline.jobs.gpu_workers import default_workers
from newslink.pipeline.jobs.in_process import RepeatingRunner, Steps
from newslink.pipeline.jobs.options import JobOptions

# Tasks take seconds each, so a runner that we cannot ask is given this many at once.
_ASSUMED_WORKERS = 8


@dataclass(frozen=True, kw_only=True)
class Runner:
    # Takes a pipeline's first elements, and the steps that follow.
    run_pipeline: Callable[[Sequence[Any], Steps], None]
    threads: int | None
    workers: Callable[[], int]
    # Tells the runner how many of a pipeline's first elements go to a worker together.
    set_bundle_size: Callable[[int], None] = lambda _: None
    # Restarts the workers whose GPU has failed, and says whether it could.
    restart_failed_workers: Callable[[], bool] = lambda: False

    def run(self, elements: Sequence[Any], steps: Steps, bundle_size: int = 1) -> None:
        self.set_bundle_size(bundle_size)
        try:
            self.run_pipeline(elements, steps)
        except Exception as error:
            # Beam raises a copy of a DoFn's error, which has lost its errno and its wording.
            if hasattr(error, "_tagged_with_step") and error.__context__:
                raise error.__context__ from None
            raise


def _run_anew(
    create: Callable[[], Any],
    options: PipelineOptions,
    elements: Sequence[Any],
    steps: Steps,
    *,
    reshuffle: bool,
) -> None:
    pipeline = beam.Pipeline(create(), options)
    steps(pipeline | beam.Create(elements, reshuffle))
    # By default it would first copy the whole pipeline through a protocol buffer.
    result = pipeline.run(test_runner_api=False)
    try:
        result.wait_until_finish()
    finally:
        # DaskRunner opens a client for each pipeline and never closes it.
        if client := getattr(result, "client", None):
            client.close()


def runner_named(name: str) -> Callable[[], Any]:
    if name.lower().removesuffix("runner") == "direct":
        # Beam's own DirectRunner would try to download Prism.
        return cast(Callable[[], Any], FnApiRunner)
    try:
        return type(create_runner(name))
    except (ValueError, ImportError) as error:
        raise UserError(
            f"cannot use --runner {name}: name DirectRunner, dask, or another "
            "Beam runner that is installed"
        ) from error


@contextlib.contextmanager
def open_runner(job: JobOptions, device: Device) -> Iterator[Runner]:
    name = job.runner.lower().removesuffix("runner")
    if name == "direct" and not (job.workers or job.scheduler or job.beam_options):
        job = replace(job, workers=default_workers(device))
    if name == "dask" or (name == "direct" and (job.scheduler or (job.workers or 1) > 1)):
        with _dask_runner(job, device) as runner:
            yield runner
    elif name == "direct":
        options = _pipeline_options(job)
        if options.view_as(DirectOptions).direct_running_mode == "multi_processing":
            raise UserError("multi_processing hangs when a worker dies; use --workers instead")
        yield Runner(
            run_pipeline=RepeatingRunner(options).run_on, threads=job.threads, workers=lambda: 1
        )
    else:
        create, options = runner_named(job.runner), _pipeline_options(job)
        yield Runner(
            run_pipeline=functools.partial(_run_anew, create, options, reshuffle=True),
            threads=job.threads,
            workers=lambda: job.workers or _ASSUMED_WORKERS,
        )


@contextlib.contextmanager
def _dask_runner(job: JobOptions, device: Device) -> Iterator[Runner]:
    from apache_beam.runners.dask.dask_runner import DaskOptions, DaskRunner

    from newslink.pipeline.jobs import dask_cluster

    options = _pipeline_options(job)
    dask = options.view_as(DaskOptions)
    address = job.scheduler or dask.address
    joining = bool(address or dask.scheduler_file)
    if joining and job.workers:
        raise UserError("--workers starts a cluster and a scheduler address joins one; give one")
    workers = job.workers or 1
    with (
        dask_cluster.join(address, dask.scheduler_file, dask.timeout)
        if joining
        else dask_cluster.start(workers, device)
    ) as client:
        dask.address, dask.scheduler_file = client.scheduler.address, None
        dask.npartitions = None
        yield Runner(
            run_pipeline=functools.partial(_run_anew, DaskRunner, options, reshuffle=False),
            threads=job.threads or (None if joining else dask_cluster.threads_each(workers)),
            workers=lambda: max(1, sum(client.nthreads().values())),
            set_bundle_size=lambda size: setattr(dask, "partition_size", size),
            restart_failed_workers=lambda: dask_cluster.restart_failed_workers(client),
        )


def _pipeline_options(job: JobOptions) -> PipelineOptions:
    options = PipelineOptions(list(job.beam_options))
    if job.beam_options:
        try:
            known = options.get_all_options(drop_default=True)
            given = options.get_all_options(drop_default=True, retain_unknown_options=True)
        except SystemExit as error:  # argparse has printed the cause.
            raise UserError("cannot read the Beam options after --") from error
        if unknown := sorted(given.keys() - known.keys()):
            raise UserError(f"Beam has no option --{unknown[0]}; ours go before the --")
    return options
