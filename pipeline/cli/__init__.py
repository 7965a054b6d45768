"""The `newslink` command."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys
from typing import Annotated

import typer

from newslink.models.core.errors import JobError, UserError
from newslink.models.core.version import __version__
from newslink.pipeline.cli import commands
from newslink.pipeline.cli.logs import quiet_libraries


def _print_version(asked: bool) -> None:
    if asked:
        print(f"newslink {__version__}")
        raise typer.Exit


def _top_level_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    quiet_libraries()


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Turn English and Chinese news into linked entities for a knowledge graph.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_top_level_options)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def _skip_last_collections() -> None:
    """They take half a second. But Triton, which training loads, reports what they leave."""
    if "triton" not in sys.modules:
        gc.freeze()


def main() -> None:
    # Importing torch and Beam makes many objects, and hardly any garbage.
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collections)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names fit no narrower encoding, whatever the locale asks for.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        build_app()(prog_name="newslink")
    except (UserError, JobError) as error:
        print(f"newslink: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
