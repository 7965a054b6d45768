"""Rewrites labelled text in the forms that real news takes and that the public sets lack."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterable

from newslink.models.core.settings import Settings
from newslink.models.text.windows import WordSpan
from newslink.models.text.words import Break, Gap, break_before
from newslink.models.training.labelled import LabelledWords

_HUG_LEFT = frozenset(",.;:!?)%")
_HUG_RIGHT = frozenset("($")
_LIST_MARKS = frozenset("、和与與")
_CLITICS = frozenset({"s", "S", "re", "ve", "ll", "d", "m"})


class Augmentation(Settings):
    """The share of passages that get each rewrite; for the last three, the share of names."""

    natural_punctuation: float = 0.0
    headlines: float = 0.0
    hard_wrap: float = 0.0
    # One-word organizations written with no capital, as adidas writes itself.
    lower_case_brands: float = 0.0
    swap_names: float = 0.0
    # Names in a Chinese list lose the mark between them, as in headlines.
    run_together: float = 0.0
    # A gold file whose names are swapped in. Without it they come from the same data.
    names_from: str | None = None


class NamePool:
    def __init__(self, documents: Iterable[LabelledWords]) -> None:
        self._types: dict[tuple[str, ...], Counter[str | None]] = defaultdict(Counter)
        names: dict[str | None, dict[tuple[str, ...], list[int]]] = defaultdict(dict)
        for document in documents:
            for span in document.spans:
                texts = tuple(document.texts[span.start : span.end])
                self._types[texts][span.entity_type] += 1
                names[span.entity_type][texts] = document.gaps[span.start + 1 : span.end]
        self.by_type = {kind: list(found.items()) for kind, found in names.items()}

    def usual_type(self, texts: list[str]) -> str | None:
        counts = self._types.get(tuple(texts))
        return counts.most_common(1)[0][0] if counts else None


def augment(
    passage: LabelledWords, rates: Augmentation, names: NamePool, rng: random.Random
) -> None:
    if rng.random() < rates.natural_punctuation:
        _punctuate(passage, rng)
        trim_compounds(passage, names)
    if rates.swap_names:
        _swap_names(passage, rates.swap_names, names, rng)
    if rates.run_together:
        _run_together(passage, rates.run_together, rng)
    if rates.lower_case_brands:
        _lower_brands(passage, rates.lower_case_brands, rng)
    if rng.random() < rates.headlines:
        _make_headline(passage, rng)
    if rng.random() < rates.hard_wrap:
        _wrap(passage, rng)


def _punctuate(passage: LabelledWords, rng: random.Random) -> None:
    """Restores natural spacing to tokenized lines such as "Smith 's , he said ." in CoNLL."""
    texts, gaps = passage.texts, passage.gaps
    quoted = False
    for index, word in enumerate(texts):
        before = texts[index - 1] if index else ""
        after = texts[index + 1 : index + 3]
        if gaps[index] == Gap.LINE:
            quoted = False
            ended = before in '.!?"'
            gaps[index] = rng.choice([Gap.SPACE if ended else Gap.LINE] * 2 + [Gap.PARAGRAPH])
        elif gaps[index] == Gap.SPACE:
            spaced_next = index + 1 == len(texts) or gaps[index + 1] != Gap.NONE
            clitic = word == "'" and (spaced_next or after[0] in _CLITICS)
            hugs = word in _HUG_LEFT or before in _HUG_RIGHT or after == ["'", "t"]
            if clitic or hugs or (quoted and '"' in (word, before)):
                gaps[index] = Gap.NONE
        quoted ^= word == '"'


def trim_compounds(passage: LabelledWords, names: NamePool) -> None:
    """CoNLL labels all of "London-based" and "pro-Moscow"; a graph wants the name alone."""
    texts = passage.texts
    for index, (start, end, entity_type, score) in enumerate(passage.spans):
        if entity_type != "MISC" or end - start < 3:
            continue
        if texts[end - 2] == "-" and texts[end - 1].islower():
            end -= 2
        elif texts[start + 1] == "-" and texts[start].islower():
            start += 2
        else:
            continue
        passage.spans[index] = WordSpan(
            start, end, names.usual_type(texts[start:end]) or "MISC", score
        )


def _swap_names(passage: LabelledWords, rate: float, names: NamePool, rng: random.Random) -> None:
    growth = 0
    for index, (start, end, entity_type, score) in enumerate(passage.spans):
        start, end = start + growth, end + growth
        if rng.random() < rate and entity_type in names.by_type:
            texts, inner_gaps = rng.choice(names.by_type[entity_type])
            passage.texts[start:end] = texts
            passage.gaps[start + 1 : end] = inner_gaps
            growth += len(texts) - (end - start)
            end = start + len(texts)
        passage.spans[index] = WordSpan(start, end, entity_type, score)


def _run_together(passage: LabelledWords, rate: float, rng: random.Random) -> None:
    dropped, last_end = 0, None
    for index, span in enumerate(passage.spans):
        before = span.start - dropped - 1
        is_listed = last_end == before and passage.texts[before] in _LIST_MARKS
        if is_listed and rng.random() < rate:
            del passage.texts[before], passage.gaps[before]
            dropped += 1
        last_end = span.end - dropped
        passage.spans[index] = span._replace(start=span.start - dropped, end=last_end)


def _lower_brands(passage: LabelledWords, rate: float, rng: random.Random) -> None:
    for start, end, entity_type, _ in passage.spans:
        is_brand = entity_type == "ORG" and end == start + 1 and passage.texts[start].istitle()
        if is_brand and rng.random() < rate:
            passage.texts[start] = passage.texts[start].lower()


def _make_headline(passage: LabelledWords, rng: random.Random) -> None:
    """Puts the first sentence in capitals or in title case."""
    texts, gaps = passage.texts, passage.gaps
    ends = (
        i
        for i in range(4, len(texts))
        if gaps[i] == Gap.LINE or break_before(texts, gaps, i) == Break.SENTENCE
    )
    end = next(ends, len(texts))
    if end > 40:
        return
    capitals = all(word.upper() == word for word in texts[:end])
    shout = not capitals and rng.random() < 0.35
    shortest = rng.choice([1, 4])
    for index, word in enumerate(texts[:end]):
        if shout:
            texts[index] = word.upper()
        elif (
            capitals and (len(word) > 3 or not any(s.start <= index < s.end for s in passage.spans))
        ) or (word.islower() and len(word) >= shortest and gaps[index]):
            texts[index] = word.capitalize()
    if all(span.end < end or span.start >= end for span in passage.spans):
        if end < len(texts):
            gaps[end] = Gap.PARAGRAPH
        if texts[end - 1] == "." and end > 1:
            del texts[end - 1], gaps[end - 1]
            passage.spans[:] = [
                span._replace(start=span.start - 1, end=span.end - 1) if span.start >= end else span
                for span in passage.spans
            ]


def _wrap(passage: LabelledWords, rng: random.Random) -> None:
    width = rng.randint(25, 80)
    line = 0
    for index, filled in enumerate(itertools.accumulate(len(word) + 1 for word in passage.texts)):
        if filled - line > width and passage.gaps[index] == Gap.SPACE:
            passage.gaps[index] = Gap.LINE
            line = filled
