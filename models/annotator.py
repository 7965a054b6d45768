"""Annotates documents in this process, in five steps.

    chunk -> recognize -> find_candidates -> rank -> decide
    host     device       host               device  host

Each step gives one result for each item, in order, and passes a `Reject` on untouched. Host steps
load no network and may run in several threads at once; device steps take turns at inference.
"""

import dataclasses
import functools
import itertools
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeVar

from newslink.models.candidates.document import mentions_by_chunk, with_candidates
from newslink.models.candidates.finder import CandidateFinder
from newslink.models.core.errors import UserError
from newslink.models.core.options import ModelOptions
from newslink.models.core.records import (
    AnnotatedDocument,
    Document,
    Mention,
    Reject,
    stable_id,
)
from newslink.models.formats.cut_text import cut_at
from newslink.models.kb import KnowledgeBase, resolve_kb
from newslink.models.kb.knowledge_base import WithoutBlocks
from newslink.models.languages import profiles
from newslink.models.ranking.inputs import linker_input
from newslink.models.registry.loaded import LoadedModels
from newslink.models.registry.selection import finds_names_with_shipped_models, model_version, pin
from newslink.models.resolution.blocks_and_pins import CorrectionFinder
from newslink.models.resolution.calibration import DEFAULT_MIN_LINK_SCORE, Scorer
from newslink.models.resolution.decisions import decide
from newslink.models.resolution.mentions import mentions_of
from newslink.models.resolution.ranked_names import RankedNames
from newslink.models.resolution.rules import apply_link_rules
from newslink.models.runtime.gpu_errors import reported_as_device_errors
from newslink.models.spans.context import SpanContext
from newslink.models.spans.given import GivenSpan, names_at
from newslink.models.spans.names import Name, names_of
from newslink.models.spans.rules import apply_span_rules
from newslink.models.stages import (
    ChunkedDocument,
    DocumentWithCandidates,
    RankedDocument,
    RecognizedDocument,
    SplitDocument,
)
from newslink.models.text.borders import trim_spans
from newslink.models.text.references import unescape
from newslink.models.text.screening import text_and_language
from newslink.models.text.windows import WordSpan, join_spans

Input = TypeVar("Input")
Split = TypeVar("Split", bound=SplitDocument)
Output = TypeVar("Output")


