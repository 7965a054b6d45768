"""Which columns a run took for what, and which it left though they hold dates or URLs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from newslink.models.core.records import Document, Reject

# In `Document.columns`, before the name of the part that an unused column seems to hold.
UNUSED = "unused "
_ADVICE = {"published": ("date", "--date-column"), "url": ("URL", "--url-column")}
_MOST_NAMES = 10


def column_counts(items: Iterable[Document | Reject]) -> Counter[str]:
    documents = (item for item in items if isinstance(item, Document))
    return Counter(f"{part}={name}" for each in documents for part, name in each.columns.items())


def column_summary(counts: Counter[str]) -> dict[str, dict[str, dict[str, int]]]:
    """For each part, the number of articles that each column gave it to."""
    summary: dict[str, dict[str, dict[str, int]]] = {"columns": {}, "unused_columns": {}}
    for key, count in counts.most_common():
        part, _, name = key.partition("=")
        parts = summary["unused_columns" if part.startswith(UNUSED) else "columns"]
        names = parts.setdefault(part.removeprefix(UNUSED), {})
        if len(names) < _MOST_NAMES:
            names[name] = count
    return summary


def column_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    if taken := summary["columns"]:
        parts = (f"{part} from {' and '.join(names)}" for part, names in taken.items())
        yield f"Columns: {', '.join(parts)}."
    yield from (f"Warning: {line}." for line in unused_lines(summary))


def unused_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    for part, names in summary["unused_columns"].items():
        noun, option = _ADVICE[part]
        for name, count in names.items():
            yield (
                f"{count:,} articles have no {noun}, though their column {name} holds one; "
                f"{option} takes it"
            )
