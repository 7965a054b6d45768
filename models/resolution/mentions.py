"""Turns decisions into the mentions that users get."""

from collections.abc import Iterable, Iterator, Sequence

from newslink.models.core.records import Candidate, Document, Mention
from newslink.models.resolution.decisions import Decision
from newslink.models.spans.names import Name
from newslink.models.text.references import unescape
from newslink.models.text.screening import whole_text


def mentions_of(
    document: Document, text_as_read: str, decided: Sequence[tuple[Name, Decision]]
) -> tuple[Mention, ...]:
    names, text = [name for name, _ in decided], whole_text(document)
    if text != text_as_read:
        names = list(_as_written(names, text))
    text_start = len(text) - len(document.text)
    return tuple(
        _mention(name, decision, text_start)
        for name, (_, decision) in zip(names, decided, strict=True)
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
