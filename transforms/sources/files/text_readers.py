"""Readers of JSON and CSV, which have to be read from their start."""

import abc
import contextlib
import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import IO, cast

from newslink.models.core.errors import UserError
from newslink.models.core.records import MAX_PAYLOAD_CHARACTERS
from newslink.models.formats.compression import READ_ERRORS
from newslink.models.formats.csv_header import MissingColumnError
from newslink.models.formats.csv_table import CsvRow, CsvTable
from newslink.models.formats.json_document import BadJsonError, values_at
from newslink.models.formats.json_lines import json_records
from newslink.models.formats.lines import NOT_UTF8, read_lines, read_text
from newslink.models.formats.records import Malformed, Quoting, Record, column_key
from newslink.transforms.sources.column_names import ColumnKeys
from newslink.transforms.sources.files.json_layout import is_json_lines, path_of_articles
from newslink.transforms.sources.files.listing import InputFile
from newslink.transforms.sources.files.reader import Reader, UnreadableFileError
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.values import as_string

_HEAD_RECORDS = 1000


class _Text(Reader):
    @abc.abstractmethod
    def _parse(self, stream: IO[bytes], start: int) -> Iterator[Record | Malformed]: ...

    @abc.abstractmethod
    def _check_numbering(self, start: int, earlier: str | None) -> None:
        """Raises if the records before `start` are others than an earlier run counted."""

    def head(self) -> Iterator[Record | Malformed]:
        with self._as_unreadable():
            yield from itertools.islice(self._parse(self._file.open(), 0), _HEAD_RECORDS)

    def records(self, start: int, numbering: str | None = None) -> Iterator[Record | Malformed]:
        has_checked = False
        with self._as_unreadable():
            if start and numbering != self.numbering():
                self._check_numbering(start, numbering)
            for record in self._parse(self._stream, start):
                if _is_undecodable(record) and not has_checked:
                    has_checked = True
                    self._refuse_other_encoding()
                yield record

    def _refuse_other_encoding(self) -> None:
        """Rejects would count as read, and the same command with --encoding would skip them."""
        outcomes = []
        with contextlib.suppress(UnreadableFileError, *READ_ERRORS):
            for record in self.head():
                outcomes.append(_is_undecodable(record))
        if 2 * sum(outcomes) >= len(outcomes) > 0:
            raise UserError(f"{self._file.path}: {NOT_UTF8}")

    @contextlib.contextmanager
    def _as_unreadable(self) -> Iterator[None]:
        """The formats raise UserError for damage, with the file's path first."""
        try:
            yield
        except MissingColumnError:
            raise
        except UserError as error:
            message = str(error).replace(NOT_UTF8, self._options.undecodable)
            raise UnreadableFileError(message) from error
        except UnicodeError as error:
            raise UnreadableFileError(f"{self._file.path}: {self._options.undecodable}") from error

    def _lines(
        self, stream: IO[bytes] | None = None
    ) -> contextlib.AbstractContextManager[Iterator[str]]:
        """Opens the file anew, unless it is given a stream."""
        name = PurePosixPath(self._file.name)
        return read_lines(stream or self._file.open(), name, self._options.encoding)

    def _at_line(self, number: int, fault: Malformed) -> Malformed:
        detail = self._options.undecodable if _is_undecodable(fault) else fault.detail
        payload = (fault.payload or "")[:MAX_PAYLOAD_CHARACTERS]
        return replace(fault, detail=f"line {number}: {detail}", payload=payload)


def _is_undecodable(record: Record | Malformed) -> bool:
    return isinstance(record, Malformed) and record.reason == "bad_encoding"


class JsonReader(_Text):
    def __init__(self, file: InputFile, stream: IO[bytes], options: InputOptions) -> None:
        super().__init__(file, stream, options)
        with self._as_unreadable():
            is_lines = is_json_lines(self._text, options)
            self._path = None if is_lines else path_of_articles(self._text, file.path, options)

    def samples(self) -> Iterator[Record]:
        return (record for record in self.head() if not isinstance(record, Malformed))

    def numbering(self) -> str | None:
        return None if self._path is None else ".".join(("", *self._path, "[]"))

    def _check_numbering(self, start: int, earlier: str | None) -> None:
        if earlier is not None and (earlier or None) != self.numbering():
            raise UserError(
                f"{self._file.path}: an earlier run cut it into other records, so going on would "
                "lose or double some; name it with --redo"
            )

    def _parse(self, stream: IO[bytes], start: int) -> Iterator[Record | Malformed]:
        if self._path is None:
            with self._lines(stream) as lines:
                for number, record in json_records(lines, self._file.path, start):
                    yield self._at_line(number, record) if isinstance(record, Malformed) else record
            return
        count = 0
        try:
            with self._text(stream) as text:
                for count, value in enumerate(values_at(text, self._path), 1):
                    if count > start and isinstance(value, dict):
                        yield value
                    elif count > start:
                        payload = as_string(value)[:MAX_PAYLOAD_CHARACTERS]
                        yield Malformed("bad_json", "not a JSON object", payload)
        except BadJsonError as error:
            raise UserError(f"{self._file.path}, record {count + 1}: {error}") from error

    def _text(self, stream: IO[bytes] | None = None) -> contextlib.AbstractContextManager[IO[str]]:
        name = PurePosixPath(self._file.name)
        return read_text(stream or self._file.open(), name, self._options.encoding)


