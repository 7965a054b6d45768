"""Units of a file: rows that a worker reads for itself, and records that the driver has read."""

import contextlib
import itertools
import pickle
import sys
from collections import Counter
from collections.abc import Container, Generator, Iterator, Sequence
from dataclasses import dataclass

from newslink.models.core.records import Document, Reject
from newslink.models.formats.records import Malformed, Record
from newslink.transforms.sinks.erased import erased_record
from newslink.transforms.sources.files.listing import InputFile
from newslink.transforms.sources.files.readers import (
    UnreadableFileError,
    open_reader,
)
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.records import from_record
from newslink.transforms.sources.units import OpenSource, SourceRange

# The `stop` of a range that goes on to the end of its file.
END = sys.maxsize


class DamagedFileError(Exception):
    """A worker could read a file up to the record at `position`, and no further."""

    def __init__(self, message: str, path: str = "", position: int = 0) -> None:
        super().__init__(message)
        self.path = path
        self.position = position


@dataclass(frozen=True)
class FileUnit:
    """Rows that the worker reads from the file."""

    range: SourceRange
    file: InputFile
    options: InputOptions
    erased: Container[int] = ()

    def read(self, source: OpenSource, warnings: Counter[str]) -> Iterator[Document | Reject]:
        path, position = self.file.path, self.range.start
        try:
            records = source.get((path, position), lambda: contextlib.closing(self._records()))
            for record in itertools.islice(records, self.range.stop - position):
                yield _article(self, record, position, warnings)
                position += 1
        except UnreadableFileError as error:
            if not self.file.changed_since_listed():
                raise DamagedFileError(str(error), path, position) from error
        if self.file.changed_since_listed():
            raise DamagedFileError(changed_message(self.file), path, self.range.start)
        # If the next unit starts here, it goes on without decoding its row group from the top.
        source.key = path, position

    def _records(self) -> Generator[Record | Malformed, None, None]:
        with open_reader(self.file, self.options) as reader:
            yield from reader.records(self.range.start)


@dataclass(frozen=True)
class RecordsUnit:
    """Pickled records of a file that cannot seek to a row, such as gzip or CSV."""

    range: SourceRange
    file: InputFile
    options: InputOptions
    records: Sequence[bytes]
    erased: Container[int] = ()

    def read(self, source: OpenSource, warnings: Counter[str]) -> Iterator[Document | Reject]:
        for position, record in enumerate(self.records, self.range.start):
            yield _article(self, pickle.loads(record), position, warnings)


def changed_message(file: InputFile) -> str:
    return f"{file.path}: it changed while the job was running"


def _article(
    unit: FileUnit | RecordsUnit, record: Record | Malformed, position: int, warnings: Counter[str]
) -> Document | Reject:
    file = unit.file
    if position in unit.erased:
        return erased_record(file.path, position)
    return from_record(
        record, file.path, position, unit.options, warnings, partition=file.partition
    )
