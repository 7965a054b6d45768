"""Turns gold links into training examples like the chunks that the linker meets in use."""

import functools
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from newslink.models.candidates.document import (
    ChunkMentions,
    DocumentNames,
    mentions_by_chunk,
    with_candidates,
)
from newslink.models.candidates.finder import CandidateFinder, Candidates
from newslink.models.candidates.setting import COUNTRY_KINDS
from newslink.models.core.records import stable_id
from newslink.models.core.settings import Settings
from newslink.models.evaluation.answers import AnswerKey, is_partly_linked, read_redirects
from newslink.models.formats.gold import GoldDocument, GoldMention, read_gold
from newslink.models.kb import AliasMatch, Entity, KnowledgeBase, build_kb
from newslink.models.kb.entities import without_qualifier
from newslink.models.kb.locations import (
    SHIPPED_KBS,
    STARTER,
    cache_folder,
    file_digest,
    source_path,
)
from newslink.models.kb.versions import FORMAT, is_kb
from newslink.models.languages import Cues, profiles
from newslink.models.ranking.inputs import LinkerInput, linker_input
from newslink.models.registry.selection import SHIPPED
from newslink.models.runtime.device import Runtime
from newslink.models.spans.context import SpanContext
from newslink.models.spans.known_names import Lookup
from newslink.models.spans.names import names_of
from newslink.models.spans.rules import apply_span_rules
from newslink.models.text.borders import trim_spans
from newslink.models.text.chunks import ChunkedText, Chunker
from newslink.models.text.language import language_of
from newslink.models.text.names import name_key
from newslink.models.text.windows import WordSpan
from newslink.models.training.fine_tuning import model_folder
from newslink.models.training.labelled import aligned_mentions
from newslink.models.training.linking.translation import with_chinese_names
from newslink.models.training.ner.teacher import names_by
from newslink.models.training.recipes import locate

# Answers that are not entity ids: the KB has no such entity; the gold file does not say; or the
# recognizer's span is not a gold one.
NIL, UNLABELLED, WRONG_SPAN = "\0nil", "\0unlabelled", "\0wrong span"


class LinkData(Settings):
    path: str
    # A shipped KB, an entity file or a built KB; and the gold files whose counts are added to it.
    kb: str = STARTER
    counts: tuple[str, ...] = ()
    # A file of Wikipedia's redirects, for answers that the KB has under another title.
    redirects: str | None = None
    # Only the file's first documents.
    limit: PositiveInt | None = None
    # Whether the file leaves names out. By default it does if it has no types and no NILs.
    partial: bool | None = None
    # A recognizer for this file, in place of the config's own.
    recognizer: str | None = None
    # For a dev set: how much it counts in calibration, beside the others.
    weight: NonNegativeFloat = 1.0


class LinkTrainingData(LinkData):
    # The share of chunks drawn each epoch.
    share: PositiveFloat = 1.0
    # How often to hide an answer that no other document has. A KB built around a training set
    # holds every answer, so without this the linker would seldom meet a name that the KB lacks.
    hide_rare_answers: float = 0.05
    # If set, names are rewritten in Chinese, with aliases from `kb` and from this further KB.
    chinese_names_from: str | None = None


@dataclass(frozen=True)
class Example:
    text: ChunkedText
    mentions: ChunkMentions
    arrays: LinkerInput
    answers: list[str]
    # Whether every name is labelled, as the span heads need.
    complete: bool


@dataclass(frozen=True)
class LabelledNames:
    """A whole document, whose chunks are the next few examples."""

    text: str
    lang: str
    cues: Cues
    names: DocumentNames
    answers: list[str]


@dataclass(frozen=True)
class LinkSet:
    examples: list[Example]
    documents: list[LabelledNames]
    links_in_kb: int


