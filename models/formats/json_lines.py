"""JSON Lines, for articles, entity files and gold files alike."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from newslink.models.core.errors import UserError
from newslink.models.formats.lines import LINE_ENDS, MAX_RECORD_SIZE, NOT_UTF8, is_utf8, open_lines
from newslink.models.formats.records import Malformed, Record

MAX_NESTING = 100

# News text often holds raw tabs and other control characters.
_DECODER = json.JSONDecoder(strict=False)
# A member is looked for after any comma, so that a stray quote hides only the one that it is in.
_MEMBER_OR_BRACKETS = re.compile(
    r'(?<=[{,])\s*+"([^"\\]{1,100})"\s*+:\s*+("(?:[^"\\]++|\\.)*+"|-?\d++)?|([\[{]++)|([\]}]++)'
)
_MOST_SALVAGED = 10_000
_LONGEST_SALVAGED = 100_000


def parse_json(text: str) -> Record | Malformed:
    """`text` was decoded with errors="surrogateescape"."""
    record = _parse(text)
    return replace(record, salvaged=salvage(text)) if isinstance(record, Malformed) else record


def salvage(text: str) -> Record:
    """The top-level strings and integers of an object that cannot be parsed."""
    members: dict[str, Any] = {}
    depth = 0
    for match in itertools.islice(_MEMBER_OR_BRACKETS.finditer(text), _MOST_SALVAGED):
        name, value, opening, closing = match.groups("")
        depth += len(opening) - len(closing)
        if depth == 1 and 0 < len(value) < _LONGEST_SALVAGED:
            with contextlib.suppress(ValueError):
                members.setdefault(name, _DECODER.decode(value))
    return members


def _parse(text: str) -> Record | Malformed:
    if len(text) > MAX_RECORD_SIZE:
        return Malformed("too_large", f"more than {MAX_RECORD_SIZE:,} characters", text)
    if not is_utf8(text):
        return Malformed("bad_encoding", "it is not UTF-8 text", text)
    try:
        record = _DECODER.decode(text.lstrip("\ufeff"))
        if not isinstance(record, dict):
            return Malformed("bad_json", "not a JSON object", text)
        if text.count("{") + text.count("[") <= MAX_NESTING or _is_shallow(record):
            return record
    except RecursionError:
        pass
    except ValueError as error:
        return Malformed("bad_json", str(error).replace("line 1 column", "column"), text)
    return Malformed("too_deep", f"nested more than {MAX_NESTING} levels deep", text)


def _is_shallow(record: Record) -> bool:
    level: list[Any] = [record]
    for _ in range(MAX_NESTING):
        children = (c for v in level for c in (v.values() if isinstance(v, dict) else v))
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return True
    return False


def json_records(
    lines: Iterable[str], name: str, start: int = 0
) -> Iterator[tuple[int, Record | Malformed]]:
    """Each record from number `start` on, with its line. A blank line is not a record.

    Raises UserError if the file is not JSON Lines at all, or ends in the middle of a record.
    """
    filled = (row for row in enumerate(lines, 1) if row[1].lstrip("\ufeff").strip())
    for position, (number, line) in enumerate(filled):
        if position == 0:
            _check_first(line, f"{name}, line {number}")
        if position < start:
            continue
        record = parse_json(line.rstrip("\r\n") if len(line) <= MAX_RECORD_SIZE else line)
        if isinstance(record, Malformed) and record.reason != "too_large":
            unfinished = line.lstrip().startswith("{") and not line.rstrip().endswith("}")
            if unfinished and not line.endswith(LINE_ENDS):
                raise UserError(f"{name}, line {number}: truncated? It ends in mid-record")
        yield number, record


def _check_first(line: str, place: str) -> None:
    if "\0" in line[:8]:
        raise UserError(f"{place}: {NOT_UTF8}")
    start = "".join(line[:100].split())
    if start in ("[", "{") or start.startswith("[{"):
        expression = "." if start == "{" else ".[]"
        raise UserError(
            f"{place}: it is JSON, but not one object a line; convert it with jq -c '{expression}'"
        )


def read_json_lines(path: str | Path) -> Iterator[tuple[int, Record]]:
    """For a file in which every line must be good."""
    with open_lines(path) as lines:
        for number, record in json_records(lines, str(path)):
            if not isinstance(record, Malformed):
                yield number, record
            elif record.reason == "bad_encoding":
                raise UserError(f"{path}, line {number}: {NOT_UTF8}")
            else:
                raise UserError(
                    f"{path}, line {number}: expected one JSON object a line ({record.detail})"
                )
