"""Writes a packed segment from a table, a column at a time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import safetensors.numpy
from numpy.typing import NDArray
from pydantic_core import to_json

from newslink.models.kb.array_file import Arrays, Index, Texts, fingerprints
from newslink.models.kb.entities import Alias, EntityRecord, without_qualifier
from newslink.models.kb.facts import IDENTIFIERS, Facts
from newslink.models.kb.packed_segment import FIELD, ITEM
from newslink.models.kb.segment import han_pairs
from newslink.models.text.names import name_key

# The strings that are made on the way take several times the room of their entities.
_ENTITIES_AT_ONCE = 100_000
# Words that no name has, and that `name_key` leaves as they are.
_ASCII_MARK, _MARK = " &+&+ ", " \N{CYRILLIC LETTER MULTIOCULAR O} "
_FIELDS = EntityRecord._fields[:7]
_NUMBERS = ("popularity", "latitude", "longitude", "birth_year", "death_year")
# An entity's first alias is its name, less any qualifier.
SCHEMA = pa.schema(
    [(name, pa.float64() if name in _NUMBERS else pa.string()) for name in _FIELDS + Facts._fields]
    + [("curation", pa.string())]
    + [("aliases", pa.list_(pa.string())), ("counts", pa.list_(pa.float64()))]
)


class _Postings(NamedTuple):
    """The fingerprints of terms, each with an entity's number and, for an alias, its count."""

    prints: NDArray[np.uint64]
    numbers: NDArray[np.uint32]
    counts: NDArray[np.float64] = np.zeros(0)


def entity_table(**columns: pa.Array) -> pa.Table:
    """Those that are not given are null."""
    nulls = {one.name: pa.nulls(len(columns["id"]), one.type) for one in SCHEMA}
    return pa.table(nulls | columns).cast(SCHEMA)


def table_of(records: Sequence[EntityRecord]) -> pa.Table:
    rows = []
    for record in records:
        name = without_qualifier(record.name)
        aliases = sorted(record.aliases, key=lambda alias: alias.text != name)
        if not aliases or aliases[0].text != name:
            aliases.insert(0, Alias(name))
        texts, counts, *_ = zip(*aliases, strict=True)
        curation = to_json(record.curation) if any(record.curation) else None
        rows.append((*record[:7], *record.facts, curation, texts, counts))
    return pa.table(list(map(list, zip(*rows, strict=True))), schema=SCHEMA)


def write_packed_segment(path: Path, table: pa.Table) -> None:
    """`table` has `SCHEMA`, in any order."""
    table = table.sort_by([("popularity", "descending"), ("id", "ascending")])
    arrays = {"corrected.numbers": _where(table["curation"].is_valid())}
    starts = range(0, len(table), _ENTITIES_AT_ONCE)
    # Arrow and numpy let other threads run, which leaves one core for Python's own work.
    with ThreadPoolExecutor(2) as pool:
        batches = (table.slice(start, _ENTITIES_AT_ONCE).combine_chunks() for start in starts)
        entities, names, aliases, words, labels = zip(
            *pool.map(_packed, batches, starts), strict=True
        )
        del table
        pa.default_memory_pool().release_unused()
        for index in pool.map(_index, ("aliases", "words", "labels"), (aliases, words, labels)):
            arrays |= index
    del aliases, words, labels
    for name, texts in (("entities", entities), ("names", names)):
        arrays |= Texts.arrays(name, pa.concat_arrays(texts))
    safetensors.numpy.save_file(arrays, path)


def _packed(table: pa.Table, start: int) -> tuple[Any, ...]:
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    postings = (*_names(columns), _labels(columns))
    return *_rows(columns), *(one._replace(numbers=one.numbers + start) for one in postings)


def _rows(columns: dict[str, pa.Array]) -> tuple[pa.Array, pa.Array]:
    def joined(parts: list[pa.Array], separator: str) -> pa.Array:
        texts = (part.cast(pa.string()) for part in parts)
        return pc.binary_join_element_wise(*texts, separator, null_handling="replace")

    facts = pc.ascii_rtrim(joined([columns[name] for name in Facts._fields], ITEM), ITEM)
    counts = columns["counts"].values.cast(pa.string()).fill_null("")
    lists = columns["aliases"], pa.ListArray.from_arrays(columns["counts"].offsets, counts)
    names = [*(pc.binary_join(one, ITEM) for one in lists), columns["curation"]]
    return joined([*(columns[name] for name in _FIELDS), facts], FIELD), joined(names, FIELD)


