"""Finds the input files that paths, folders and globs name, on a disk or elsewhere."""

import glob
import hashlib
import logging
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from urllib.parse import unquote

from newslink.models.core.errors import UserError
from newslink.models.core.files import Place, is_within
from newslink.models.formats.compression import format_suffix
from newslink.models.formats.lines import is_utf8
from newslink.transforms.sources.files import remote
from newslink.transforms.sources.files.remote import RemoteFile, is_remote
from newslink.transforms.sources.files.table_formats import TableLogs

_FORMATS = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".feather", ".ipc"), "arrow"),
    **dict.fromkeys((".jsonl", ".ndjson", ".jl", ".jsonlines", ".json"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
}
_KINDS = "Parquet, Arrow, JSON or CSV"
# What Hugging Face's datasets keep beside their Arrow files.
_DATASET_NOTES = ("dataset_info.json", "dataset_dict.json", "state.json")
_LOST = "the log of its Delta table lists it, but it is not in the table's folder"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
# Not 0, since an empty file is passed over in silence.
_UNKNOWN_SIZE = -1
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class InputFile:
    """`path` is canonical, so that a file is one source however it is named."""

    path: str
    format: str
    # As it was listed. A link's own name gives the format: its target may be a blob in a cache.
    name: str
    partition: Mapping[str, str | None]
    size: int
    modified: str
    # Why it cannot be opened, where listing has shown that already.
    problem: str | None = None
    etag: str | None = None

    def open(self) -> IO[bytes]:
        if self.problem:
            raise OSError(self.problem)
        return remote.open_remote(self.path) if is_remote(self.path) else Path(self.path).open("rb")

    def checksum(self) -> str:
        if is_remote(self.path):
            return remote.stored_checksum(self._as_listed())
        with Path(self.path).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def changed_since_listed(self) -> bool:
        if is_remote(self.path):
            return remote.has_changed_since(self._as_listed())
        try:
            status = Path(self.path).stat()
        except OSError:
            return True
        return (self.size, self.modified) != (status.st_size, str(status.st_mtime_ns))

    def _as_listed(self) -> RemoteFile:
        return RemoteFile(self.path, self.size, self.modified, self.etag)


class _Entry(NamedTuple):
    name: str
    size: int = _UNKNOWN_SIZE
    modified: str = ""
    etag: str | None = None
    problem: str | None = None


def canonical(path: str) -> str:
    return path if is_remote(path) else os.path.realpath(Path(path).expanduser())


def find_files(inputs: Sequence[str], *, leave_out: Place | None = None) -> list[InputFile]:
    """In the order given, and by name within a folder or glob. No file is listed twice.

    What a folder holds but cannot be read, such as a dangling link, is listed with its `problem`.
    """
    files: dict[str, InputFile] = {}
    tables = TableLogs()
    for given in inputs:
        found = list(_input_files(given, leave_out, tables))
        if not found and not tables.is_removed(canonical(given)):
            raise UserError(f"{given}: no such file, or no {_KINDS} files there")
        for file in found:
            files.setdefault(file.path, file)
    return list(files.values())


def _input_files(given: str, leave_out: Place | None, tables: TableLogs) -> Iterator[InputFile]:
    skipped = []
    given_path = canonical(given)
    entries = _entries(given)
    if logged := tables.files_of(given_path):
        lost = logged.keys() - {canonical(entry.name) for entry in entries}
        entries += [_Entry(path, problem=_LOST) for path in sorted(lost)]
    if any(entry.name.endswith(".arrow") for entry in entries):
        entries = [each for each in entries if PurePosixPath(each.name).name not in _DATASET_NOTES]
    for name, size, modified, etag, problem in entries:
        path = canonical(name)
        named = path == given_path
        if leave_out and not named and is_within(path, leave_out):
            continue
        if not is_utf8(path):
            path = name = path.encode(errors="backslashreplace").decode()
            problem = "its name is not UTF-8; rename the file"
        if problem and named:
            raise UserError(f"{given}: {problem}")
        place = PurePosixPath(name)
        suffix = format_suffix(place)
        file = InputFile(
            path=path,
            format=_FORMATS.get(suffix, "parquet"),
            name=place.name,
            partition=_partition(place),
            size=size,
            modified=modified,
            problem=problem,
            etag=etag,
        )
        if (active := tables.active_files(path, named=named)) is not None:
            if path in active:
                yield replace(file, partition={**file.partition, **active[path]})
        # Hive writes Parquet files that have no extension.
        elif suffix in _FORMATS or (not suffix if problem else _starts_as_parquet(file)):
            yield file
        elif named:
            raise UserError(f"{given}: the name must end in one of {', '.join(_FORMATS)}")
        else:
            skipped.append(name)
    if skipped:
        _log.warning("skipped %d files that are not %s: %s", len(skipped), _KINDS, skipped[0])


def _starts_as_parquet(file: InputFile) -> bool:
    try:
        with file.open() as stream:
            return stream.read(4) == b"PAR1"
    except OSError:
        return True  # So that it is named as unreadable, and not passed over.


def _partition(place: PurePosixPath) -> dict[str, str | None]:
    pairs = (part.split("=", 1) for part in place.parent.parts if "=" in part)
    return {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs}


def _is_hidden(name: str) -> bool:
    """As _SUCCESS, _temporary and .crc files are to Spark."""
    return name.startswith(("_", ".")) and "=" not in name


def _entries(given: str) -> list[_Entry]:
    try:
        if is_remote(given):
            return _remote_entries(given)
        path = Path(given).expanduser().absolute()
        pattern = glob.escape(str(path)) if path.exists() else _anchored(given)
        fixed = _fixed_parts(str(path)) if not path.exists() else len(path.parts)
        matches = sorted(map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207
        shown = (match for match in matches if not any(map(_is_hidden, match.parts[fixed:])))
        return [entry for match in shown for entry in _walk(match, frozenset())]
    except (OSError, ValueError) as error:
        raise UserError(f"cannot list {given}: {error}".splitlines()[0]) from error


def _anchored(pattern: str) -> str:
    return str(Path(glob.escape(str(Path.cwd()))) / Path(pattern).expanduser())


def _fixed_parts(pattern: str) -> int:
    """How many parts of the path come before any wildcard."""
    parts = PurePosixPath(pattern).parts
    return next((index for index, part in enumerate(parts) if glob.has_magic(part)), len(parts))


def _walk(path: Path, above: frozenset[Path]) -> Iterator[_Entry]:
    try:
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            yield _Entry(str(path), status.st_size, str(status.st_mtime_ns))
        elif not stat.S_ISDIR(status.st_mode):
            yield _Entry(
                str(path), problem="it is a pipe or a device; a job must be able to resume"
            )
        elif path.resolve() not in above:
            for child in sorted(path.iterdir()):
                if not _is_hidden(child.name):
                    yield from _walk(child, above | {path.resolve()})
    except OSError as error:
        is_link = os.path.islink(path)  # noqa: PTH114
        link = f"{path} is a broken link: " if is_link else ""
        yield _Entry(str(path), problem=f"{link}{error.strerror}")


def _remote_entries(given: str) -> list[_Entry]:
    # A bucket has no folders, so a name is tried as files and then as a prefix.
    for pattern in (given, given.rstrip("/") + "/**"):
        files = [
            _Entry(*file)
            for file in remote.matching(pattern)
            if not any(map(_is_hidden, PurePosixPath(file.path).parts[_fixed_parts(pattern) :]))
        ]
        if files:
            return sorted(files)
    return []
