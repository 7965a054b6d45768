"""Builds a KB from dumps: extract block by block on Beam, join, then build as from an entity file.

A compressed dump cannot be entered in the middle, so the driver reads it and cuts the blocks.
A finished block is a folder under KB/.dumps, which a second run leaves alone.
"""

import contextlib
import functools
import hashlib
import importlib.util
import itertools
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import apache_beam as beam
from rich.progress import Progress, TaskID

from newslink.models.core.errors import UserError
from newslink.models.kb import BuildReport, KnowledgeBase, build_kb
from newslink.models.kb.dumps.files import WIKIDATA, Dump, read_blocks
from newslink.models.kb.dumps.wikidata import with_articles
from newslink.pipeline.dumps.extract import Block, Extraction, extract
from newslink.pipeline.dumps.join import JoinedDumps
from newslink.pipeline.dumps.workspace import check_inputs, progress_bars, work_folder
from newslink.pipeline.jobs.options import JobOptions
from newslink.pipeline.jobs.runners import Runner, open_runner

_PARTS_FORMAT = 2
_BLOCKS_A_WORKER = 8


@dataclass(frozen=True, kw_only=True)
class DumpBuild:
    sources: Sequence[Dump | Path]
    output: Path
    counts: Sequence[str] = ()
    training_data: Path | None = None
    extraction: Extraction
    job: JobOptions


def build_from_dumps(build: DumpBuild) -> tuple[BuildReport, int]:
    """Returns the KB's report and the number of training articles."""
    dumps = [source for source in build.sources if isinstance(source, Dump)]
    sources = [source for source in build.sources if isinstance(source, Path)]
    _check_training_data(build, dumps)
    with work_folder(build.output) as work:
        check_inputs(sources, build.counts, work)
        folders = {work / _fingerprint(dump, build.extraction): dump for dump in dumps}
        with progress_bars() as progress, open_runner(build.job, "cpu") as runner:
            _extract_all(runner, _blocks_left(folders, build.extraction, progress))
        parts = [part for folder in folders for part in sorted(folder.glob("[0-9]" * 7))]
        scratch = work / "join"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        with contextlib.closing(JoinedDumps(parts, scratch)) as joined:
            entity_file = scratch / "dumps.jsonl.zst"
            if not joined.write_entities(entity_file):
                raise UserError(
                    "the dumps hold no articles and no items that have one; "
                    "--all-items takes the other items too"
                )
            # The dumps are one source, in the place of the first.
            sources.insert(build.sources.index(dumps[0]), entity_file)
            report = build_kb(sources, build.output, counts=build.counts)
            articles = 0
            if build.training_data:
                with KnowledgeBase.open(build.output, report.version) as kb:
                    articles = joined.write_gold(build.training_data, kb)
        shutil.rmtree(work)
    return report, articles


def _check_training_data(build: DumpBuild, dumps: Sequence[Dump]) -> None:
    if build.training_data is None:
        return
    if all(dump.site == WIKIDATA for dump in dumps):
        raise UserError("--training-data needs a Wikipedia dump among the sources")
    if ".jsonl" not in build.training_data.suffixes or not build.training_data.parent.is_dir():
        raise UserError(
            "--training-data must be a .jsonl or .jsonl.gz file in a folder that exists"
        )
    if importlib.util.find_spec("mwparserfromhell") is None:
        raise UserError("--training-data needs a parser: pip install 'newslink[dumps]'")


def _fingerprint(dump: Dump, extraction: Extraction) -> str:
    status = dump.path.stat()
    option = extraction.all_items if dump.site == WIKIDATA else extraction.training_share
    facts = (
        dump.path.resolve(),
        status.st_size,
        status.st_mtime_ns,
        extraction.block_bytes,
        option,
    )
    return hashlib.sha256(f"{_PARTS_FORMAT} {facts}".encode()).hexdigest()[:16]


def _blocks_left(
    folders: dict[Path, Dump], extraction: Extraction, progress: Progress
) -> Iterator[Block]:
    """Writes each unfinished block where the workers can read it."""
    for folder, dump in folders.items():
        folder.mkdir(exist_ok=True)
        total = folder / "blocks"
        if total.exists() and total.read_text() == str(len(list(folder.glob("[0-9]" * 7)))):
            continue
        task = progress.add_task(dump.path.name, total=dump.path.stat().st_size)
        report = functools.partial(_show_progress, progress, task)
        number = 0
        for number, data in enumerate(_read(dump, extraction, report), 1):
            block = Block(dump, extraction, folder / f"{number:07}")
            if not block.part.exists():
                block.raw.write_bytes(data)
                yield block
        total.write_text(str(number))
        progress.remove_task(task)


def _show_progress(progress: Progress, task: TaskID, done: int) -> None:
    progress.update(task, completed=done)


def _read(dump: Dump, extraction: Extraction, report: Callable[[int], None]) -> Iterator[bytes]:
    blocks = read_blocks(dump, extraction.block_bytes, report)
    if dump.site != WIKIDATA or extraction.all_items:
        yield from blocks
        return
    kept = bytearray()
    for block in blocks:
        kept += with_articles(block)
        if len(kept) >= extraction.block_bytes:
            yield bytes(kept)
            kept.clear()
    yield bytes(kept)


def _extract_all(runner: Runner, blocks: Iterator[Block]) -> None:
    """Cuts the next batch of blocks while the workers have this one."""
    size = _BLOCKS_A_WORKER * runner.workers()
    with ThreadPoolExecutor(1) as reader:
        batch = list(itertools.islice(blocks, size))
        while batch:
            coming = reader.submit(lambda: list(itertools.islice(blocks, size)))
            _extract_batch(runner, batch)
            batch = coming.result()


def _extracted(blocks: beam.PCollection) -> beam.PCollection:
    return blocks | "Extract" >> beam.Map(extract)


def _extract_batch(runner: Runner, batch: Sequence[Block]) -> None:
    runner.run(batch, _extracted)
    for block in batch:
        if not block.part.exists():
            raise RuntimeError(f"the workers did not write {block.part}; is that folder shared?")
        block.raw.unlink()
