"""Turns a ranked document into the mentions that users get."""

from collections.abc import Iterable, Iterator

from newslink.models.core.languages import profiles
from newslink.models.core.records import Candidate, Mention
from newslink.models.linking.config import Calibration
from newslink.models.linking.decisions import DEFAULT_MIN_LINK_SCORE, Decision, decide
from newslink.models.linking.missed_pins import with_missed_pins
from newslink.models.linking.short_forms import Name
from newslink.models.stages import RankedDocument
from newslink.models.text.references import unescape
from newslink.models.text.screening import whole_text


def mentions_of(
    ranked: RankedDocument, calibration: Calibration, min_link_score: float | None
) -> tuple[Mention, ...]:
    decisions = decide(
        ranked.names,
        ranked.probabilities,
        text=ranked.body.text,
        cues=profiles()[ranked.lang].cues,
        calibration=calibration,
        min_link_score=DEFAULT_MIN_LINK_SCORE if min_link_score is None else min_link_score,
        doc_id=ranked.document.doc_id,
    )
    names, text = ranked.names.names, whole_text(ranked.document)
    if pinned := ranked.names.corrections.pinned:
        names, decisions = with_missed_pins(names, decisions, pinned)
    if text != ranked.body.text:
        names = list(_as_written(names, text))
    text_start = len(text) - len(ranked.document.text)
    return tuple(
        _mention(name, decision, text_start)
        for name, decision in zip(names, decisions, strict=True)
    )


def _as_written(names: Iterable[Name], text: str) -> Iterator[Name]:
    """The models read "AT&T", but offsets are in the text that has "AT&amp;T"."""
    unescaped = unescape(text)
    for name in names:
        start, end = map(unescaped.original_offset, (name.start_char, name.end_char))
        yield name._replace(start_char=start, end_char=end, surface=text[start:end])


def _mention(name: Name, decision: Decision, text_start: int) -> Mention:
    """A name's offsets count through the title and the text; a mention's count in its field."""
    in_title = name.start_char < text_start
    origin = 0 if in_title else text_start
    entity = decision.entity
    return Mention(
        field="title" if in_title else "text",
        start_char=name.start_char - origin,
        end_char=name.end_char - origin,
        surface=name.surface,
        entity_type=name.entity_type,
        ner_score=name.score,
        entity_id=entity.id if entity else None,
        entity_name=entity.name if entity else None,
        wikipedia=entity.wikipedia if entity else None,
        wikidata=entity.wikidata if entity else None,
        link_score=decision.candidates[0][1] if entity else None,
        nil_id=decision.nil_id,
        candidates=tuple([Candidate(one.id, score) for one, score in decision.candidates]),
    )
