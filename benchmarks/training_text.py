"""Writes the files under out/training that the shipped models' configs read.

They hold publishers' text, so they are made from the data folder and never committed.
"""

import argparse
import itertools
import json
import random
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks import generated_links
from benchmarks.labelled_news import LABELS, SPLITS, held_out_ids, read_articles, write_gold
from benchmarks.namesakes import people_names, with_namesakes
from benchmarks.public_data import add_data_option
from newslink.models.core import files
from newslink.models.formats.json_lines import read_json_lines
from newslink.models.kb import Entity, KnowledgeBase, resolve_kb
from newslink.models.kb.entities import EntityRecord, without_qualifier
from newslink.models.text.names import has_han

# For each language: its news, and how many characters of an article to take. Names are densest at
# the start, and many short parts hold more different ones than a few whole articles do.
UNLABELLED = {
    "en": (["cnn-2026", "us-2019-2020"], 1_500),
    "zh": (["zh-feeds-2026", "zh-hongkong-2020", "zh-cctv-2022-2026"], 300),
}
_NAMELESS = re.compile(r"(?<=[a-z]{3}\. )(?:The|It|They|But|This|Some|There) [a-z, ]{30,140}\.")
_LEVEL = re.compile(r"\w{2,}?(?:省|市|县|[^地社小景园]区|镇|乡|街道)(?![场民区内])")
_ENTITIES_TO_DRAW_FROM = 300_000
_KNOWN_ENTITIES = 5_000


def opening(text: str, characters: int) -> str:
    """Cut at the last end of a sentence that fits."""
    part = text[:characters]
    end = max(part.rfind(mark) for mark in (". ", "。", "\n"))
    return part[: end + 1] if end > 0 and len(text) > characters else part


def unlabelled(lang: str, data: Path) -> list[dict[str, Any]]:
    """In random order, so that a config's `limit` takes a fair sample."""
    sources, characters = UNLABELLED[lang]
    held_out = held_out_ids()
    documents = [
        {"id": article_id, "lang": lang, "text": opening(text, characters), "mentions": []}
        for source in sources
        for article_id, text in read_articles(data / f"news/{source}.jsonl.gz").items()
        if article_id not in held_out
    ]
    random.Random(0).shuffle(documents)
    return documents


def written(lang: str) -> Iterable[dict[str, Any]]:
    """The model-written texts, in which a name is [surface|TYPE|answer] or [title|TYPE]."""
    for line in (LABELS / f"{lang}-written.txt").read_text(encoding="utf-8").splitlines():
        text, mentions = "", []
        for plain, marked in re.findall(r"([^\[]+)|\[([^]]+)]", line):
            if marked:
                surface, entity_type, answer = f"{marked}|{marked}".split("|")[:3]
                span = {"start": len(text), "end": len(text) + len(surface), "type": entity_type}
                mentions.append(span | {"entity_id": None if answer == "NIL" else answer})
            text += surface if marked else plain
        if text and not line.startswith("#"):
            yield {"lang": lang, "text": text, "mentions": mentions}


def without_misc(gold: Path) -> Iterable[dict[str, Any]]:
    """The Chinese recognizers have no such type."""
    for _, document in read_json_lines(gold):
        assert isinstance(document, dict)
        yield document | {"mentions": [m for m in document["mentions"] if m["type"] != "MISC"]}


def with_address_levels(gold: Path, places: set[str]) -> Iterable[dict[str, Any]]:
    """BosonNLP labels 上海市普陀区 as one place, where a graph needs each level."""

    def levels(address: str) -> list[str]:
        for cut in range(len(address) - 2, 1, -1) if address not in places else ():
            first, rest = address[:cut], address[cut:]
            is_level = first in places or (_LEVEL.fullmatch(first) and len(first) <= 4)
            if is_level and (rest in places or _LEVEL.match(rest) or _LEVEL.fullmatch(first)):
                return [first, *levels(rest)]
        return [address]

    for _, document in read_json_lines(gold):
        assert isinstance(document, dict)
        mentions = []
        for mention in document["mentions"]:
            start, surface = mention["start"], document["text"][mention["start"] : mention["end"]]
            for level in levels(surface) if mention["type"] == "LOC" else [surface]:
                mentions.append(mention | {"start": start, "end": (start := start + len(level))})
        yield document | {"mentions": mentions}


