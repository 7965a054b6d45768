"""The value in a cell, without what a database or a scraper has wrapped it in."""

import contextlib
import json
import math
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any

# The keys of MongoDB's extended JSON; then WordPress's, the New York Times's and feed parsers'.
_WRAPPERS = ("$oid", "$uuid", "$numberLong", "$numberInt", "rendered", "main", "value", "#text")


def unwrapped(value: Any, encoding: str | None = None) -> Any:
    """None for a null, which pandas writes as NaN. Bytes that cannot be decoded stay bytes."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        with contextlib.suppress(UnicodeError):
            return value.decode(encoding or "utf-8")
    elif isinstance(value, list):
        items = [each for item in value if (each := unwrapped(item, encoding)) is not None]
        filled = [item for item in items if not isinstance(item, str) or item.strip()]
        return filled if len(filled) > 1 else next(iter(filled or items), None)
    elif isinstance(value, Mapping):
        if "$date" in value:
            return _mongo_date(unwrapped(value["$date"]))
        return next((unwrapped(value[key], encoding) for key in _WRAPPERS if key in value), value)
    elif isinstance(value, float) and math.isnan(value):
        return None
    return value


def _mongo_date(value: Any) -> Any:
    """A number is always milliseconds here, however few its digits."""
    try:
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=int(value))
    except (ValueError, TypeError, OverflowError):
        return value


def joined(value: Any, separator: str) -> Any:
    """A list of strings as one string. Any other value stays as it is."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return separator.join(item.strip() for item in value)
    return value


def as_string(value: object) -> str:
    match value:
        case bytes():
            return value.decode(errors="backslashreplace")
        case float() if value.is_integer():  # pandas makes floats of integers with a gap.
            return str(int(value))
        case date():
            return value.isoformat()
        case bool() | dict() | list():
            return json.dumps(value, ensure_ascii=False, default=as_string, skipkeys=True)
    return str(value)
