"""Input that is not on a disk.

A bucket is read through the code that writes output to one. Any other scheme, such as hdfs://,
is left to Beam's file systems.
"""

import glob
import itertools
import re
from typing import IO, NamedTuple, cast

from apache_beam.io.filesystem import CompressionTypes, FileSystem
from apache_beam.io.filesystems import FileSystems

from newslink.models.core.buckets import BucketPath, is_bucket


class RemoteFile(NamedTuple):
    path: str
    size: int
    modified: str
    # Known only in a bucket.
    etag: str | None = None


def is_remote(path: str) -> bool:
    return "://" in path


def matching(pattern: str) -> list[RemoteFile]:
    """The files with this name, or whose names match this glob."""
    if not is_bucket(pattern):
        listed = FileSystems.match([pattern])[0].metadata_list
        return [
            RemoteFile(file.path, file.size_in_bytes, str(file.last_updated_in_seconds))
            for file in listed
            if not file.path.endswith("/")
        ]
    if glob.has_magic(pattern):
        fixed = itertools.takewhile(lambda part: not glob.has_magic(part), pattern.split("/"))
        matches = re.compile(FileSystem.translate_pattern(pattern)).match
        found = [o for o in BucketPath.parse("/".join(fixed)).walk() if matches(str(o.path))]
    else:
        found = [*filter(None, [BucketPath.parse(pattern).info()])]
    # Output folders store the time and the ETag, so these forms must not change.
    return [RemoteFile(str(o.path), o.size, str(o.modified.timestamp()), o.etag) for o in found]


def open_remote(path: str) -> IO[bytes]:
    if is_bucket(path):
        return BucketPath.parse(path).open_to_read()
    return cast(IO[bytes], FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED))


def stored_checksum(file: RemoteFile) -> str:
    return file.etag or str(FileSystems.checksum(file.path))


def has_changed_since(listed: RemoteFile) -> bool:
    if not is_bucket(listed.path):
        return [listed] != matching(listed.path)
    # A listing's times are finer than those of one object, so they cannot be compared.
    now = BucketPath.parse(listed.path).info()
    return now is None or now.etag != listed.etag
