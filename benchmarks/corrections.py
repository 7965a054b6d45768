"""Which links change in real articles when names are blocked or pinned, and what pins cost."""

import argparse
import gzip
import itertools
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.public_data import add_data_option
from newslink.models import AnnotatedDocument, Annotator, Document, Mention, ModelOptions, Reject
from newslink.models.candidates.document import DocumentNames
from newslink.models.kb import KnowledgeBase, block_alias, build_kb, pin_alias
from newslink.models.resolution.blocks_and_pins import CorrectionFinder
from newslink.models.stages import RecognizedDocument
from newslink.models.text.names import name_key

NAMES = 20
MANY_PINS = 1000
Links = dict[tuple[str, str, int, int], Mention]


def links_of(annotator: Annotator, kb: Path, items: list[RecognizedDocument]) -> Links:
    on_kb = Annotator(ModelOptions(kb=str(kb)), models=annotator.models)
    linked = on_kb.decide(on_kb.rank(on_kb.find_candidates(items)))
    return {
        (each.document.doc_id, one.field, one.start_char, one.end_char): one
        for each in linked
        if isinstance(each, AnnotatedDocument)
        for one in each.mentions
        if one.entity_id
    }


def show_changes(label: str, before: Links, after: Links, names: list[str]) -> None:
    keys = set(map(name_key, names))
    changed = Counter(
        (before.get(place) or after[place]).surface
        for place in before.keys() | after.keys()
        if len({links[place].entity_id if place in links else "" for links in (before, after)}) > 1
    )
    others = {name: count for name, count in changed.items() if name_key(name) not in keys}
    named = changed.total() - sum(others.values())
    print(f"{label}: {named} links of those names changed, and of other names {others}")


def time_pins(path: Path, items: list[RecognizedDocument]) -> None:
    with KnowledgeBase.open(path) as kb:
        finder, start = CorrectionFinder(kb), time.process_time()
        no_names = DocumentNames([], {}, {})
        found = sum(len(finder.find(item.body, no_names, "", False).pinned) for item in items)
        each = (time.process_time() - start) / len(items) * 1000
        print(f"{len(kb.corrections.pins):,} pins: {each:.3f} ms an article, {found:,} matches")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--articles", type=int, default=30)
    arguments = parser.parse_args()
    with gzip.open(arguments.data / "news/cnn-2026.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = enumerate(map(json.loads, itertools.islice(file, arguments.articles)))
        documents = [Document(doc_id=str(n), text=row["text"], lang="en") for n, row in rows]
    annotator = Annotator.load(kb="starter")
    items = [
        e for e in annotator.recognize(annotator.chunk(documents)) if not isinstance(e, Reject)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        build_kb(["starter"], kb := Path(scratch, "kb"))
        before = links_of(annotator, kb, items)
        print(f"{len(before):,} links in {len(items)} articles")
        time_pins(kb, items)
        # Surnames and acronyms can reach an entity by more ways than full names can.
        short = Counter((m.surface, str(m.entity_id)) for m in before.values())
        pairs = [pair for pair, _ in short.most_common() if " " not in pair[0]][:NAMES]
        names = list(dict.fromkeys(name for name, _ in pairs))

        for name, entity_id in pairs:
            block_alias(kb, entity_id, name)
        after = links_of(annotator, kb, items)
        show_changes(f"{len(pairs)} blocks", before, after, names)
        print("  still linked:", sum((m.surface, m.entity_id) in pairs for m in after.values()))

        for name, entity_id in pairs:
            block_alias(kb, entity_id, name, blocked=False)
        for name in names:
            pin_alias(kb, "Antarctica", name)
        after = links_of(annotator, kb, items)
        show_changes(f"{len(names)} pins", before, after, names)
        missed = (m.surface in names and m.entity_id != "Antarctica" for m in after.values())
        print("  linked elsewhere:", sum(missed))

        with KnowledgeBase.open(kb) as opened:
            famous = sorted({one.name for one in itertools.islice(opened.records(), MANY_PINS)})
        source = Path(scratch, "pins.jsonl")
        source.write_text(json.dumps({"id": "a", "name": "A", "pinned_aliases": famous}))
        build_kb([source], kb)
        time_pins(kb, items)


if __name__ == "__main__":
    main()
