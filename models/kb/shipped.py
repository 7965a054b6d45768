"""The KBs in the package, which first use prepares in the cache."""

import functools
import gc
import hashlib
import heapq
import logging
import sqlite3
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa

from newslink.models.core.errors import UserError
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.segment import write_segment
from newslink.models.kb.versions import FORMAT, is_kb, publish, version_of, writing

_DATA = Path(__file__).parent / "data"
STARTER_ENTITIES = _DATA / "starter.parquet"
LONG_TAIL = _DATA / "long-tail.parquet"
AMENDMENTS = _DATA / "amendments.parquet"
REGISTERED = _DATA / "registered.parquet"
NEWER = _DATA / "newer.parquet"
TITLES = _DATA / "titles.txt"
FOUND_TITLES = _DATA / "found-titles.parquet"
# Raise it when the same files would make another KB, so that caches are made anew.
_RECIPE = 2
_NOTICE = "Preparing the world KB. This happens once, and takes a minute or two."
_log = logging.getLogger(__name__)


def unpacked_starter(cache: Path) -> Path:
    digest = _digest_of(STARTER_ENTITIES)

    def unpack(segment: Path) -> None:
        from newslink.models.kb.packed import read_records

        write_segment(segment, read_records(STARTER_ENTITIES, counted=False))

    return _made_once(cache / f"starter-{FORMAT}-{digest}", digest, unpack)


def prepared_world(cache: Path) -> Path:
    """Its version follows from the package alone, so every machine prepares the same."""
    digest = _world_digest()
    kb = cache / f"world-{FORMAT}-{digest}"
    if not is_kb(kb):
        _log.warning(_NOTICE)
    return _made_once(kb, digest, _write_world)


def is_starter(version: str) -> bool:
    return version == version_of([_digest_of(STARTER_ENTITIES)])


def is_world(version: str) -> bool:
    """Tells it without preparing the KB."""
    return LONG_TAIL.exists() and version == version_of([_world_digest()])


def _world_digest() -> str:
    parts = STARTER_ENTITIES, LONG_TAIL, AMENDMENTS, REGISTERED, NEWER, TITLES, FOUND_TITLES
    return _digest_of(*parts)


def _digest_of(*paths: Path) -> str:
    recipe = " ".join([str(_RECIPE), *map(_digest, paths)])
    return hashlib.sha256(recipe.encode()).hexdigest()[:24]


@functools.cache
def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def _made_once(kb: Path, digest: str, write: Callable[[Path], None]) -> Path:
    """Other processes wait for the first, and the next takes over if that one is killed."""
    if not is_kb(kb):
        with writing(kb) as scratch:
            if not is_kb(kb):
                try:
                    write(scratch / "segment")
                    publish(kb, [], scratch / "segment", digest)
                except (OSError, sqlite3.OperationalError) as error:
                    raise UserError(
                        f"cannot prepare {kb}: {error}; check the free space there, "
                        "or name another folder in NEWSLINK_CACHE"
                    ) from error
    return kb


def earlier_records() -> Iterator[EntityRecord]:
    """All of `world` but the newer titles, the most popular first."""
    import pyarrow.parquet as pq

    from newslink.models.kb.long_tail import read_tail, read_titles, world_records
    from newslink.models.kb.packed import read_records

    known = [
        record
        for path in (STARTER_ENTITIES, REGISTERED)
        for record in read_records(path, counted=True)
    ]
    found = dict(zip(*pq.read_table(FOUND_TITLES).to_pydict().values(), strict=True))
    return world_records(read_tail(LONG_TAIL, AMENDMENTS), known, found | read_titles(TITLES))


def _write_world(segment: Path) -> None:
    import pyarrow.parquet as pq
    from rich.console import Console
    from rich.progress import Progress

    from newslink.models.kb.long_tail import by_popularity
    from newslink.models.kb.packed import read_bare_records

    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        # Indexing comes last, and takes about a quarter as long as writing.
        total = sum(pq.read_metadata(path).num_rows for path in (LONG_TAIL, NEWER)) * 1.25
        task = bar.add_task("Writing entities", total=total)

        def shown() -> Iterator[EntityRecord]:
            listed = pq.read_table(STARTER_ENTITIES, columns=["id"])["id"].to_pylist()
            newer = read_bare_records(NEWER, taken=set(listed))
            records = heapq.merge(earlier_records(), newer, key=by_popularity)
            for number, record in enumerate(records):
                if number % 10_000 == 0:
                    bar.update(task, completed=number)
                yield record
            bar.update(task, description="Indexing names")

        # The records form no cycles, and the collector would scan the starter's again and again.
        gc.disable()
        try:
            write_segment(segment, shown(), counts_all_names=True)
        finally:
            gc.enable()
    pa.default_memory_pool().release_unused()
