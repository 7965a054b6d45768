"""Commits made-up articles with their mentions, for benchmarks of what reads an output folder."""

import random
import string
from collections.abc import Iterable

from newslink.models.core.records import AnnotatedDocument, Candidate, Document, Mention
from newslink.transforms.sinks.rows import RowContext, to_table
from newslink.transforms.sources.units import SourceRange
from newslink.transforms.store.folder import OutputFolder

SOURCE = "kafka:news/0"
WORDS_AN_ARTICLE = 600
_rng = random.Random(0)
_WORDS = [
    "".join(_rng.choices(string.ascii_lowercase, k=_rng.randint(2, 9))) for _ in range(20_000)
]


def made_up(position: int, ending: str = "", n_mentions: int = 20) -> AnnotatedDocument:
    """About 4,000 characters, which begin with the names."""
    rng = random.Random(position)
    names = [word.title() for word in rng.choices(_WORDS[:2000], k=n_mentions)]
    text = " ".join([*names, *rng.choices(_WORDS, k=WORDS_AN_ARTICLE), ending])
    mentions, start = [], 0
    for name in names:
        mentions.append(
            Mention(
                field="text",
                start_char=start,
                end_char=start + len(name),
                surface=name,
                entity_type="ORG",
                ner_score=0.9,
                entity_id=name,
                entity_name=name,
                link_score=0.9,
                candidates=(Candidate(name, 0.9),),
            )
        )
        start += len(name) + 1
    document = Document(
        doc_id=str(position), text=text, lang="en", source=SOURCE, position=position
    )
    versions = {"model_version": "made-up", "kb_version": "made-up"}
    return AnnotatedDocument(
        document=document, lang="en", mentions=tuple(mentions), n_chunks=1, **versions
    )


def commit(folder: OutputFolder, articles: Iterable[AnnotatedDocument]) -> None:
    attempt = folder.begin()
    context = RowContext(processed_at=attempt.processed_at, commit_seq=attempt.commit_seq)
    results = [(article, context) for article in articles]
    for table in ("mentions", "documents"):
        attempt.add_rows(table, [to_table(results, table)])
    first, last = (results[index][0].document.position for index in (0, -1))
    folder.commit(attempt, ranges=[SourceRange(SOURCE, first, last + 1)])
