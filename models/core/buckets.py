"""Objects in S3, Google Cloud Storage and Azure, through obstore.

Credentials and endpoints come from each provider's usual environment variables.
"""

import contextlib
import errno
import functools
import io
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import IO, TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeVar

from newslink.models.core.errors import JobError, UserError
from newslink.models.core.google_credentials import REFUSED, federated_credentials

if TYPE_CHECKING:
    from obstore.store import ObjectStore

Result = TypeVar("Result")

_AZURE = ("az", "abfs", "abfss")
SCHEMES = ("s3", "gs", *_AZURE)
_READ_BYTES = 4 << 20
# obstore's own ten tries are over in seconds, sooner than a server restarts.
_RETRY_SECONDS = 60
_NO_VERSION = {"e_tag": f'"{0:032}"', "version": "1"}
# S3 asks for these to be sent again, but obstore goes by their statuses, 400 and 409.
_PASSING = re.compile(r"\b(RequestTimeout|ConditionalRequestConflict|OperationAborted)\b")
_REFUSAL = re.compile(rf"status code: 40[013]\b|NoSuchBucket|ContainerNotFound|{REFUSED}")
_EXPLANATION = re.compile(r"<Code>(.*?)</Code>\s*<Message>(.*?)</Message>", re.DOTALL)


class BucketError(OSError, JobError):
    """A request failed, also after obstore had tried it again."""

    def __str__(self) -> str:
        return str(self.strerror)


class ObjectInfo(NamedTuple):
    path: "BucketPath"
    size: int
    modified: datetime
    etag: str


def is_bucket(location: object) -> bool:
    scheme, separator, _ = str(location).partition("://")
    return bool(separator) and scheme in SCHEMES


