"""Micro-averaged scores for recognition and linking, with errors by cause."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from newslink.models.candidates.finder import ArticleNames, CandidateFinder, Candidates
from newslink.models.candidates.short_forms import longer_names
from newslink.models.evaluation.answers import AnswerKey
from newslink.models.formats.gold import GoldDocument, GoldMention
from newslink.models.kb import Entity, KnowledgeBase
from newslink.models.spans.names import Name
from newslink.models.text.names import name_key

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
CONFIDENT = 0.9
_BANDS = (0.5, 0.7, CONFIDENT, math.inf)
_Answers = Mapping[tuple[int, int], str | None]


class Prediction(NamedTuple):
    start_char: int
    end_char: int
    entity_type: str | None
    entity_id: str | None
    link_score: float | None


class Mistake(NamedTuple):
    document: str
    start: int
    end: int
    name: str
    cause: str
    # A type for the recognizer, and an entity for the linker.
    expected: str | None
    found: str | None


def _mistake(
    document: GoldDocument,
    span: tuple[int, int],
    cause: str,
    expected: str | None,
    found: str | None,
) -> Mistake:
    return Mistake(document.id, *span, document.text[slice(*span)], cause, expected, found)


def _causes(mistakes: Iterable[Mistake]) -> dict[str, int]:
    return dict(Counter(one.cause for one in mistakes).most_common())


def _rates(right: int, predicted: int, gold: int) -> dict[str, Any]:
    return {
        "precision": right / max(1, predicted),
        "recall": right / max(1, gold),
        "f1": 2 * right / max(1, predicted + gold),
        "right": right,
        "predicted": predicted,
        "gold": gold,
    }


def _overlaps(prediction: Prediction, mention: GoldMention) -> bool:
    return prediction.start_char < mention.end and mention.start < prediction.end_char


def score_recognition(
    documents: Sequence[GoldDocument], predictions: Sequence[Sequence[Prediction]]
) -> dict[str, Any]:
    """Span and type must both be exact."""
    right = 0
    mistakes = []
    for document, found in zip(documents, predictions, strict=True):
        types = {(one.start_char, one.end_char): one.entity_type for one in found}
        for mention in document.mentions:
            if (span := (mention.start, mention.end)) not in types:
                cause = "wrong_span" if any(_overlaps(p, mention) for p in found) else "missed"
                mistakes.append(_mistake(document, span, cause, mention.type, None))
            elif types[span] != mention.type:
                mistakes.append(_mistake(document, span, "wrong_type", mention.type, types[span]))
            else:
                right += 1
        for one in found:
            if not any(_overlaps(one, mention) for mention in document.mentions):
                mistakes.append(_mistake(document, one[:2], "spurious", None, one.entity_type))
    gold = sum(len(document.mentions) for document in documents)
    rates = _rates(right, sum(map(len, predictions)), gold)
    return rates | {"errors": {"spurious": 0} | _causes(mistakes), "mistakes": mistakes}


class _Link(NamedTuple):
    score: float
    is_right: bool
    entity_type: str | None


@dataclass
class _LinkTally:
    gold_links: int = 0
    counted: int = 0
    """The gold links that recall is a share of."""
    in_kb: int = 0
    among_candidates: int = 0
    links_on_gold_spans: int = 0
    links: list[_Link] = field(default_factory=list)
    commonest_sense: list[bool] = field(default_factory=list)
    missed: list[Mistake] = field(default_factory=list)
    false: list[Mistake] = field(default_factory=list)


def score_linking(
    documents: Sequence[GoldDocument],
    predictions: Sequence[Sequence[Prediction]],
    kb: KnowledgeBase,
    *,
    partial: bool,
    by_title: bool = False,
    redirects: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Strong-match scores. A gold mention that has no link label counts neither way.

    Args:
        partial: Ignore a prediction that overlaps no gold mention.
        by_title: Compare Wikipedia titles, and count every gold link. Otherwise the scores are
            InKB: ids are compared, and an answer that the KB lacks is NIL.
        redirects: Titles that stand for other titles.
    """
    scorer = _LinkScorer(kb, AnswerKey(kb, redirects), partial=partial, by_title=by_title)
    for document, found in zip(documents, predictions, strict=True):
        scorer.add(document, found)
    tally = scorer.tally
    right = sum(link.is_right for link in tally.links)
    by_threshold = []
    for threshold in THRESHOLDS:
        kept = [link.is_right for link in tally.links if link.score >= threshold]
        share = {"threshold": threshold, "share_of_links": len(kept) / max(1, len(tally.links))}
        by_threshold.append(share | _rates(sum(kept), len(kept), tally.counted))
    senses_right, senses_given = sum(tally.commonest_sense), len(tally.commonest_sense)
    return _rates(right, len(tally.links), tally.counted) | {
        "partial_gold": partial,
        "by_title": by_title,
        "gold_links_in_kb": tally.in_kb / max(1, tally.gold_links),
        "candidate_recall": tally.among_candidates / max(1, tally.counted),
        "recall_of_all_gold_links": right / max(1, tally.gold_links),
        "precision_on_gold_spans": right / max(1, tally.links_on_gold_spans),
        "commonest_sense_f1": _rates(senses_right, senses_given, tally.counted)["f1"],
        "missed_links": _causes(tally.missed),
        "false_links": _causes(tally.false),
        # A wrong entity is both a missed link and a false one.
        "mistakes": [*{one[:3]: one for one in (*tally.false, *tally.missed)}.values()],
        "by_threshold": by_threshold,
        "by_type": {
            kind: _reliability([link for link in tally.links if kind in ("all", link.entity_type)])
            for kind in ("all", "PER", "ORG")
        },
        "confident_links": {
            "all": _confident(tally.links),
            "ORG": _confident([link for link in tally.links if link.entity_type == "ORG"]),
        },
    }