def read_links(
    source: LinkData, data: Path, chunker: Chunker, recognizer: str | None, runtime: Runtime
) -> LinkSet:
    """The examples in one gold file.

    A training set has its gold spans, and the recognizer's other names as unlabelled context.
    A dev set has the recognizer's spans alone, as in use, or the gold ones if there is none.
    """
    documents = read_gold(locate(source.path, data))[: source.limit]
    named_recognizer = source.recognizer or recognizer
    tagger = model_folder(named_recognizer) if named_recognizer else None
    complete = not (is_partly_linked(documents) if source.partial is None else source.partial)
    training = isinstance(source, LinkTrainingData)
    texts = [chunker.split(document.text) for document in documents]
    found: list[list[WordSpan]] = [[] for _ in texts]
    is_typed = all(mention.type for document in documents for mention in document.mentions)
    if tagger and not (training and complete and is_typed):
        passages = [(text.words.texts, text.words.gaps) for text in texts]
        found = names_by(tagger, passages, runtime)
    kb = _CachedKb(_open_kb(source.kb, source.counts, data))
    rows = list(zip(documents, texts, found, strict=True))
    if isinstance(source, LinkTrainingData) and source.chinese_names_from:
        kbs, rng = [kb.whole, _open_kb(source.chinese_names_from, (), data)], random.Random(0)
        documents = [with_chinese_names(row[0], _typed_mentions(*row), kbs, rng) for row in rows]
        rows = [(document, chunker.split(document.text), []) for document in documents]
    key = AnswerKey(
        kb.whole, read_redirects(locate(source.redirects, data)) if source.redirects else None
    )
    shared_finder = CandidateFinder(kb)
    examples, whole, links = [], [], 0
    for document, text, names in rows:
        profile = profiles().get(lang := language_of(document.text, document.lang))
        # The span rules apply to the shipped recognizers alone.
        if profile and tagger and tagger.resolve().is_relative_to(SHIPPED.resolve()):
            context = SpanContext(text.text, text.words, profile, shared_finder.known)
            names = apply_span_rules(context, trim_spans(text.words, names))
        aligned = dict(aligned_mentions(document, text.words))
        gold = {span: _answer(one, key, kb if training else None) for span, one in aligned.items()}
        links += sum(answer not in (NIL, UNLABELLED) for answer in gold.values())
        labelled = dict(
            _training_answers(gold, names) if training else _dev_answers(gold, names, complete)
        )
        labelled = labelled if tagger or training else gold
        counted = source.path in source.counts
        finder = CandidateFinder(_HeldOut(kb, document)) if counted else shared_finder
        spans = sorted(labelled, key=lambda span: span.start)
        cues = profile.cues if profile else Cues()
        (named,) = with_candidates([(text, names_of(text, spans), cues)], finder)
        own = [labelled[span] for span in spans]
        if training:
            titles = {span[:2]: m.entity_id for span, m in aligned.items()}
            for index, (span, offered) in enumerate(zip(spans, named.by_name, strict=True)):
                if _is_doubtful(span, titles.get(span[:2]), own[index], offered, complete):
                    own[index] = UNLABELLED
        whole.append(LabelledNames(text.text, lang, cues, named, own))
        answers = iter(whole[-1].answers)
        for mentions in mentions_by_chunk(text, named):
            of_chunk = [next(answers) for _ in mentions.names]
            examples.append(Example(text, mentions, linker_input(mentions), of_chunk, complete))
    return LinkSet(examples, whole, links)


def _answer(mention: GoldMention, key: AnswerKey, kb: Lookup | None) -> str:
    if mention.entity_id is None:
        return NIL if mention.has_link_label else UNLABELLED
    if found := key.entity_id(mention.entity_id):
        return found
    # The KB lacks this title. If it has it as an alias, the entity may just have been renamed, so
    # the mention is not taught as NIL.
    return UNLABELLED if kb and kb.matches(name_key(mention.entity_id), 1) else NIL


def _is_doubtful(
    span: WordSpan, title: str | None, answer: str, offered: Candidates, complete: bool
) -> bool:
    """Whether a link that no candidate matches would be wrongly taught as NIL.

    The KB may have the thing under a title with another qualifier, or under none. And hypertext
    often leads from a country's name to its people, its army or its history.
    """
    entities = offered.entities
    if not title or span.entity_type == "PER" or any(one.id == answer for one in entities):
        return False
    if not complete and entities and entities[0].facts.kind in COUNTRY_KINDS:
        return True
    bare = _bare_title(title)
    alike = [one for one in entities if _bare_title(one.name) == bare]
    is_unqualified = bare == name_key(title)
    return answer == NIL and any(not one.wikipedia or is_unqualified for one in alike)


