"""What the readers of every format give."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Record = Mapping[str, Any]
# `double` is standard CSV. `backslash` is Spark's \". With `none`, a quote is only a character.
Quoting = Literal["double", "backslash", "none"]

# How databases, spreadsheets and programs write a value that is missing, in lower case.
_PLACEHOLDERS = {
    *("", "null", "(null)", "none", "nil", "undefined", "unknown", "nan", "nat", "\\n"),
    *("na", "n/a", "n.a.", "<na>", "#n/a", "#null!", "#ref!", "#value!", "#name?", "#"),
    *("-", "--", "–", "—", "?", "无", "無"),
}
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Malformed:
    """Stands in the place of a record that cannot be parsed. `reason` is the code of a reject."""

    reason: str
    detail: str
    payload: str | None = None
    # The cells that could still be made out, which may say whose record it is.
    salvaged: Record = field(default_factory=dict)


def column_key(name: str) -> str:
    """The form under which `Published At` and `published_at` are the same column."""
    return "_".join(name.lower().split())


def is_placeholder(text: str) -> bool:
    """Whether an id, a URL, a date or the like only says that there is none."""
    return text.strip().lower() in _PLACEHOLDERS


def is_rounded_id(value: object) -> bool:
    """Whether a spreadsheet or a data frame has cut a long number short, as in `1.23457E+17`."""
    if isinstance(value, float):
        return abs(value) >= 2**53
    return isinstance(value, str) and _SCIENTIFIC.fullmatch(value.strip()) is not None
