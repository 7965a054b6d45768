"""Turns what `--kb` names into a built KB."""

import functools
import shutil
from pathlib import Path

from newslink.models.kb.build import build_kb
from newslink.models.kb.locations import WORLD, cache_folder, file_digest, source_path
from newslink.models.kb.versions import FORMAT, is_kb, read_manifest

# Raise it when the same file would make another KB, so that caches are made anew.
_FILE_RECIPE = 2


def resolve_kb(kb: str | Path | None) -> Path:
    """The absolute path of a built KB. An entity file is built once for each content."""
    path = source_path(WORLD if kb is None else kb)
    if path.is_dir():
        read_manifest(path)
        return path.absolute()
    stamp = _stamp(path)
    digest = _remembered_digest(path.absolute(), stamp)
    built = cache_folder() / f"file-{FORMAT}.{_FILE_RECIPE}-{digest}"
    if not is_kb(built):
        build_kb([path], built)
        if _stamp(path) != stamp:  # It was edited meanwhile, so the digest is not of what was read.
            shutil.rmtree(built)
            return resolve_kb(kb)
    return built


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_ctime_ns


@functools.lru_cache(maxsize=16)
def _remembered_digest(path: Path, stamp: tuple[int, int]) -> str:
    return file_digest(path)
