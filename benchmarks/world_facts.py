"""How many of the links made on real news lead to an entity with coordinates or a country."""

import argparse
import dataclasses
import random
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from benchmarks.labelled_news import read_articles, read_labels
from benchmarks.public_data import add_data_option
from newslink.models.annotator import Annotator
from newslink.models.kb import KnowledgeBase, resolve_kb
from newslink.models.kb.entities import Entity

_ARTICLES = {
    "en": {"cnn-2026": 300},
    "zh": {"zh-feeds-2026": 80, "zh-hongkong-2020": 40, "zh-cctv-2022-2026": 30},
}
_SHARES = (("LOC", "latitude"), ("LOC", "country"), ("ORG", "country"), ("PER", "country"))


def linked_entities(data: Path, lang: str, skipped: Collection[str]) -> Iterator[Entity]:
    """One for each link, with the mention's type if the KB gives none."""
    with Annotator.load(lang=lang) as annotator, KnowledgeBase.open(resolve_kb(None)) as kb:
        for source, count in _ARTICLES[lang].items():
            articles = read_articles(data / f"news/{source}.jsonl.gz")
            for key in random.Random(0).sample(sorted(articles.keys() - skipped), count):
                for mention in annotator.annotate(articles[key]):
                    if entity := mention.entity_id and kb.get(mention.entity_id):
                        yield dataclasses.replace(entity, type=entity.type or mention.entity_type)


def print_shares(lang: str, links: Sequence[Entity]) -> None:
    for entity_type, fact in _SHARES:
        own = [entity for entity in links if entity.type == entity_type]
        known = sum(getattr(entity.facts, fact) is not None for entity in own)
        print(f"{lang} {entity_type} with {fact}: {known / len(own):.1%} of {len(own):,} links")


def print_sample(links: Sequence[Entity], size: int) -> None:
    """Each entity counts once, however often it is linked."""
    facts = {
        f"{entity.wikipedia or entity.name} ({entity.id}): {name} {value}"
        + (f" {entity.facts.longitude}" if name == "latitude" else "")
        for entity in links
        for name, value in entity.facts.known().items()
        if name != "longitude"
    }
    print(*random.Random(0).sample(sorted(facts), size), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=0, help="print this many facts, to be read")
    parser.add_argument("--skip", type=Path, help="a file of the ids of articles to leave out")
    add_data_option(parser)
    arguments = parser.parse_args()
    scored = (read_labels(f"{lang}-news", split) for lang in _ARTICLES for split in ("dev", "test"))
    skipped = {key for rows in scored for row in rows for key in (row["id"], *row["copies"])}
    if arguments.skip:
        skipped |= set(arguments.skip.read_text(encoding="utf-8").split())
    links = {lang: list(linked_entities(arguments.data, lang, skipped)) for lang in _ARTICLES}
    for lang, found in links.items():
        print_shares(lang, found)
    print_sample([entity for found in links.values() for entity in found], arguments.sample)


if __name__ == "__main__":
    main()
