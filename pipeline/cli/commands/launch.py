"""`newslink launch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from newslink.models.core.errors import UserError
from newslink.models.core.options import ModelOptions
from newslink.pipeline.cli.folder_flags import with_folder_model_flags
from newslink.pipeline.cli.job_flags import with_input_flags
from newslink.pipeline.cli.logs import log_to_stderr
from newslink.transforms import InputOptions


def register(app: Typer) -> None:
    app.command()(launch)


@with_folder_model_flags("output")
@with_input_flags
def launch(
    beam_options: Annotated[list[str] | None, Argument(metavar="[-- BEAM_OPTIONS]")] = None,
    *,
    runner: Annotated[str, Option(help="DataflowRunner, FlinkRunner, or DirectRunner.")],
    output: Annotated[str, Option(help="A folder or a bucket's prefix.")],
    inputs: Annotated[list[str] | None, Option("--input", help="Files, folders or globs.")] = None,
    brokers: Annotated[str | None, Option(metavar="HOST:PORT")] = None,
    topic: Annotated[list[str] | None, Option(help="A topic of articles; repeatable.")] = None,
    until_caught_up: Annotated[
        bool, Option("--until-caught-up", help="Read what the topics hold now, as a batch job.")
    ] = False,
    group: Annotated[
        str, Option(help="A new stream starts at this group's offsets, if any.")
    ] = "newslink-beam",
    kafka_config: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Kafka's client properties.")
    ] = None,
    id_from_key: Annotated[bool, Option(help="Take each message's key as the id.")] = False,
    schema_registry: Annotated[
        str | None, Option(metavar="URL", help="Where the schemas of Avro or framed JSON are.")
    ] = None,
    window_seconds: Annotated[int, Option(min=1, help="A stream adds files this often.")] = 300,
    store_text: Annotated[bool, Option(help="Keep each article's text in documents.")] = True,
    accelerator: Annotated[
        str | None, Option(help="Beam's resource hint for the steps that run a network.")
    ] = None,
    columns: InputOptions,
    model: ModelOptions,
) -> None:
    """Submit one pipeline to Dataflow or Flink. Model and KB paths are the workers'."""
    if bool(inputs) == bool(brokers or topic) or bool(brokers) != bool(topic):
        raise UserError("give either --input, or --brokers and --topic")
    log_to_stderr()

    from newslink.pipeline.jobs.launch import launch
    from newslink.transforms import AnnotateEntities, ReadArticles, ReadKafkaArticles, WriteTables

    read = (
        ReadKafkaArticles(
            brokers,
            topic,
            columns,
            bounded=until_caught_up,
            config=kafka_config,
            group=group,
            id_from_key=id_from_key,
            schema_registry=schema_registry,
        )
        if brokers and topic
        else ReadArticles(inputs or (), columns)
    )
    launch(
        read,
        AnnotateEntities(model, accelerator=accelerator),
        WriteTables(output, store_text=store_text, append=True, window_seconds=window_seconds),
        runner=runner,
        beam_options=beam_options or (),
        streaming=bool(topic) and not until_caught_up,
    )
