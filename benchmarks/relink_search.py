"""Relinks one name in many stored articles, and times the search for it.

python -m benchmarks.relink_search [--articles 100000]

The articles are made up, with about 4,000 characters each, and one in 1,000 holds the name.
They have no stored mentions, which the search does not read. The time is this process's CPU time.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.stored_articles import commit, made_up
from newslink.models.registry.selection import pin
from newslink.pipeline.jobs.options import JobOptions
from newslink.pipeline.jobs.relink.choice import Wanted, choose
from newslink.pipeline.jobs.relink.job import relink_folder
from newslink.transforms.store.folder import OutputFolder
from tests import outputs
from tests.tiny_models import build_tiny_models

NAME = "Société Générale"
ENDINGS = {0: "Societe Generale's shares fell.", 500: "Société Généraliste is another."}
ALLOWED_SECONDS = 30
ARTICLES_A_COMMIT = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=100_000)
    count = parser.parse_args().articles
    with tempfile.TemporaryDirectory() as name:
        output = Path(name, "out")
        with OutputFolder(output) as folder:
            for start in range(0, count, ARTICLES_A_COMMIT):
                positions = range(start, min(count, start + ARTICLES_A_COMMIT))
                commit(folder, (made_up(n, ENDINGS.get(n % 1000, ""), 0) for n in positions))
        model = build_tiny_models(Path(name, "models"))
        wanted, started = Wanted(names=[NAME]), time.process_time()
        choose(output, wanted, pin(model), Path(name))
        seconds = time.process_time() - started
        summary = relink_folder(str(output), wanted, JobOptions(), model)
        rows = outputs.rows(output, "documents", ["position", "kb_version"])
    again = sorted(row["position"] for row in rows if row["kb_version"] == summary["kb_version"])
    is_exact = again == list(range(0, count, 1000))
    print(
        f"searched {count:,} articles in {seconds:.1f} CPU s, and annotated {len(again):,} again: "
        f"{'exactly' if is_exact else 'NOT'} those that hold the name"
    )
    sys.exit(0 if is_exact and seconds < ALLOWED_SECONDS else 1)


if __name__ == "__main__":
    main()
