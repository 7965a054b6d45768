"""Entities while they are being compiled, and the model-written lists that come first."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from newslink.models.kb.entities import without_qualifier
from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.text.names import name_key

LISTS = Path(__file__).parent / "lists"

# Popularity is counted in inhabitants: a name of prominence 2 is as likely as a city of a million.
POPULARITY = {"1": 200_000, "2": 1_000_000, "3": 5_000_000, "4": 30_000_000, "5": 200_000_000}
MOST_POPULAR_UNLISTED = 900_000


@dataclass(eq=False, kw_only=True)
class Draft:
    ids: list[str]
    """One for each source that knows the entity."""
    name: str
    type: str | None
    description: str
    popularity: float
    aliases: list[str] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)
    """Names that often mean something else. A list marks one with `?` among the aliases."""
    generic: list[str] = field(default_factory=list)
    """Names that it shares with its kind or its town, such as `Foreign Ministry` or `Chicago`."""
    facts: Facts = NO_FACTS
    wikipedia: str | None = None
    wikidata: str | None = None
    subject: str = ""
    """The list that it came from, or its kind in another source."""

    @property
    def is_listed(self) -> bool:
        return self.wikipedia is not None

    @property
    def keys(self) -> set[str]:
        return {name_key(name) for name in (self.name, *self.aliases)}

    def add_generic(self, names: Iterable[str]) -> None:
        if new := {name_key(name): name for name in names}:
            known = {"", *self.keys, *map(name_key, self.generic)}
            self.generic += [name for key, name in new.items() if key not in known]


class Catalog:
    def __init__(self) -> None:
        self.drafts: list[Draft] = []
        self.by_id: dict[str, Draft] = {}
        self._by_key: dict[str, list[Draft]] = defaultdict(list)

    def named(self, *names: str) -> list[Draft]:
        found = (draft for name in names for draft in self._by_key.get(name_key(name), ()))
        return list(dict.fromkeys(found))

    def countries_in(self, text: str) -> set[Draft]:
        words = re.findall(r"[A-Z][\w.]*", text)
        names = [*words, *map(" ".join, itertools.pairwise(words))]
        return {draft for draft in self.named(*names) if draft.subject == "countries"}

    def add(self, draft: Draft, *, same_as: Draft | None = None) -> Draft:
        """Adds an entity, or its facts to the one that has an id of its or is `same_as`."""
        known = next((self.by_id[key] for key in draft.ids if key in self.by_id), same_as)
        if known is None:
            known = draft
            self.drafts.append(draft)
        else:
            known.ids = list(dict.fromkeys(known.ids + draft.ids))
            known.wikidata = known.wikidata or draft.wikidata
            known.facts = known.facts.over(draft.facts)
            # The second source breaks ties among entities of the same prominence.
            known.popularity += round(min(draft.popularity, known.popularity) / 10)
        for key in draft.ids:
            self.by_id.setdefault(key, known)
        self.add_names(known, [draft.name, *draft.aliases])
        return known

    def remove(self, draft: Draft) -> None:
        self.drafts.remove(draft)
        for key in draft.ids:
            if self.by_id.get(key) is draft:
                del self.by_id[key]
        for key in draft.keys:
            if draft in self._by_key[key]:
                self._by_key[key].remove(draft)

    def add_names(self, draft: Draft, names: Iterable[str]) -> None:
        for name in names:
            key = name_key(name)
            if key and draft not in self._by_key[key]:
                self._by_key[key].append(draft)
                if name != draft.name and name not in draft.aliases:
                    draft.aliases.append(name)

    def drop_names(self, draft: Draft, names: Iterable[str]) -> None:
        keys = {key for key in map(name_key, names) if key != name_key(draft.name)}
        if keys:
            draft.aliases = [name for name in draft.aliases if name_key(name) not in keys]
        for key in keys:
            self._by_key[key] = [other for other in self._by_key[key] if other is not draft]


def read_lists(folder: Path = LISTS) -> Iterator[Draft]:
    for path in sorted(folder.glob("*.txt")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if not line.strip() or line.startswith("#"):
                continue
            cells = [cell.strip() for cell in line.split("|")]
            if len(cells) != 6 or cells[1] not in ("PER", "ORG", "LOC", "MISC"):
                raise ValueError(f"{path}, line {number}: expected six cells, the second a type")
            title, entity_type, prominence, aliases, chinese, description = cells
            marked = [name.strip() for name in f"{aliases};{chinese}".split(";")]
            names = [name.removeprefix("?") for name in marked]
            if entity_type == "LOC" and ", " in title:
                names.append(title.partition(", ")[0])
            name = without_qualifier(title)
            yield Draft(
                ids=[title],
                name=name,
                type=entity_type,
                description=description,
                popularity=POPULARITY[prominence],
                aliases=[alias for alias in dict.fromkeys(names) if alias and alias != name],
                doubtful=[name[1:] for name in marked if name.startswith("?")],
                wikipedia=title,
                subject=path.stem,
            )
