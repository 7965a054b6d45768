"""A stream from its start to its stop."""

import contextlib
import logging
import signal
from collections.abc import Callable, Iterator

from newslink.models.core.options import ModelOptions
from newslink.models.runtime.device import warn_of_unusable_gpu
from newslink.pipeline.jobs.loop import Job
from newslink.pipeline.jobs.options import JobOptions
from newslink.pipeline.jobs.stream.metrics import StreamMetrics
from newslink.pipeline.jobs.stream.options import StreamOptions
from newslink.pipeline.jobs.stream.outbox import Outbox
from newslink.pipeline.jobs.stream.planner import KafkaPlanner
from newslink.pipeline.store.upkeep import Upkeep
from newslink.transforms.sources.kafka.cluster import Cluster
from newslink.transforms.sources.kafka.registry import SchemaRegistry
from newslink.transforms.sources.kafka.settings import ClientSettings

_log = logging.getLogger(__name__)


def run_stream(
    output: str,
    settings: ClientSettings,
    options: StreamOptions,
    job_options: JobOptions,
    model: ModelOptions,
) -> Job:
    metrics = StreamMetrics(options.stall_seconds)
    url = options.schema_registry
    registry = SchemaRegistry(url, settings.registry_login) if url else None
    with contextlib.ExitStack() as stack:
        should_stop = stack.enter_context(_sigterm_noted())
        if model.device == "auto" and not job_options.scheduler:
            warn_of_unusable_gpu()  # The models load only with the first message.
        job = Job(output, job_options, model)
        if options.metrics_address:
            stack.enter_context(metrics.served(options.metrics_address))
        cluster = stack.enter_context(contextlib.closing(Cluster(options.brokers, settings)))
        cluster.greet([*options.topics, *filter(None, [options.output_topic])])
        with job:
            job.details["topics"] = list(options.topics)
            _log.info("reading %s into %s", ", ".join(options.topics), job.folder.path)
            with (
                _outbox(job, settings, options, metrics) as outbox,
                _upkeep(job, options, should_stop) as must_stop,
            ):
                planner = KafkaPlanner(job, cluster, registry, outbox, options, metrics, must_stop)
                job.run(planner, must_stop)
                planner.finish()
    return job


def _outbox(
    job: Job, settings: ClientSettings, options: StreamOptions, metrics: StreamMetrics
) -> contextlib.AbstractContextManager[Outbox | None]:
    if options.output_topic is None:
        return contextlib.nullcontext()
    return contextlib.closing(Outbox(job.folder, options.output_topic, settings, options, metrics))


@contextlib.contextmanager
def _upkeep(
    job: Job, options: StreamOptions, should_stop: Callable[[], bool]
) -> Iterator[Callable[[], bool]]:
    """Gives a `should_stop` that is also true once upkeep has failed."""
    if not options.upkeep:
        yield should_stop
        return
    with contextlib.closing(Upkeep(job.folder, options.expire_after)) as upkeep:
        with upkeep.in_background() as has_failed:
            yield lambda: should_stop() or has_failed()
        # A stream that only catches up would otherwise never merge its last files.
        while not should_stop() and upkeep.step():
            pass


@contextlib.contextmanager
def _sigterm_noted() -> Iterator[Callable[[], bool]]:
    """The first SIGTERM asks for a stop after the batch at work; a second ends the process."""
    received = False

    def note(*_: object) -> None:
        nonlocal received
        received = True
        signal.signal(signal.SIGTERM, signal.SIG_DFL)

    previous = signal.signal(signal.SIGTERM, note)
    try:
        yield lambda: received
    finally:
        signal.signal(signal.SIGTERM, previous)