class Annotator:
    """Finds and links names. Each model is loaded when its language first turns up."""

    def __init__(
        self, options: ModelOptions | None = None, *, models: LoadedModels | None = None
    ) -> None:
        """`models` may be those of another annotator, whose options differ only in the KB."""
        options = options or ModelOptions()
        if options.model_version is None:
            options = pin(options)
        elif options.model_version != model_version(options):
            raise UserError("this worker's models differ from those that the job started with")
        self.options = options
        self.models = models or LoadedModels(options)
        if models is None and options.device == "cuda":
            self.models.runtime()  # Reports a missing GPU at once.
        self.model_version = str(options.model_version)
        self.kb = KnowledgeBase.open(resolve_kb(options.kb), options.kb_version)
        self.kb_version = self.kb.version
        self.closed = False
        self._finder = CandidateFinder(WithoutBlocks(self.kb))
        self._corrections = CorrectionFinder(self.kb)

    @classmethod
    def load(cls, **options: Any) -> "Annotator":
        """Takes the fields of `ModelOptions`."""
        return cls(ModelOptions(**options))

    def close(self) -> None:
        """Closes the KB and lets go of the models. The annotator cannot be used afterwards."""
        self.closed = True
        self.kb.close()
        self.models.unload()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def annotate(self, text: str) -> tuple[Mention, ...]:
        """The names in one text, in order. Raises `UserError` if the text cannot be annotated."""
        document = Document(doc_id=stable_id(text), text=text)
        return _only(self.annotate_documents([document])).mentions

    def annotate_documents(
        self, items: Sequence[Document | Reject]
    ) -> list[AnnotatedDocument | Reject]:
        """All five steps."""
        return self.decide(self.rank(self.find_candidates(self.recognize(self.chunk(items)))))

    def link_spans(self, text: str, spans: Iterable[GivenSpan]) -> tuple[Mention, ...]:
        """Links names that the caller has found, and gives their mentions in the same order.

        A span is `(start, end)` or `(start, end, type)`, with offsets as in `text[start:end]`.
        The linker knows the types PER, ORG, LOC and MISC. Spans may not overlap.
        """
        document = Document(doc_id=stable_id(text), text=text)
        split = _only(self._each(functools.partial(self._split, as_written=True), [document]))
        names = names_at(text, spans)
        found = self._with_candidates([split], [sorted(names)], are_given=True)
        by_start = {one.start_char: one for one in _only(self.decide(self.rank(found))).mentions}
        return tuple(by_start[name.start_char] for name in names)

    def chunk(self, items: Sequence[Document | Reject]) -> list[ChunkedDocument | Reject]:
        """Host: decides the language, and cuts the text into each model's tokens and windows."""
        return self._each(self._with_recognizer_inputs, self._each(self._split, items))

    def recognize(
        self, items: Sequence[ChunkedDocument | Reject]
    ) -> list[RecognizedDocument | Reject]:
        """Device: finds the names."""
        return self._by_language(self._recognize, items)

    def find_candidates(
        self, items: Sequence[RecognizedDocument | Reject]
    ) -> list[DocumentWithCandidates | Reject]:
        """Host: applies the span rules, and looks each name up in the KB."""
        return self._by_language(
            lambda _, own: self._with_candidates(own, list(map(self._names, own))), items
        )

    def rank(
        self, items: Sequence[DocumentWithCandidates | Reject]
    ) -> list[RankedDocument | Reject]:
        """Device: gives each candidate a probability."""
        return self._by_language(self._rank, items)

    def decide(self, items: Sequence[RankedDocument | Reject]) -> list[AnnotatedDocument | Reject]:
        """Host: links each name to its best candidate, or gives it a NIL id."""
        return self._each(self._decide, items)

    def _split(self, document: Document, *, as_written: bool = False) -> SplitDocument | Reject:
        screened = text_and_language(document, self.options.lang)
        if isinstance(screened, Reject):
            return screened
        text, lang = screened
        text = text if as_written else unescape(text).text
        return SplitDocument(document, lang, self.models.chunker(lang).split(text))

    def _with_recognizer_inputs(self, item: SplitDocument) -> ChunkedDocument | Reject:
        inputs = []
        if self.options.mentions == "crf":
            pieces = self.models.word_pieces(self.models.tagger(item.lang).folder)
            inputs = pieces.encode_chunks(item.body)
        elif not self.models.linker_config(item.lang).span_heads:
            detail = f"--mentions span needs a linker with span heads for {item.lang}"
            return Reject.of(item.document, "unsupported_language", detail)
        return ChunkedDocument(item.document, item.lang, item.body, inputs)

    def _recognize(self, lang: str, items: list[ChunkedDocument]) -> list[RecognizedDocument]:
        if self.options.mentions == "span":
            linker = self.models.linker(lang)
            with self.models.inference_lock:
                found = linker.find([item.body for item in items])
        else:
            found = self._tag(lang, items)
        return [
            RecognizedDocument(item.document, lang, item.body, trim_spans(item.body.words, spans))
            for item, spans in zip(items, found, strict=True)
        ]

    def _tag(self, lang: str, items: list[ChunkedDocument]) -> list[list[WordSpan]]:
        folder, head = self.models.tagger(lang)
        recognizer = self.models.recognizer(folder)
        passages = [passage for item in items for passage in item.recognizer_inputs]
        with self.models.inference_lock:
            emissions = recognizer.emissions(passages, head)
        by_chunk = iter(recognizer.decode(passages, emissions, head))
        return [join_spans((c.window, next(by_chunk)) for c in item.body.chunks) for item in items]

    def _names(self, item: RecognizedDocument) -> list[Name]:
        spans = item.spans
        if finds_names_with_shipped_models(self.options, item.lang):
            body, profile = item.body, profiles()[item.lang]
            context = SpanContext(body.text, body.words, profile, self._finder.known)
            spans = apply_span_rules(context, spans)
        names, cut = names_of(item.body, spans), cut_at(item.body.text)
        return names if cut is None else [name for name in names if name.end_char <= cut]

    def _with_candidates(
        self, items: Sequence[SplitDocument], names: list[list[Name]], *, are_given: bool = False
    ) -> list[DocumentWithCandidates]:
        cues = profiles()[items[0].lang].cues
        documents = [(item.body, own, cues) for item, own in zip(items, names, strict=True)]
        results = []
        for item, found in zip(items, with_candidates(documents, self._finder), strict=True):
            inputs = list(map(linker_input, mentions_by_chunk(item.body, found)))
            results.append(
                DocumentWithCandidates(
                    item.document, item.lang, item.body, found, self.kb_version, inputs, are_given
                )
            )
        return results

    def _rank(self, lang: str, items: list[DocumentWithCandidates]) -> list[RankedDocument]:
        linker = self.models.linker(lang)
        chunks = [chunk for item in items for chunk in item.linker_inputs]
        with self.models.inference_lock:
            rows = itertools.chain.from_iterable(linker.rank(chunks))
        return [
            RankedDocument(
                item.document,
                lang,
                item.body,
                item.names,
                item.kb_version,
                item.linker_inputs,
                item.spans_are_given,
                [next(rows)[: len(found.entities)] for found in item.names.by_name],
            )
            for item in items
        ]

    def _decide(self, item: RankedDocument) -> AnnotatedDocument:
        threshold = self.options.min_link_score
        scorer = Scorer(
            self.models.linker_config(item.lang).calibration,
            DEFAULT_MIN_LINK_SCORE if threshold is None else threshold,
        )
        body, found, cues = item.body, item.names, profiles()[item.lang].cues
        look_alikes = self.kb.corrections.look_alikes
        ranked = RankedNames(
            body.text, cues, found, item.probabilities, look_alikes, self.kb.is_own
        )
        doc_id = item.document.doc_id
        corrections = self._corrections.find(body, found, doc_id, item.spans_are_given)
        decided = decide(apply_link_rules(ranked), corrections, scorer, doc_id)
        return AnnotatedDocument(
            document=item.document,
            lang=item.lang,
            mentions=mentions_of(item.document, body.text, decided),
            n_chunks=len(item.body.chunks),
            model_version=self.model_version,
            kb_version=item.kb_version,
        )

    def _each(
        self, step: Callable[[Input], Output | Reject], items: Sequence[Input | Reject]
    ) -> list[Output | Reject]:
        self._check_open()
        return [item if isinstance(item, Reject) else step(item) for item in items]

    def _by_language(
        self, step: Callable[[str, list[Split]], list[Output]], items: Sequence[Split | Reject]
    ) -> list[Output | Reject]:
        """Runs a step once for each language, so that its documents share model batches."""
        self._check_open()
        groups: dict[str, list[Split]] = {}
        for item in items:
            if not isinstance(item, Reject):
                groups.setdefault(item.lang, []).append(item)
        with reported_as_device_errors():
            results = {lang: iter(step(lang, group)) for lang, group in groups.items()}
        return [item if isinstance(item, Reject) else next(results[item.lang]) for item in items]

    def _check_open(self) -> None:
        if self.closed:
            raise UserError("this annotator is closed")


def _only(results: Sequence[Output | Reject]) -> Output:
    (result,) = results
    if isinstance(result, Reject):
        raise UserError(result.detail)
    return result


_MAX_SHARED = 2
_shared: dict[ModelOptions, Annotator] = {}
_shared_lock = threading.Lock()


def shared_annotator(options: ModelOptions) -> Annotator:
    """One annotator for all the DoFns of a process. A new KB version keeps the loaded models.

    It looks for its device only in a device step, so a worker with no GPU can run the others.
    """
    with _shared_lock:
        if options in _shared and not _shared[options].closed:
            return _shared[options]
        pinned = options if options.model_version else pin(options)
        models = LoadedModels(pinned)
        for old in list(_shared):
            if dataclasses.replace(options, kb_version=old.kb_version) == old:
                # It is not closed, because another thread may still be using it.
                models = _shared.pop(old).models
        _shared[options] = Annotator(pinned, models=models)
        while len(_shared) > _MAX_SHARED:
            del _shared[next(iter(_shared))]
        return _shared[options]


def use_threads(count: int) -> None:
    """Sets how many threads a network may use in this process."""
    import torch

    if torch.get_num_threads() != count:
        torch.set_num_threads(count)