def _reliability(links: Sequence[_Link]) -> dict[str, Any]:
    """The share that is right, in all and in each band of scores beside its mean score."""
    bands = []
    for low, high in itertools.pairwise(_BANDS):
        if own := [link for link in links if low <= link.score < high]:
            mean = round(statistics.fmean(link.score for link in own), 3)
            right = statistics.fmean(link.is_right for link in own)
            bands.append({"from": low, "links": len(own), "mean_score": mean, "precision": right})
    return {"precision": sum(link.is_right for link in links) / max(1, len(links)), "bands": bands}


def _confident(links: Sequence[_Link]) -> dict[str, float]:
    kept = [link.is_right for link in links if link.score >= CONFIDENT]
    return {
        "threshold": CONFIDENT,
        "links": len(kept),
        "share_of_links": len(kept) / max(1, len(links)),
        "precision": sum(kept) / max(1, len(kept)),
    }


class _LinkScorer:
    """Answers and links are both put as titles, or both as the KB's ids, and then compared."""

    def __init__(self, kb: KnowledgeBase, key: AnswerKey, *, partial: bool, by_title: bool) -> None:
        self._kb, self._key, self._finder = kb, key, CandidateFinder(kb)
        self._partial, self._by_title = partial, by_title
        self.tally = _LinkTally()

    def add(self, document: GoldDocument, found: Sequence[Prediction]) -> None:
        labelled = [one for one in document.mentions if one.has_link_label]
        answer_of = self._key.title if self._by_title else self._key.entity_id
        answers = {
            (one.start, one.end): answer_of(one.entity_id) if one.entity_id else None
            for one in labelled
        }
        if self._by_title:
            found = [
                one._replace(entity_id=one.entity_id and self._key.title(one.entity_id))
                for one in found
            ]
        candidates = _gold_candidates(document, self._finder)
        for mention in labelled:
            self.tally.gold_links += mention.entity_id is not None
            if answer := answers[mention.start, mention.end]:
                offered = candidates[name_key(document.text[mention.start : mention.end])]
                self._add_answer(document, mention, answer, offered, found)
        for one in found:
            touched = [m.has_link_label for m in document.mentions if _overlaps(one, m)]
            if any(touched) or not (touched or self._partial):
                self._add_prediction(one, document, answers, touches=bool(touched))

    def _label(self, entity: Entity) -> str:
        return self._key.title_of(entity) if self._by_title else entity.id

    def _add_answer(
        self,
        document: GoldDocument,
        mention: GoldMention,
        answer: str,
        offered: Candidates,
        found: Sequence[Prediction],
    ) -> None:
        is_in_kb = not self._by_title or self._key.has_title(answer)
        is_candidate = answer in map(self._label, offered.entities)
        self.tally.counted += 1
        self.tally.in_kb += is_in_kb
        self.tally.among_candidates += is_candidate
        touching = [one for one in found if _overlaps(one, mention)]
        linked = [one.entity_id for one in touching if one[:2] == (mention.start, mention.end)]
        if answer in linked:
            return
        if not is_in_kb:
            cause = "not_in_kb"
        elif not linked:
            cause = "wrong_span" if touching else "not_found"
        elif not is_candidate:
            cause = "not_a_candidate"
        else:
            cause = "wrong_entity" if linked[0] else "left_nil"
        span, given = (mention.start, mention.end), linked[0] if linked else None
        self.tally.missed.append(_mistake(document, span, cause, answer, given))

    def _add_prediction(
        self, one: Prediction, document: GoldDocument, answers: _Answers, *, touches: bool
    ) -> None:
        tally, span = self.tally, (one.start_char, one.end_char)
        if senses := self._kb.matches(name_key(document.text[slice(*span)]), 1):
            tally.commonest_sense.append(self._label(senses[0].entity) == answers.get(span))
        if one.entity_id is None:
            return
        is_right = one.entity_id == answers.get(span)
        tally.links.append(_Link(one.link_score or 0.0, is_right, one.entity_type))
        tally.links_on_gold_spans += span in answers
        if span not in answers:
            cause = "wrong_span" if touches else "not_a_name"
        else:
            cause = "wrong_entity" if answers[span] else "should_be_nil"
        if not is_right:
            tally.false.append(_mistake(document, span, cause, answers.get(span), one.entity_id))


def _gold_candidates(document: GoldDocument, finder: CandidateFinder) -> dict[str, Candidates]:
    surfaces = [(one, document.text[one.start : one.end]) for one in document.mentions]
    names = [Name(m.start, m.end, text, name_key(text), m.type, 1.0) for m, text in surfaces]
    longer = longer_names(name.key for name in names)
    return finder.find([ArticleNames(names, longer, ())])[0]
