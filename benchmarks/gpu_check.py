"""`newslink run` on real articles: on the GPU, on the same host's CPUs, and beside the baseline.

Needs no network. With `--device cpu` it tries itself out, with int8 and two workers for the GPU.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.labelled_news import read_articles
from benchmarks.public_data import add_data_option
from benchmarks.speed import NEWSLINK, measure, write_articles

# Rounding may tip a few names that were near a threshold.
LEAST_AGREEMENT = 0.95
_SAMPLER = [
    "nvidia-smi",
    "--query-gpu=utilization.gpu,memory.used",
    "--format=csv,noheader,nounits",
]


@contextlib.contextmanager
def watching_the_gpu(on_gpu: bool) -> Iterator[None]:
    """Prints the busy share, from the first sample with any work to the last, and the memory."""
    if not on_gpu:
        yield
        return
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen([*_SAMPLER, "--loop-ms=100"], stdout=log) as sampler:
            try:
                yield
            finally:
                sampler.terminate()
        log.seek(0)
        busy, memory = zip(
            *(map(int, line.split(",")) for line in log if "\n" in line), strict=True
        )
    working = [at for at, share in enumerate(busy) if share] or [0]
    share = statistics.fmean(busy[working[0] : working[-1] + 1])
    print(f"  GPU busy {share:.0f}% of the time; at most {max(memory):,} MiB of its memory")


def run(label: str, articles: Path, *flags: str) -> Path:
    """Prints the rate, with and without the loading of the models. Returns the output folder."""
    output = Path(tempfile.mkdtemp(dir=articles.parent))
    printed, wall, peak = measure(*NEWSLINK, "run", articles, "--output", output, "--json", *flags)
    summary = json.loads(printed)
    seconds, count = summary["seconds"], summary["documents"]
    work = seconds["total"] - seconds["start"] - seconds["load"] / summary["workers"]
    print(
        f"{label}: {count:,} articles, {count / work:,.1f} a second; {wall:.0f} s in all; "
        f"workers: {summary['workers']}; the largest process took {peak:.2f} GB"
    )
    print("  seconds, summed over the workers:", *(f"{k} {v:.1f}" for k, v in seconds.items()))
    return output


def agreement(output: Path, reference: Path) -> float:
    """The F1 of the mentions, by span, type and entity, in the articles that both folders have."""
    columns = ["doc_id", "start_char", "end_char", "entity_type", "entity_id"]
    ours, theirs = (
        set(
            zip(*pq.read_table(one / "mentions", columns=columns).to_pydict().values(), strict=True)
        )
        for one in (output, reference)
    )
    shared = {mention[0] for mention in theirs}
    ours = {mention for mention in ours if mention[0] in shared}
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--articles", type=int, help="by default all on a GPU, and else 40")
    add_data_option(parser)
    arguments = parser.parse_args()
    on_gpu = arguments.device == "cuda"
    news = read_articles(arguments.data / "news/us-2019-2020.jsonl.gz")
    texts = list(dict.fromkeys(news.values()))[: arguments.articles or (None if on_gpu else 40)]
    began = time.perf_counter()
    measure(*NEWSLINK, "annotate", "--device", arguments.device, "Angela Merkel visited Paris.")
    print(f"The first `annotate` took {time.perf_counter() - began:.0f} s")
    with tempfile.TemporaryDirectory() as scratch:
        # CPUs and the baseline are slower, and take a part.
        whole, part, few = (
            write_articles(
                Path(scratch, f"{share}.jsonl"), texts[: max(2, len(texts) // share)], lang="en"
            )
            for share in (1, 8, 40)
        )
        flags = ["--device", "cuda"] if on_gpu else ["--device", "cpu", "--workers", "2"]
        with watching_the_gpu(on_gpu):
            output = run(f"newslink on {arguments.device}", whole, *flags)
        run("newslink on the CPUs", part, "--device", "cpu")
        reference = run(
            "the same in fp32", few if on_gpu else part, "--device=cpu", "--precision=fp32"
        )
        sample = part if on_gpu else few
        with watching_the_gpu(on_gpu):
            printed, *_ = measure(sys.executable, "-m", "benchmarks.baseline", sample, "--blank")
            rate = len(sample.read_bytes().splitlines()) / json.loads(printed)["work"]
            print(f"The baseline on {arguments.device}, NER alone: {rate:,.1f} articles a second")
        agreed = agreement(output, reference)
    print(f"{agreed:.1%} of the mentions equal those of fp32 on the CPUs")
    sys.exit(0 if agreed >= LEAST_AGREEMENT else f"that is under {LEAST_AGREEMENT:.0%}")


if __name__ == "__main__":
    main()
