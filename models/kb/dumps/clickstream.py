"""Reads Wikipedia's monthly clickstream: how many readers came to each article, and from where."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from newslink.models.core.errors import UserError
from newslink.models.formats.compression import format_suffix
from newslink.models.kb.dumps.files import MAX_RECORD_BYTES, read_chunks, read_head

_CHUNK_BYTES = 32 << 20
_FILE_NAME = re.compile(r"clickstream-([a-z_]+wiki)-")
_FIRST_ROW = re.compile(rb"[^\t\n]+\t[^\t\n]+\t(link|external|other)\t\d+\r?\n")
_COLUMNS = {"prev": pa.binary(), "curr": pa.binary(), "type": pa.binary(), "n": pa.int64()}
# A title may hold quotation marks, and nothing is quoted.
_DIALECT = csv.ParseOptions(delimiter="\t", quote_char=False)


@dataclass(frozen=True)
class Clickstream:
    path: Path


def recognize_clickstream(path: Path) -> Clickstream | None:
    if not path.is_file() or format_suffix(path) != ".tsv":
        return None
    named = _FILE_NAME.match(path.name)
    if named and named[1] != "enwiki":
        raise UserError(f"{path} is from {named[1]}; only the English clickstream is read")
    return Clickstream(path) if named or _FIRST_ROW.match(read_head(path)) else None


def read_clicks(source: Clickstream, on_progress: Callable[[int], None]) -> Iterator[pa.Table]:
    rest = b""
    for chunk in read_chunks(source.path, _CHUNK_BYTES, on_progress):
        lines, _, rest = (rest + chunk).rpartition(b"\n")
        if len(rest) > MAX_RECORD_BYTES:
            raise UserError(f"{source.path} is no clickstream: it has no lines")
        if lines:
            yield _parse(source, lines)
    if rest.strip():
        yield _parse(source, rest)


def _parse(source: Clickstream, lines: bytes) -> pa.Table:
    try:
        return csv.read_csv(
            pa.BufferReader(lines + b"\n"),
            csv.ReadOptions(column_names=list(_COLUMNS), use_threads=False, block_size=8 << 20),
            _DIALECT,
            csv.ConvertOptions(column_types=_COLUMNS, null_values=[]),
        )
    except pa.ArrowInvalid as error:
        raise UserError(f"{source.path} is cut short or damaged: {str(error)!r:.200}") from error
