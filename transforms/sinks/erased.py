"""Which records belong to an erased article, and what stands in their place."""

import importlib.util
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from newslink.models.core.records import Document, Reject, stable_id
from newslink.transforms.sinks.payloads import possible_ids
from newslink.transforms.sources.former_ids import text_id, url_id
from newslink.transforms.sources.html_text import html_to_text, looks_like_html

ERASED = "erased"
_DETAIL = "removed by newslink erase"


@dataclass(frozen=True)
class ErasedIds:
    ids: frozenset[str] = frozenset()
    # The ids that other options would derive from the erased articles.
    derived: frozenset[str] = frozenset()

    def has_article(self, doc_id: str, title: str | None, text: str, url: str | None) -> bool:
        if doc_id in self.ids or doc_id in self.derived:
            return True
        as_html = looks_like_html(text) and doc_id == text_id(title, text)
        return not self.ids.isdisjoint(derived_ids(title, text, url, as_html=as_html))

    def has_reject(self, doc_id: str | None, payload: str | None) -> bool:
        ids: Collection[str] = [doc_id] if doc_id else list(possible_ids(payload or ""))
        return not (self.ids.isdisjoint(ids) and self.derived.isdisjoint(ids))

    def screened(self, item: Document | Reject) -> Document | Reject:
        if not self.ids:
            return item
        if isinstance(item, Document):
            is_erased = self.has_article(item.doc_id, item.title, item.text, item.url)
        else:
            is_erased = self.has_reject(item.doc_id, item.payload)
        if is_erased or not self.ids.isdisjoint(item.former_ids):
            return erased_record(item.source, item.position)
        return item


def derived_ids(title: str | None, text: str, url: str | None, *, as_html: bool) -> Iterator[str]:
    """What a record with no id is called, whichever of its columns are read."""
    if url:
        yield url_id(url)
    if text:
        yield text_id(title, text)
        yield text_id("", text)
    if text and as_html and importlib.util.find_spec("trafilatura"):
        yield text_id(str(html_to_text(title or "")), str(html_to_text(text)))


def erased_record(source: str, position: int) -> Reject:
    """It still counts as read, but nothing of it is kept."""
    return Reject(source=source, position=position, reason=ERASED, detail=_DETAIL)


def erased_row(row: Mapping[str, Any]) -> dict[str, Any]:
    """The row of `rejects` that takes the place of a stored document or reject."""
    place = {name: row[name] for name in ("commit_seq", "source", "position")}
    # The old record_id is a hash of the content, among other things.
    record_id = stable_id(ERASED, *place.values())
    return {"record_id": record_id, **place, "reason": ERASED, "detail": _DETAIL}