def usual_names(entity: EntityRecord) -> list[str]:
    """Its aliases, without the rare and the misspelled."""
    most = max((alias.count or 0 for alias in entity.aliases), default=0)
    return [alias.text for alias in entity.aliases if (alias.count or 0) >= most / 4]


def known_names(lang: str, entities: Iterable[EntityRecord]) -> Iterable[dict[str, Any]]:
    """Today's best-known names, one to a document, for a recognizer's `names_from`."""
    described = (one for one in entities if one.type in ("PER", "ORG", "LOC") and one.description)
    for entity in sorted(described, key=lambda one: -(one.popularity or 0))[:_KNOWN_ENTITIES]:
        aliases = usual_names(entity)
        if lang == "zh":
            names = [alias for alias in aliases if has_han(alias) and len(alias) > 1]
        else:
            # A place's aliases include its adjectives, which are not of its type.
            names = [without_qualifier(entity.name), *(aliases if entity.type == "ORG" else ())]
            names = [name for name in names if not has_han(name) and "," not in name]
        for name in names:
            mention = {"start": 0, "end": len(name), "type": entity.type}
            yield {"lang": lang, "text": name, "mentions": [mention]}


def write_generated(data: Path, output: Path) -> None:
    articles = [document["text"] for document in unlabelled("en", data)]
    filler = [sentence for text in articles for sentence in _NAMELESS.findall(text)]
    with KnowledgeBase.open(resolve_kb(None)) as kb:
        known = list(itertools.islice(kb.records(), _ENTITIES_TO_DRAW_FROM))
        people = [record for record in kb.records() if record.type == "PER"]
        names = {lang: people_names(people, lang) for lang in UNLABELLED}
    places, famous = generated_links.towns(known, filler, 2_500), generated_links.people(known, 700)
    _write(output / "en-generated-world.jsonl", itertools.chain(places, famous))
    for lang in UNLABELLED:
        _write(output / f"{lang}-known-names.jsonl", known_names(lang, known))
    places = {a.text for one in known if one.type == "LOC" for a in one.aliases if has_han(a.text)}
    for split in ("train", "dev"):
        boson = with_address_levels(data / f"ner/boson-{split}.jsonl.gz", places)
        _write(output / f"boson-{split}.jsonl", boson)
    for name in SPLITS:
        documents = (document for _, document in read_json_lines(output / f"{name}-train.jsonl"))
        _write(output / f"{name}-namesakes.jsonl", with_namesakes(documents, names[name[:2]]))
    described = (Entity(**row) for _, row in read_json_lines(data / "kb/people.jsonl.gz"))
    _write(output / "en-generated-people.jsonl", generated_links.people(described, 2_500))


def _write(path: Path, documents: Iterable[dict[str, Any]]) -> None:
    lines = (json.dumps(document, ensure_ascii=False) + "\n" for document in documents)
    files.write(path, "".join(lines).encode(), durable=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--output", type=Path, default=Path("out/training"))
    arguments = parser.parse_args()
    data, output = arguments.data, arguments.output
    for name, split in itertools.product(SPLITS, ("train", "dev")):
        write_gold(name, split, data, output / f"{name}-{split}.jsonl")
    for lang in UNLABELLED:
        _write(output / f"{lang}-written.jsonl", written(lang))
        _write(output / f"{lang}-unlabelled.jsonl", unlabelled(lang, data))
    for name in ("news-train", "news-dev", "written"):
        _write(output / f"zh-{name}-names.jsonl", without_misc(output / f"zh-{name}.jsonl"))
    write_generated(data, output)


if __name__ == "__main__":
    main()
