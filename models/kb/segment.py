"""One immutable part of a KB, as an SQLite file.

Entities are numbered by falling popularity, so the indexes give the best first without sorting.
"""

import contextlib
import hashlib
import itertools
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import regex
from pydantic_core import from_json, to_json

from newslink.models.kb.entities import (
    RECORD_COLUMNS,
    RECORD_PLACEHOLDERS,
    AliasMatch,
    Entity,
    EntityRecord,
    without_qualifier,
)
from newslink.models.kb.facts import IDENTIFIERS, NO_FACTS, unpack_facts
from newslink.models.kb.rulings import Ruling
from newslink.models.text.names import has_han, name_key

_UNKNOWN_COUNT = -1  # A primary key cannot hold a null.
_WRITE_BATCH = 200
_HAN_PAIR = regex.compile(r"\p{Han}[^ ]|[^ ]\p{Han}")
# The file starts with the best known entities. Mapping the rest too would soon make all of it count
# towards each worker's memory.
_MAPPED_BYTES = 32 << 20

_TABLES = f"""
CREATE TABLE entities (number INTEGER PRIMARY KEY, {RECORD_COLUMNS});
CREATE TABLE aliases (
    key, gold_count, count, number, listed, PRIMARY KEY (key, gold_count DESC, count DESC, number)
) WITHOUT ROWID;
CREATE TABLE identifiers (scheme, value, number, PRIMARY KEY (scheme, value, number)) WITHOUT ROWID;
CREATE TABLE hidden (id PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE rulings (verdict, name, entity_id, doc_id);
CREATE VIRTUAL TABLE words USING fts5(
    terms, content='', columnsize=0, detail=none, tokenize="ascii tokenchars '&+'"
);
INSERT INTO words (words, rank) VALUES ('hashsize', 33554432);
CREATE TEMP TABLE unsorted (key, gold_count, count, number, listed);
"""
_INDEXES = """
INSERT INTO aliases SELECT * FROM unsorted ORDER BY key, gold_count DESC, count DESC, number;
INSERT INTO words (words) VALUES ('optimize');
CREATE UNIQUE INDEX by_id ON entities (id);
CREATE INDEX by_wikipedia ON entities (wikipedia) WHERE wikipedia IS NOT NULL;
CREATE INDEX by_wikidata ON entities (wikidata) WHERE wikidata IS NOT NULL;
CREATE TABLE corrected AS
SELECT number FROM entities WHERE blocked IS NOT NULL OR curation IS NOT NULL;
CREATE TABLE property_names AS
SELECT DISTINCT key AS name FROM entities, json_each(CAST(properties AS TEXT))
WHERE properties IS NOT NULL;
"""


def scratch_database(path: Path) -> sqlite3.Connection:
    """A database that is thrown away if its writer fails, and so needs no journal."""
    database = sqlite3.connect(path)
    database.executescript(
        "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-262144"
    )
    return database


def terms_in(key: str) -> list[str]:
    """Words or, since Chinese has no spaces, pairs of characters."""
    return han_pairs(key) if has_han(key) else key.split()


def han_pairs(key: str) -> list[str]:
    return list(_HAN_PAIR.findall(key, overlapped=True, concurrent=False))


def match_if_unblocked(record: EntityRecord, key: str) -> AliasMatch | None:
    """What the alias table would hold for this key, if the entity had no blocks."""
    for own_key, gold_count, count, _, listed in _index_rows(0, record._replace(blocked=()))[0]:
        if own_key == key:
            return AliasMatch(record.entity(), None if count < 0 else count, gold_count, listed)
    return None


