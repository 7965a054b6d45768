"""The values that pass between the stages of a job."""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

MAX_ARTICLE_CHARACTERS = 2_000_000
MAX_PAYLOAD_CHARACTERS = 4_096


def stable_id(*parts: object) -> str:
    """A 128-bit hexadecimal id that depends on the parts alone."""
    digest = hashlib.blake2b(digest_size=16)
    for part in parts:
        encoded = str(part).encode("utf-8", "surrogatepass")
        digest.update(len(encoded).to_bytes(8, "big") + encoded)
    return digest.hexdigest()


@dataclass(frozen=True, kw_only=True)
class Document:
    """An article. `source` and `position` say where it was read."""

    doc_id: str
    text: str
    title: str | None = None
    lang: str | None = None
    url: str | None = None
    published_at: datetime | None = None
    updated_at: datetime | None = None
    source: str = ""
    position: int = 0
    extra: Mapping[str, str | None] = field(default_factory=dict)
    # The ids that its record got while one of its columns was not known.
    former_ids: tuple[str, ...] = field(default=(), compare=False, repr=False)
    # The column that each part was taken from.
    columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    @functools.cached_property
    def version(self) -> str:
        return stable_id(self.title or "", self.text)


@dataclass(frozen=True, kw_only=True)
class Reject:
    """A record that cannot be annotated. `reason` is a stable code."""

    source: str
    position: int
    reason: str
    detail: str
    payload: str | None = None
    # The id of its article, where that is known.
    doc_id: str | None = field(default=None, compare=False)
    former_ids: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def of(cls, document: Document, reason: str, detail: str) -> "Reject":
        return cls(
            source=document.source,
            position=document.position,
            reason=reason,
            detail=detail,
            payload=document.text[:MAX_PAYLOAD_CHARACTERS],
            doc_id=document.doc_id,
            former_ids=document.former_ids,
        )


@dataclass(frozen=True, slots=True)
class Candidate:
    entity_id: str
    score: float


@dataclass(frozen=True, kw_only=True, slots=True)
class Mention:
    """A name in a document. It has either an `entity_id` or a `nil_id`."""

    field: str
    start_char: int
    end_char: int
    surface: str
    entity_type: str | None
    ner_score: float
    entity_id: str | None = None
    entity_name: str | None = None
    wikipedia: str | None = None
    wikidata: str | None = None
    link_score: float | None = None
    nil_id: str | None = None
    candidates: tuple[Candidate, ...] = ()


@dataclass(frozen=True, kw_only=True)
class AnnotatedDocument:
    document: Document
    lang: str
    mentions: tuple[Mention, ...]
    n_chunks: int
    model_version: str
    kb_version: str