def _labels(columns: dict[str, pa.Array]) -> _Postings:
    ids = columns["id"]
    labels, numbers = [ids], [np.arange(len(ids), dtype=np.uint32)]
    for name in ("wikipedia", "wikidata", *IDENTIFIERS):
        numbers.append(_where(pc.not_equal(columns[name], ids)))
        labels.append(columns[name].take(numbers[-1]))
    return _Postings(fingerprints(pa.concat_arrays(labels)), np.concatenate(numbers))


def _names(columns: dict[str, pa.Array]) -> tuple[_Postings, _Postings]:
    """For the index of aliases, and for that of words."""
    aliases, names = columns["aliases"], columns["name"]
    texts = aliases.flatten()
    owners = pc.list_parent_indices(aliases).to_numpy().astype(np.uint32)
    firsts = owners.searchsorted(np.arange(len(names)))
    # A name is also found with its qualifier, though that has no count.
    qualified = _where(pc.not_equal(names, texts.take(firsts)))
    keys = _keys(pa.concat_arrays([texts, names.take(qualified)]))
    counts = np.full(len(keys), np.nan)
    counts[: len(texts)] = columns["counts"].flatten().to_numpy(zero_copy_only=False)
    postings = _Postings(fingerprints(keys), np.append(owners, qualified), counts)
    return postings, _words(keys, postings.numbers, firsts)


def _keys(texts: pa.Array) -> pa.Array:
    """`name_key` of each, in two calls: ASCII has a quicker way, and the rest go together."""
    is_ascii = pc.string_is_ascii(texts)
    for where, mark in ((is_ascii, _ASCII_MARK), (pc.invert(is_ascii), _MARK)):
        whole = name_key(mark.join(texts.filter(where).to_pylist()))
        keys = pc.split_pattern(pa.array([whole]), mark.strip()).flatten()
        texts = pc.replace_with_mask(texts, where, pc.ascii_trim_whitespace(keys))
    return texts


def _words(keys: pa.Array, owners: NDArray[np.uint32], firsts: NDArray[np.int64]) -> _Postings:
    """Of each entity's own name, and of all its Chinese ones."""
    chinese = _where(pc.match_substring_regex(keys, r"\p{Han}"))
    spaced = firsts[~np.isin(firsts, chinese)]
    pairs = pa.array(map(han_pairs, keys.take(chinese).to_pylist()), pa.list_(pa.string()))
    terms = pa.concat_arrays([pc.ascii_split_whitespace(keys.take(spaced)), pairs])
    numbers = owners[np.append(spaced, chinese)][pc.list_parent_indices(terms).to_numpy()]
    words = terms.flatten().dictionary_encode()
    return _Postings(fingerprints(words.dictionary)[words.indices.to_numpy()], numbers)


def _index(name: str, parts: Sequence[_Postings]) -> Arrays:
    """Each term's entities once, in their own order or else that of their counts."""
    prints, numbers, counts = map(np.concatenate, zip(*parts, strict=True))
    order = prints.argsort()
    prints = prints[order]
    is_same = np.append(False, prints[1:] == prints[:-1])
    # A term's place among the distinct ones, with a number: nearly in order already.
    pairs = (~is_same).cumsum() << 32 | numbers[order]
    if len(counts):
        counts = counts[order[pairs.argsort(kind="stable")]]
    pairs.sort()
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    prints, numbers, is_same = prints[starts], pairs[starts].astype(np.uint32), is_same[starts]
    arrays = Index.arrays(name, prints) | {f"{name}.numbers": numbers}
    if not len(counts):
        return arrays
    # The counts of an entity's spellings of one key add up. An unknown count is -1.
    totals = np.add.reduceat(np.nan_to_num(counts), starts)
    totals[np.logical_and.reduceat(np.isnan(counts), starts)] = -1
    shared = np.flatnonzero(is_same | np.append(is_same[1:], False))
    best_first = shared[np.lexsort((-totals[shared], prints[shared]))]
    numbers[shared], totals[shared] = numbers[best_first], totals[best_first]
    return arrays | {f"{name}.counts": totals}


def _where(mask: pa.Array | pa.ChunkedArray) -> NDArray[np.uint32]:
    return np.flatnonzero(mask.fill_null(False).to_numpy(zero_copy_only=False)).astype(np.uint32)
