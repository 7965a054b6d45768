"""Whether salience foretells the entities that a hidden title names, beside the count of mentions.

An article's text and its title go through `run` and `export` apart. The score is the mean average
precision of each order of the text's entities. The dev split also fits the weights in `edges.py`.
"""

import argparse
import gzip
import json
import random
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from benchmarks.public_data import add_data_option
from benchmarks.roles import export_texts
from newslink.models.text.names import name_key

# For each language: its news, the longest text to take, and the sizes of the dev and test splits.
DRAWS = {
    "en": (["cnn-2026", "us-2019-2020"], 5_000, 250, 700),
    "zh": (["zh-feeds-2026", "zh-hongkong-2020"], 1_000, 150, 300),
}
Edge = dict[str, Any]


def drawn(lang: str, split: str, data: Path) -> list[tuple[str, str]]:
    """Titles with their texts, which do not repeat them."""
    sources, longest, dev, test = DRAWS[lang]
    articles = {}
    for source in sources:
        with gzip.open(data / f"news/{source}.jsonl.gz", "rt", encoding="utf-8") as lines:
            articles |= {one["title"].strip(): one["text"] for one in map(json.loads, lines)}
    fit = [(t, text) for t, text in articles.items() if t not in text and 200 < len(text) < longest]
    random.Random(0).shuffle(fit)
    return fit[:dev] if split == "dev" else fit[dev : dev + test]


def judged(articles: Sequence[tuple[str, str]], lang: str) -> Iterator[list[Edge]]:
    """The edges of each text whose title names one of its entities, marked `is_in_title`."""
    texts = [text for article in articles for text in article]
    with tempfile.TemporaryDirectory() as scratch:
        graph = export_texts(texts, lang, Path(scratch))
        edges = pq.read_table(graph / "mentions.parquet").to_pylist()
    by_text = defaultdict(list)
    for edge in edges:
        number = int(edge["doc_id"][1:])
        spans = zip(edge["start_chars"], edge["end_chars"], strict=True)
        # A title's bare surname may not be linked as it is in the text.
        edge["names"] = {edge["entity_id"], *(name_key(texts[number][a:b]) for a, b in spans)}
        by_text[number].append(edge)
    for number in range(0, len(texts), 2):
        titled = {name for edge in by_text[number] for name in edge["names"]}
        own = [one | {"is_in_title": bool(one["names"] & titled)} for one in by_text[number + 1]]
        if any(one["is_in_title"] for one in own):
            yield own


def average_precision(edges: Sequence[Edge], column: str) -> float:
    """Ties are broken at random, many times."""
    values, wanted = (np.array([one[key] for one in edges]) for key in (column, "is_in_title"))
    noise = np.random.default_rng(0).random((50, len(edges))) * 1e-6
    hits = wanted[np.argsort(-values - noise)]
    precision = hits.cumsum(1) / np.arange(1, len(edges) + 1)
    return float((precision * hits).sum(1).mean() / wanted.sum())


def features(edges: Sequence[Edge]) -> NDArray[np.float64]:
    """In the order of the weights in `edges.py`."""
    uses, opening = (np.array([one[key] for one in edges]) for key in ("count", "first_char"))
    rank, ones = 1 + (opening[:, None] > opening).sum(1), np.ones(len(edges))
    logs = np.log([uses, rank, ones * len(edges), 1 + opening / 100])
    return np.stack([ones, logs[0], uses / uses.max(), *logs[1:]], 1)


def fitted_weights(articles: Sequence[Sequence[Edge]]) -> NDArray[np.float64]:
    """A logistic regression, by Newton's method."""
    articles = [[one for one in own if not one["is_credit"]] for own in articles]
    inputs = np.concatenate([features(own) for own in articles if own])
    wanted = np.array([one["is_in_title"] for own in articles for one in own])
    weights = np.zeros(inputs.shape[1])
    for _ in range(20):
        guess = 1 / (1 + np.exp(-inputs @ weights))
        curvature = inputs.T * (guess * (1 - guess)) @ inputs
        weights -= np.linalg.solve(curvature, inputs.T @ (guess - wanted))
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    found = {lang: [*judged(drawn(lang, arguments.split, arguments.data), lang)] for lang in DRAWS}
    found["all"] = [own for articles in found.values() for own in articles]
    for name, articles in found.items():
        scores = (
            f"{column} {statistics.fmean(average_precision(own, column) for own in articles):.3f}"
            for column in ("salience", "count")
        )
        print(f"{name}: the title names an entity of {len(articles)} texts;", ", ".join(scores))
    if arguments.split == "dev":
        print("Fitted weights:", fitted_weights(found["all"]).round(2))


if __name__ == "__main__":
    main()
