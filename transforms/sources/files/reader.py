"""What the reader of every format does."""

import abc
from collections.abc import Iterator
from typing import IO, NamedTuple

from newslink.models.formats.records import Malformed, Record
from newslink.transforms.sources.files.listing import InputFile
from newslink.transforms.sources.options import InputOptions


class UnreadableFileError(Exception):
    """The rest of a file cannot be read. The message starts with its path."""


class RowGroup(NamedTuple):
    rows: int
    uncompressed_bytes: int


class Reader(abc.ABC):
    def __init__(self, file: InputFile, stream: IO[bytes], options: InputOptions) -> None:
        self._file = file
        self._stream = stream
        self._options = options

    @abc.abstractmethod
    def samples(self) -> Iterator[Record]:
        """Records, or outlines of them, that show which columns there are."""

    @abc.abstractmethod
    def head(self) -> Iterator[Record | Malformed]:
        """The first records. This does not move the reader."""

    @abc.abstractmethod
    def records(self, start: int, numbering: str | None = None) -> Iterator[Record | Malformed]:
        """From the record at `start`. Empty rows are not records.

        `numbering` is that of the reader which counted up to `start`, if it was stored.
        """

    def numbering(self) -> str | None:
        """How the file is cut into records, for a format in which that can vary."""
        return None

    def row_groups(self) -> list[RowGroup] | None:
        """None if the file cannot seek to a row, and so must be read from its start."""
        return None

    def progress(self) -> float:
        """The share of the file that has been read."""
        return 1.0 if self._stream.closed else self._stream.tell() / max(self._file.size, 1)
