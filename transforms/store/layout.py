"""Makes an output folder, and decides who may write to one."""

import contextlib
from collections.abc import Callable

from newslink.models.core import files
from newslink.models.core.buckets import BucketPath
from newslink.models.core.errors import UserError
from newslink.transforms.sinks.schemas import FORMAT_FILE, FORMAT_VERSION, TABLES, OutputFormat
from newslink.transforms.store.attempt import READERS_LOCK, STAGING, write_parquet
from newslink.transforms.store.log import CHECKPOINT_FILE, COMMITS, CommitLog
from newslink.transforms.store.parts import committed_name, list_parts
from newslink.transforms.store.state import (
    UNFINISHED_FILE,
    check_output_folder,
)

RUNS = "_runs"
# What the workers of `WriteTables` have written. No recovery clears it: they hold no lock.
INCOMING = "_incoming"
APPEND_LOCK = "_incoming.lock"
WINDOWS = "_windows"
_LOCK = "_lock"
# A writer leaves these before the format file.
_FIRST_NAMES = (_LOCK, COMMITS, INCOMING, APPEND_LOCK, "lost+found")
OWN_NAMES = {
    *(*TABLES, *_FIRST_NAMES, STAGING, RUNS, READERS_LOCK, FORMAT_FILE, CHECKPOINT_FILE),
    *(WINDOWS, "_clock.json", "_crashes.json"),
}


def empty_part(table: str) -> str:
    """Gives a table its schema, and belongs to no commit."""
    return committed_name(table, 0, 0)


def refuse_foreign_folder(path: files.Place, log: CommitLog, *, to_fill: bool) -> None:
    """Changes nothing, so that a mistake does not stop a job that is writing there."""
    names = files.names(path)
    if to_fill and UNFINISHED_FILE in names:
        return
    # Listed again: a listing can miss the format file that another writer is making.
    if UNFINISHED_FILE in names or FORMAT_FILE in (*names, *files.names(path)):
        check_output_folder(path)
        if to_fill:
            _refuse_rows(path, log)
        for table in (table for table in TABLES if table not in names):
            if log.read().state().commit_seq and not files.exists(path / table):
                raise UserError(f"{path / table} is gone; restore it, or use a new folder")
        return
    for name in names:
        if not (name in _FIRST_NAMES or name[0] == "." or files.is_temporary(name)):
            raise UserError(f"{path} holds other files ({name}); name a new or empty output folder")


def admit_writer(path: files.Place) -> contextlib.ExitStack:
    """On a disk, takes the lock. In a bucket, makes sure that a fence will hold."""
    held = contextlib.ExitStack()
    if isinstance(path, BucketPath):
        (path / _LOCK).check_conditional_writes()
        return held
    try:
        files.make_folder(path)
        held.enter_context(files.lock(path / _LOCK, wait=False))
    except BlockingIOError:
        raise UserError(f"another newslink process is writing to {path}") from None
    except OSError as error:
        raise UserError(f"cannot write to {path}: {error.strerror}") from error
    return held


def mark_unfinished(path: files.Place, log: CommitLog) -> None:
    if not files.exists(path / UNFINISHED_FILE):
        _refuse_rows(path, log)
        files.write(path / UNFINISHED_FILE, b"", durable=True)


def lay_out(path: files.Place, scratch: Callable[[], files.Place]) -> None:
    """Makes what is missing."""
    if not files.exists(path / FORMAT_FILE):
        write_format(path)
    for name in (COMMITS, STAGING, RUNS):
        files.make_folder(path / name)
    names = files.names(path)
    if READERS_LOCK not in names and not isinstance(path, BucketPath):
        (path / READERS_LOCK).touch()
    for table in (table for table in TABLES if table not in names):
        folder = scratch()
        write_parquet(folder / (path / empty_part(table)).name, table, [])
        files.rename_folder(folder, path / table)
        files.sync(path)


def needs_upgrade(path: files.Place) -> bool:
    stored = OutputFormat.model_validate_json(files.read(path / FORMAT_FILE))
    return stored.version < FORMAT_VERSION or stored.is_upgrading


def write_format(path: files.Place, *, is_upgrading: bool = False) -> None:
    content = OutputFormat(is_upgrading=is_upgrading).model_dump_json().encode()
    files.write(path / FORMAT_FILE, content, durable=True)


def remove_temporary_files(path: files.Place) -> None:
    for folder in (path, path / COMMITS, path / RUNS):
        for name in filter(files.is_temporary, files.names(folder)):
            files.remove(folder / name)


def _refuse_rows(path: files.Place, log: CommitLog) -> None:
    if log.read().state().commit_seq or list_parts(path) - set(map(empty_part, TABLES)):
        raise UserError(f"{path} already holds output; name a new folder")
