"""Reads the stored text of the chosen documents, for the tables `stated_roles` and `credits`.

Both name a mention by its row in `spans`.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from newslink.models.languages.roles import PERSON
from newslink.pipeline.graph.tables.people import read_people
from newslink.pipeline.store.snapshot import Snapshot

_SPAN = np.dtype([("in_body", "u1"), ("start", "i4"), ("stop", "i4"), ("mark", "u2")])
_SPANS = "SELECT field <> 'title', start_char, end_char, unicode(mark) FROM spans"
_SCHEMAS = {
    "stated_roles": pa.schema(
        [
            *((name, pa.int64()) for name in ("person", "entity")),
            ("role", pa.string()),
            ("is_former", pa.bool_()),
            *((name, pa.int32()) for name in ("start_char", "end_char")),
        ]
    ),
    "credits": pa.schema([("span", pa.int64())]),
}
_ROWS_A_BATCH = 50_000


def read_texts(snapshot: Snapshot, scratch: Path) -> None:
    """Needs `chosen`, and `spans` with all their mentions, in the same order."""
    waiting: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _SCHEMAS}

    def store(table: str) -> None:
        columns = list(zip(*waiting[table], strict=True)) or [()] * len(_SCHEMAS[table])
        snapshot.register("some_rows", pa.table(list(map(list, columns)), schema=_SCHEMAS[table]))
        snapshot.execute(f"CREATE TABLE IF NOT EXISTS {table} AS FROM some_rows LIMIT 0")
        snapshot.execute(f"INSERT INTO {table} FROM some_rows")
        waiting[table].clear()

    # The text comes in the order of its files, so each document's mentions are fetched by offset.
    with _spans_on_disk(snapshot, scratch / "spans") as file:
        for first, count, lang, fields in _chosen_texts(snapshot):
            stored = os.pread(file.fileno(), count * _SPAN.itemsize, first * _SPAN.itemsize)
            spans = np.frombuffer(stored, _SPAN).tolist()
            for in_body, text in enumerate(fields):
                own = [(*span[1:], n) for n, span in enumerate(spans, first) if span[0] == in_body]
                if not text or all(span[2] != ord(PERSON) for span in own):
                    continue
                own.sort()
                names = [(start, stop, chr(mark)) for start, stop, mark, _ in own]
                roles, credited = read_people(text, lang, names)
                waiting["stated_roles"] += [(own[r[0]][3], own[r[1]][3], *r[2:]) for r in roles]
                waiting["credits"] += [(own[index][3],) for index in credited]
            for table in [name for name in waiting if len(waiting[name]) >= _ROWS_A_BATCH]:
                store(table)
    for table in waiting:
        store(table)


@contextlib.contextmanager
def _spans_on_disk(snapshot: Snapshot, path: Path) -> Iterator[BinaryIO]:
    with path.open("w+b") as file:
        for batch in snapshot.sql(_SPANS).to_arrow_reader(_ROWS_A_BATCH):
            columns = [column.to_numpy(zero_copy_only=False) for column in batch.columns]
            file.write(np.rec.fromarrays(columns, _SPAN).tobytes())
        file.flush()
        yield file


def _chosen_texts(snapshot: Snapshot) -> Iterator[tuple[int, int, str, tuple[str, str]]]:
    """Each one's first row in `spans`, its number of rows, its language, its title and its text."""
    keys, counts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    query = "SELECT part, record_id, n_mentions FROM chosen"
    for batch in snapshot.sql(query).to_arrow_reader(_ROWS_A_BATCH):
        keys.append(_keys(batch[0].to_pylist(), batch[1].to_pylist()))
        counts.append(batch[2].to_numpy())
    key, count = np.concatenate(keys), np.concatenate(counts)
    first, order = count.cumsum() - count, key.argsort()
    key, is_unread = key[order], count > 0
    for part in range(len(snapshot.views) if is_unread.any() else 0):
        for rows in snapshot.read("documents", ["record_id", "lang", "title", "text"], part):
            stored = _keys([part] * len(rows), rows["record_id"].to_pylist())
            at = key.searchsorted(stored).clip(max=len(key) - 1)
            is_chosen = key[at] == stored
            texts = rows.filter(is_chosen).drop_columns("record_id").to_pydict().values()
            for document, lang, title, text in zip(order[at[is_chosen]], *texts, strict=True):
                # An earlier release may have stored a record twice.
                if is_unread[document]:
                    is_unread[document] = False
                    yield int(first[document]), int(count[document]), lang, (title, text)


def _keys(parts: list[int], record_ids: list[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, zip(parts, record_ids, strict=True)), np.int64)
