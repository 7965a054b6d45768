"""The commands, and the jobs behind them. `open_tables` reads their output from Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from newslink.pipeline.store.query import open_tables

__all__ = ["open_tables"]


def __getattr__(name: str) -> Any:
    """Imports it on demand, so that the other commands start without DuckDB."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from newslink.pipeline.store.query import open_tables

    return open_tables
