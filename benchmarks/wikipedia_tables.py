"""Generates SQL tables like the English Wikipedia's, and builds a KB from them over an earlier KB.

python -m benchmarks.wikipedia_tables [--scale 1] [--keep FOLDER]

Scale 1 is 7 million articles, 11 million redirects and 60 million rows of `page`, with 35 million
rows of clickstream, over an earlier KB of a million entities.
With --keep, a second run uses the same tables.
"""

import argparse
import contextlib
import gzip
import json
import multiprocessing
import resource
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

import duckdb
from rich.progress import Progress

from benchmarks.sql_tables import write_table
from newslink.models.kb import build_kb
from newslink.models.kb.dumps.clickstream import Clickstream
from newslink.models.kb.dumps.sql import recognize_table
from newslink.pipeline.dumps.table_job import build_from_tables

_Result = TypeVar("_Result")
_PAGES = 60_000_000
_PAGES_AT_A_TIME = 300_000
_CLICKSTREAM = "clickstream-enwiki-2026-08.tsv.gz"
_MB = 1 << 20

# Of every 60 pages, 7 are articles, 11 are redirects, and the rest are in other namespaces.
# Of every 180, one of those is a disambiguation page instead.
_MACROS = r"""
CREATE MACRO draw(n, salt) AS hash(hash(n) // 7 + salt) % 1000000 / 1e6;
CREATE MACRO syllable(k) AS 'bcdfghjklmnprstvwz'[k % 18 + 1] || 'aeiou'[k // 18 % 5 + 1];
CREATE MACRO spelled(k) AS upper(syllable(k)) || syllable(k // 90) || syllable(k // 8100);
CREATE MACRO zipf_word(n, salt) AS spelled(pow(700000, draw(n, salt))::BIGINT);
CREATE MACRO title(n) AS zipf_word(n, 1) || '_' || spelled(n * 7919 % 729000)
    || syllable(n // 729000) || CASE n % 13 WHEN 0 THEN '_(footballer)' WHEN 1 THEN '_Société'
        WHEN 2 THEN '_of_O''Hara' WHEN 3 THEN ',_New_South_Wales' ELSE '_Name' END;
CREATE MACRO quoted(text) AS '''' || replace(text, '''', '\''') || '''';
CREATE MACRO some_article(n) AS floor(pow(draw(n, 2), 2) * getvariable('pages') / 60)::BIGINT * 60
    + n % 7;
CREATE MACRO chinese(n) AS concat(chr(19968 + (n * 31 % 5000)::INT),
    chr(19968 + (n * 17 % 4999)::INT), '·', chr(19968 + (n % 4993)::INT), '爾');
"""
_ROWS = {
    "page": (
        "page_id page_namespace page_title page_is_redirect page_is_new page_random page_touched "
        "page_links_updated page_latest page_len page_content_model page_lang",
        """SELECT concat_ws(',', n, if(n % 60 < 18 OR n % 180 = 18, 0, n % 14 + 1),
            quoted(title(n)), (n % 60 BETWEEN 7 AND 17)::INT, 0, hash(n) % 1000000000000 / 1e12,
            quoted((20260000000000 + hash(n, 1) % 900000000)::TEXT),
            quoted((20260000000000 + hash(n, 2) % 900000000)::TEXT),
            hash(n, 3) % 1300000000, hash(n, 4) % 20000, '''wikitext'',NULL') FROM pages""",
    ),
    "page_props": (
        "pp_page pp_propname pp_value pp_sortkey",
        """SELECT concat_ws(',', n, quoted(name), quoted(CASE name
            WHEN 'wikibase_item' THEN 'Q' || n * 7919 % 100000007
            WHEN 'wikibase-shortdesc' THEN ['American politician', 'Village in', 'Species of',
                '1999 film by', 'Shipping company of'][n % 5 + 1] || ' ' || zipf_word(n, 3)
                || ' (born 1950)'[:12 * (n % 5 = 0)::INT]
            ELSE spelled(n) || '_from_the_north.jpg' END), 'NULL')
        FROM pages, unnest(['defaultsort', 'page_image_free', 'wikibase-shortdesc',
            'wikibase_item']) properties(name)
        WHERE n % 60 < 7 OR n % 60 > 49 AND name <> 'wikibase-shortdesc'
        UNION ALL SELECT concat_ws(',', n, quoted('disambiguation'), quoted(''), 'NULL')
        FROM pages WHERE n % 180 = 18""",
    ),
    "redirect": (
        "rd_from rd_namespace rd_title rd_interwiki rd_fragment",
        """SELECT concat_ws(',', n, (n % 60 > 17)::INT, quoted(title(some_article(n))), quoted(''),
            quoted(CASE WHEN n % 11 = 0 THEN 'History' ELSE '' END))
        FROM pages WHERE n % 60 BETWEEN 7 AND 21""",
    ),
    "langlinks": (
        "ll_from ll_lang ll_title",
        """SELECT concat_ws(',', n, quoted(CASE k WHEN 4 THEN 'zh' ELSE syllable(k) END),
            quoted(CASE k WHEN 4 THEN chinese(n) ELSE name END))
        FROM (SELECT n, title(n) AS name,
                unnest(range(least(floor(0.8 / (draw(n, 4) + 0.002))::BIGINT, 300))) AS k
            FROM pages WHERE n % 60 < 7 OR n % 60 > 56)""",
    ),
    "geo_tags": (
        "gt_id gt_page_id gt_globe gt_primary gt_lat gt_lon gt_country",
        """SELECT concat_ws(',', n, n, quoted('earth'), (n % 60 < 2)::INT,
            round(draw(n, 6) * 180 - 90, 6), round(draw(n, 7) * 360 - 180, 6), 'NULL')
        FROM pages WHERE n % 60 < 3""",
    ),
}
# Each article has five rows, and a disambiguation page's three links come on top.
_CLICKS = """
SELECT concat_ws(chr(9), CASE WHEN k = 0 THEN 'other-search' ELSE title(n) END,
    title(CASE WHEN k = 0 THEN n ELSE some_article(n * 7 + k) END),
    CASE WHEN k = 0 THEN 'external' ELSE 'link' END, (10 / (draw(n, k) + 1e-4))::INT) || chr(10)
FROM pages, range(5) links(k) WHERE n % 60 < 7 OR n % 180 = 18 AND k BETWEEN 1 AND 3
"""
# A sixth of the earlier titles are redirects now.
_EARLIER = """
COPY (
    SELECT name AS id, name, name AS wikipedia, n % 1000 AS popularity,
        [{'text': zipf_word(n, 1), 'count': 5}, {'text': zipf_word(n, 5) || ' Inc', 'count': 2}]
            AS aliases
    FROM (SELECT n, replace(title(n), '_', ' ') AS name FROM (
        SELECT range * 60 + CASE range % 6 WHEN 0 THEN 7 ELSE 0 END AS n
        FROM range(getvariable('pages') // 60)
    ))
) TO ? (FORMAT json)
"""


