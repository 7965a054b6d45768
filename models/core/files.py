"""File operations that are safe under a crash, on a disk or in a bucket.

A bucket has no folders, locks or syncs: an object is durable, and whole, once it can be seen.
"""

import contextlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from newslink.models.core.buckets import SCHEMES, BucketPath, is_bucket
from newslink.models.core.errors import UserError

Place = Path | BucketPath


def place(text: str) -> Place:
    """The inverse of `str`."""
    return BucketPath.parse(text) if is_bucket(text) else Path(text)


def folder_path(location: str | Place) -> Place:
    """What a user named as an output folder, in its one absolute form."""
    if is_bucket(location):
        return BucketPath.parse(str(location))
    if "://" in str(location):
        forms = ", ".join(f"{scheme}://" for scheme in SCHEMES)
        raise UserError(f"{location}: an output folder is a path, or begins with one of {forms}")
    return Path(str(location)).expanduser().resolve()


def is_within(path: str | Place, folder: Place) -> bool:
    return f"{path}/".startswith(f"{str(folder).rstrip('/')}/")


def exists(path: Place) -> bool:
    return path.exists()


def names(folder: Place) -> list[str]:
    """Sorted; empty where there is no such folder."""
    if isinstance(folder, BucketPath):
        return folder.names()
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []


def size(path: Place) -> int:
    with open_to_read(path) as file:
        return file.seek(0, os.SEEK_END)


def read(path: Place) -> bytes:
    return path.read_bytes()


def read_if_present(path: Place) -> bytes | None:
    try:
        return read(path)
    except FileNotFoundError:
        return None


def open_to_read(path: Place) -> BinaryIO:
    return path.open_to_read() if isinstance(path, BucketPath) else path.open("rb")


def local_file(path: Place, download: Path) -> Path:
    """For libraries that read only from a disk. An object is fetched to `download`, once."""
    if isinstance(path, Path):
        path.stat()
        return path
    if not download.exists():
        download.parent.mkdir(parents=True, exist_ok=True)
        with open_to_read(path) as source, create(download, durable=False) as target:
            shutil.copyfileobj(source, target)
    return download


def make_folder(path: Place) -> None:
    if isinstance(path, Path) and not path.is_dir():
        path.mkdir(parents=True, exist_ok=True)
        sync(path.parent)


@contextlib.contextmanager
def create(path: Place, *, durable: bool) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all. A durable one also survives a power cut."""
    if isinstance(path, BucketPath):
        with tempfile.TemporaryFile() as upload:
            yield upload
            upload.seek(0)
            path.put(upload)
        return
    temporary = path.with_name(f"_{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("wb") as file:
            yield file
        if durable:
            sync(temporary)
        rename(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    if durable:
        sync(path.parent)


def write(path: Place, content: bytes, *, durable: bool) -> None:
    with create(path, durable=durable) as file:
        file.write(content)


def write_new(path: Place, content: bytes) -> bool:
    """Durably, unless the file exists. Returns whether it now holds `content`.

    Of several processes that race for a name in a bucket, one wins. On a disk, hold a lock.
    """
    if isinstance(path, BucketPath):
        return path.put_if(content, None) or read_if_present(path) == content
    if path.exists():
        return False
    write(path, content, durable=True)
    return True


def overwrite_if(path: Place, content: bytes, may_replace: Callable[[bytes], bool]) -> bool:
    """Durably, if what the file holds at that very moment allows it. On a disk, hold a lock."""
    try:
        old, version = path.read_versioned() if isinstance(path, BucketPath) else (read(path), None)
    except FileNotFoundError:
        return write_new(path, content)
    if not may_replace(old):
        return False
    if isinstance(path, BucketPath):
        return path.put_if(content, version)
    write(path, content, durable=True)
    return True


def is_temporary(name: str) -> bool:
    return name.startswith("_") and name.endswith(".tmp")


def rename(path: Place, target: Place) -> None:
    """Within one disk or one bucket. The old name goes only once the new one is there."""
    path.replace(target)  # type: ignore[arg-type]


def rename_folder(path: Place, target: Place) -> None:
    if isinstance(path, Path):
        rename(path, target)
    else:
        for name in names(path):
            rename(path / name, target / name)
        remove(path)


def sync(path: Place) -> None:
    if isinstance(path, Path):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove(path: Place) -> None:
    """A file or a folder, if it is there."""
    if isinstance(path, BucketPath):
        path.remove()
    elif path.is_dir():
        # A worker that outlived its driver may still be adding files; the next start gets them.
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def lock(path: Path, *, wait: bool, shared: bool = False) -> BinaryIO:
    """Held until the file is closed or the process dies, so it is never stale.

    Without `wait`, raises BlockingIOError if another process holds it. A shared lock needs the
    file to exist, and no right to write.
    """
    try:
        import fcntl
    except ImportError:
        raise UserError("newslink needs POSIX file locks to write; on Windows, use WSL") from None
    file = path.open("rb") if shared else path.open("ab")
    try:
        kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        fcntl.flock(file, kind if wait else kind | fcntl.LOCK_NB)
    except BaseException:
        file.close()
        raise
    return file
