"""`newslink stream`."""

import logging
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

from newslink.models.core.errors import UserError
from newslink.models.core.options import ModelOptions
from newslink.pipeline.cli.folder_flags import with_folder_model_flags
from newslink.pipeline.cli.job_flags import with_job_flags
from newslink.pipeline.cli.logs import log_to_stderr
from newslink.pipeline.cli.restart import restarted_on_gpu_failure
from newslink.pipeline.jobs.options import JobOptions
from newslink.pipeline.jobs.stream.options import Start, StreamOptions


def register(app: Typer) -> None:
    app.command()(stream)


@with_folder_model_flags("output")
@with_job_flags
def stream(
    beam_options: Annotated[list[str] | None, Argument(metavar="[-- BEAM_OPTIONS]")] = None,
    *,
    brokers: Annotated[str, Option(metavar="HOST:PORT", help="One or more, with commas.")],
    topic: Annotated[list[str], Option(help="A topic of articles; repeatable.")],
    output: Annotated[str, Option(metavar="DIR", help="The output folder; it holds the progress.")],
    output_topic: Annotated[
        str | None, Option(metavar="TOPIC", help="Also send each document's mentions here, once.")
    ] = None,
    group: Annotated[
        str | None, Option(help="The consumer group that shows the lag. [default: one for DIR]")
    ] = None,
    until_caught_up: Annotated[
        bool, Option("--until-caught-up", help="Stop after what the topics hold now.")
    ] = False,
    kafka_config: Annotated[
        Path | None, Option(metavar="FILE", help="A properties file with TLS, SASL and the like.")
    ] = None,
    schema_registry: Annotated[
        str | None, Option(metavar="URL", help="Where the schemas of Avro or framed JSON are.")
    ] = None,
    start: Annotated[
        str,
        Option(
            metavar="earliest|latest|TIMESTAMP", help="Where to begin a topic that is new to DIR."
        ),
    ] = "earliest",
    id_from_key: Annotated[
        bool, Option("--id-from-key", help="Take each message's key as the article's id.")
    ] = False,
    accept_data_loss: Annotated[
        bool, Option("--accept-data-loss", help="Go on past deleted offsets or a recreated topic.")
    ] = False,
    max_reject_rate: Annotated[
        float, Option(min=0, max=1, help="Stop above this share of rejects in 100 messages.")
    ] = StreamOptions.max_reject_rate,
    stall_seconds: Annotated[
        float, Option(min=1, help="/healthz fails after this long with no step of work.")
    ] = StreamOptions.stall_seconds,
    batch_size: Annotated[
        int, Option(min=1, help="The most messages in a batch, for each worker.")
    ] = StreamOptions.batch_size,
    batch_seconds: Annotated[
        float, Option(min=0, help="The least time between batches that are not full.")
    ] = StreamOptions.batch_seconds,
    metrics: Annotated[
        str | None,
        Option(metavar="[HOST:]PORT", help="Serve metrics and /healthz, on loopback by default."),
    ] = None,
    upkeep: Annotated[
        bool, Option("--upkeep", help="Merge the tables' small files while the stream runs.")
    ] = False,
    expire_days: Annotated[
        int | None,
        Option(min=1, max=36_500, help="Delete rows this long after processing; implies --upkeep."),
    ] = None,
    job: JobOptions,
    model: ModelOptions,
) -> None:
    """Annotate articles from Kafka as they arrive, each exactly once."""
    if beam_options and not beam_options[0].startswith("-"):
        raise UserError(f"unexpected argument {beam_options[0]!r}; give each topic its own --topic")
    options = StreamOptions(
        brokers=_brokers(brokers),
        topics=tuple(dict.fromkeys(name.strip() for names in topic for name in names.split(","))),
        output_topic=output_topic,
        group=group,
        start=_start(start),
        until_caught_up=until_caught_up,
        id_from_key=id_from_key,
        schema_registry=schema_registry,
        stall_seconds=stall_seconds,
        accept_data_loss=accept_data_loss,
        max_reject_rate=max_reject_rate,
        batch_size=batch_size,
        batch_seconds=batch_seconds,
        metrics_address=metrics,
        upkeep=upkeep or expire_days is not None,
        expire_after=None if expire_days is None else timedelta(days=expire_days),
    )
    if output_topic in options.topics:
        raise UserError("--output-topic must not be a topic that the stream reads")
    log_to_stderr(with_time=True)
    logging.getLogger("newslink.pipeline.jobs.stream").setLevel(logging.INFO)

    from newslink.transforms.sources.kafka.settings import read_settings

    settings = read_settings(kafka_config)

    from newslink.pipeline.jobs.stream.job import run_stream

    job = replace(job, beam_options=tuple(beam_options or ()))
    with restarted_on_gpu_failure():
        finished = run_stream(output, settings, options, job, model)
    total = finished.total
    echo(
        f"{total.documents:,} documents, {total.mentions:,} mentions and "
        f"{total.rejects.total():,} rejects; summary in {finished.summary_path}"
    )


def _brokers(text: str) -> str:
    # The client would take an empty address to mean this machine.
    if not all(broker.strip().partition(":")[0] for broker in text.split(",")) or "@" in text:
        raise UserError("--brokers takes HOST:PORT; a user and password go in --kafka-config")
    return text


def _start(text: str) -> Start:
    from newslink.transforms.sources.dates import BadDateError, parse_date

    match text.lower():
        case "earliest":
            return "earliest"
        case "latest":
            return "latest"
    try:
        moment = parse_date(text)
    except BadDateError:
        moment = None
    if moment is None or moment > datetime.now(UTC):
        raise UserError(
            f"--start takes earliest, latest or a past time such as 2026-01-31T08:00Z, not {text!r}"
        )
    return moment
