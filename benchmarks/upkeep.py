"""Makes one-article commits with upkeep on, then times `export` beside a compacted copy.

python -m benchmarks.upkeep [--commits 10000]

The commits go straight to the store, with no models or Kafka, and upkeep runs in its thread.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.stored_articles import commit, made_up
from newslink.models.core import files
from newslink.pipeline.graph.export.job import export_graph
from newslink.pipeline.graph.export.options import ExportOptions
from newslink.pipeline.store.compaction import compact
from newslink.pipeline.store.upkeep import Upkeep
from newslink.pipeline.store.verification import verify
from newslink.transforms.store.folder import OutputFolder

MOST_FILES = 100
ALLOWED_RATIO = 2


def export_seconds(folder: Path, documents: int) -> float:
    """The least CPU time of three, within this process, so that imports hide nothing."""
    times = []
    for _ in range(3):
        started = time.process_time()
        counts = export_graph([folder], f"{folder}.graph", ExportOptions(format="parquet"))
        times.append(time.process_time() - started)
        if counts.documents != documents:
            sys.exit(f"{counts.documents:,} documents were exported")
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=10_000)
    commits = parser.parse_args().commits
    with tempfile.TemporaryDirectory() as name:
        live, compacted = Path(name, "live"), Path(name, "compacted")
        with OutputFolder(live) as folder:
            upkeep = Upkeep(folder)
            with upkeep.in_background():
                started = time.process_time()
                for position in range(commits):
                    commit(folder, [made_up(position)])
                    if (position + 1) % max(1, commits // 5) == 0:
                        seconds, started = time.process_time() - started, time.process_time()
                        print(
                            f"{position + 1:,} commits: {len(folder.parts('documents'))} files of "
                            f"documents; {seconds:.1f} CPU-seconds since the last line",
                            flush=True,
                        )
            while upkeep.step():
                pass
        most = max(len(files.names(live / table)) for table in ("documents", "mentions"))
        problems = verify(str(live)).problems
        compact([str(live)], str(compacted))
        kept_up, best = (export_seconds(each, commits) for each in (live, compacted))
    print(f"at most {most} files in a table; verify found {problems or 'no fault'}")
    print(f"export {kept_up:.2f} s, and {best:.2f} s compacted: {kept_up / best:.2f} times")
    sys.exit(0 if most < MOST_FILES and kept_up <= ALLOWED_RATIO * best and not problems else 1)


if __name__ == "__main__":
    main()
