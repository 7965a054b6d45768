"""Peak memory of `newslink export` and `newslink report` on a large synthetic output folder."""

import argparse
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMMANDS = ["parquet", "neo4j", "rdf", "report"]
MENTIONS_A_DOCUMENT = 25
DOCUMENTS_A_COMMIT = 4_000

# Every twentieth reading corrects the article before it.
_KEYS = """
md5(reading::VARCHAR) AS record_id, $commit AS commit_seq,
md5('doc' || (reading - (reading % 20 = 19)::INTEGER)) AS doc_id
"""
# Every tenth reading has the text of the one before it.
_DOCUMENTS = f"""
SELECT {_KEYS}, md5('version' || reading) AS doc_version, 'news.parquet' AS source,
    reading AS position, 'en' AS lang, 'A headline of usual length, number ' || reading AS title,
    array_to_string([md5(reading - reading % 10 // 9 || '/' || n) FOR n IN range(90)], ' ') AS text,
    'https://example.org/news/' || doc_id AS url, to_timestamp(1.7e9 + reading) AS published_at,
    NULL AS updated_at, to_timestamp(1.75e9 + $commit) AS processed_at, 1 AS n_chunks,
    {MENTIONS_A_DOCUMENT} AS n_mentions, md5('model') AS model_version, md5('kb') AS kb_version,
    MAP {{'desk': 'Desk ' || reading % 12}} AS extra
FROM range($start, $stop) AS readings(reading)
"""
# Names follow Zipf's law over five million; a fifth are unlinked, and a quarter are repeats.
_MENTIONS = f"""
SELECT {_KEYS}, md5(reading || '/' || n) AS mention_id, 'text' AS field, n * 100 AS start_char,
    n * 100 + 20 AS end_char, 'Name number ' || name AS surface,
    ['PER', 'ORG', 'LOC'][name % 3 + 1] AS entity_type, 0.99 AS ner_score,
    CASE WHEN name % 5 > 0 THEN 'Entity_number_' || name END AS entity_id,
    replace(entity_id, '_', ' ') AS entity_name, entity_id AS wikipedia,
    replace(entity_id, 'Entity_number_', 'Q') AS wikidata,
    CASE WHEN name % 5 > 0 THEN hash(reading, n) % 1000 / 1000 END AS link_score,
    CASE WHEN name % 5 = 0 THEN md5(surface) END AS nil_id,
    [{{'entity_id': 'Entity_number_' || (name + k), 'score': 0.3}} FOR k IN [0, 1, 2]] AS candidates
FROM (
    SELECT *, pow(5e6, hash('name' || reading || '/' || n * 3 // 4) / 2 ** 64)::BIGINT AS name
    FROM range($start, $stop) AS readings(reading), range({MENTIONS_A_DOCUMENT}) AS places(n)
    ORDER BY reading, n
)
"""


def write_tables(path: Path, readings: int) -> None:
    import duckdb

    from newslink.transforms.sinks.schemas import TABLES
    from newslink.transforms.store.folder import OutputFolder

    with OutputFolder(path) as folder:
        for start in range(0, readings, DOCUMENTS_A_COMMIT):
            attempt = folder.begin()
            stop = min(start + DOCUMENTS_A_COMMIT, readings)
            values = {"start": start, "stop": stop, "commit": attempt.commit_seq}
            for table, query in {"mentions": _MENTIONS, "documents": _DOCUMENTS}.items():
                rows = duckdb.sql(query, params=values).to_arrow_table()
                attempt.add_rows(table, [rows.select(TABLES[table].names).cast(TABLES[table])])
            folder.commit(attempt)


def write_kb(path: Path, tables: Path) -> None:
    """A KB of every linked entity, so that the export looks each one up and finds it."""
    import duckdb

    from newslink.models.kb import build_kb

    entities = duckdb.read_parquet(str(tables / "mentions/*.parquet")).query(
        "mentions",
        "SELECT DISTINCT entity_id AS id, entity_name AS name, entity_type AS type, wikidata, "
        "'a description of the usual length, of ' || name AS description "
        "FROM mentions WHERE entity_id IS NOT NULL",
    )
    entities.write_parquet(str(source := path.with_suffix(".parquet")))
    build_kb([source], path)
    source.unlink()


def measure(name: str, arguments: list[str | Path], output: Path) -> None:
    command = [sys.executable, "-m", "newslink.pipeline", *arguments, "--output", output]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed")
    size = sum(path.stat().st_size for path in (output, *output.rglob("*")) if path.is_file())
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{name:8} peak {peak / 1e6:,.0f} MB, {usage.ru_utime + usage.ru_stime:.0f} CPU-seconds, "
        f"wrote {size / 1e6:,.2f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mentions", type=int, default=10_000_000, help="in current articles")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--tables", type=Path, help="keep the synthetic folder here, and reuse it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tables = arguments.tables or Path(scratch, "tables")
        kb = tables.with_name(f"{tables.name}-kb")
        if not tables.exists():
            # Apart, since a child's peak starts from the memory of its parent.
            readings = arguments.mentions // MENTIONS_A_DOCUMENT * 20 // 19
            with multiprocessing.Pool(1) as pool:
                pool.apply(write_tables, (tables, readings))
                pool.apply(write_kb, (kb, tables))
        for name in arguments.only:
            output = Path(scratch, name)
            if name == "report":
                measure(name, ["report", tables, "--kb", kb], output)
                continue
            measure(name, ["export", tables, "--kb", kb, "--format", name], output)
            summary = json.loads((output / "export.json").read_text())
            counted = ("mentions", "documents", "stories", "entities", "edges")
            print(" " * 8, ", ".join(f"{summary[key]:,} {key}" for key in counted))
            shutil.rmtree(output)


if __name__ == "__main__":
    main()
