"""What users have decided about a KB's entities, gathered in memory."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from newslink.models.core.errors import UserError
from newslink.models.kb.entities import LIKELY, EntityRecord
from newslink.models.kb.rulings import Ruling
from newslink.models.text.names import name_key, written_form


@dataclass(frozen=True)
class Corrections:
    # Entity ids, by a name's key.
    blocks: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # An entity id, by a name's written form.
    pins: dict[tuple[str, ...], str] = field(default_factory=dict)
    # Today's id, by one that it replaced.
    current_ids: dict[str, str] = field(default_factory=dict)
    # By the id of a user's entity: the score of each earlier entity that it looks like.
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    # The ids of the likely ones among them, whose mentions it takes.
    look_alikes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # By an earlier entity's id: the user's entity that answers to its names too.
    stand_ins: dict[str, str] = field(default_factory=dict)
    # By an article's id, or "" for all articles, and then by a name's key.
    rulings: dict[str, dict[str, list[Ruling]]] = field(default_factory=dict)

    @classmethod
    def of(cls, records: Iterable[EntityRecord], rulings: Iterable[Ruling]) -> "Corrections":
        found = cls()
        for record in records:
            for name in record.blocked:
                found.blocks[name_key(name)].add(record.id)
            for name in record.curation.pinned:
                if not any(map(str.isalnum, name)):
                    raise UserError(f"{name!r} cannot be pinned: it has no letter or digit")
                if (other := found.pins.setdefault(written_form(name), record.id)) != record.id:
                    raise UserError(
                        f"{name!r} cannot be pinned to both {other!r} and {record.id!r}; "
                        "unpin it from one of them"
                    )
            found.current_ids.update(dict.fromkeys(record.curation.former_ids, record.id))
            if record.curation.look_alikes:
                found.scores[record.id] = record.curation.scored()
        for ruling in rulings:
            today = found.current_ids.get(ruling.entity_id, ruling.entity_id)
            found._follow(ruling._replace(entity_id=today))
        found._weigh_look_alikes()
        return found

    def _follow(self, ruling: Ruling) -> None:
        verdict, name, entity_id, doc_id = ruling
        if verdict == "same" and name not in self.current_ids:
            # The KB was built again without the merge. Its mentions still go to the one entity.
            self.scores[entity_id] = {name: 1.0}
        elif ruling.is_about_entities:
            self.scores.get(entity_id, {}).pop(name, None)
        elif verdict == "pin":
            self.pins[written_form(name)] = entity_id
        else:
            if ruling.is_block and not doc_id:
                self.blocks[ruling.key].add(entity_id)
            self.rulings.setdefault(doc_id, {}).setdefault(ruling.key, []).append(ruling)

    def _weigh_look_alikes(self) -> None:
        best: dict[str, float] = {}
        for own, stored in self.scores.items():
            scores = {self.current_ids.get(other, other): stored[other] for other in stored}
            self.scores[own] = {other: scores[other] for other in scores if other != own}
            for other, score in self.scores[own].items():
                best[other] = max(score, best.get(other, LIKELY))
        for own, scores in self.scores.items():
            # Of a company and its subsidiaries, only the most alike takes the mentions.
            if likely := tuple(other for other in scores if scores[other] == best[other]):
                self.look_alikes[own] = likely
                self.stand_ins.setdefault(max(likely, key=scores.__getitem__), own)