def generate(folder: Path, pages: int) -> None:
    database = duckdb.connect()
    database.execute(f"SET enable_progress_bar = false; SET VARIABLE pages = {pages}; {_MACROS}")

    def rows(query: str) -> Iterator[str]:
        for start in range(0, pages, _PAGES_AT_A_TIME):
            stop = min(start + _PAGES_AT_A_TIME, pages)
            found = database.sql(f"WITH pages(n) AS (FROM range({start}, {stop})) {query}")
            for batch in found.to_arrow_reader(10_000):
                yield from batch[0].to_pylist()

    for table, (columns, query) in _ROWS.items():
        write_table(folder, table, columns, rows(query))
    with gzip.open(folder / _CLICKSTREAM, "wt", 1, "utf-8") as file:
        file.writelines(rows(_CLICKS))
    database.execute(_EARLIER, [str(folder / "earlier.jsonl")])
    build_kb([folder / "earlier.jsonl"], folder / "earlier")


def _size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def measure(folder: Path) -> dict[str, object]:
    paths = sorted(folder.glob("*.sql.gz"))
    paths.append(folder / _CLICKSTREAM)
    tables = [recognize_table(path) or Clickstream(path) for path in paths]
    kb = Path(tempfile.mkdtemp(prefix="kb-", dir=folder))
    disk, done = [0], threading.Event()

    def watch_disk() -> None:
        while not done.wait(0.5):
            with contextlib.suppress(FileNotFoundError):
                disk.append(_size(kb))

    threading.Thread(target=watch_disk, daemon=True).start()
    phases = Progress(get_time=time.process_time, disable=True)
    started = time.perf_counter()
    report = build_from_tables([folder / "earlier", *tables], kb, phases)
    done.set()
    return {
        "entities": report.entities,
        "merged": report.merged,
        "seconds": round(time.perf_counter() - started, 1),
        "cpu_seconds": round(time.process_time(), 1),
        "cpu_seconds_by_phase": {
            task.description: round(task.elapsed or 0, 1) for task in phases.tasks
        },
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 // _MB,
        "tables_mb": sum(path.stat().st_size for path in paths) // _MB,
        "kb_mb": _size(kb) // _MB,
        "peak_kb_folder_mb": max(disk) // _MB,
    }


def _in_a_new_process(function: Callable[..., _Result], *arguments: object) -> _Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the files there")
    arguments = parser.parse_args()
    pages = round(_PAGES * arguments.scale / 60) * 60
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)) / f"{pages}-pages"
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "earlier" / "manifest.json").exists():
            _in_a_new_process(generate, folder, pages)
        print(json.dumps({"pages": pages} | _in_a_new_process(measure, folder), indent=2))


if __name__ == "__main__":
    main()
