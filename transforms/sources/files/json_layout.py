"""Tells JSON Lines from other JSON, and finds where the articles are in the latter."""

import contextlib
import itertools
import json
from collections.abc import Callable
from typing import IO

from newslink.models.formats.csv_header import MissingColumnError
from newslink.models.formats.json_document import BadJsonError, KeyPath, outlines
from newslink.models.formats.json_lines import parse_json
from newslink.models.formats.lines import MAX_RECORD_SIZE
from newslink.models.formats.records import Malformed
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.replies import article_lists, is_article

OpenText = Callable[[], contextlib.AbstractContextManager[IO[str]]]

_ENTRIES_LOOKED_AT = 1000


def is_json_lines(open_text: OpenText, options: InputOptions) -> bool:
    """A file of lines stays one if its first is bad, since that costs only the one record."""
    with open_text() as text:
        lines = iter(lambda: text.readline(MAX_RECORD_SIZE + 1), "")
        filled = (line.lstrip("\ufeff") for line in lines if line.lstrip("\ufeff").strip())
        first = next(filled, "")
        if _opens_document(first):
            return False
        start = first.lstrip()[:1]
        record = parse_json(first)
        if not isinstance(record, Malformed):
            return not any(article_lists(record, options))
        if start not in ("{", "["):
            # Below a comment, each line of a document would otherwise become a reject.
            second = next(filled, "") if len(first) <= MAX_RECORD_SIZE else ""
            return not _opens_document(second) and not any(
                article_lists(parse_json(second), options)
            )
        is_whole_line = record.reason != "too_large"
        if is_whole_line and _goes_on(first, next(filled, "")):
            return False
        if start == "[":
            return is_whole_line
        del first, record
    # A reply on one line may be too long for a record, or be cut short.
    with open_text() as text, contextlib.suppress(BadJsonError):
        return not any(article_lists(next(outlines(text), None), options))
    return True


def _opens_document(line: str) -> bool:
    start = "".join(line[:1000].split())
    return start in ("[", "[]", "{") or start.startswith(("[{", "[["))


def _goes_on(first: str, second: str) -> bool:
    """Whether the second line continues the JSON of the first, or one line has values in a row."""
    is_a_record = not isinstance(parse_json(second), Malformed)
    if is_a_record and not first.rstrip().endswith("["):
        return False
    try:
        json.loads(first + second, strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return not second and first[error.pos] == "{"
        return bool(second) and error.pos == len(first + second)
    except (RecursionError, ValueError):
        return False
    return bool(second)


def path_of_articles(open_text: OpenText, name: str, options: InputOptions) -> KeyPath:
    """Empty if the entries are the articles. Replies are read through, for a second list."""
    is_filled: dict[KeyPath, bool] = {}
    # Damage is reported when the records are read.
    with open_text() as text, contextlib.suppress(BadJsonError):
        for number, entry in zip(itertools.count(), outlines(text)):
            for path, articles in article_lists(entry, options):
                is_filled[path] = is_filled.get(path, False) or bool(articles)
            if not is_filled and (number == _ENTRIES_LOOKED_AT or is_article(entry, options)):
                break
    paths = [path for path in is_filled if is_filled[path]]
    if len(paths) > 1:
        names = [".".join(path) for path in paths[:10]]
        raise MissingColumnError(
            f"{name} has more than one list of articles: {', '.join(names)}; "
            f"save the one that you mean, as with jq '.{names[0]}'"
        )
    return next(iter(paths or is_filled), ())
