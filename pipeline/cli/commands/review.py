"""`newslink review`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from newslink.models.core.errors import UserError
from newslink.models.core.options import ModelOptions
from newslink.pipeline.cli.folder_flags import (
    DEFAULT_MEMORY_MB,
    MemoryFlag,
    with_folder_model_flags,
)
from newslink.pipeline.cli.logs import log_to_stderr


@with_folder_model_flags("folder", of_stored_text=True)
def review(
    folder: Annotated[str, Argument(metavar="DIR", help="The output of run or stream.")],
    model: ModelOptions,
    output: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write a sheet of names to decide about.")
    ] = None,
    apply: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="Put a sheet's decisions into the KB, and relink."),
    ] = None,
    gold: Annotated[
        Path | None, Option(metavar="FILE.jsonl", help="Write the decided articles as a gold file.")
    ] = None,
    rows: Annotated[int, Option(min=1, max=100_000, help="The most rows in the sheet.")] = 500,
    memory_mb: MemoryFlag = DEFAULT_MEMORY_MB,
) -> None:
    """Correct the links in a spreadsheet."""
    if not (output or apply or gold):
        raise UserError("say what to do, with --output, --apply or --gold")
    log_to_stderr()

    from newslink.pipeline.review.folder import open_folder
    from newslink.pipeline.review.gold import write_gold
    from newslink.pipeline.review.questions import gather_questions
    from newslink.pipeline.review.sheet import check_replaceable, write_sheet
    from newslink.pipeline.store.options import with_stored_options

    if output:
        check_replaceable(output)
    if apply:
        from newslink.pipeline.review.apply import apply_sheet

        for line in apply_sheet(folder, apply, model, memory_mb):
            print(line, flush=True)
        model = with_stored_options(folder, model, given=())
    if output:
        with open_folder(folder, model.kb, memory_mb) as (snapshot, kb, scratch):
            questions = gather_questions(snapshot, kb, scratch, rows)
        write_sheet(output, questions)
        print(
            f"Wrote {len(questions):,} rows to {output}. A decision is new, an id, wrong or "
            "ignore; --apply takes the sheet back."
        )
    if gold:
        with open_folder(folder, model.kb, memory_mb) as (snapshot, kb, _):
            print(f"Wrote {write_gold(snapshot, kb, gold):,} articles to {gold}.")


def register(app: Typer) -> None:
    app.command()(review)
