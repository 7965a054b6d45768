"""JSON of any size, such as one array of all the records, read as a stream.

A file is a row of entries: its top-level values, and the items of those that are arrays.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any

import ijson

from newslink.models.formats.json_lines import MAX_NESTING
from newslink.models.formats.lines import MAX_RECORD_SIZE, NOT_UTF8, is_utf8

Event = tuple[str, Any]
# The keys that lead from an entry to a list in it.
KeyPath = tuple[str, ...]

_CHUNK_CHARACTERS = 1 << 16
_LARGEST_CHUNK = 1 << 19
_OUTLINE_ITEMS = 20
_NOT_A_NUMBER = re.compile("(NaN|-?Infinity)")
_ESCAPED_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


class BadJsonError(ValueError):
    """The rest of the file cannot be read."""


def outlines(text: IO[str]) -> Iterator[Any]:
    """Each entry, with only the first items of its lists. One that is damaged comes as far as
    it could be read, and then the error."""
    events = _events(text)
    for first in _entries(events):
        holder: list[Any] = []
        try:
            _Builder(events, _OUTLINE_ITEMS).add(first, holder)
        except BadJsonError:
            yield from holder
            raise
        yield from holder


def values_at(text: IO[str], path: KeyPath) -> Iterator[Any]:
    """The items of the list at `path` in each entry. An entry without that list comes itself."""
    events = _events(text)
    for first in _entries(events):
        yield from _within(first, events, path) if path else [_Builder(events).value(first)]


def _within(first: Event, events: Iterator[Event], path: KeyPath) -> Iterator[Any]:
    if not path and first[0] == "start_array":
        for item in _until("end_array", events):
            yield _Builder(events).value(item)
    elif not path or first[0] != "start_map":
        yield _Builder(events).value(first)
    else:
        others, builder, is_found = {}, _Builder(events, _OUTLINE_ITEMS), False
        for _, key in _until("end_map", events):
            if key == path[0]:
                is_found = True
                yield from _within(next(events), events, path[1:])
            else:
                others[key] = builder.value(next(events), key)
        if not is_found:
            yield others


def _entries(events: Iterator[Event]) -> Iterator[Event]:
    """The first event of each entry. The caller takes the rest of that entry from `events`."""
    return (event for event in events if event[0] not in ("start_array", "end_array"))


def _until(last: str, events: Iterator[Event]) -> Iterator[Event]:
    while (event := next(events))[0] != last:
        yield event


class _Builder:
    """Makes values of events, up to the size of one record. ijson's own builder has no limit."""

    def __init__(self, events: Iterator[Event], most_items: int | None = None) -> None:
        self._events = events
        self._most_items = most_items
        self._size = 0

    def value(self, first: Event, key: str = "") -> Any:
        holder: dict[str, Any] = {}
        self.add(first, holder, key)
        return holder[key]

    def add(self, first: Event, holder: Any, key: str = "") -> None:
        kind, value = first
        self._size += len(key) + (len(value) if kind == "string" else 0) + 3
        if self._size > MAX_RECORD_SIZE:
            raise BadJsonError(f"a record has more than {MAX_RECORD_SIZE:,} characters")
        if kind in ("start_map", "start_array"):
            value = {} if kind == "start_map" else []
        elif isinstance(value, Decimal):
            value = float(value)
        if isinstance(holder, list):
            holder.append(value)
        else:
            holder[key] = value
        if kind == "start_map":
            for _, name in _until("end_map", self._events):
                self.add(next(self._events), value, name)
        elif kind == "start_array":
            for item in _until("end_array", self._events):
                if len(value) == self._most_items:
                    _Builder(self._events).value(item)
                else:
                    self.add(item, value)


def _events(text: IO[str]) -> Iterator[Event]:
    parsed = ijson.sendable_list()
    parser = ijson.basic_parse_coro(parsed, multiple_values=True)
    source = _StrictJson(text)
    depth = unparsed = 0
    has_ended, problem = False, None
    while not has_ended and not problem:
        # The parser goes over an unfinished string anew with each chunk, so chunks grow with it.
        size = min(max(_CHUNK_CHARACTERS, unparsed), _LARGEST_CHUNK, MAX_RECORD_SIZE + 1 - unparsed)
        chunk, has_ended = source.read(size)
        try:
            if chunk:
                parser.send(chunk)
            if has_ended:
                parser.close()
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            problem = "truncated? It ends in mid-record" if has_ended else _described(error)
        unparsed = 0 if parsed else unparsed + size
        if unparsed > MAX_RECORD_SIZE:
            problem = f"a value has more than {MAX_RECORD_SIZE:,} characters"
        for event in parsed:
            depth += event[0].startswith("start") - event[0].startswith("end")
            # The array that holds the records is no level of theirs.
            if depth > MAX_NESTING + 1:
                raise BadJsonError(f"nested more than {MAX_NESTING} levels deep")
            yield event
        parsed.clear()
    if problem:
        raise BadJsonError(problem)


def _described(error: Exception) -> str:
    """The parser's later lines quote the text."""
    cause = str(error).partition("\n")[0].rpartition("error: ")[2].rstrip(".")
    if cause.startswith(("unallowed token", "invalid object key")):
        cause += "; is there a comma before a closing bracket?"
    return f"not JSON: {cause}"


class _StrictJson:
    """Rewrites two things that Python and JavaScript write, and that the parser gets wrong.

    It refuses NaN and Infinity, and it joins half an emoji with the character after it.
    """

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._held = ""
        self._in_string = False

    def read(self, size: int) -> tuple[bytes, bool]:
        """Also whether the file has ended."""
        new = self._text.read(size)
        if "\0" in new or not is_utf8(new):
            raise BadJsonError(NOT_UTF8)
        chunk = self._held + new
        # Neither an escape nor NaN reaches over one of these.
        end = max(map(chunk.rfind, ', "[]{}')) + 1 if new else len(chunk)
        chunk, self._held = chunk[:end], chunk[end:]
        if "\\ud" in chunk or "\\uD" in chunk:
            chunk = _ESCAPED_SURROGATE.sub(lambda match: match[1] or "\ufffd", chunk)
        parts = _NOT_A_NUMBER.split(chunk) if "NaN" in chunk or "Inf" in chunk else [chunk]
        for index, part in enumerate(parts):
            if index % 2 and not self._in_string:
                parts[index] = "null"
            quotes = part.count('"') - part.replace("\\\\", "").count('\\"')
            self._in_string ^= quotes % 2 == 1
        return "".join(parts).encode(), not new
