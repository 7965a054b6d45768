"""Finds the articles that have moved since the long tail's time, and where to."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

from newslink.models.text.names import has_han, name_key
from starter.drafts import Catalog, Draft
from starter.world.newer_titles import folded

_GENERATION = re.compile(r", (?=[JS]r\.(?: \(.*\))?$)")
_POLL = re.compile(r"(.* (?:elections?|referendum|primary|primaries)(?: in [^,]+)?), (\d{4})")
_LEAST_LIKENESS = 0.7


def new_title(
    draft: Draft, catalog: Catalog, titles: Collection[str], redirects: Collection[str]
) -> str | None:
    """The old title must be gone, and just one of the entity's like names be a title now.

    The newer titles have no capitals, so the spelling is that of a link's text.
    """
    old = draft.ids[0]
    # Wikipedia has moved every title of these two forms.
    if poll := _POLL.fullmatch(old):
        return f"{poll[2]} {poll[1]}"
    if _GENERATION.search(old):
        return _GENERATION.sub(" ", old)
    key = folded(old)
    if old != draft.name or len(old.split()) > 3 or key in titles or key in redirects:
        return None
    if not old.isascii():
        return None  # The package drops some letters with their accents.
    names = {name for name in draft.aliases if not has_han(name) and folded(name) in titles}
    if len(names) != 1:
        return None
    (name,) = names
    # A shorter name is as often a list of namesakes, or has a qualifier that the package drops.
    is_shortened = len(name.split()) < max(len(old.split()), 2)
    is_alike = SequenceMatcher(None, name_key(name), name_key(old)).ratio() >= _LEAST_LIKENESS
    is_alone = catalog.named(name) == [draft]
    return name if is_alike and is_alone and not is_shortened else None
