"""Peak memory of the commands that read stored text, on articles of the greatest length."""

import argparse
import multiprocessing
import random
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.export_memory import measure

CHARACTERS = 1_900_000


def write_tables(path: Path, count: int) -> None:
    from benchmarks import stored_articles
    from newslink.transforms.store.folder import OutputFolder

    words = stored_articles.made_up(0).document.text.split()
    with OutputFolder(path) as folder:
        for position in range(count):
            made = stored_articles.made_up(position)
            more = " ".join(random.Random(position).choices(words, k=CHARACTERS // 5))
            document = replace(made.document, text=f"{made.document.text} {more}"[:CHARACTERS])
            stored_articles.commit(folder, [replace(made, document=document)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=300)
    count = parser.parse_args().articles
    with tempfile.TemporaryDirectory() as scratch:
        tables, compacted = Path(scratch, "tables"), Path(scratch, "compacted")
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_tables, (tables, count))
        measure("compact", ["compact", tables], compacted)
        measure("export", ["export", compacted, "--format", "parquet"], Path(scratch, "graph"))
        measure("report", ["report", compacted], Path(scratch, "report.html"))
        query = "SELECT doc_id, length(text) FROM documents"
        measure("query", ["query", compacted, query], Path(scratch, "rows.csv"))


if __name__ == "__main__":
    main()
