"""What to export, and in which form."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from newslink.models.core.errors import UserError
from newslink.pipeline.store.limits import DEFAULT_MEMORY_MB

Format = Literal["neo4j", "parquet", "rdf"]

DEFAULT_BASE_IRI = "urn:newslink:"

# Both are pasted into statements, so they are checked, not escaped.
_LABEL_PREFIX = re.compile(r"([A-Za-z][A-Za-z0-9_]*)?")
_BASE_IRI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:([\w.~:/#@!$&()*+,;=?-]|%[0-9A-Fa-f]{2})*")


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    format: Format
    kb: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    min_score: float = 0.0
    nil: bool = True
    trust_ids: bool = False
    label_prefix: str = ""
    base_iri: str = DEFAULT_BASE_IRI
    memory_mb: int = DEFAULT_MEMORY_MB

    def __post_init__(self) -> None:
        if self.since and self.until and self.since >= self.until:
            raise UserError("--since must be earlier than --until, which is not included")
        if not 0 <= self.min_score <= 1:
            raise UserError(f"--min-score takes a number from 0 to 1, not {self.min_score}")
        if not _LABEL_PREFIX.fullmatch(self.label_prefix):
            raise UserError(
                "--label-prefix takes an ASCII letter, then letters, digits or _, "
                f"not {self.label_prefix!r}"
            )
        if not _BASE_IRI.fullmatch(self.base_iri) or self.base_iri[-1] not in "/#:":
            raise UserError(
                "--base-iri takes an absolute IRI that ends in /, # or :, such as "
                f"https://example.org/news/, not {self.base_iri!r}"
            )


def parse_time(flag: str, text: str | None) -> datetime | None:
    """An ISO 8601 date or time; UTC unless it has an offset."""
    if text is None:
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise UserError(
            f"{flag} takes a time such as 2026-03-01 or 2026-03-01T08:00+08:00, not {text!r}"
        ) from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def read_document_ids(path: Path) -> frozenset[str]:
    """One id a line. A line that begins with a double quote is a JSON string."""
    try:
        lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n")]
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text") from None
    ids = set()
    for number, line in enumerate(lines, start=1):
        try:
            ids.add(json.loads(line).encode().decode() if line.startswith('"') else line)
        except ValueError:
            raise UserError(
                f"{path}, line {number}: a line that begins with a quote must be one JSON string"
            ) from None
    return frozenset(ids - {""})
