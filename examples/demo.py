"""From news articles to an answer out of a graph database. Run it with `make demo`."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import ladybug

ROOT = Path(__file__).resolve().parents[1]
ARTICLES = "examples/articles.jsonl"
DEMO = "out/demo"

FOUND = f"""
SELECT title, list_sort(list(DISTINCT coalesce(entity_name, surface || ' (unlinked)')))
FROM '{DEMO}/tables/documents/*.parquet' JOIN '{DEMO}/tables/mentions/*.parquet' USING (record_id)
GROUP BY position, title ORDER BY position
"""

QUESTION = "Which people are named together with an organization?"
CYPHER = """\
MATCH (org:Entity {type: 'ORG'})<-[:MENTIONS]-(:Document)-[:MENTIONS]->(person:Entity {type: 'PER'})
WHERE NOT org.is_nil AND NOT person.is_nil
RETURN org.name, collect(DISTINCT person.name) AS people, count(*) AS pairs
ORDER BY pairs DESC, org.name LIMIT 5"""


def newslink(*arguments: str) -> None:
    print(f"\n$ newslink {shlex.join(arguments)}", flush=True)
    if status := subprocess.call([sys.executable, "-m", "newslink.pipeline", *arguments]):
        sys.exit(status)


def main() -> None:
    os.chdir(ROOT)
    # `run` would find the articles done, and have nothing to show.
    shutil.rmtree(DEMO, ignore_errors=True)

    newslink("run", ARTICLES, "--output", f"{DEMO}/tables", *sys.argv[1:])
    print("\nWhat it found:")
    for title, names in duckdb.sql(FOUND).fetchall():
        print(f"  {title}\n      {'; '.join(names)}")

    newslink("report", f"{DEMO}/tables", "--output", f"{DEMO}/report.html")
    newslink("export", f"{DEMO}/tables", "--format", "parquet", "--output", f"{DEMO}/export")

    with ladybug.Database(f"{DEMO}/graph.lbug") as database, ladybug.Connection(database) as graph:
        graph.execute(Path(DEMO, "export/load.cypher").read_text(encoding="utf-8"))
        answer = graph.execute(CYPHER).get_all()

    print(f"\nThe output is in {DEMO}/: tables/, report.html, export/ and the database graph.lbug.")
    print(f"\n{QUESTION}\n\n{CYPHER}\n")
    for organization, people, _ in answer:
        print(f"  {organization}: {', '.join(sorted(people))}")
    if not answer:
        print("  No article names both a linked person and a linked organization.")


if __name__ == "__main__":
    main()
