"""The progress bar and the closing summary of `run`."""

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from newslink.pipeline.jobs.files.planner import FilePlanner
from newslink.pipeline.jobs.loop import Job
from newslink.transforms.sources.column_report import column_lines

_SECONDS_A_LOG_LINE = 60
_WARNINGS = {
    "ambiguous_date": "ambiguous dates were left null; --date-format names their format",
    "unreadable_date": "unreadable dates were left null; --date-format names their format",
    "missing_id": "articles had no value in --id-column, so their ids were derived",
    "rounded_id": "ids had been rounded, as in 1.23457E+17, so others were derived for them",
    "looks_like_html": "texts look like HTML, and were read as they are; see --text-format html",
    "replaced_character": "fields held half a surrogate pair, which became U+FFFD",
    "cut_text": "texts were cut short by their source, as in '… [+1234 chars]'",
}
# `column_lines` words these, with the column's name.
_COLUMN_WARNINGS = ("unused_date_column", "unused_url_column")


def progress_line(done: int, total: int | None, seconds: float) -> str:
    if not done or total is None:
        return "starting"
    left = timedelta(seconds=round(max(total - done, 0) * seconds / done))
    return f"{done:,} of about {total:,} records, {done / seconds:,.1f} a second, {left} left"


@contextlib.contextmanager
def progress_bar(job: Job, planner: FilePlanner) -> Iterator[None]:
    """Where there is no terminal, a line a minute for the log."""
    console = Console(stderr=True)
    columns = (BarColumn(bar_width=20), TextColumn("{task.description}"))
    bar = Progress(*columns, console=console, transient=True, auto_refresh=False)
    task = bar.add_task("starting", total=None)
    started = time.perf_counter()
    stop = threading.Event()

    def follow() -> None:
        while not stop.wait(0.5 if console.is_terminal else _SECONDS_A_LOG_LINE):
            done, total = job.total.records + job.records_staged(), planner.expected_records()
            line = progress_line(done, total, time.perf_counter() - started)
            if console.is_terminal:
                bar.update(task, description=line, completed=done, total=total, refresh=True)
            else:
                console.out(line, highlight=False)

    follower = threading.Thread(target=follow, daemon=True)
    with bar if console.is_terminal else contextlib.nullcontext():
        follower.start()
        try:
            yield
        finally:
            stop.set()
            follower.join()


def summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    if summary["records"]:
        yield (
            f"Read {_count(summary['records'], 'record')} in {summary['seconds']['total']:,.1f} s "
            f"({summary['records_per_second']:,.1f} a second): "
            f"{_count(summary['documents'], 'document')} and "
            f"{_count(summary['rejects'], 'reject')}."
        )
        yield f"Found {_count(summary['mentions'], 'mention')} and linked {summary['linked']:,}."
    else:
        yield "No new records."
    if reasons := summary["rejects_by_reason"]:
        yield "Rejects: " + ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
    if "bad_encoding" in reasons:
        yield (
            "Some records are not UTF-8; name their encoding with --encoding, "
            "and their files with --redo."
        )
    yield from column_lines(summary)
    for code, count in summary["warnings"].items():
        if code not in _COLUMN_WARNINGS:
            yield f"Warning: {count:,} {_WARNINGS.get(code, code)}."
    if summary["files_done_before"]:
        yield f"Skipped {_count(summary['files_done_before'], 'file')} done by an earlier run."
    if moved := summary["files_moved"]:
        yield f"Recognized {_count(len(moved), 'file')} that had only been moved or compressed."
    if summary["files_empty"]:
        yield f"Skipped {_count(summary['files_empty'], 'empty file')}."
    if summary["other_kb_versions"]:
        yield (
            "The folder holds documents that were linked with an older or another KB; "
            "`newslink relink` with --name or --stale annotates them again."
        )
    yield f"The mentions, documents and rejects tables are in {summary['output']}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
