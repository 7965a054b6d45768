"""`newslink kb build` and `newslink kb wikipedia`."""

import contextlib
import itertools
import json
import logging
import signal
import sqlite3
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from newslink.models.core.errors import UserError

if TYPE_CHECKING:
    from newslink.models.kb import BuildReport

_Output = Annotated[str, Option(metavar="KB", help="The folder to build in.")]
ColumnOption = Annotated[
    list[str] | None,
    Option(metavar="FIELD=COLUMN", help="The column of your files that holds a field; repeatable."),
]
_LISTED_ENTITIES = 10
_LISTED_LOOK_ALIKES = 3


def build(
    sources: Annotated[
        list[str],
        Argument(
            metavar="SOURCE...",
            help="A shipped KB's name, entity files, built KBs, Wikipedia's SQL tables and "
            "clickstream, or Wikidata and Wikipedia dumps. A later source wins.",
        ),
    ],
    output: _Output,
    column: ColumnOption = None,
    counts: Annotated[
        list[str] | None,
        Option(metavar="GOLD", help="Count what each name meant in a gold file; repeatable."),
    ] = None,
    all_items: Annotated[
        bool,
        Option("--all-items", help="Also take Wikidata items with no English or Chinese article."),
    ] = False,
    training_data: Annotated[
        str | None,
        Option(metavar="GOLD", help="Write some Wikipedia articles here, to train a linker on."),
    ] = None,
    training_share: Annotated[
        float, Option(min=0, max=1, help="The share of articles that go to --training-data.")
    ] = 0.1,
    workers: Annotated[int | None, Option(min=1, help="Processes that read dumps.")] = None,
    runner: Annotated[str, Option(help="The Beam runner that reads dumps.")] = "DirectRunner",
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Read dumps on this Dask cluster.")
    ] = None,
) -> None:
    """Build a knowledge base. A build from XML or JSON dumps resumes when it is run again."""
    with _stopping_in_one_line(output):
        from newslink.models.kb import build_kb
        from newslink.models.kb.dumps.clickstream import Clickstream, recognize_clickstream
        from newslink.models.kb.dumps.files import Dump, recognize_dump
        from newslink.models.kb.dumps.sql import SqlTable, recognize_table
        from newslink.models.kb.locations import local_path, source_path

        names = list(itertools.takewhile(lambda source: not source.startswith("--"), sources))
        given = [
            recognize_table(path) or recognize_clickstream(path) or recognize_dump(path) or path
            for path in map(source_path, names)
        ]
        without_tables = [
            source for source in given if not isinstance(source, SqlTable | Clickstream)
        ]
        without_dumps = [source for source in given if not isinstance(source, Dump)]
        has_tables, has_dumps = without_tables != given, without_dumps != given
        if has_tables and has_dumps:
            raise UserError(
                "SQL tables do not go in one build with XML or JSON dumps; "
                "build a KB from the dumps, then give that KB and the tables"
            )
        if column and (has_tables or has_dumps):
            raise UserError(
                "--column does not go with dumps; build from them, then `kb add` your file"
            )
        if training_data and not has_dumps:
            raise UserError("--training-data needs a Wikipedia dump in XML among the sources")
        if has_dumps:
            logging.basicConfig(format="newslink: %(message)s")

            from newslink.pipeline.dumps.extract import Extraction
            from newslink.pipeline.dumps.job import DumpBuild, build_from_dumps
            from newslink.pipeline.jobs.options import JobOptions

            beam_options = tuple(sources[len(names) :])
            plan = DumpBuild(
                sources=without_tables,
                output=local_path(output),
                counts=counts or (),
                training_data=local_path(training_data) if training_data else None,
                extraction=Extraction(
                    all_items=all_items, training_share=training_share if training_data else 0
                ),
                job=JobOptions(
                    workers=workers, runner=runner, scheduler=scheduler, beam_options=beam_options
                ),
            )
            report, articles = build_from_dumps(plan)
            if training_data:
                print(f"Wrote {articles:,} articles to {training_data}")
        elif has_tables:
            from newslink.pipeline.dumps.table_job import build_from_tables
            from newslink.pipeline.dumps.workspace import progress_bars

            kb = local_path(output)
            report = build_from_tables(without_dumps, kb, progress_bars(), counts or ())
        else:
            report = build_kb(sources, output, counts=counts or (), columns=column_pairs(column))
    _print_report(output, report)


