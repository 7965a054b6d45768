"""spaCy's English pipelines beside newslink on worldwide-test: speed, and F1 of the names.

Only people, organizations and places count. spaCy comes from conda-forge, and runs NER alone.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.public_data import add_data_option
from benchmarks.speed import measure, timed_run, write_articles
from newslink.models.core.bucket_cache import cache_root
from newslink.models.formats.gold import GoldDocument, read_gold

MODELS = ("en_core_web_sm", "en_core_web_trf")
# This spaCy imports click without asking for it, and its transformer fails with a later srsly.
_PACKAGES = ("spacy=3.8.11", "click", "srsly=2.5.1", "pytorch-cpu")
_TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC", "PER": "PER"}
_SPACY = """
import json, sys, time, spacy
nlp = spacy.load(sys.argv[1], exclude=["tagger", "parser", "attribute_ruler", "lemmatizer"])
nlp.select_pipes(enable=["transformer", "ner"])
texts = [json.loads(line)["text"] for line in open(sys.argv[2])]
nlp("Warm up in Paris.")
began = time.perf_counter()
docs = list(nlp.pipe(texts, batch_size=8))
seconds = time.perf_counter() - began
names = [(n, e.start_char, e.end_char, e.label_) for n, doc in enumerate(docs) for e in doc.ents]
print(json.dumps([seconds, names]))
"""
Found = tuple[int, int, int, str]


def spacy_python() -> Path:
    prefix = cache_root() / "spacy"
    if not prefix.exists():
        packages = [*_PACKAGES, *(f"spacy-model-{model}" for model in MODELS)]
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", str(prefix), *packages], check=True)
    return prefix / "bin/python"


def f1(found: Iterable[Found], gold: Sequence[GoldDocument]) -> float:
    """spaCy learnt to put "the" and "'s" inside a name, so both are cut off."""

    def normal(names: Iterable[Found]) -> set[Found]:
        kept = set()
        for number, start, end, its_type in names:
            name = gold[number].text[start:end]
            start += 4 * name.lower().startswith("the ")
            end -= 2 * name.endswith(("'s", "’s"))
            if its_type in _TYPES:
                kept.add((number, start, end, _TYPES[its_type]))
        return kept

    ours = normal(found)
    right = normal((n, m.start, m.end, m.type) for n, one in enumerate(gold) for m in one.mentions)
    return 200 * len(ours & right) / (len(ours) + len(right))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    gold = read_gold(parser.parse_args().data / "ner/worldwide-test.jsonl.gz")

    def report(label: str, found: Iterable[Found], seconds: float, peak: float) -> None:
        rate = len(gold) / seconds
        print(f"  {label:<16} F1 {f1(found, gold):.1f}  {rate:5.1f} articles/s  peak {peak:.2f} GB")

    with tempfile.TemporaryDirectory() as scratch:
        path = write_articles(Path(scratch, "articles.jsonl"), (one.text for one in gold))
        seconds, peak = timed_run(path)
        rows = pq.read_table(path.with_name("out") / "mentions").to_pylist()
        ours = [
            (int(m["doc_id"][1:]), m["start_char"], m["end_char"], m["entity_type"]) for m in rows
        ]
        report("newslink", ours, seconds["work"], peak)
        for model in MODELS:
            printed, _, peak = measure(spacy_python(), "-c", _SPACY, model, path)
            spent, names = json.loads(printed)
            report(model, names, spent, peak)


if __name__ == "__main__":
    main()
