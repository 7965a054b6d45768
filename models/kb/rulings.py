"""What a user has decided by a command. A KB keeps these when it is built again."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from newslink.models.text.names import name_key, written_form
from newslink.models.text.references import unescape

# The ids of the entities that a review made.
NEW_ID_PREFIX = "new:"


def ruling_key(name: str) -> str:
    """What the rulings about a name are found by, however an article writes it."""
    return name_key(unescape(name).text)


class Ruling(NamedTuple):
    """One decision about a name.

    `link` links it wherever it is found, and `pin` wherever it is written so. `wrong` keeps it from
    one entity, or with no `entity_id` from all. `ignore` makes it no name. For `same` and
    `distinct`, the `name` is the id of an entity that looks like the other.
    """

    verdict: Literal["link", "pin", "wrong", "ignore", "same", "distinct"]
    name: str
    entity_id: str = ""
    # The one article that it holds for, if not for all.
    doc_id: str = ""

    @property
    def key(self) -> str:
        return ruling_key(self.name)

    @property
    def is_about_entities(self) -> bool:
        return self.verdict in ("same", "distinct")

    @property
    def is_block(self) -> bool:
        return self.verdict == "wrong" and bool(self.entity_id)

    def overrules(self, earlier: "Ruling") -> bool:
        """Of two rulings with the same key and article."""
        if self.is_about_entities or earlier.is_about_entities:
            return self[1:] == earlier[1:] and self.is_about_entities == earlier.is_about_entities
        if self.verdict == earlier.verdict == "pin":
            return written_form(self.name) == written_form(earlier.name)
        return self.entity_id == earlier.entity_id or not (self.is_block or earlier.is_block)


def in_force(rulings: Iterable[Ruling]) -> list[Ruling]:
    """Those that no later one overrules, in an order that repeating one does not change."""
    by_subject: dict[tuple[str, str], list[Ruling]] = {}
    for ruling in rulings:
        kept = by_subject.setdefault((ruling.key, ruling.doc_id), [])
        kept[:] = [*(earlier for earlier in kept if not ruling.overrules(earlier)), ruling]
    return sorted(ruling for kept in by_subject.values() for ruling in kept)