def _bare_title(title: str) -> str:
    return name_key(without_qualifier(title).partition(", ")[0])


def _typed(spans: Iterable[WordSpan], names: list[WordSpan]) -> list[WordSpan]:
    """Gives each untyped span the type of the recognizer's name at its last word."""
    type_at = {word: name.entity_type for name in names for word in range(name.start, name.end)}
    return [one._replace(entity_type=one.entity_type or type_at.get(one.end - 1)) for one in spans]


def _typed_mentions(
    document: GoldDocument, text: ChunkedText, names: list[WordSpan]
) -> list[GoldMention]:
    aligned = dict(aligned_mentions(document, text.words))
    typed = zip(_typed(aligned, names), aligned.values(), strict=True)
    return [mention.model_copy(update={"type": span.entity_type}) for span, mention in typed]


def _training_answers(
    gold: dict[WordSpan, str], names: list[WordSpan]
) -> Iterator[tuple[WordSpan, str]]:
    taken = {word for span in gold for word in range(span.start, span.end)}
    yield from zip(_typed(gold, names), gold.values(), strict=True)
    yield from ((n, UNLABELLED) for n in names if taken.isdisjoint(range(n.start, n.end)))


def _dev_answers(
    gold: dict[WordSpan, str], names: list[WordSpan], complete: bool
) -> Iterator[tuple[WordSpan, str]]:
    answers = {span[:2]: answer for span, answer in gold.items()}
    taken = {word for span in gold for word in range(span.start, span.end)}
    for name in names:
        judged = complete or not taken.isdisjoint(range(name.start, name.end))
        yield name, answers.get(name[:2], WRONG_SPAN if judged else UNLABELLED)


def _open_kb(kb: str, counted: Sequence[str], data: Path) -> KnowledgeBase:
    entities = source_path(kb if kb in SHIPPED_KBS else locate(kb, data))
    if entities.is_dir() and not counted:
        return KnowledgeBase.open(entities)
    counts = [locate(path, data) for path in counted]
    content = KnowledgeBase.open(entities).version if entities.is_dir() else file_digest(entities)
    built = cache_folder() / f"training-{FORMAT}-{stable_id(content, *map(file_digest, counts))}"
    if not is_kb(built):
        build_kb([entities], built, counts=counts)
    return KnowledgeBase.open(built)


class _CachedKb:
    def __init__(self, whole: KnowledgeBase) -> None:
        self.whole = whole
        self.rank_of = whole.rank_of
        self._matches = functools.lru_cache(100_000)(whole.matches)
        self._containing = functools.lru_cache(100_000)(whole.containing)

    def matches(self, key: str, limit: int = 30) -> list[AliasMatch]:
        return self._matches(key, limit)

    def containing(self, key: str, limit: int = 30) -> list[Entity]:
        return self._containing(key, limit)


class _HeldOut:
    """The KB as it would be had one document's own links not been counted."""

    def __init__(self, kb: _CachedKb, document: GoldDocument) -> None:
        self._kb = kb
        self.rank_of = kb.rank_of
        self._aliases = Counter(
            (name_key(document.text[mention.start : mention.end]), mention.entity_id)
            for mention in document.mentions
        )
        self._entities = Counter(mention.entity_id for mention in document.mentions)

    def matches(self, key: str, limit: int = 30) -> list[AliasMatch]:
        kept = []
        for match in self._kb.matches(key, limit):
            gold_count = max(0, match.gold_count - self._aliases[key, match.entity.id])
            if gold_count or match.listed:
                kept.append(
                    match._replace(
                        entity=self._without_own_links(match.entity), gold_count=gold_count
                    )
                )
        return sorted(
            kept, key=lambda m: (-m.gold_count, -(m.count or 0), -(m.entity.popularity or 0))
        )

    def containing(self, key: str, limit: int = 30) -> list[Entity]:
        return [self._without_own_links(entity) for entity in self._kb.containing(key, limit)]

    def _without_own_links(self, entity: Entity) -> Entity:
        own = self._entities.get(entity.id)
        return replace(entity, gold_count=max(0, entity.gold_count - own)) if own else entity
