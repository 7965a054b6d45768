"""The CPU time that `newslink run` spends outside its networks, for a real article.

That is what bounds a GPU. One run loads the models and fills the caches, as in a job that has been
going for a while; a second, on other articles, is measured. Times are CPU time on one thread.
"""

import argparse
import functools
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.labelled_news import read_articles
from benchmarks.public_data import add_data_option
from benchmarks.speed import write_articles
from newslink.models import Annotator, ModelOptions
from newslink.models.ner.network import TaggerNetwork
from newslink.models.ranking.bag_of_words import BagOfWords
from newslink.models.ranking.network import LinkerNetwork
from newslink.pipeline.jobs.files.job import RunOptions, run_files
from newslink.pipeline.jobs.files.planner import Pace
from newslink.pipeline.jobs.options import JobOptions
from newslink.transforms.sinks.write import _Part

STEPS = ("chunk", "recognize", "find_candidates", "rank", "decide")
NETWORKS = {
    "recognize": [(TaggerNetwork, "forward")],
    "rank": [(LinkerNetwork, "encode"), (LinkerNetwork, "rank"), (BagOfWords, "of_bags")],
}


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._running: set[str] = set()

    def watch(self, owner: type, method: str, label: str) -> None:
        """Adds up a method's time. A call within another of the same label is not counted twice."""
        original = getattr(owner, method)

        @functools.wraps(original)
        def timed(*arguments: Any, **named: Any) -> Any:
            if label in self._running:
                return original(*arguments, **named)
            self._running.add(label)
            began = time.thread_time()
            try:
                return original(*arguments, **named)
            finally:
                self.seconds[label] += time.thread_time() - began
                self._running.remove(label)

        setattr(owner, method, timed)


def run(texts: Sequence[str]) -> float:
    """The process's CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_articles(Path(folder, "articles.jsonl"), texts)
        options = RunOptions(inputs=[str(path)], output=Path(folder, "out"), pace=Pace())
        began = time.process_time()
        run_files(options, JobOptions(threads=1), ModelOptions(device="cpu"))
        return time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=200, help="in each of the two runs")
    add_data_option(parser)
    arguments = parser.parse_args()
    articles = read_articles(arguments.data / "news/us-2019-2020.jsonl.gz")
    texts = list(dict.fromkeys(articles.values()))[: 2 * arguments.articles]
    run(texts[::2])
    stopwatch = Stopwatch()
    for step in STEPS:
        stopwatch.watch(Annotator, step, step)
        for owner, method in NETWORKS.get(step, ()):
            stopwatch.watch(owner, method, f"network of {step}")
    stopwatch.watch(_Part, "add", "write")
    stopwatch.watch(_Part, "finish", "write")
    total, seconds = run(texts[1::2]), stopwatch.seconds
    host = {step: seconds[step] - seconds[f"network of {step}"] for step in (*STEPS, "write")}
    host["read, Beam and commit"] = total - sum(seconds[step] for step in host)
    to_ms = 1000 / len(texts[1::2])
    print(f"Host work for an article: {sum(host.values()) * to_ms:.2f} ms")
    print("  " + ", ".join(f"{stage} {spent * to_ms:.2f}" for stage, spent in host.items()))
    for step in NETWORKS:
        print(f"  the network of {step}: {seconds[f'network of {step}'] * to_ms:.1f} ms")


if __name__ == "__main__":
    main()
