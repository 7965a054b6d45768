"""Named arrays in a safetensors file, and the two structures that a packed segment makes of them.

The large ones are read piece by piece, since what is mapped soon counts whole towards the memory of
each worker.
"""

import bisect
import json
import os
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

# A term's fingerprint is its UTF-8, as a number, modulo this prime. It is part of the format.
_PRIME = 0xB7E1_5162_8AED_2A6B
_TERMS_A_BLOCK = 64
_TEXTS_AT_ONCE = 100_000


class ArrayFile:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        size = int.from_bytes(self._file.read(8), "little")
        self._places: dict[str, list[int]] = {
            name: [8 + size + offset for offset in about["data_offsets"]]
            for name, about in json.loads(self._file.read(size)).items()
        }
        if max(end for _, end in self._places.values()) != path.stat().st_size:
            raise ValueError("a file is cut short")

    def close(self) -> None:
        self._file.close()

    def mapped(self, name: str) -> NDArray[np.uint32]:
        shape = self.size(name) // 4
        return np.asarray(np.memmap(self._file, np.uint32, "r", self._places[name][0], shape))

    def read(self, name: str, start: int, size: int) -> bytes:
        """Both are in bytes."""
        return os.pread(self._file.fileno(), size, self._places[name][0] + start)

    def size(self, name: str) -> int:
        return self._places[name][1] - self._places[name][0]


class Texts:
    """Strings by their number."""

    def __init__(self, file: ArrayFile, name: str) -> None:
        self._read, self._name = file.read, name
        self._offsets = file.mapped(f"{name}.offsets").data
        self.count = len(self._offsets) - 1

    @staticmethod
    def arrays(name: str, texts: pa.StringArray) -> Arrays:
        _, offsets, data = texts.buffers()
        ends = np.frombuffer(offsets, np.uint32, len(texts) + 1)
        return {name: np.frombuffer(data, np.uint8, ends[-1]), f"{name}.offsets": ends}

    def __getitem__(self, number: int) -> str:
        start = self._offsets[number]
        return self._read(self._name, start, self._offsets[number + 1] - start).decode()

    def __iter__(self) -> Iterator[str]:
        return (text for batch in self.batches() for text in batch.to_pylist())

    def batches(self) -> Iterator[pa.StringArray]:
        for first in range(0, self.count, _TEXTS_AT_ONCE):
            count = min(_TEXTS_AT_ONCE, self.count - first)
            ends = np.array(self._offsets[first : first + count + 1], np.int32)
            data = self._read(self._name, int(ends[0]), int(ends[-1] - ends[0]))
            buffers = map(pa.py_buffer, (ends - ends[0], data))
            yield pa.StringArray.from_buffers(count, *buffers)


class Index:
    """From a term to its run of rows in other arrays, which are sorted by `fingerprints`."""

    def __init__(self, file: ArrayFile, name: str) -> None:
        self._read, self._name = file.read, name
        self._firsts = array("Q", file.read(f"{name}.firsts", 0, file.size(f"{name}.firsts")))

    @staticmethod
    def arrays(name: str, prints: NDArray[np.uint64]) -> Arrays:
        """Each distinct one with its first row, in blocks, and the first of each block."""
        starts = np.flatnonzero(np.append(True, prints[1:] != prints[:-1])[: len(prints)])
        pairs = np.empty((len(starts) + _TERMS_A_BLOCK + 1, 2), np.uint64)
        pairs[: len(starts), 0], pairs[: len(starts), 1] = prints[starts], starts
        pairs[len(starts) :] = _PRIME, len(prints)
        return {name: pairs, f"{name}.firsts": prints[starts[::_TERMS_A_BLOCK]]}

    def rows(self, term: str) -> range:
        wanted = int.from_bytes(term.encode(errors="replace")) % _PRIME
        block = max(0, bisect.bisect_right(self._firsts, wanted) - 1)
        size = 16 * _TERMS_A_BLOCK
        pairs = array("Q", self._read(self._name, block * size, size + 16))
        at = 2 * bisect.bisect_left(pairs[:-2:2], wanted)
        return range(pairs[at + 1], pairs[at + 3]) if pairs[at] == wanted else range(0)


def fingerprints(terms: pa.Array) -> NDArray[np.uint64]:
    found, number = array("Q"), int.from_bytes
    for start in range(0, len(terms), _TEXTS_AT_ONCE):
        some = terms.slice(start, _TEXTS_AT_ONCE).cast(pa.binary()).to_pylist()
        found.extend([number(term) % _PRIME for term in some])
    return np.frombuffer(found, np.uint64)
