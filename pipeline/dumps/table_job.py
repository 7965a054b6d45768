"""Builds a KB from Wikipedia's SQL tables, in one process: read, join, then write.

The join merges the earlier sources itself, since `build_kb` would give their entities the later
source's ids. So its result is written as a segment directly, which also takes half the time.
"""

import contextlib
import gc
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.progress import Progress

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.models.kb import BuildReport, KnowledgeBase, build_kb, resolve_kb
from newslink.models.kb.dumps.clickstream import Clickstream, read_clicks
from newslink.models.kb.dumps.sql import SqlTable, one_of_each, read_rows, recognize_table
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.segment import write_segment
from newslink.models.kb.versions import publish, writing
from newslink.pipeline.dumps.article_records import read_joined
from newslink.pipeline.dumps.articles import ArticleDatabase, JoinCounts
from newslink.pipeline.dumps.mirror import Mirror, PublishedFile, check_space
from newslink.pipeline.dumps.workspace import check_inputs, step, work_folder

_Tables = Sequence[SqlTable | Clickstream]


def build_from_tables(
    sources: Sequence[SqlTable | Clickstream | Path],
    output: Path,
    progress: Progress,
    counts: Sequence[str] = (),
) -> BuildReport:
    """The tables are one source, in the place of the first."""
    tables: _Tables = [
        *one_of_each([source for source in sources if isinstance(source, SqlTable)]),
        *dict.fromkeys(source for source in sources if isinstance(source, Clickstream)),
    ]
    place = min(map(sources.index, tables))
    others = [source for source in sources if isinstance(source, Path)]
    earlier, later = others[:place], others[place:]
    with work_folder(output) as work:
        check_inputs(later, counts, work)
        if later or counts or _has_rulings(output):
            _build(earlier, tables, work / "wikipedia", progress)
            with step(progress, "Adding the later sources and the counts"):
                report = build_kb([work / "wikipedia", *later], output, counts=counts)
        else:
            report = _build(earlier, tables, output, progress)
        files.remove(work)
    return report


def build_from_mirror(
    mirror: Mirror, published: Sequence[PublishedFile], output: Path, progress: Progress
) -> BuildReport:
    """Builds over the default KB."""
    with work_folder(output) as work:
        downloads = work / "downloads"
        files.make_folder(downloads)
        for name in set(files.names(downloads)) - {file.name for file in published}:
            files.remove(downloads / name)
        check_space(published, downloads)
        default_kb = resolve_kb(None)
        for file in published:
            with step(progress, f"Downloading {file.name}", file.size) as on_progress:
                mirror.download(file, downloads, on_progress)
        paths = (downloads / file.name for file in published)
        tables = [recognize_table(path) or Clickstream(path) for path in paths]
        if _has_rulings(output):
            _build([default_kb], tables, work / "wikipedia", progress)
            report = build_kb([work / "wikipedia"], output)
        else:
            report = _build([default_kb], tables, output, progress)
        files.remove(work)
    return report


def _has_rulings(kb: Path) -> bool:
    """Only `build_kb` carries them over."""
    with contextlib.suppress(UserError), KnowledgeBase.open(kb) as replaced:
        return bool(replaced.rulings)
    return False


def _build(
    earlier: Sequence[Path], tables: _Tables, output: Path, progress: Progress
) -> BuildReport:
    with writing(output) as scratch, _as_one_kb(earlier, scratch / "earlier") as known:
        joined, segment = scratch / "joined.parquet", scratch / "segment"
        counts = _join(known, tables, joined, progress)
        with step(progress, "Writing the KB", counts.entities) as on_progress:
            records = _counting(read_joined(joined, known), on_progress)
            # The records form no cycles, and the collector would scan each batch again and again.
            gc.disable()
            try:
                digest = write_segment(
                    segment, records, rulings=known.rulings, counts_all_names=True
                )
            finally:
                gc.enable()
        version = publish(output, [], segment, digest)
    return BuildReport(version=version, entities=counts.entities, merged=counts.known_articles)


def _as_one_kb(sources: Sequence[Path], folder: Path) -> KnowledgeBase:
    if not sources:
        return KnowledgeBase("", [])
    if len(sources) == 1 and sources[0].is_dir():
        return KnowledgeBase.open(sources[0])
    build_kb(sources, folder)
    return KnowledgeBase.open(folder)


def _join(known: KnowledgeBase, tables: _Tables, joined: Path, progress: Progress) -> JoinCounts:
    path = joined.with_suffix(".duckdb")
    with contextlib.closing(ArticleDatabase(path)) as database:
        for table in tables:
            with step(progress, f"Reading {table.path.name}", table.path.stat().st_size) as on_read:
                if isinstance(table, Clickstream):
                    database.add_clicks(read_clicks(table, on_read))
                    continue
                for rows in read_rows(table, on_read):
                    database.add_rows(table.name, rows)
        with step(progress, "Reading the earlier sources"):
            database.add_earlier(known.records())
        with step(progress, "Joining the tables"):
            counts = database.join(keep_earlier_scale=known.counts_all_names)
            if not counts.articles:
                *_, pages = (table for table in tables if isinstance(table, SqlTable))
                raise UserError(f"{pages.path} holds no articles")
            database.write(joined)
    for stored in path.parent.glob(f"{path.name}*"):
        files.remove(stored)
    return counts


def _counting(
    records: Iterator[EntityRecord], on_progress: Callable[[int], None]
) -> Iterator[EntityRecord]:
    for number, record in enumerate(records):
        if number % 10_000 == 0:
            on_progress(number)
        yield record
