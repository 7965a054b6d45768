"""Labels natural text with a trained recognizer, for a smaller or later one to learn from."""

import json
from collections.abc import Sequence
from pathlib import Path

from newslink.models.core import files
from newslink.models.core.options import Device
from newslink.models.core.records import stable_id
from newslink.models.kb.locations import cache_folder
from newslink.models.ner.recognizer import Passage
from newslink.models.registry.model_folder import read_card
from newslink.models.registry.networks import load_recognizer
from newslink.models.runtime.device import Runtime
from newslink.models.text.windows import WordSpan
from newslink.models.training.labelled import LabelledWords
from newslink.models.training.ner.augment import NamePool, trim_compounds


def names_by(
    teacher: Path, passages: Sequence[Passage], runtime: Runtime, head: str | None = None
) -> list[list[WordSpan]]:
    """The teacher's names, cached on disk so that resumed runs and all students get the same."""
    key = stable_id(read_card(teacher, "ner").digest + (head or ""), json.dumps(passages))
    path = cache_folder().with_name("labels") / f"{key}.json"
    if not path.exists():
        device: Device = "cpu" if runtime.device.type == "cpu" else "cuda"
        recognizer = load_recognizer(teacher, Runtime.choose(device, "auto"))
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write(path, json.dumps(recognizer.find(passages, head)).encode(), durable=True)
    return [[WordSpan(*span) for span in spans] for spans in json.loads(path.read_bytes())]


def teach(
    teacher: Path, head: str | None, documents: Sequence[LabelledWords], runtime: Runtime
) -> None:
    """Labels the documents with the teacher's names, whose borders their own links correct."""
    found = names_by(teacher, [(one.texts, one.gaps) for one in documents], runtime, head)
    for document, names in zip(documents, found, strict=True):
        document.spans = _correct(names, document.spans, document.texts)
    pool = NamePool(documents)
    for document in documents:
        trim_compounds(document, pool)


def _correct(names: list[WordSpan], links: list[WordSpan], texts: list[str]) -> list[WordSpan]:
    """Prefers a link's borders if it covers the same capitalized words as the teacher's names.

    So a link "Bank of England" joins the names "Bank" and "England", while a link "Polish
    president", which ends in lower case, changes nothing.
    """

    def capitals(spans: list[WordSpan]) -> set[int]:
        return {i for span in spans for i in range(span.start, span.end) if texts[i][0].isupper()}

    def overlapping(span: WordSpan, others: list[WordSpan]) -> list[WordSpan]:
        return [other for other in others if other.start < span.end and span.start < other.end]

    named, linked = capitals(names), capitals(links)
    corrected = []
    for link in links:
        rivals = overlapping(link, names)
        name_like = not texts[link.start].islower() and not texts[link.end - 1].islower()
        if rivals and name_like and capitals([link]) <= named and capitals(rivals) <= linked:
            longest = max(rivals, key=lambda rival: rival.end - rival.start)
            corrected.append(link._replace(entity_type=longest.entity_type))
    return sorted(corrected + [name for name in names if not overlapping(name, corrected)])
