"""The KBs in the package, which first use prepares in the cache."""

import functools
import gc
import hashlib
import logging
import sqlite3
from collections.abc import Callable, Mapping
from pathlib import Path

import pyarrow as pa
from safetensors import SafetensorError

from newslink.models.core.errors import UserError
from newslink.models.kb.segment import write_segment
from newslink.models.kb.versions import FORMAT, PACKED_SUFFIX, is_kb, publish, version_of, writing

_DATA = Path(__file__).parent / "data"
STARTER_ENTITIES = _DATA / "starter.parquet"
LONG_TAIL = _DATA / "long-tail.parquet"
AMENDMENTS = _DATA / "amendments.parquet"
REGISTERED = _DATA / "registered.parquet"
NEWER = _DATA / "newer.parquet"
TITLES = _DATA / "titles.txt"
FOUND_TITLES = _DATA / "found-titles.parquet"
DUPLICATES = _DATA / "duplicates.txt"
# Raise it when the same files would make another KB, so that caches are made anew.
_RECIPE = 4
_NOTICE = "Preparing the world KB. This happens once, and takes about 20 seconds."
_log = logging.getLogger(__name__)


def unpacked_starter(cache: Path) -> Path:
    digest = _digest_of(STARTER_ENTITIES)

    def unpack(scratch: Path) -> Path:
        from newslink.models.kb.packed import read_records

        write_segment(scratch / "segment", read_records(STARTER_ENTITIES, counted=False))
        return scratch / "segment"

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
    return _digest_of(*parts, DUPLICATES)


def _digest_of(*paths: Path) -> str:
    recipe = " ".join([str(_RECIPE), *map(_digest, paths)])
    return hashlib.sha256(recipe.encode()).hexdigest()[:24]


@functools.cache
def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def _made_once(kb: Path, digest: str, write: Callable[[Path], Path]) -> Path:
    """Other processes wait for the first, and the next takes over if that one is killed."""
    if not is_kb(kb):
        with writing(kb) as scratch:
            if not is_kb(kb):
                try:
                    publish(kb, [], write(scratch), digest)
                except (OSError, sqlite3.OperationalError, SafetensorError) as error:
                    raise UserError(
                        f"cannot prepare {kb}: {error}; check the free space there, "
                        "or name another folder in NEWSLINK_CACHE"
                    ) from error
    return kb


def earlier_entities(duplicates: Mapping[str, str]) -> pa.Table:
    """All of `world` but the newer titles."""
    import pyarrow.parquet as pq

    from newslink.models.kb.long_tail import read_pairs, read_tail, world_table
    from newslink.models.kb.packed import read_records

    known = [
        record
        for path in (STARTER_ENTITIES, REGISTERED)
        for record in read_records(path, counted=True)
    ]
    found = dict(zip(*pq.read_table(FOUND_TITLES).to_pydict().values(), strict=True))
    titles = read_pairs(TITLES)
    # The tail's twin of an entity moves with it to today's title.
    twins = {old: titles[key] for key, old in found.items() if titles.get(key, old) != old}
    tail = read_tail(LONG_TAIL, AMENDMENTS)
    return world_table(tail, known, found | twins | titles, duplicates)


def _write_world(scratch: Path) -> Path:
    import pyarrow.parquet as pq

    from newslink.models.kb.long_tail import read_pairs
    from newslink.models.kb.packed import read_bare_entities
    from newslink.models.kb.packed_writer import write_packed_segment

    listed = pq.read_table(STARTER_ENTITIES, columns=["id"])["id"]
    segment = scratch / f"segment{PACKED_SUFFIX}"
    # The records form no cycles, and the collector would scan the starter's again and again.
    gc.disable()
    try:
        write_packed_segment(
            segment,
            pa.concat_tables(
                [earlier_entities(read_pairs(DUPLICATES)), read_bare_entities(NEWER, listed)]
            ),
        )
    finally:
        gc.enable()
    pa.default_memory_pool().release_unused()
    return segment