class CsvReader(_Text):
    def __init__(self, file: InputFile, stream: IO[bytes], options: InputOptions) -> None:
        super().__init__(file, stream, options)
        text_keys = ColumnKeys(options.text_columns, [] if options.text_column else ["text"])
        with self._as_unreadable():
            self._table = CsvTable(
                self._lines,
                file.path,
                required=text_keys,
                known=ColumnKeys(options.columns),
                quoting=options.quoting,
                quoting_advice="--quoting double, backslash or none says how to read quotes",
                column_advice="" if options.text_column else "name one with --text-column",
            )
        self._columns = self._table.header.columns
        self._texts = [name for name in self._columns if column_key(name) in text_keys]
        keys = [column_key(name) for name in self._columns]
        has_standard_text = not set(keys).isdisjoint(text_keys)
        for name in (*options.columns, *(() if has_standard_text else self._texts)):
            if keys.count(column_key(name)) > 1 and self._columns.count(name) != 1:
                raise MissingColumnError(f"{file.path} has more than one column named {name}")

    def samples(self) -> Iterator[Record]:
        if self._columns:
            yield dict.fromkeys(self._columns)

    def numbering(self) -> str:
        with self._as_unreadable():
            return f"{self._table.header.line} {self._table.quoting}"

    def _parse(self, stream: IO[bytes], start: int) -> Iterator[Record | Malformed]:
        table, path = self._table, self._file.path
        with self._lines(stream) as lines:
            rows = table.rows(lines, table.header, table.quoting)
            for row in itertools.islice(rows, start, None):
                if not row.problem:
                    yield self._record(row.cells)
                elif row.has_line_end or row.problem == NOT_UTF8:
                    yield self._at_line(row.line, self._malformed(row))
                else:
                    raise UserError(f"{path}, line {row.line}: truncated? It ends in mid-record")

    def _check_numbering(self, start: int, earlier: str | None) -> None:
        """Going on at `start` is safe only if the rows before it are on the same lines as then."""
        table = self._table
        # Where none is stored, the first line that names a text column was the header.
        line, quoting = (earlier or f"{table.first_header.line} double").split()
        header = table.header if int(line) == table.header.line else table.first_header
        with self._lines() as old_lines, self._lines() as new_lines:
            old = table.rows(old_lines, header._replace(line=int(line)), cast(Quoting, quoting))
            new = table.rows(new_lines, table.header, table.quoting)
            differs_at = None
            for _ in range(start):
                try:
                    before = next(old)
                except (UserError, StopIteration):
                    return  # That numbering never came so far, so `start` is not one of its.
                now = next(new, None)
                if not now or (now.line, now.last_line) != (before.line, before.last_line):
                    differs_at = differs_at or before.line
        if differs_at:
            raise UserError(
                f"{self._file.path}: an earlier run cut it into other rows from line {differs_at} "
                "on, so going on would lose or double some; name it with --redo"
            )

    def _record(self, cells: Sequence[str]) -> Record:
        """CSV cannot tell null from empty. An empty cell is null, but empty text is an article."""
        record = {name: cell or None for name, cell in zip(self._columns, cells, strict=True)}
        if not any(record[name] for name in self._texts):
            record.update(dict.fromkeys(self._texts, ""))
        return record

    def _malformed(self, row: CsvRow) -> Malformed:
        """Stray separators are likeliest in the text, so later columns count from the right."""
        payload = io.StringIO()
        csv.writer(payload, lineterminator="").writerow(row.as_written)
        text_at = self._columns.index(self._texts[0])
        cells = row.as_written if len(row.as_written) > len(row.cells) else row.cells
        after = zip(self._columns[:text_at:-1], reversed(cells), strict=False)
        salvaged = dict([*zip(self._columns[:text_at], cells, strict=False), *after])
        reason = "bad_encoding" if row.problem == NOT_UTF8 else "bad_row"
        return Malformed(reason, str(row.problem), payload.getvalue(), salvaged)
