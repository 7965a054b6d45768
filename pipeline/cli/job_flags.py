"""The options that `run` and `stream` share. `launch` takes those that name columns."""

import re
from datetime import UTC, datetime
from typing import Annotated

from typer import Option

from newslink.models.core.errors import UserError
from newslink.models.formats.records import Quoting
from newslink.pipeline.cli.option_groups import option_group
from newslink.pipeline.jobs.options import LOCAL_RUNNER, JobOptions
from newslink.transforms.sources.options import InputOptions, TextFormat
from newslink.transforms.sources.units import SourceRange


def _input_options(
    text_column: Annotated[
        str | None, Option(help="The article's text; a.b is a nested column. [default: found]")
    ] = None,
    id_column: Annotated[
        str | None, Option(help="The article's id. [default: found, or derived]")
    ] = None,
    ignore_ids: Annotated[
        bool,
        Option("--ignore-ids", help="Derive every id, for files that number their rows."),
    ] = False,
    title_column: Annotated[str | None, Option(help="Its title. [default: found]")] = None,
    url_column: Annotated[str | None, Option(help="Its URL. [default: found]")] = None,
    date_column: Annotated[
        str | None, Option(help="When it was published. [default: found]")
    ] = None,
    lang_column: Annotated[
        str | None, Option(help="Its language. [default: found, or detected]")
    ] = None,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="Such as gb18030, cp1252 or utf-16. [default: utf-8]"),
    ] = None,
    keep_column: Annotated[
        list[str] | None, Option(help="Copy this column into documents.extra; repeatable.")
    ] = None,
    date_format: Annotated[
        str | None, Option(help="A strptime format for ambiguous dates, such as %d/%m/%Y.")
    ] = None,
    quoting: Annotated[
        Quoting | None,
        Option(help='How CSV and TSV write a quote: as "", as \\" or bare. [default: found]'),
    ] = None,
    text_format: Annotated[
        TextFormat, Option(help="With html, extract each article's text from its markup.")
    ] = "plain",
) -> InputOptions:
    if date_format:
        _check_date_format(date_format)
    return InputOptions(
        text_column=text_column,
        id_column=id_column,
        ignore_ids=ignore_ids,
        title_column=title_column,
        url_column=url_column,
        date_column=date_column,
        lang_column=lang_column,
        encoding=encoding,
        keep_columns=tuple(keep_column or ()),
        date_format=date_format,
        quoting=quoting,
        text_format=text_format,
    )


with_input_flags = option_group("columns", _input_options)


@with_input_flags
def _job_options(
    columns: InputOptions,
    store_text: Annotated[bool, Option(help="Keep each article's text in documents.")] = True,
    reject_range: Annotated[
        list[str] | None,
        Option(metavar="SOURCE:FIRST-LAST", help="Send these records to rejects; repeatable."),
    ] = None,
    workers: Annotated[
        int | None,
        Option(
            min=1, help="Worker processes, on Dask. [default: none, or as many as feed the GPUs]"
        ),
    ] = None,
    threads: Annotated[
        int | None, Option(min=1, help="Threads a worker. [default: its share of the cores]")
    ] = None,
    runner: Annotated[
        str, Option(help="DirectRunner (in this process), dask, or another Beam runner.")
    ] = LOCAL_RUNNER,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Join the Dask cluster with this scheduler.")
    ] = None,
) -> JobOptions:
    return JobOptions(
        input=columns,
        store_text=store_text,
        rejected=tuple(source_range(text) for text in reject_range or ()),
        workers=workers,
        threads=threads,
        runner=runner,
        scheduler=scheduler,
    )


def _check_date_format(date_format: str) -> None:
    sample = datetime(2001, 2, 3, tzinfo=UTC)
    try:
        usable = (
            datetime.strptime(sample.strftime(date_format), date_format).date() == sample.date()
        )
    except (ValueError, re.error):
        usable = False
    if not usable:
        raise UserError(
            f"--date-format takes a strptime format with a year, a month and a day, "
            f"such as %d/%m/%Y, not {date_format!r}"
        )


def source_range(text: str) -> SourceRange:
    if match := re.fullmatch(r"(.+):(\d+)(?:-(\d+))?", text):
        rejected = SourceRange(match[1], int(match[2]), int(match[3] or match[2]) + 1)
        if rejected.start < rejected.stop:
            return rejected
    raise UserError(f"--reject-range takes SOURCE:FIRST-LAST, such as a.csv:7-9, not {text!r}")


with_job_flags = option_group("job", _job_options)
