"""Gives the private people in real articles the names of the KB's, which they must not link to."""

import itertools
import random
from collections.abc import Iterable, Iterator
from typing import Any

from newslink.models.candidates.commonness import chance_of
from newslink.models.kb.entities import EntityRecord, without_qualifier
from newslink.models.text.names import has_han, name_key

# No name is so common that it should fill the examples.
_MOST_CHANCE = 1.0


def people_names(people: Iterable[EntityRecord], lang: str) -> list[str]:
    """A sample in which each name is as frequent as it would be by chance."""
    if lang == "zh":
        aliases = (alias.text for person in people for alias in person.aliases)
        names = sorted({text for text in aliases if has_han(text) and 2 <= len(text) <= 3})
    else:
        bare = (without_qualifier(person.name) for person in people)
        names = sorted({name for name in bare if name.count(" ") == 1})
    chances = [min(chance_of(name_key(name)), _MOST_CHANCE) for name in names]
    return random.Random(0).choices(names, chances, k=20_000)


def with_namesakes(documents: Iterable[Any], names: list[str]) -> Iterator[dict[str, Any]]:
    """The documents that have a private person's full name, each renamed in all its forms."""
    unused = itertools.cycle(names)
    for document in documents:
        text, renamed = document["text"], dict[str, str]()
        private = [
            m for m in document["mentions"] if m["type"] == "PER" and m.get("entity_id", 1) is None
        ]
        for surface in (text[m["start"] : m["end"]] for m in private):
            is_full = 2 <= len(surface) <= 3 if has_han(surface) else " " in surface
            if is_full and surface not in renamed:
                renamed[surface] = new = next(unused)
                for end in (-1, 0):
                    renamed.setdefault(surface.split()[end], new.split()[end])
        if renamed:
            yield _rewritten(
                document, {m["start"]: renamed.get(text[m["start"] : m["end"]]) for m in private}
            )


def _rewritten(document: dict[str, Any], new_names: dict[int, str | None]) -> dict[str, Any]:
    """`new_names` are by the start of the mention that they replace."""
    old, text, mentions, copied = document["text"], "", [], 0
    for mention in document["mentions"]:
        text += old[copied : mention["start"]]
        name = new_names.get(mention["start"]) or old[mention["start"] : mention["end"]]
        mentions.append(mention | {"start": len(text), "end": len(text) + len(name)})
        text, copied = text + name, mention["end"]
    return document | {"text": text + old[copied:], "mentions": mentions}
