"""Keeps newslink's own tables and exports from being read as news."""

import functools
import logging
from collections.abc import Sequence

from newslink.models.core import files
from newslink.models.core.buckets import is_bucket
from newslink.transforms.sinks.schemas import EXPORT_SUMMARY, FORMAT_FILE, TABLES
from newslink.transforms.sources.files.listing import InputFile, canonical

_EXPORT_LOADS = ("load.cypher", "retract.ru")
_EXPORT_FOLDERS = ("bulk", "daily")
_EXPORT_FILES = ("documents", "entities", "mentions", "roles", "deleted", "erased", "export")
_log = logging.getLogger(__name__)


def without_own_output(found: Sequence[InputFile], inputs: Sequence[str]) -> list[InputFile]:
    """An input that itself lies in such a folder, as `out/documents` does, is meant."""
    given = [canonical(each) for each in inputs]
    names = functools.cache(lambda folder: files.names(files.place(folder)))

    def owner(path: str) -> str | None:
        if "://" in path and not is_bucket(path):
            return None
        folder, _, name = path.rpartition("/")
        above, _, inner = folder.rpartition("/")
        if inner in TABLES and FORMAT_FILE in names(above):
            return above
        export = above if inner in _EXPORT_FOLDERS else folder
        if name.partition(".")[0] in _EXPORT_FILES and EXPORT_SUMMARY in names(export):
            return export if any(each in names(export) for each in _EXPORT_LOADS) else None
        return None

    def is_meant(folder: str) -> bool:
        return any(each.rstrip("/").startswith(f"{folder}/") for each in given)

    kept, skipped = [], set()
    for file in found:
        if (folder := owner(file.path)) and not is_meant(folder):
            skipped.add(folder)
        else:
            kept.append(file)
    for folder in sorted(skipped):
        _log.warning("skipped what newslink wrote in %s", folder)
    return kept