def _index_rows(number: int, record: EntityRecord) -> tuple[list[tuple[Any, ...]], str]:
    """An entity's rows in the alias table, and its text in the word index."""
    short_name = without_qualifier(record.name)
    short_key = name_key(short_name)
    by_key: dict[str, tuple[int, float, bool]] = {short_key: (0, _UNKNOWN_COUNT, True)}
    if short_name != record.name:
        by_key[name_key(record.name)] = (0, _UNKNOWN_COUNT, True)
    for text, count, gold_count, listed in record.aliases:
        key = short_key if text == short_name else name_key(text)
        known_gold, total, known_listed = by_key.get(key, (0, _UNKNOWN_COUNT, False))
        if count is not None:
            total = max(total, 0) + count
        by_key[key] = (known_gold + gold_count, total, known_listed or listed)
    for text in record.blocked:
        by_key.pop(name_key(text), None)
    rows = []
    terms = terms_in(short_key)
    for key, (gold_count, total, listed) in by_key.items():
        if key:
            rows.append((key, gold_count, total, number, int(listed)))
        if listed and key != short_key and has_han(key):
            terms += terms_in(key)
    return rows, " ".join(terms)


def _identifiers(batch: Iterable[tuple[int, EntityRecord]]) -> Iterator[tuple[str, str, int]]:
    for number, record in batch:
        if record.facts is not NO_FACTS:
            for scheme in IDENTIFIERS:
                if value := getattr(record.facts, scheme):
                    yield scheme, value, number


def _entity(row: tuple[Any, ...]) -> Entity:
    return Entity(*row[:8], unpack_facts(row[8]))  # type: ignore[call-arg]


def write_segment(
    path: Path,
    records: Iterable[EntityRecord],
    hidden: Iterable[str] = (),
    *,
    rulings: Sequence[Ruling] = (),
    counts_all_names: bool = False,
) -> str:
    """Writes records, given most popular first, and returns a digest of the contents.

    `hidden` are the ids in earlier segments that this one replaces or removes.
    `rulings` are all of the KB's, since only its last segment's count.
    `counts_all_names` tells later builds that their names need counts too: see `priors`.
    """
    digest = hashlib.sha256(b"counted" if counts_all_names else b"")
    numbered = enumerate(records, 1)
    with contextlib.closing(scratch_database(path)) as database:
        database.executescript(f"{_TABLES} PRAGMA user_version={int(counts_all_names)}")
        while batch := list(itertools.islice(numbered, _WRITE_BATCH)):
            entities = [(number, *record.to_row()) for number, record in batch]
            digest.update(to_json(entities))
            indexed = {number: _index_rows(number, record) for number, record in batch}
            database.executemany(
                f"INSERT INTO entities VALUES (?, {RECORD_PLACEHOLDERS})", entities
            )
            database.executemany(
                "INSERT INTO unsorted VALUES (?, ?, ?, ?, ?)",
                (row for rows, _ in indexed.values() for row in rows),
            )
            database.executemany(
                "INSERT INTO words (rowid, terms) VALUES (?, ?)",
                ((number, terms) for number, (_, terms) in indexed.items()),
            )
            database.executemany("INSERT INTO identifiers VALUES (?, ?, ?)", _identifiers(batch))
        hidden_rows = [(entity_id,) for entity_id in sorted(set(hidden))]
        digest.update(to_json(hidden_rows))
        database.executemany("INSERT INTO hidden VALUES (?)", hidden_rows)
        digest.update(to_json(rulings) if rulings else b"")
        database.executemany("INSERT INTO rulings VALUES (?, ?, ?, ?)", rulings)
        database.executescript(_INDEXES)
    return digest.hexdigest()[:24]


