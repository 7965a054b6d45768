"""Gathers the entities of several sources on disk, and merges those that are the same."""

import bisect
import itertools
import operator
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from newslink.models.kb.entities import (
    RECORD_COLUMNS,
    RECORD_PLACEHOLDERS,
    EntityRecord,
    merge_records,
)
from newslink.models.kb.facts import IDENTIFIERS, Facts
from newslink.models.kb.segment import scratch_database

SHARED_FIELDS = ("id", "wikidata", "wikipedia")
_SCALE_POINTS = 10_000


class DuplicateIdError(Exception):
    def __init__(self, entity_id: str, place: int, first_place: int) -> None:
        super().__init__(entity_id, place, first_place)
        self.entity_id, self.place, self.first_place = entity_id, place, first_place


class EntityPool:
    """Sources are numbered, and a higher number wins."""

    def __init__(self, path: Path) -> None:
        self._database = scratch_database(path)
        self._database.executescript(
            f"CREATE TABLE pool (source, place, {RECORD_COLUMNS});"
            "CREATE UNIQUE INDEX pool_id ON pool (id, source);"
        )

    def close(self) -> None:
        self._database.close()

    def load(self, source: int, records: Iterable[tuple[int, EntityRecord]]) -> int:
        """Takes records with their places in the source, and returns how many there were."""
        last: tuple[Any, ...] = ()

        def rows() -> Iterator[tuple[Any, ...]]:
            nonlocal last
            for place, record in records:
                last = (source, place, *record.to_row())
                yield last

        try:
            insert = f"INSERT INTO pool VALUES (?, ?, {RECORD_PLACEHOLDERS})"
            return self._database.executemany(insert, rows()).rowcount
        except sqlite3.IntegrityError:
            (first_place,) = self._database.execute(
                "SELECT place FROM pool WHERE id = ? AND source = ?", (last[2], source)
            ).fetchone()
            raise DuplicateIdError(last[2], last[1], first_place) from None

    def has_identifiers(self, source: int) -> bool:
        query = (
            "SELECT 1 FROM pool WHERE source = ? AND json_array_length(CAST(facts AS TEXT)) > ? "
            "LIMIT 1"
        )
        first = min(map(Facts._fields.index, IDENTIFIERS))
        return self._database.execute(query, (source, first)).fetchone() is not None

    def is_own(self, source: int) -> bool:
        query = "SELECT is_own FROM pool WHERE source = ? LIMIT 1"
        return bool(self._database.execute(query, (source,)).fetchone()[0])

    def mark_own(self, source: int) -> None:
        self._database.execute("UPDATE pool SET is_own = 1 WHERE source = ?", (source,))

    def unify_popularity(self) -> None:
        """Puts each source's popularity, by rank, on the scale of the source that has most."""
        sizes = self._database.execute(
            "SELECT source FROM pool WHERE popularity IS NOT NULL "
            "GROUP BY source ORDER BY count(*) DESC, source"
        ).fetchall()
        if len(sizes) > 1:
            common = self._scale(sizes[0][0])
            for (source,) in sizes[1:]:
                self.rescale(source, common)

    def rescale(self, source: int, common: Sequence[float]) -> None:
        """Replaces each popularity with the value of the same rank in `common`, which rises."""
        own = self._scale(source)

        def rescaled(value: float) -> float:
            rank = (bisect.bisect_left(own, value) + bisect.bisect_right(own, value)) / 2
            return common[min(int(rank / len(own) * len(common)), len(common) - 1)]

        self._database.create_function("rescaled", 1, rescaled)
        self._database.execute(
            "UPDATE pool SET popularity = rescaled(popularity) "
            "WHERE source = ? AND popularity IS NOT NULL",
            (source,),
        )

    def rewrite(self, source: int, change: Callable[[EntityRecord], EntityRecord]) -> None:
        rows = self._database.execute("SELECT rowid FROM pool WHERE source = ?", (source,))
        for rowid in [rowid for (rowid,) in rows]:
            self._store(rowid, change(self._record(rowid)))

    def _scale(self, source: int) -> list[float]:
        rows = self._database.execute(
            "SELECT popularity FROM pool WHERE source = ? AND popularity IS NOT NULL", (source,)
        )
        values = np.sort(np.fromiter((value for (value,) in rows), float))
        points = np.linspace(0, len(values) - 1, min(len(values), _SCALE_POINTS)).round()
        return [float(value) for value in values[points.astype(int)]]

    def merge(self, first: int, last: int) -> int:
        """Merges earlier sources' entities into those of sources `first` to `last`.

        Returns how many were absorbed. An entity goes to the one that has its id, if any does.
        """
        database = self._database
        database.executescript(
            "CREATE INDEX IF NOT EXISTS pool_wikidata ON pool (wikidata, source);"
            "CREATE INDEX IF NOT EXISTS pool_wikipedia ON pool (wikipedia, source);"
            "CREATE TABLE claims (earlier INTEGER PRIMARY KEY, later);"
        )
        for field in SHARED_FIELDS:
            database.execute(
                "INSERT OR IGNORE INTO claims SELECT old.rowid, new.rowid "
                f"FROM pool new CROSS JOIN pool old ON old.{field} = new.{field} "
                "WHERE new.source BETWEEN ?1 AND ?2 AND old.source < ?1 ORDER BY new.rowid",
                (first, last),
            )
        self._claim_by_former_ids(first, last)
        absorbed = 0
        claims = database.execute("SELECT later, earlier FROM claims ORDER BY later, earlier DESC")
        for later, group in itertools.groupby(claims, operator.itemgetter(0)):
            record = self._record(later)
            olds = {earlier: self._record(earlier) for _, earlier in group}
            # Its own earlier self comes first, so that the user's fields win over those absorbed.
            for earlier in sorted(olds, key=lambda rowid: olds[rowid].id != record.id):
                record = merge_records(olds[earlier], record)
                database.execute("DELETE FROM pool WHERE rowid = ?", (earlier,))
                absorbed += 1
            self._store(later, record)
        database.execute("DROP TABLE claims")
        return absorbed

    def _claim_by_former_ids(self, first: int, last: int) -> None:
        """An id still leads to its entity after another has replaced it."""
        later = self._curated("rowid", first, last)
        claimants = {former: rowid for rowid, one in later for former in one.curation.former_ids}
        self._database.executemany(
            "INSERT OR IGNORE INTO claims SELECT rowid, ? FROM pool WHERE id = ? AND source < ?",
            ((rowid, former, first) for former, rowid in claimants.items()),
        )
        for rowid, earlier in self._curated("rowid", 0, first - 1) if claimants else ():
            for former in filter(claimants.__contains__, earlier.curation.former_ids):
                claim = rowid, claimants[former]
                self._database.execute("INSERT OR IGNORE INTO claims VALUES (?, ?)", claim)

    def former_ids(self, source: int) -> list[tuple[int, str]]:
        """Each comes after its place in the source."""
        curated = self._curated("place", source, source)
        return [(place, former) for place, one in curated for former in one.curation.former_ids]

    def holds(self, source: int, entity_id: str) -> bool:
        query = "SELECT 1 FROM pool WHERE id = ? AND source = ?"
        return self._database.execute(query, (entity_id, source)).fetchone() is not None

    def _curated(self, column: str, first: int, last: int) -> list[tuple[int, EntityRecord]]:
        rows = self._database.execute(
            f"SELECT {column}, {RECORD_COLUMNS} FROM pool "
            "WHERE curation IS NOT NULL AND source BETWEEN ? AND ? ORDER BY rowid",
            (first, last),
        )
        return [(row[0], EntityRecord.from_row(row[1:])) for row in rows]

    def _record(self, rowid: int) -> EntityRecord:
        query = f"SELECT {RECORD_COLUMNS} FROM pool WHERE rowid = ?"
        return EntityRecord.from_row(self._database.execute(query, (rowid,)).fetchone())

    def _store(self, rowid: int, record: EntityRecord) -> None:
        self._database.execute(
            f"UPDATE pool SET ({RECORD_COLUMNS}) = ({RECORD_PLACEHOLDERS}) WHERE rowid = ?",
            (*record.to_row(), rowid),
        )

    def records(self, source: int | None = None) -> Iterator[EntityRecord]:
        """Of one source or of all, the most popular first."""
        query = (
            f"SELECT {RECORD_COLUMNS} FROM pool WHERE ?1 IS NULL OR source = ?1 "
            "ORDER BY popularity DESC, id"
        )
        return map(EntityRecord.from_row, self._database.execute(query, (source,)))
