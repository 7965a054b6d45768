"""Switches off each span rule and link rule in turn, and shows what it is worth.

"Changes" counts the mentions of all sets whose span, type or entity is another without the rule.
The other columns are what is lost without it: points of F1 on each dev set, and hard cases.
"""

import argparse
import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.accuracy import SETS, gold_file
from benchmarks.hard_links import faults
from benchmarks.public_data import add_data_option
from newslink.models import Annotator, Document, Mention, Reject
from newslink.models.evaluation.answers import is_partly_linked, read_redirects
from newslink.models.evaluation.scores import Prediction, score_linking, score_recognition
from newslink.models.formats.gold import read_gold
from newslink.models.formats.json_lines import read_json_lines
from newslink.models.resolution.rules import LINK_RULES
from newslink.models.spans.rules import SPAN_RULES

LINKING = ("en-news", "en-worldwide", "aida", "events", "gum", "zh-news")
NER = ("worldwide", "boson")
CASES = ("hard-links", "setting-links")
Found = list[tuple[Mention, ...]]


@dataclass
class Texts:
    """Keeps the networks' results, so that only what a rule changes is ranked again."""

    annotator: Annotator
    documents: Sequence[Document]

    def __post_init__(self) -> None:
        self._recognized = self.annotator.recognize(self.annotator.chunk(self.documents))
        self._ranked = self.annotator.rank(self.annotator.find_candidates(self._recognized))

    def mentions(self, *, has_other_spans: bool) -> Found:
        annotator, ranked = self.annotator, list(self._ranked)
        for index, old in enumerate(ranked if has_other_spans else ()):
            (new,) = annotator.find_candidates([self._recognized[index]])
            if not isinstance(new, Reject) and new.names.names != old.names.names:
                (ranked[index],) = annotator.rank([new])
        return [getattr(one, "mentions", ()) for one in annotator.decide(ranked)]


class Sets:
    def __init__(self, annotator: Annotator, data: Path) -> None:
        self._kb, self._redirects = (
            annotator.kb,
            read_redirects(data / "kb/wiki-redirects.jsonl.gz"),
        )
        with tempfile.TemporaryDirectory() as scratch:
            self._gold = {
                name: read_gold(gold_file(SETS[name].gold, "dev", data, Path(scratch)))
                for name in (*LINKING, *NER)
            }
        self._cases = {
            name: [case for _, case in read_json_lines(data.with_name(f"{name}.jsonl"))]
            for name in CASES
        }
        texts = {name: [(d.text, d.lang) for d in gold] for name, gold in self._gold.items()}
        texts |= {name: [(c["text"], None) for c in cases] for name, cases in self._cases.items()}
        self.texts = {
            name: Texts(annotator, [Document(doc_id="", text=t, lang=lang) for t, lang in own])
            for name, own in texts.items()
        }

    def score(self, name: str, found: Found) -> float:
        if name in CASES:
            return sum(not faults(*pair) for pair in zip(self._cases[name], found, strict=True))
        gold, predicted = self._gold[name], [list(map(_prediction, own)) for own in found]
        if name in NER:
            return 100 * score_recognition(gold, predicted)["f1"]
        partial = SETS[name].partial or is_partly_linked(gold)
        options = {"partial": partial, "by_title": True, "redirects": self._redirects}
        return 100 * score_linking(gold, predicted, self._kb, **options)["f1"]


def _prediction(mention: Mention) -> Prediction:
    return Prediction(*(getattr(mention, field) for field in Prediction._fields))


def _changes(before: Found, after: Found) -> int:
    changes = 0
    for pair in zip(before, after, strict=True):
        old, new = ({_prediction(one)[:4] for one in own} for own in pair)
        changes += max(len(old - new), len(new - old))
    return changes


@contextlib.contextmanager
def switched_off(rule: Any, rules: list[Any]) -> Iterator[None]:
    place = rules.index(rule)
    del rules[place]
    yield
    rules.insert(place, rule)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    sets = Sets(Annotator(), parser.parse_args().data)
    whole = {name: texts.mentions(has_other_spans=False) for name, texts in sets.texts.items()}
    scores = {name: sets.score(name, found) for name, found in whole.items()}
    print("| Rule | Changes |", *(f"{name} |" for name in scores))
    print("|---" * (len(scores) + 2) + "|")
    print("| with all rules | |", *(f"{round(score, 1):g} |" for score in scores.values()))
    for rules in (SPAN_RULES, LINK_RULES):
        for rule in list(rules):
            changes, losses = 0, []
            for name, texts in sets.texts.items():
                with switched_off(rule, rules):
                    found = texts.mentions(has_other_spans=rules is SPAN_RULES)
                changes += (changed := _changes(whole[name], found))
                losses.append(round(scores[name] - sets.score(name, found), 2) if changed else 0)
            cells = (f"{loss:+g} |" if loss else "|" for loss in losses)
            print(f"| `{rule.__name__}` | {changes} |", *cells, flush=True)


if __name__ == "__main__":
    main()
