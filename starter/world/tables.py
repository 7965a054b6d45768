"""Boils WikiDict's 25 million lines down to a few tables, each kept as Parquet beside them.

A line is a string that web pages used as the text of a link, the Wikipedia title that most of those
links led to, and the share that did. Many strings wrap a page's name, as in `X - Wikipedia` or an
address. Those show that the name is a title or a redirect, and count as citations.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

_LINES = """
SELECT * FROM read_csv(
    $folder || '/{}', delim = '\t', quote = '', escape = '', header = false, auto_detect = false,
    columns = {{'text': 'VARCHAR', 'title': 'VARCHAR', 'p': 'FLOAT'}}
)
"""
_BEFORE = (
    r'^(?:(?:https?://)?(?:www\.)?(?:en\.)?wikipedia\.org/wiki/|Wikipedia article (?:on )?"?'
    r"|:?(?:w:|wikipedia:)?en: ?|w:|yago:|Wikipedia(?:英語版)? ?[:-] ?|Images for |Encyclopedia: "
    r"|References, details, and characteristics of )"
)
_AFTER = r'(?: ?[-–] (?:Wikipedia|, the free).*|" on the.*|; it is.*| (?:from|on) Wikipedia.*)$'
_WORD = r"(?:al-|el-|d'')?[\p{Lu}\d&][\p{Latin}\d&.''’/+-]*,?"
_MINOR = "of|the|and|for|de|del|la|le|du|da|di|van|von|der|den|bin|al|el|y|on|in|at"
_HAN = r"[\p{Han}A-Z\d][\p{Han}·•‧・．A-Za-z\d-]*\p{Han}"

_QUERIES = {
    "english": _LINES.format("wikidict.tab.gz"),
    "chinese": _LINES.format("wikidict_chinese.tsv.gz"),
    # Titles that could be a name. `own_share` is null where the title as a string means another.
    "titles": r"""
        SELECT replace(title, '_', ' ') AS title, count(*)::INT AS strings,
            max(p) FILTER (text = replace(title, '_', ' ')) AS own_share,
            count(*) FILTER (suffix(text, ' (disambiguation)'))::INT AS disambiguations,
            count(*) FILTER (
                text IN (lower(replace(title, '_', ' ')), lower(replace(title, '_', ' ')) || 's')
            )::INT AS lower_case
        FROM english GROUP BY english.title
    """,
    # Strings in the shape of a name, other than the title itself.
    "names": rf"""
        WITH unwrapped AS (
            SELECT replace(title, '_', ' ') AS title, text, p,
                regexp_replace(regexp_replace(text, '{_BEFORE}', ''), '{_AFTER}', '') AS inner_text
            FROM english WHERE text != replace(english.title, '_', ' ')
        ), trimmed AS (
            SELECT *, regexp_replace(
                trim(replace(inner_text, '_', ' '), ' ",:;“”!?'), '^the |[''’]s$', '', 'g'
            ) AS name
            FROM unwrapped
        )
        SELECT title, name, max(p) FILTER (text = name) AS share, count(*)::INT AS forms,
            count(*) FILTER (inner_text != text)::INT AS citations
        FROM trimmed
        WHERE name != title AND strlen(name) BETWEEN 2 AND 70
            AND regexp_full_match(name, '{_WORD}(?: (?:(?:{_MINOR}) ){{0,2}}{_WORD}){{0,6}}')
        GROUP BY title, name
    """,
    # What strings say just before a title or after it: `Russian president X`, `X (footballer)`.
    "contexts": r"""
        WITH split AS (
            SELECT title, string_split(text, replace(title, '_', ' ')) AS sides FROM english
            WHERE text NOT LIKE '%ikipedia%' AND contains(text, replace(title, '_', ' '))
        )
        SELECT replace(title, '_', ' ') AS title,
            regexp_extract(sides[1], '(?:[A-Za-z]+ ){1,3}$') AS before,
            regexp_extract(sides[2], '^(?:,| \(| is)[\p{Latin} ,]{2,40}') AS after
        FROM split WHERE len(sides) = 2 AND (before != '' OR after != '')
    """,
    # How each word is written within a sentence.
    "words": r"""
        WITH used AS (
            SELECT unnest(regexp_extract_all(
                text, '(?:^| )(?:the|a|an|of|in|and|to|for|with|by|about|is) ([A-Za-z]+)', 1
            )) AS word
            FROM english
            WHERE text NOT LIKE '%ikipedia%' AND NOT contains(text, replace(title, '_', ' '))
        )
        SELECT lower(word) AS word, count(*) FILTER (word = lower(word))::INT AS lower_case,
            count(*)::INT AS uses
        FROM used GROUP BY lower(word)
    """,
    # `X (1920-1999)` and `X (born 1980)`.
    "life_dates": r"""
        WITH dated AS (
            SELECT replace(title, '_', ' ') AS title, regexp_extract(
                text,
                '\((?:(1\d{3}) ?[-–] ?([12]\d{3})|(?:born|b\.) (1[89]\d\d))\)$',
                ['a', 'b', 'c']
            ) AS years
            FROM english
            WHERE suffix(text, ')') AND starts_with(text, replace(title, '_', ' ') || ' (')
        )
        SELECT title, (years.a || years.c)::INT AS born, nullif(years.b, '')::INT AS died FROM dated
        WHERE years.a || years.c != '' AND (died IS NULL OR died - born BETWEEN 25 AND 110)
    """,
    "sports": r"""
        SELECT replace(title, '_', ' ') AS title, count(*)::INT AS uses, regexp_extract(
            lower(text), '\b(football|soccer|basketball|baseball|hockey|cricket|rugby|nfl)\b'
        ) AS sport
        FROM english WHERE sport != '' GROUP BY english.title, sport
    """,
    # Strings of Han characters, with the Wikipedia that cited them.
    "chinese_names": rf"""
        WITH unwrapped AS (
            SELECT title, text,
                regexp_matches(text, '[维維]基|^zh|zh\.wiki') AS is_chinese,
                regexp_matches(text, '[\p{{Hiragana}}\p{{Katakana}}]|^ja:|ja\.wiki|(?i)-wikipedia$')
                    AS is_japanese,
                regexp_replace(regexp_replace(
                    text,
                    '^(?:zh(?:-yue)?:|ja:|.*(?:zh|ja)\.wikipedia\.org/[a-z-]+/|.*文章“ |.*「)', ''
                ), '(?: ?[-–] ?(?:[维維]基|(?i:wikipedia)).*| ”|」.*)$|[ _]?[(（].*', '') AS name
            FROM chinese
        )
        SELECT replace(title, '_', ' ') AS title, name, count(*)::INT AS forms,
            count(*) FILTER (is_chinese AND NOT is_japanese)::INT AS chinese_citations,
            count(*) FILTER (is_japanese)::INT AS japanese_citations
        FROM unwrapped WHERE length(name) <= 20 AND regexp_full_match(name, '{_HAN}')
        GROUP BY unwrapped.title, name
    """,
}


class Tables:
    def __init__(self, folder: Path) -> None:
        """Makes the tables that the folder lacks. Delete one after changing its query."""
        self._database = duckdb.connect(
            config={"memory_limit": "6GB", "threads": 1, "temp_directory": str(folder / "spill")}
        )
        self._database.execute("SET enable_progress_bar = false")
        for name, query in _QUERIES.items():
            path = folder / f"{name}.parquet"
            if not path.exists():
                unfinished = path.with_suffix(".tmp")
                parameters = {"folder": str(folder)} if "$folder" in query else None
                self._database.sql(query, params=parameters).to_parquet(str(unfinished))
                unfinished.replace(path)
            self._database.read_parquet(str(path)).create_view(name)

    def register(self, name: str, table: pa.Table) -> None:
        self._database.from_arrow(table).create(name)

    def rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        result = self._database.cursor().execute(query)
        while batch := result.fetchmany(100_000):
            yield from batch
