"""What the builds from dumps share: a work folder, early checks and progress bars."""

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.models.formats.gold import read_gold
from newslink.models.kb import KnowledgeBase, build_kb
from newslink.models.kb.entity_files import read_entity_file
from newslink.models.kb.versions import writing


@contextlib.contextmanager
def work_folder(kb: Path) -> Iterator[Path]:
    """Locks KB/.dumps, where an unfinished build leaves what the next one can use."""
    work = kb.absolute() / ".dumps"
    with writing(kb):
        work.mkdir(exist_ok=True)
    try:
        lock = files.lock(work / "lock", wait=False)
    except BlockingIOError as error:
        raise UserError(f"another build from dumps is writing to {kb}") from error
    with lock:
        yield work


def check_inputs(sources: Sequence[Path], counts: Sequence[str], work: Path) -> None:
    """Finds now the mistakes that would otherwise show only after the dumps were read."""
    for path in counts:
        read_gold(path)
    for source in sources:
        if source.is_dir():
            KnowledgeBase.open(source).close()
        # Decisions about look-alikes have no names, and are no KB without the other sources.
        elif all(record.name for _, record in itertools.islice(read_entity_file(source), 1)):
            build_kb([source], work / "trial")
            files.remove(work / "trial")


def progress_bars() -> Progress:
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        disable=not console.is_terminal,
        refresh_per_second=2,
        transient=True,
    )


@contextlib.contextmanager
def step(progress: Progress, name: str, size: int | None = None) -> Iterator[Callable[[int], None]]:
    """Shows a bar, and yields what moves it. A log file gets a line instead."""
    if progress.disable:
        print(name, file=sys.stderr)
    task = progress.add_task(name, total=size)
    with progress:
        yield lambda done: progress.update(task, completed=done)
    progress.stop_task(task)
    progress.update(task, visible=False)
