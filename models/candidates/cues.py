"""Features from the words beside a person's name: an age, an ordinary job or an office."""

from collections.abc import Mapping, Sequence

from newslink.models.candidates.columns import Column
from newslink.models.candidates.finder import Candidates
from newslink.models.languages import Cues
from newslink.models.languages.descriptions import holds_office
from newslink.models.spans.names import Name

_STEM_LETTERS = 4


def mark_cues(
    text: str, names: Sequence[Name], cues: Cues, candidates: Mapping[str, Candidates]
) -> None:
    """Fills these columns in. A cue at one mention holds for all with the same key."""
    for name in names:
        found = candidates[name.key]
        entities, evidence = found.entities, found.evidence
        if not entities:
            continue
        if name.followed_by(cues.age, text):
            evidence[:, Column.HAS_AGE] = 1
        if name.entity_type not in ("PER", None):
            continue
        cue = name.followed_by(cues.private_after, text)
        if cue := cue or name.preceded_by(cues.private_before, text):
            stem = (cue.groupdict().get("role") or "")[:_STEM_LETTERS].lower()
            fits = [bool(stem) and stem in (one.description or "") for one in entities]
            evidence[:, Column.HAS_OTHER_JOB] = [not one for one in fits]
        if offices := offices_before(name, text, cues):
            evidence[:, Column.HOLDS_OFFICE] = [
                (1 if holds_office(one.description, offices) else -1) if one.description else 0
                for one in entities
            ]


def offices_before(name: Name, text: str, cues: Cues) -> list[str]:
    """The offices named just before a mention, in the words of the KB's descriptions."""
    found = name.preceded_by(cues.run_of_titles, text)
    return [office for title, office in cues.titles.items() if title in found[0]] if found else []
