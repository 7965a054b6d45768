"""The lines of a text file, each of a bounded length."""

import codecs
import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import IO

from newslink.models.formats.compression import decompress

# Characters of a line, or bytes of a message or a Parquet row. The longest article fits even as
# \uXXXX escapes.
MAX_RECORD_SIZE = 32 * 1024 * 1024
NOT_UTF8 = "it is not UTF-8 text; save the file as UTF-8"
LINE_ENDS = ("\n", "\r")

_SURROGATE = re.compile("[\ud800-\udfff]")


@contextlib.contextmanager
def read_text(stream: IO[bytes], path: PurePath, encoding: str | None = None) -> Iterator[IO[str]]:
    """Bytes that are not of the encoding become surrogates, so that they cost only one record."""
    with stream:
        content = decompress(stream, path)
        with io.TextIOWrapper(content, codec_of(encoding), "surrogateescape", newline="") as text:
            yield text


@contextlib.contextmanager
def read_lines(
    stream: IO[bytes], path: PurePath, encoding: str | None = None
) -> Iterator[Iterator[str]]:
    """Lines with their ends. One that is longer than `MAX_RECORD_SIZE` is cut to just past it."""
    with read_text(stream, path, encoding) as text:
        yield _bounded(text)


def codec_of(encoding: str | None) -> str:
    """UTF-8 is the default, and may begin with a byte-order mark."""
    name = codecs.lookup(encoding or "utf-8").name
    return "utf-8-sig" if name == "utf-8" else name


def open_lines(path: str | Path) -> contextlib.AbstractContextManager[Iterator[str]]:
    return read_lines(Path(path).open("rb"), Path(path))


def _bounded(text: IO[str]) -> Iterator[str]:
    while line := text.readline(MAX_RECORD_SIZE + 2):
        rest = line
        while len(rest) > MAX_RECORD_SIZE and not rest.endswith(LINE_ENDS):
            rest = text.readline(MAX_RECORD_SIZE + 2)
        yield line


def is_utf8(text: str) -> bool:
    return text.isascii() or _SURROGATE.search(text) is None


def without_surrogates(text: str) -> str:
    """Each becomes one U+FFFD, so that offsets do not move."""
    return _SURROGATE.sub("\ufffd", text)
