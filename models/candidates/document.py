"""A document's names with their candidates, whole and chunk by chunk."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field

from newslink.models.candidates.cues import mark_cues
from newslink.models.candidates.finder import ArticleNames, CandidateFinder, Candidates
from newslink.models.candidates.regions import NamedRegion, named_regions
from newslink.models.candidates.short_forms import longer_names
from newslink.models.languages import Cues
from newslink.models.spans.names import Name
from newslink.models.text.chunks import ChunkedText, TokenChunk


@dataclass(frozen=True)
class DocumentNames:
    # In the order of the text.
    names: list[Name]
    # By a name's key: the keys of the document's longer names that it may be short for.
    longer: dict[str, list[str]]
    # By a name's key.
    candidates: dict[str, Candidates]
    # By a name's index.
    regions: dict[int, NamedRegion] = field(default_factory=dict)

    @property
    def by_name(self) -> list[Candidates]:
        return [self.candidates[name.key] for name in self.names]


def with_candidates(
    documents: Sequence[tuple[ChunkedText, Sequence[Name], Cues]], finder: CandidateFinder
) -> list[DocumentNames]:
    regions = [named_regions(text.text, names, cues) for text, names, cues in documents]
    articles = []
    for (text, names, _), own in zip(documents, regions, strict=True):
        names = list(names)
        by_key: dict[str, tuple[str, ...]] = {}
        for index, region in own.items():
            key = names[index].key
            by_key[key] = tuple(dict.fromkeys([*by_key.get(key, ()), region.key]))
            # After a place, "Ala." is looked up as Alabama.
            if region.mention is not None and names[index].entity_type == "LOC":
                names[region.mention] = names[region.mention]._replace(key=region.key)
        longer = longer_names(name.key for name in names)
        articles.append(ArticleNames(names, longer, text.words.texts, by_key))
    found = [
        DocumentNames(article.names, article.longer, candidates, own)
        for article, candidates, own in zip(articles, finder.find(articles), regions, strict=True)
    ]
    for (text, _, cues), one in zip(documents, found, strict=True):
        mark_cues(text.text, one.names, cues, one.candidates)
    return found


@dataclass(frozen=True)
class ChunkMentions:
    """The ranker's input: a chunk, the names that start in its core, and their candidates."""

    chunk: TokenChunk
    names: Sequence[Name]
    candidates: Sequence[Candidates]


def mentions_by_chunk(text: ChunkedText, document: DocumentNames) -> list[ChunkMentions]:
    """One for each chunk that has names. Together they hold every name once, in order."""
    names, candidates = document.names, document.candidates
    starts = [name.start_char for name in names]
    cuts = [
        bisect.bisect_left(starts, text.words.starts[chunk.window.core_start])
        for chunk in text.chunks[1:]
    ]
    return [
        ChunkMentions(chunk, names[first:last], [candidates[one.key] for one in names[first:last]])
        for chunk, first, last in zip(text.chunks, [0, *cuts], [*cuts, len(names)], strict=False)
        if first < last
    ]
