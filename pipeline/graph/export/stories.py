"""Groups near-copies of an article into one story, by MinHash.

A version of an article joins the story of the earliest version like it, and a story is named
after its first member. What arrives later cannot change that, so daily exports agree.
"""

import re
import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rensa import RMinHash

from newslink.pipeline.store.snapshot import Snapshot

# A change to any of these five would change some stories' ids.
MIN_SIMILARITY = 0.35  # the Jaccard similarity of two copies' sets of shingles
_SHINGLE_BYTES = 32  # about six words, or eleven Chinese characters
_HASHES = 128
_HASHES_A_BAND = 3
_SEED = 1

_PAIRS_A_BATCH = 50_000
_ASCII_NOISE = (string.punctuation + string.whitespace).encode()
# Unicode's General Punctuation in UTF-8: the quotes and dashes that each publisher restyles.
_TYPOGRAPHY = re.compile(rb"\xe2\x80.", re.DOTALL)
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Signatures = NDArray[np.uint16]
Indexes = NDArray[np.int64]

_ORDER = ("processed_at", "position", "doc_version")
_COPIES = """
CREATE TABLE copies AS SELECT doc_version, min(story_id) AS story_id FROM found_copies GROUP BY ALL
"""


def build_copies(snapshot: Snapshot, scratch: Path) -> None:
    """Makes the table `copies`, with the story of each version that is not its story's first."""
    path = scratch / "signatures"
    batches = []
    erased = snapshot.sql("SELECT doc_id FROM erased").to_arrow_table()[0].combine_chunks()
    is_kept = pc.field("text").is_valid() & ~pc.field("doc_id").isin(erased)
    with path.open("wb") as file:
        for stored in snapshot.read("documents", [*_ORDER, "doc_id", "title", "text"]):
            if rows := stored.filter(is_kept):
                texts = zip(rows["title"].to_pylist(), rows["text"].to_pylist(), strict=True)
                file.write(
                    signatures_of([f"{title or ''} {text}" for title, text in texts]).tobytes()
                )
                batches.append(rows.select(_ORDER))
    copies = firsts = pa.array([], pa.string())
    if batches:
        versions = pa.concat_tables(batches).combine_chunks()
        keys = [(name, "ascending") for name in _ORDER]
        order = pc.sort_indices(versions, keys).to_numpy().astype(np.int64)
        first = first_copies(np.memmap(path, np.uint16, "r").reshape(-1, _HASHES), order)
        later = np.flatnonzero(first != np.arange(len(first)))
        copies, firsts = (versions["doc_version"].take(each) for each in (later, first[later]))
    snapshot.register("found_copies", pa.table({"doc_version": copies, "story_id": firsts}))
    snapshot.execute(_COPIES)


def signatures_of(texts: Sequence[str]) -> Signatures:
    """[texts, hashes]. Sixteen bits of each hash are enough to tell whether two agree."""
    shingles = [_shingles(text) for text in texts]
    offsets = np.cumsum([0, *map(len, shingles)], dtype=np.uint64)
    matrix = RMinHash.digest_matrix_from_flat_token_hashes(
        np.concatenate(shingles), offsets, _HASHES, _SEED
    )
    return np.array(matrix.to_rows(), np.uint32).astype(np.uint16)


def _shingles(text: str) -> NDArray[np.uint64]:
    """A hash of each run of `_SHINGLE_BYTES`, taken eight bytes at a time."""
    letters = _TYPOGRAPHY.sub(b"", text.encode().lower()).translate(None, _ASCII_NOISE)
    letters = letters.ljust(_SHINGLE_BYTES)
    count = len(letters) - _SHINGLE_BYTES + 1
    hashes = np.zeros(count, np.uint64)
    for offset in range(0, _SHINGLE_BYTES, 8):
        hashes += np.ndarray(count, "<u8", letters, offset, strides=(1,))
        hashes *= _ODD_MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    return hashes


def first_copies(signatures: Signatures, order: Indexes) -> Indexes:
    """For each row, the row that began its story. `order` lists the rows, earliest first."""
    turns = np.arange(len(order))
    earliest = turns.copy()
    for start in range(0, _HASHES - _HASHES_A_BAND + 1, _HASHES_A_BAND):
        band = np.zeros((len(order), 4), np.uint16)
        band[:, :_HASHES_A_BAND] = signatures[:, start : start + _HASHES_A_BAND]
        keys = band.view(np.uint64)[order, 0]
        # Comparing a row only with the first that shares its band keeps the work linear.
        _, firsts, buckets = np.unique(keys, return_index=True, return_inverse=True)
        proposed = firsts[buckets]
        doubtful = np.flatnonzero(proposed < earliest)
        for part in np.array_split(doubtful, len(doubtful) // _PAIRS_A_BATCH + 1):
            agreement = signatures[order[part]] == signatures[order[proposed[part]]]
            alike = part[agreement.mean(axis=1) >= MIN_SIMILARITY]
            earliest[alike] = proposed[alike]
    while not np.array_equal(further := earliest[earliest], earliest):
        earliest = further
    first = np.empty_like(order)
    first[order] = order[earliest]
    return first
