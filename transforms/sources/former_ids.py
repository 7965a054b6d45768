"""The ids that a record got while its id, URL or title column was not known.

An output folder may hold the article under one of them, or have erased it under one.
"""

from collections.abc import Callable

from newslink.models.core.records import stable_id
from newslink.models.formats.lines import without_surrogates
from newslink.models.formats.records import is_placeholder, is_rounded_id
from newslink.transforms.sources.column_names import STANDARD, Part
from newslink.transforms.sources.fields import ABSENT, ArticleFields
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.values import as_string, joined


def url_id(url: str) -> str:
    return stable_id("url", url)


def text_id(title: str | None, text: str) -> str:
    return stable_id("text", title or "", text)


def former_ids(
    fields: ArticleFields, options: InputOptions, text_ids: Callable[[str], list[str]]
) -> list[str]:
    """The present id may be among them. `text_ids` gives those of the text with a title."""
    named_id = _as_written(fields, "id", options.id_column) if options.id_column else ""
    if not options.ignore_ids and (standard_id := _as_written(fields, "id")):
        return [named_id or standard_id]
    ids = [named_id, *(url_id(url) for url in _readings(fields, "url") if url)]
    if not _as_written(fields, "url"):
        ids += [each for title in _readings(fields, "title") for each in text_ids(title)]
    return list(filter(None, ids))


def _readings(fields: ArticleFields, part: Part) -> list[str]:
    """By the standard names, by all known names, and by any option."""
    values = [[joined(c.value, " ") for c in cells(part)] for cells in (fields.found, fields.cells)]
    return list(dict.fromkeys([_as_written(fields, part), *(_first(v, part) for v in values)]))


def _as_written(fields: ArticleFields, part: Part, name: str | None = None) -> str:
    """With no list or object unwrapped."""
    return _first([fields.get(each) for each in ([name] if name else STANDARD[part])], part)


def _first(values: list[object], part: Part) -> str:
    for value in values:
        is_null = value is ABSENT or value is None or value != value
        text = "" if is_null else without_surrogates(as_string(value))
        if part == "title" and text.strip():
            return text
        if part != "title" and not is_placeholder(text) and not is_rounded_id(value):
            return text.strip()
    return ""
