"""Turns annotated documents and rejects into rows of the output tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pyarrow as pa

from newslink.models.core.records import (
    MAX_PAYLOAD_CHARACTERS,
    AnnotatedDocument,
    Reject,
    stable_id,
)
from newslink.transforms.sinks.schemas import TABLES

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class RowContext:
    """What a row says beyond its record. `reading` counts the times its source was redone."""

    processed_at: datetime
    commit_seq: int = 0
    reading: int = 0
    store_text: bool = True


def to_rows(result: AnnotatedDocument | Reject, table: str, context: RowContext) -> list[Row]:
    """The rows that one result adds to one table."""
    if isinstance(result, Reject):
        return [_reject_row(result, context)] if table == "rejects" else []
    if table == "mentions":
        return _mention_rows(result, context)
    return [_document_row(result, context)] if table == "documents" else []


def to_table(
    results: Iterable[tuple[AnnotatedDocument | Reject, RowContext]], table: str
) -> pa.Table:
    rows = [row for result, context in results for row in to_rows(result, table, context)]
    return pa.Table.from_struct_array(pa.array(rows, pa.struct(TABLES[table]))).cast(TABLES[table])


def record_id(result: AnnotatedDocument | Reject, context: RowContext) -> str:
    if isinstance(result, Reject):
        return stable_id(result.source, result.position, context.reading, result.payload)
    # With the versions in it, two folders share an id only where they agree on its mentions.
    document = result.document
    origin = (document.source, document.position, context.reading)
    versions = (document.version, result.model_version, result.kb_version)
    return stable_id(*origin, document.doc_id, *versions)


def _document_row(result: AnnotatedDocument, context: RowContext) -> Row:
    document = result.document
    return {
        "record_id": record_id(result, context),
        "commit_seq": context.commit_seq,
        "doc_id": document.doc_id,
        "doc_version": document.version,
        "source": document.source,
        "position": document.position,
        "lang": result.lang,
        "title": document.title,
        "text": document.text if context.store_text else None,
        "url": document.url,
        "published_at": document.published_at,
        "updated_at": document.updated_at,
        "processed_at": context.processed_at,
        "n_chunks": result.n_chunks,
        "n_mentions": len(result.mentions),
        "model_version": result.model_version,
        "kb_version": result.kb_version,
        "extra": list(document.extra.items()),
    }


def _mention_rows(result: AnnotatedDocument, context: RowContext) -> list[Row]:
    key = record_id(result, context)
    return [
        {
            "record_id": key,
            "commit_seq": context.commit_seq,
            "mention_id": stable_id(key, mention.field, mention.start_char, mention.end_char),
            "doc_id": result.document.doc_id,
            "field": mention.field,
            "start_char": mention.start_char,
            "end_char": mention.end_char,
            "surface": mention.surface,
            "entity_type": mention.entity_type,
            "ner_score": mention.ner_score,
            "entity_id": mention.entity_id,
            "entity_name": mention.entity_name,
            "wikipedia": mention.wikipedia,
            "wikidata": mention.wikidata,
            "link_score": mention.link_score,
            "nil_id": mention.nil_id,
            "candidates": [
                {"entity_id": candidate.entity_id, "score": candidate.score}
                for candidate in mention.candidates
            ],
        }
        for mention in result.mentions
    ]


def _reject_row(reject: Reject, context: RowContext) -> Row:
    return {
        "record_id": record_id(reject, context),
        "commit_seq": context.commit_seq,
        "source": reject.source,
        "position": reject.position,
        "reason": reject.reason,
        "detail": _storable(reject.detail),
        "payload": None if reject.payload is None else _storable(reject.payload),
        "doc_id": reject.doc_id and _escaped(reject.doc_id),
    }


def _storable(text: str) -> str:
    return _escaped(text[:MAX_PAYLOAD_CHARACTERS])[:MAX_PAYLOAD_CHARACTERS]


def _escaped(text: str) -> str:
    """Parquet holds only valid UTF-8, and a reject is often one because it is not."""
    return text.encode("utf-8", "backslashreplace").decode()
