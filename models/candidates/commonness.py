"""How often a personal name would turn up by chance, and so how likely a namesake is.

Of N names on Wikipedia, f share its first word and l its last, which gives f * l / N. The counts
ship with the code, so they serve a KB of any size.
"""

import functools
from pathlib import Path

import pyarrow.parquet as pq

from newslink.models.text.names import has_han

NAME_PARTS = Path(__file__).parent / "data" / "name-parts.parquet"
# A rarer word is not in the file, and counts as two or three in three million names.
LEAST_COUNT = 5
_RARE = (0.0015, 0.0015)


def parts_of(key: str) -> tuple[str, str] | None:
    """The first and the last part of what may be a full name."""
    if " " in key:
        return key[: key.index(" ")], key[key.rindex(" ") + 1 :]
    return (key[0], key[1:]) if has_han(key) and 2 <= len(key) <= 3 else None


def chance_of(key: str) -> float:
    """About 0.0001 for Xi Jinping, and 3 for David Miller. It is 0 for a single name."""
    if not (parts := parts_of(key)):
        return 0.0
    first, last = _weights().get(parts[0], _RARE)[0], _weights().get(parts[1], _RARE)[1]
    return max(first, _RARE[0]) * max(last, _RARE[1])


def given_name_weight(key: str) -> float:
    """How common the first part of a name is, or the whole of a single name."""
    return _weights().get((parts_of(key) or (key,))[0], _RARE)[0]


@functools.cache
def _weights() -> dict[str, tuple[float, float]]:
    words, first, last = pq.ParquetFile(NAME_PARTS).read(use_threads=False).to_pydict().values()
    return dict(zip(words, zip(first, last, strict=True), strict=True))