def wikipedia(
    output: _Output,
    mirror: Annotated[
        str, Option(metavar="URL", help="The site, or its folder, that holds enwiki/.")
    ] = "https://dumps.wikimedia.org",
    date: Annotated[
        str | None,
        Option(metavar="YYYYMMDD", help="The dump to take. [default: the newest finished one]"),
    ] = None,
    contact: Annotated[
        str | None,
        Option(metavar="EMAIL", help="How the site can reach you. Wikimedia asks for this."),
    ] = None,
    clickstream: Annotated[
        bool, Option(help="Also take a month of readers' clicks, where the site has them.")
    ] = True,
) -> None:
    """Download the English Wikipedia's tables, and build a KB from them over the default one.

    The download resumes when the command is run again.
    """
    with _stopping_in_one_line(output):
        from newslink.models.kb.locations import local_path
        from newslink.pipeline.dumps.mirror import Mirror
        from newslink.pipeline.dumps.table_job import build_from_mirror
        from newslink.pipeline.dumps.workspace import progress_bars

        if date is not None and not (len(date) == 8 and date.isdigit()):
            raise UserError(f"--date must be eight digits, such as 20260901, not {date}")
        with contextlib.closing(Mirror(mirror, contact)) as site:
            date, published = site.find_dump(date)
            clicks = site.find_clickstream(date) if clickstream else None
            published += [clicks] if clicks else []
            report = build_from_mirror(site, published, local_path(output), progress_bars())
    print(f"Read Wikipedia's dump of {date}, and {clicks.name if clicks else 'no clickstream'}")
    _print_report(output, report)


@contextlib.contextmanager
def _stopping_in_one_line(output: str) -> Iterator[None]:
    """Reports Ctrl-C, or a failing disk, whichever library it struck in."""
    import duckdb

    disk_errors = OSError, sqlite3.OperationalError, duckdb.OperationalError, duckdb.FatalException
    is_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        raise KeyboardInterrupt

    usual_handler = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        # SQLite and DuckDB turn an interrupt into errors of their own.
        if is_interrupted:
            print(f"newslink: interrupted; run the same command to build {output}", file=sys.stderr)
            raise typer.Exit(130) from None
        if not isinstance(error, disk_errors):
            raise
        cause = str(error).partition("\n")[0]
        print(
            f"newslink: cannot build {output}: {cause}; check the free space there and in the "
            "temporary folder ($SQLITE_TMPDIR, or /var/tmp)",
            file=sys.stderr,
        )
        raise typer.Exit(1) from error
    finally:
        signal.signal(signal.SIGINT, usual_handler)


def _print_report(output: str, report: "BuildReport") -> None:
    merged = f" ({report.merged:,} more were merged into them)" if report.merged else ""
    entities = count_entities(report.entities)
    print(f"Built {output} with {entities}{merged}; version {report.version}")
    if report.unknown_gold_ids:
        unknown = count_entities(report.unknown_gold_ids)
        print(f"Not counted: {unknown} that only the gold files have")
    print_look_alikes(output, report)


def print_look_alikes(kb: str, report: "BuildReport") -> None:
    if not (found := report.look_alikes):
        return
    print(
        f"\nThe KB may already have had {count_entities(len(found))} of yours. Until you say, "
        "yours takes the mentions of a look-alike that scores 0.5 or more.\n"
        f"Write yes or no in the first column of {report.review_file}, "
        f"then run `newslink kb add {kb} {report.review_file}`.\n"
        "A line below, saved as a .jsonl file and added, also merges the two."
    )
    for entity, others in found[:_LISTED_ENTITIES]:
        print(f"\n{entity.name} ({entity.id}) looks like")
        for other in others[:_LISTED_LOOK_ALIKES]:
            print(f"  {other.name}: {other.description or other.wikipedia or other.id}")
            line = {"id": entity.id, "name": entity.name, "same_as": other.id}
            print(f"    {json.dumps(line, ensure_ascii=False)}")
    if len(found) > _LISTED_ENTITIES:
        print(f"\n{report.review_file} also has the other {len(found) - _LISTED_ENTITIES:,}.")


def column_pairs(options: list[str] | None) -> list[tuple[str, str]]:
    pairs = [option.partition("=") for option in options or ()]
    for field, _, column in pairs:
        if not column.strip():
            raise UserError(f"--column takes FIELD=COLUMN, such as name=title, not {field}")
    return [(field.strip().lower(), column) for field, _, column in pairs]


def count_entities(count: int) -> str:
    return "1 entity" if count == 1 else f"{count:,} entities"
