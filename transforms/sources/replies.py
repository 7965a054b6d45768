"""Finds the list of articles in an API's reply, such as `{"status": "ok", "articles": [...]}`."""

from collections.abc import Iterator, Mapping
from typing import Any

from newslink.models.formats.json_document import KeyPath
from newslink.transforms.sources.column_names import may_hold_articles
from newslink.transforms.sources.fields import ArticleFields, Cell
from newslink.transforms.sources.options import InputOptions

# An empty list under one of these names is a reply with no articles, and no stray file.
_LIST_NAMES = ("articles", "results", "items", "data", "news", "hits", "docs", "posts", "list")
_ITEMS_LOOKED_AT = 20


def is_article(value: Any, options: InputOptions) -> bool:
    """False for a reply, though it may have a `content` or a `body` of its own."""
    if not isinstance(value, Mapping) or not (fields := ArticleFields(value, options)).has("text"):
        return False
    if isinstance(text := fields.text, Cell):
        is_own = isinstance(text.value, str) and ("." not in text.column or options.text_column)
        return bool(is_own or fields.cells("title"))
    return True


def article_lists(value: Any, options: InputOptions) -> Iterator[tuple[KeyPath, list[Any]]]:
    """Each list of articles within the value, with its path. It may be empty."""
    if not isinstance(value, Mapping) or is_article(value, options):
        return
    for key, inner in value.items():
        if not may_hold_articles(key):
            continue
        if not isinstance(inner, list):
            yield from (((key, *path), found) for path, found in article_lists(inner, options))
        elif (not inner and key.lower() in _LIST_NAMES) or any(
            isinstance(item, Mapping) and ArticleFields(item, options).has("text")
            for item in inner[:_ITEMS_LOOKED_AT]
        ):
            yield (key,), inner
