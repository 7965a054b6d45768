"""Precision and recall of the exported roles, on model-labelled sentences of real news.

A role is right if its person, its entity and its words each overlap the label's, and both agree on
whether it is a former one.
"""

import argparse
import functools
import hashlib
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from benchmarks.labelled_news import read_articles, read_labels
from benchmarks.public_data import add_data_option

Span = Sequence[int]


class FoundRole(NamedTuple):
    person: list[Span]
    entity: list[Span]
    role: list[Span]
    is_former: bool


def labelled_sentences(lang: str, split: str, data: Path) -> list[tuple[str, list[FoundRole]]]:
    articles = functools.cache(lambda source: read_articles(data / f"news/{source}.jsonl.gz"))
    sentences = []
    for row in read_labels(f"{lang}-roles", split):
        text = articles(row["source"])[row["id"]][row["start"] :][: row["length"]]
        if hashlib.sha256(text.encode()).hexdigest() != row["sha256"]:
            sys.exit(f"{row['id']} is not the text that was labelled")
        sentences.append((text, [FoundRole(**role) for role in row["roles"]]))
    return sentences


def is_same(found: FoundRole, label: FoundRole) -> bool:
    def overlap(ours: Iterable[Span], theirs: Sequence[Span]) -> bool:
        return any(a[0] < b[1] and b[0] < a[1] for a in ours for b in theirs)

    return all(map(overlap, found[:3], label[:3])) and found.is_former == label.is_former


def export_texts(texts: Sequence[str], lang: str, scratch: Path) -> Path:
    """The folder of their graph, in which the documents are s0, s1 and so on."""
    records = ({"id": f"s{n}", "text": text, "lang": lang} for n, text in enumerate(texts))
    (scratch / "in.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    for command in (
        ["run", scratch / "in.jsonl", "--output", scratch / "out"],
        ["export", scratch / "out", "--format", "parquet", "--output", scratch / "graph"],
    ):
        arguments = [sys.executable, "-m", "newslink.pipeline", *command]
        subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
    return scratch / "graph"


def exported_roles(texts: Sequence[str], lang: str, scratch: Path) -> dict[int, list[FoundRole]]:
    graph = export_texts(texts, lang, scratch)
    edges = pq.read_table(graph / "mentions.parquet").to_pylist()
    by_ends = {(edge["doc_id"], edge["entity_id"]): edge for edge in edges}

    def mentions(role: dict[str, Any], end: str) -> list[Span]:
        edge = by_ends[role["doc_id"], role[end]]
        spans = zip(edge["start_chars"], edge["end_chars"], strict=True)
        return [span for span in spans if role["start_char"] <= span[0] < role["end_char"]]

    found = defaultdict(list)
    for role in pq.read_table(graph / "roles.parquet").to_pylist():
        number = int(role["doc_id"][1:])
        start = texts[number].replace("\xa0", " ").find(role["role"], role["start_char"])
        words: list[Span] = [(start, start + len(role["role"]))]
        ends = mentions(role, "person_id"), mentions(role, "entity_id")
        found[number].append(FoundRole(*ends, words, role["is_former"]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    for lang in ("en", "zh"):
        texts, labels = zip(*labelled_sentences(lang, arguments.split, arguments.data), strict=True)
        with tempfile.TemporaryDirectory() as scratch:
            found = exported_roles(texts, lang, Path(scratch))
        right = [any(is_same(f, one) for one in labels[n]) for n in found for f in found[n]]
        recalled = [
            any(is_same(f, one) for f in found.get(n, ()))
            for n, own in enumerate(labels)
            for one in own
        ]
        print(
            f"{lang}: {len(texts)} sentences; precision {sum(right) / len(right):.1%} of "
            f"{len(right)} roles, recall {sum(recalled) / len(recalled):.1%} of {len(recalled)}"
        )


if __name__ == "__main__":
    main()
