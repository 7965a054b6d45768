"""What `world` costs: its first use, a build over it, and a worker's time and memory."""

import argparse
import json
import multiprocessing
import os
import tempfile
import time
from pathlib import Path

from benchmarks.labelled_news import read_articles
from benchmarks.large_kb import private_bytes, run_command
from benchmarks.public_data import add_data_option
from newslink.models.kb import KnowledgeBase, resolve_kb

_MB = 1 << 20
_ENTITIES = Path(__file__).parents[1] / "examples/entities.csv"


def _as_a_worker(kb: str, texts: list[str]) -> dict[str, float]:
    """The first article loads the models, and is not timed."""
    from newslink.models.annotator import Annotator

    with Annotator.load(kb=kb, lang="en") as annotator:
        annotator.annotate(texts[0])
        started = time.process_time()
        links = sum(bool(one.entity_id) for text in texts[1:] for one in annotator.annotate(text))
        return {
            "cpu_seconds": round(time.process_time() - started, 2),
            "private_mb": round(private_bytes() / _MB),
            "links": links,
        }


def measure(folder: Path, texts: list[str]) -> dict[str, object]:
    os.environ["NEWSLINK_CACHE"] = str(folder / "cache")
    figures: dict[str, object] = {
        "first_use": run_command("kb", "lookup", "Paris", "--limit", 1),
        "build_over": run_command("kb", "build", "world", _ENTITIES, "--output", folder / "kb"),
    }
    with KnowledgeBase.open(resolve_kb("world")) as world:
        figures["entities"] = world.count_entities()
        figures["disk_mb"] = world.segments[0].path.stat().st_size // _MB
    for kb in ("starter", "world"):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            figures[f"worker_with_{kb}"] = pool.apply(_as_a_worker, (kb, texts))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=40, help="how many the worker annotates")
    add_data_option(parser)
    arguments = parser.parse_args()
    texts = list(read_articles(arguments.data / "news/cnn-2026.jsonl.gz").values())
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(Path(folder), texts[: arguments.articles + 1]), indent=2))


if __name__ == "__main__":
    main()
