"""Joins Wikipedia's SQL tables, and finds the article of each entity of an earlier KB.

DuckDB spills what does not fit in memory.
"""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from newslink.models.kb.descriptions import read_description
from newslink.models.kb.dumps.titles import (
    NAME_LIST_DESCRIPTION,
    NAVIGATION_DESCRIPTION,
    NAVIGATION_TITLE,
    title_key,
)
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.facts import pack_facts
from newslink.models.kb.taxonomy import kind_of
from newslink.pipeline.dumps import article_queries, name_queries

_SETTINGS: dict[str, Any] = {"memory_limit": "2GB", "threads": 2, "preserve_insertion_order": False}
# Lists are gathered in memory, so the aliases are gathered for this many articles at a time.
_ARTICLES_AT_A_TIME = 500_000


class JoinCounts(NamedTuple):
    articles: int
    known_articles: int
    """Those that the earlier KB has."""
    entities: int


class ArticleDatabase:
    def __init__(self, path: Path) -> None:
        self._database = duckdb.connect(path, config=_SETTINGS)
        # The file is thrown away, and packing its texts costs more than it saves.
        self._database.execute(
            "PRAGMA disable_checkpoint_on_shutdown;"
            "SET disabled_compression_methods = 'fsst,dict_fsst,zstd,alp,alprd'"
        )
        self._database.execute(article_queries.SCHEMA)
        patterns = {"list_title": NAVIGATION_TITLE, "list_description": NAVIGATION_DESCRIPTION}
        for name, pattern in (patterns | {"name_list": NAME_LIST_DESCRIPTION}).items():
            self._database.execute(f"SET VARIABLE {name} = ?", [pattern])

    def close(self) -> None:
        self._database.close()

    def add_rows(self, table: str, rows: pa.Table) -> None:
        self._database.register("batch", rows)
        self._database.execute(f"INSERT INTO {table} {article_queries.KEPT_ROWS[table]}")

    def add_clicks(self, batches: Iterable[pa.Table]) -> None:
        """Call it after the tables are read."""
        self._database.execute(article_queries.SIGNPOSTS)
        for rows in batches:
            self._database.register("batch", rows)
            self._database.execute(article_queries.CLICKS)

    def add_earlier(self, records: Iterable[EntityRecord]) -> None:
        """Takes the entities of the earlier sources, whose ids are to be kept."""
        rows = (
            (
                record.id,
                record.name,
                record.type,
                record.description is not None,
                record.popularity,
                record.wikipedia and title_key(record.wikipedia, "en"),
                record.wikidata,
                next((alias.count for alias in record.aliases if alias.text == record.name), None),
                record.is_own,
            )
            for record in records
        )
        self._insert("earlier", rows)

    def _insert(self, table: str, rows: Iterator[tuple[object, ...]]) -> None:
        while batch := list(itertools.islice(rows, 100_000)):
            columns = {f"c{index}": cells for index, cells in enumerate(zip(*batch, strict=True))}
            self._database.register("batch", pa.table(columns))
            self._database.execute(f"INSERT INTO {table} FROM batch")

    def _readings(self) -> Iterator[tuple[object, ...]]:
        with self._database.cursor() as cursor:
            for batch in cursor.sql("FROM gloss").to_arrow_reader(100_000):
                for gloss in batch[0].to_pylist():
                    entity_type, facts = read_description(gloss)
                    # The linker knows the kinds of the shipped KBs.
                    if entity_type != "ORG" and (kind := kind_of(entity_type, gloss)):
                        facts = facts._replace(kind=kind)
                    yield gloss, entity_type, pack_facts(facts)

    def join(self, *, keep_earlier_scale: bool) -> JoinCounts:
        self._database.execute("SET VARIABLE is_over_world = ?", [keep_earlier_scale])
        self._database.execute(f"{article_queries.SIGNPOSTS}; {article_queries.DESCRIPTIONS}")
        self._insert("reading", self._readings())
        self._database.execute(
            article_queries.ARTICLES
            + article_queries.EARLIER_ENTITIES
            + (
                article_queries.EARLIER_SCALE
                if keep_earlier_scale
                else article_queries.COMMON_SCALE
            )
            + article_queries.EARLIER_OUTPUT
            + name_queries.NAMES
        )
        articles = self._count("article")
        parts = articles // _ARTICLES_AT_A_TIME + 1
        for part in range(parts):
            self._database.execute(name_queries.SOME_ARTICLES, {"parts": parts, "part": part})
        return JoinCounts(articles, self._count("heir WHERE is_main"), self._count("output"))

    def _count(self, rows: str) -> int:
        return int(self._database.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0])

    def write(self, path: Path) -> None:
        """Writes the joined entities for `read_joined`, the most popular first."""
        query = "COPY (FROM output ORDER BY popularity DESC, id) TO ? (FORMAT parquet)"
        self._database.execute(query, [str(path)])
