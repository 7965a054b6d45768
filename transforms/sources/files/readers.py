"""Opens a file with the forward-only reader of its format, which works in bounded memory."""

import contextlib
from collections.abc import Callable, Iterator
from typing import IO

from newslink.models.formats.compression import READ_ERRORS
from newslink.transforms.sources.files.columnar_readers import ArrowReader, ParquetReader
from newslink.transforms.sources.files.listing import InputFile
from newslink.transforms.sources.files.outlines import require_columns
from newslink.transforms.sources.files.reader import Reader, RowGroup, UnreadableFileError
from newslink.transforms.sources.files.text_readers import CsvReader, JsonReader
from newslink.transforms.sources.options import InputOptions

__all__ = ["Reader", "RowGroup", "UnreadableFileError", "open_reader"]

_READERS: dict[str, Callable[[InputFile, IO[bytes], InputOptions], Reader]] = {
    "parquet": ParquetReader,
    "arrow": ArrowReader,
    "json": JsonReader,
    "csv": CsvReader,
}


@contextlib.contextmanager
def open_reader(file: InputFile, options: InputOptions) -> Iterator[Reader]:
    """A failure to read, here or in the block, becomes an UnreadableFileError.

    A file that lacks one text, or the --id-column, raises MissingColumnError.
    """
    try:
        with file.open() as stream:
            opened = _READERS[file.format](file, stream, options)
            require_columns(file, opened.samples(), opened.head, options)
            yield opened
    except (*READ_ERRORS, UnicodeError) as error:
        raise UnreadableFileError(f"{file.path}: {' '.join(str(error).split())}") from error