class Segment:
    """Safe to share among threads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._database = sqlite3.connect(
            f"{path.absolute().as_uri()}?immutable=1", uri=True, check_same_thread=False
        )
        self._database.executescript(f"PRAGMA trusted_schema=OFF; PRAGMA mmap_size={_MAPPED_BYTES}")
        self.size: int = self._query("SELECT coalesce(max(number), 0) FROM entities")[0][0]
        self.counts_all_names = bool(self._query("PRAGMA user_version")[0][0])
        # The segments of earlier releases lack the later columns, and the tables that go with them.
        stored = {column for _, column, *_ in self._query("PRAGMA table_info(entities)")}
        self._is_curated, self._has_facts = "curation" in stored, "facts" in stored
        columns = {name: name if name in stored else "NULL" for name in EntityRecord._fields}
        self._columns = ", ".join(columns.values())
        self._entity_columns = ", ".join(
            [*(f"e.{name}" for name in EntityRecord._fields[:8]), columns["facts"]]
        )

    def close(self) -> None:
        self._database.close()

    def _query(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self._lock:
            return self._database.execute(sql, parameters).fetchall()

    def matches(self, key: str, limit: int) -> list[AliasMatch]:
        rows = self._query(
            f"SELECT {self._entity_columns}, a.count, a.gold_count, a.listed "
            "FROM aliases a CROSS JOIN entities e USING (number) WHERE a.key = ? "
            "ORDER BY a.gold_count DESC, a.count DESC, a.number LIMIT ?",
            key,
            limit,
        )
        return [
            AliasMatch(_entity(row), None if row[9] < 0 else row[9], row[10], bool(row[11]))
            for row in rows
        ]

    def containing(self, key: str, limit: int) -> list[tuple[Entity, bool]]:
        """Each entity comes with whether it blocks the key."""
        query = " ".join(
            '"{}"'.format(term.replace('"', "")) for term in dict.fromkeys(terms_in(key))
        )
        if not query:
            return []
        rows = self._query(
            f"SELECT {self._entity_columns}, e.blocked FROM words CROSS JOIN entities e "
            "ON e.number = words.rowid WHERE words MATCH ? ORDER BY words.rowid LIMIT ?",
            query,
            limit,
        )
        return [
            (_entity(row), bool(row[9]) and key in map(name_key, from_json(row[9]))) for row in rows
        ]

    def get(self, entity_id: str) -> Entity | None:
        rows = self._query(f"SELECT {self._entity_columns} FROM entities e WHERE id = ?", entity_id)
        return _entity(rows[0]) if rows else None

    def ids_in_any_case(self, entity_id: str) -> list[str]:
        rows = self._query("SELECT id FROM entities WHERE id = ? COLLATE NOCASE", entity_id)
        return [found for (found,) in rows]

    def find(self, column: str, value: str) -> list[EntityRecord]:
        wanted = f"{column} = ?"
        if column in IDENTIFIERS:
            if not self._has_facts:
                return []
            wanted = (
                "number IN "
                f"(SELECT number FROM identifiers WHERE scheme = '{column}' AND value = ?)"
            )
        rows = self._query(f"SELECT {self._columns} FROM entities WHERE {wanted}", value)
        return [EntityRecord.from_row(row) for row in rows]

    def records(self) -> Iterator[EntityRecord]:
        for start in range(0, self.size, _WRITE_BATCH):
            rows = self._query(
                f"SELECT {self._columns} FROM entities WHERE number > ? ORDER BY number LIMIT ?",
                start,
                _WRITE_BATCH,
            )
            yield from map(EntityRecord.from_row, rows)

    def corrected(self) -> Iterator[EntityRecord]:
        """Those that have a block or any curation."""
        wanted = "number IN corrected" if self._is_curated else "blocked IS NOT NULL"
        rows = self._query(f"SELECT {self._columns} FROM entities WHERE {wanted}")
        return map(EntityRecord.from_row, rows)

    def rulings(self) -> list[Ruling]:
        is_stored = self._query("SELECT 1 FROM sqlite_schema WHERE name = 'rulings'")
        return list(map(Ruling._make, self._query("SELECT * FROM rulings"))) if is_stored else []

    def property_names(self) -> list[str]:
        rows = self._query("SELECT name FROM property_names") if self._is_curated else []
        return [name for (name,) in rows]

    def popularity_at(self, number: int) -> float:
        """That of the segment's `number`th most popular entity, or 0."""
        [(popularity,)] = self._query("SELECT popularity FROM entities WHERE number = ?", number)
        return float(popularity or 0)

    def hides(self, entity_id: str) -> bool:
        return bool(self._query("SELECT 1 FROM hidden WHERE id = ?", entity_id))

    def hidden(self) -> list[str]:
        return [entity_id for (entity_id,) in self._query("SELECT id FROM hidden")]
