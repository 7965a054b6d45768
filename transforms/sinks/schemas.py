"""The fixed schemas of the three output tables, and the file that gives their format."""

import pyarrow as pa
from pydantic import BaseModel

# Format 1 has only commits in its log, and 2 also fences, merges and erasures. Format 3 adds
# `rejects.doc_id`, and notes the arrival of files and the options of jobs.
FORMAT_VERSION = 3
FORMAT_FILE = "_format.json"
# What marks the folder of an export.
EXPORT_SUMMARY = "export.json"


class OutputFormat(BaseModel):
    format: str = "newslink-output"
    version: int = FORMAT_VERSION
    # Some tables may still be as an earlier format had them.
    is_upgrading: bool = False


_TIME = pa.timestamp("us", tz="UTC")
_KEYS = [("record_id", pa.string()), ("commit_seq", pa.int64())]
_ORIGIN = [("source", pa.string()), ("position", pa.int64())]

MENTIONS = pa.schema(
    [
        *_KEYS,
        ("mention_id", pa.string()),
        ("doc_id", pa.string()),
        ("field", pa.string()),
        ("start_char", pa.int32()),
        ("end_char", pa.int32()),
        ("surface", pa.string()),
        ("entity_type", pa.string()),
        ("ner_score", pa.float32()),
        ("entity_id", pa.string()),
        ("entity_name", pa.string()),
        ("wikipedia", pa.string()),
        ("wikidata", pa.string()),
        ("link_score", pa.float32()),
        ("nil_id", pa.string()),
        ("candidates", pa.list_(pa.struct([("entity_id", pa.string()), ("score", pa.float32())]))),
    ]
)

DOCUMENTS = pa.schema(
    [
        *_KEYS,
        ("doc_id", pa.string()),
        ("doc_version", pa.string()),
        *_ORIGIN,
        ("lang", pa.string()),
        ("title", pa.string()),
        ("text", pa.string()),
        ("url", pa.string()),
        ("published_at", _TIME),
        ("updated_at", _TIME),
        ("processed_at", _TIME),
        ("n_chunks", pa.int32()),
        ("n_mentions", pa.int32()),
        ("model_version", pa.string()),
        ("kb_version", pa.string()),
        ("extra", pa.map_(pa.string(), pa.string())),
    ]
)

REJECTS = pa.schema(
    [*_KEYS, *_ORIGIN, *((name, pa.string()) for name in ("reason", "detail", "payload", "doc_id"))]
)

# In the order of publishing: a visible document always has its mentions.
TABLES = {"mentions": MENTIONS, "rejects": REJECTS, "documents": DOCUMENTS}
