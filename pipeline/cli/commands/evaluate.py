"""`newslink evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from newslink.models.core.options import ModelOptions
from newslink.pipeline.cli.model_flags import with_model_flags


@with_model_flags
def evaluate(
    gold: Annotated[Path, Argument(help="A gold file in JSON Lines, or CoNLL columns.")],
    model: ModelOptions,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    errors: Annotated[bool, Option("--errors", help="List the errors one by one.")] = False,
    job_output: Annotated[
        Path | None, Option(help="Score what `run` wrote for GOLD, instead of annotating it now.")
    ] = None,
    partial: Annotated[
        bool | None,
        Option(
            "--partial/--complete",
            help="Whether GOLD leaves names out. [default: partial if it has no types or NILs]",
        ),
    ] = None,
    by_title: Annotated[
        bool | None,
        Option(
            "--by-title/--in-kb",
            help="Compare Wikipedia titles and count every link, or count only the links that the "
            "KB has. [default: by title with the default KB]",
        ),
    ] = None,
    redirects: Annotated[
        Path | None,
        Option(help='JSON Lines of titles that stand for others: {"from": ..., "to": ...}.'),
    ] = None,
) -> None:
    """Score recognition and linking from raw text."""
    from newslink.pipeline.cli.evaluation import describe_scores, evaluate_gold

    scores = evaluate_gold(
        gold,
        model,
        job_output=job_output,
        partial=partial,
        by_title=by_title,
        redirects=redirects,
        list_errors=errors,
    )
    print(json.dumps(scores, indent=2) if as_json else "\n".join(describe_scores(scores)))


def register(app: Typer) -> None:
    app.command()(evaluate)
