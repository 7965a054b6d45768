"""`newslink run` beside the baselines, on short, long and Chinese articles. Run it when idle."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.baseline import NER_MODEL
from benchmarks.labelled_news import read_articles
from benchmarks.public_data import add_data_option
from newslink.models.formats.gold import read_gold

NEWSLINK = [sys.executable, "-m", "newslink.pipeline"]


def measure(*command: str | Path) -> tuple[str, float, float]:
    """A command's output, seconds, and peak memory in GB."""
    began = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read().decode())
    return output, time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9


def write_articles(path: Path, texts: Iterable[str], **columns: str) -> Path:
    """Each id is `a` and the article's index."""
    records = ({"id": f"a{index}", "text": text} | columns for index, text in enumerate(texts))
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def timed_run(path: Path, *flags: str) -> tuple[dict[str, float], float]:
    """The seconds of `newslink run` by stage, as `work` and as `start_up`; and its peak in GB."""
    output, wall, peak = measure(
        *NEWSLINK, "run", path, "--output", path.with_name("out"), "--json", *flags
    )
    seconds = json.loads(output)["seconds"]
    work = seconds["total"] - seconds["start"] - seconds["load"]
    return seconds | {"work": work, "start_up": wall - work}, peak


class Bench:
    def __init__(self, scratch: Path) -> None:
        from huggingface_hub import hf_hub_download
        from tokenizers import BertWordPieceTokenizer

        self._scratch = scratch
        self._tokenizer = BertWordPieceTokenizer(
            hf_hub_download(NER_MODEL, "vocab.txt"), lowercase=False
        )

    def tokens(self, *texts: str) -> int:
        """In the baseline's tokens, for every system."""
        return sum(len(self._tokenizer.encode(text, add_special_tokens=False)) for text in texts)

    def joined(self, texts: Sequence[str], size: int, count: int) -> list[str]:
        articles, filled = [""], 0
        for line in (line for text in texts for line in text.split("\n")):
            if filled + self.tokens(line) > size:
                if len(articles) == count:
                    break
                articles, filled = [*articles, ""], 0
            articles[-1] += f"{line}\n"
            filled += self.tokens(line)
        return articles

    def _file(self, texts: Sequence[str]) -> Path:
        return write_articles(Path(tempfile.mkdtemp(dir=self._scratch), "articles.jsonl"), texts)

    def _report(
        self, label: str, texts: Sequence[str], work: float, start: float, gb: float
    ) -> float:
        rate = self.tokens(*texts) / work
        print(
            f"  {label:<28}{len(texts):>5} articles {len(texts) / work:>7.2f}/s"
            f" {rate:>8,.0f} tokens/s  start-up {start:4.1f} s  peak {gb:.2f} GB"
        )
        return rate

    def ours(self, texts: Sequence[str], *flags: str) -> float:
        seconds, peak = timed_run(self._file(texts), *flags)
        work = seconds["work"]
        return self._report(" ".join(["newslink", *flags]), texts, work, seconds["start_up"], peak)

    def baseline(self, texts: Sequence[str], ours: float, *flags: str) -> None:
        output, _, peak = measure(
            sys.executable, "-m", "benchmarks.baseline", self._file(texts), *flags
        )
        times = json.loads(output)
        rate = self._report(
            " ".join(["baseline", *flags]), texts, times["work"], times["start_up"], peak
        )
        print(f"    newslink is {ours / rate:.1f} times as fast")


def start_up_times() -> None:
    commands = {
        "import torch": [sys.executable, "-c", "import torch"],
        "annotate": [*NEWSLINK, "annotate", "Angela Merkel visited Paris."],
        "--help": [*NEWSLINK, "--help"],
    }
    best = {name: min(measure(*one)[1] for _ in range(3)) for name, one in commands.items()}
    print("Start-up:", ", ".join(f"{name} {seconds:.2f} s" for name, seconds in best.items()))
    print(f"  annotate takes {best['annotate'] / best['import torch']:.2f} times as long as torch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    data = parser.parse_args().data
    english = [
        one.text
        for part in ("dev", "test")
        for one in read_gold(data / f"ner/worldwide-{part}.jsonl.gz")
    ]
    chinese = list(read_articles(data / "news/zh-feeds-2026.jsonl.gz").values())[::20]
    measure(*NEWSLINK, "download")
    start_up_times()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        # The baselines are slow, so they take an even sample, and rates are compared by the token.
        print("Worldwide articles")
        rate = bench.ours(english)
        bench.baseline(english[::8], rate)
        bench.baseline(english[::40], rate, "--longformer")
        bench.ours(english[::5], "--preset", "accurate")
        print("4,096-token articles")
        long = bench.joined(english, 4_094, 20)
        long_rate = bench.ours(long)
        print("The same text as one article")
        print(f"    time a token is {long_rate / bench.ours([''.join(long)]):.2f} times as long")
        print("Chinese articles (the baseline is timed only; it cannot tag Chinese)")
        bench.baseline(chinese[::10], bench.ours(chinese))
    print(measure(sys.executable, "-m", "benchmarks.host_work", "--data", data)[0], end="")


if __name__ == "__main__":
    main()