@dataclass(frozen=True, order=True)
class BucketPath:
    """An object, or the prefix of several. It holds no client, so it can be sent to a worker."""

    bucket: str
    key: str = ""

    @classmethod
    def parse(cls, url: str) -> "BucketPath":
        scheme, _, rest = url.partition("://")
        bucket, _, key = rest.partition("/")
        key = key.rstrip("/")
        if not bucket or (key and {"", ".", ".."} & set(key.split("/"))):
            raise UserError(f"{url} is not of the form {scheme}://BUCKET/PATH")
        return cls(f"{scheme}://{bucket}", key)

    def __str__(self) -> str:
        return f"{self.bucket}/{self.key}" if self.key else self.bucket

    def __truediv__(self, name: str) -> "BucketPath":
        return BucketPath(self.bucket, f"{self.key}/{name}" if self.key else name)

    @property
    def name(self) -> str:
        return str(self).rpartition("/")[2]

    @property
    def parent(self) -> "BucketPath":
        return BucketPath(self.bucket, self.key.rpartition("/")[0])

    def info(self) -> ObjectInfo | None:
        """None where there is no such object."""
        with contextlib.suppress(FileNotFoundError):
            return self._info(self._send(lambda store: store.head(self.key))) if self.key else None
        return None

    def exists(self) -> bool:
        return self.info() is not None or bool(self.names())

    def names(self) -> list[str]:
        """The objects and prefixes that lie directly under this prefix."""
        listed = self._send(lambda store: store.list_with_delimiter(self.key))
        keys = {*listed["common_prefixes"], *(each["path"] for each in listed["objects"])}
        # A console's "create folder" leaves an object with the name of the prefix.
        return sorted({key.rpartition("/")[2] for key in keys - {self.key}})

    def walk(self) -> list[ObjectInfo]:
        """Every object under this prefix, by name."""
        listed = self._send(lambda store: store.list(self.key).collect())
        # A console's "create folder" leaves an empty object with the name of the prefix.
        folders = {self.key}
        for each in listed:
            folders.update(map(str, PurePosixPath(each["path"]).parents))
        return sorted(self._info(o) for o in listed if o["size"] or o["path"] not in folders)

    def read_bytes(self) -> bytes:
        return self.read_versioned()[0]

    def read_versioned(self) -> tuple[bytes, Any]:
        """The content, and the version to give to `put_if`."""

        def read(store: "ObjectStore") -> tuple[bytes, Any]:
            found = store.get(self.key)
            version = {"e_tag": found.meta["e_tag"], "version": found.meta["version"]}
            return bytes(found.bytes()), {name: each for name, each in version.items() if each}

        return self._send(read)

    def read_range(self, start: int, stop: int) -> bytes:
        return bytes(self._send(lambda store: store.get_range(self.key, start=start, end=stop)))

    def open_to_read(self) -> BinaryIO:
        size = self._send(lambda store: store.head(self.key))["size"]
        return io.BufferedReader(_ObjectReader(self, size), _READ_BYTES)

    def put(self, file: IO[bytes]) -> None:
        start = file.tell()

        def upload(store: "ObjectStore") -> None:
            file.seek(start)
            store.put(self.key, file)

        self._send(upload)

    def put_if(self, content: bytes, version: Any) -> bool:
        """Writes only if the object still has that version, or for None, does not exist.

        A request whose answer was lost is sent again, so False may follow our own write.
        """
        try:
            return self._put_if(content, version)
        except BucketError:
            # obstore does not repeat a conditional write that was cut off. Some stores also
            # answer the loser of a close race with an error of their own.
            return self._put_if(content, version)

    def replace(self, target: "BucketPath") -> None:
        """Unlike a rename, this leaves both names for a moment."""
        if self._is_azure:
            # Azure may answer a copy while the target is still empty, and obstore does not say so.
            with self.open_to_read() as source, tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(source, copy)
                copy.seek(0)
                target.put(copy)
        else:
            self._send(lambda store: store.copy(self.key, target.key))
        self.unlink()

    def unlink(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._send(lambda store: store.delete(self.key))

    def remove(self) -> None:
        """This object, or everything under this prefix."""
        objects = self.walk()
        for each in objects:
            each.path.unlink()
        if self._is_azure:
            self._remove_directories()
        elif not objects:
            self.unlink()

    def retention_note(self) -> str:
        """What the store may keep of objects that have been deleted."""
        if self.bucket.startswith("gs://"):
            return (
                "Google Cloud Storage's soft delete, which is on by default, keeps the erased text "
                "for 7 days or as long as the bucket is set to. For later erasures, turn it off: "
                f"gcloud storage buckets update {self.bucket} --clear-soft-delete"
            )
        kept_by = "soft delete or versioning" if self._is_azure else "versioning"
        return f"If {self.bucket} has {kept_by}, it keeps the erased text until that expires."

    def check_conditional_writes(self) -> None:
        """Leaves an empty object here."""
        self.put_if(b"", None)
        if self.put_if(b"", None) or self.put_if(b"", _NO_VERSION):
            raise _no_conditional_writes(self)

    @property
    def _is_azure(self) -> bool:
        return self.bucket.partition("://")[0] in _AZURE

    def _remove_directories(self) -> None:
        """With a hierarchical namespace they are real, and outlast their files."""
        listed = self._send(lambda store: store.list_with_delimiter(self.key))
        for prefix in listed["common_prefixes"]:
            BucketPath(self.bucket, prefix)._remove_directories()
        try:
            self.unlink()
        except BucketError as error:
            # A worker that outlived its driver may still be adding files; the next start gets them.
            if "DirectoryIsNotEmpty" not in str(error):
                raise

    def _put_if(self, content: bytes, version: Any) -> bool:
        from obstore.exceptions import AlreadyExistsError, PreconditionError

        def put(store: "ObjectStore") -> bool:
            try:
                store.put(self.key, content, mode=version or "create")
            except (AlreadyExistsError, PreconditionError) as error:
                if _PASSING.search(str(error)):
                    raise
                return False
            return True

        return self._send(put)

    def _info(self, meta: Any) -> ObjectInfo:
        path = BucketPath(self.bucket, meta["path"])
        # Azure quotes an ETag in a header, but not in a listing.
        etag = (meta["e_tag"] or "").strip('"')
        return ObjectInfo(path, meta["size"], meta["last_modified"], f'"{etag}"')

    def _send(self, request: Callable[["ObjectStore"], Result]) -> Result:
        deadline, pause = time.monotonic() + _RETRY_SECONDS, 0.1
        while True:
            try:
                with self._request() as store:
                    return request(store)
            except BucketError as error:
                if not _PASSING.search(str(error)) or time.monotonic() > deadline:
                    raise
            time.sleep(pause)
            pause = min(2 * pause, 5)

    @contextlib.contextmanager
    def _request(self) -> Iterator["ObjectStore"]:
        """obstore's errors take many lines, and are not OSErrors."""
        from obstore.exceptions import BaseError

        try:
            yield _store(self.bucket)
        except (BaseError, FileNotFoundError, ValueError) as error:
            raise _translated(error, self) from None


@functools.cache
def _store(bucket: str) -> "ObjectStore":
    from obstore.exceptions import BaseError
    from obstore.store import from_url

    try:
        # An endpoint is plain HTTP only where the user has named such a one.
        return from_url(
            bucket,
            credential_provider=federated_credentials() if bucket.startswith("gs://") else None,
            client_options={"allow_http": True, "timeout": "5m"},
            retry_config={
                "max_retries": 1000,
                "retry_timeout": timedelta(seconds=_RETRY_SECONDS),
                "backoff": {"max_backoff": timedelta(seconds=5)},
            },
        )
    except (BaseError, ValueError) as error:
        raise UserError(f"cannot use {bucket}: {str(error).splitlines()[0]}") from None


def _translated(error: Exception, path: BucketPath) -> Exception:
    message = str(error).partition("\n\nDebug source")[0]
    explained = _EXPLANATION.search(message)
    cause = " ".join((f"{explained[2]} ({explained[1]})" if explained else message).split())
    if "status code: 501" in message:
        return _no_conditional_writes(path)
    if _REFUSAL.search(message) and not _PASSING.search(message):
        return UserError(f"cannot use {path}: {cause}")
    if isinstance(error, FileNotFoundError):
        return FileNotFoundError(errno.ENOENT, "No such object", str(path))
    return BucketError(errno.EIO, f"a request for {path} failed: {cause}")


def _no_conditional_writes(path: BucketPath) -> UserError:
    return UserError(
        f"the store behind {path.bucket} has no conditional writes, so two jobs could double "
        "each other's records there; upgrade it, or write to a disk"
    )


class _ObjectReader(io.RawIOBase):
    """obstore's own reader is no Python file, and raises errors that readers do not expect."""

    def __init__(self, path: BucketPath, size: int) -> None:
        self._path = path
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        content = self._take(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def readall(self) -> bytes:
        return self._take(self._size)

    def _take(self, size: int) -> bytes:
        stop = min(self._size, self._position + size)
        content = self._path.read_range(self._position, stop) if self._position < stop else b""
        self._position += len(content)
        return content
