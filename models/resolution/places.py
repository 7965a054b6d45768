"""A place named with its region is in that region, and the members of a list are of one kind."""

from collections import defaultdict
from collections.abc import Iterator

from newslink.models.candidates.columns import Column
from newslink.models.candidates.regions import is_unplaced, lies_in
from newslink.models.kb import Entity
from newslink.models.languages.descriptions import REGION_KINDS, place_kind
from newslink.models.resolution.ranked_names import RankedNames


def agree_in_lists(ranked: RankedNames) -> RankedNames:
    """In a list of states, or of universities, the one odd member is of that kind too."""
    return ranked.limited_to(
        {
            index: _of_kind(ranked, index, kind)
            for members, kind in _lists(ranked)
            for index in members
            if _kind(ranked.best(index)) != kind
        }
    )


def place_in_regions(ranked: RankedNames) -> RankedNames:
    """Takes "Paris, Texas" and "Dover, Del." for places in those regions."""
    # In "Ohio, Washington, Pennsylvania and Utah", no town of Washington is meant.
    listed = {i for members, kind in _lists(ranked) if kind in REGION_KINDS for i in members}
    regions = {i: region for i, region in ranked.document.regions.items() if i not in listed}
    chosen: dict[int, list[int]] = {}
    for index, region in regions.items():
        entities = ranked.candidates(index).entities
        if inside := [r for r in _named(ranked, index) if lies_in(entities[r], region.key)]:
            # The ranker's choice may lie there too, for all that the KB says.
            best = ranked.best(index)
            unplaced = [entities.index(best)] if best and is_unplaced(best) else []
            chosen[index] = inside + unplaced
    choices_by_key = defaultdict(set)
    for index, inside in list(chosen.items()):
        choices_by_key[ranked.names[index].key].add(tuple(inside))
        if (mention := regions[index].mention) is not None and mention not in chosen:
            chosen[mention] = _of_kind(ranked, mention, *REGION_KINDS)
    for index, name in enumerate(ranked.names):
        choices = choices_by_key.get(name.key, ())
        # A name that was given one region keeps it where it stands alone.
        if index not in chosen and len(choices) == 1 and name.entity_type == "LOC":
            chosen[index] = list(*choices)
    return ranked.limited_to(chosen)


def _lists(ranked: RankedNames) -> Iterator[tuple[range, str]]:
    """Lists of three names or more that are all of one kind, but for one that can be."""
    first = 0
    for index in range(len(ranked.names)):
        joint = ranked.after(index, ranked.cues.list_separator)
        following = ranked.names[index + 1 : index + 2]
        if joint and following and joint.end() == following[0].start_char:
            continue
        members, first = range(first, index + 1), index + 1
        if len(members) >= 3:
            kinds = [_kind(ranked.best(member)) for member in members]
            kind = max(kinds, key=kinds.count)
            odd = [member for member, own in zip(members, kinds, strict=True) if own != kind]
            if kind and len(odd) <= 1 and all(_of_kind(ranked, one, kind) for one in odd):
                yield members, kind


def _named(ranked: RankedNames, index: int) -> list[int]:
    """The candidates that have the mention as a name or an alias."""
    evidence = ranked.candidates(index).evidence
    return [int(row) for row in evidence[:, Column.ALIAS].nonzero()[0]]


def _of_kind(ranked: RankedNames, index: int, *kinds: str) -> list[int]:
    entities = ranked.candidates(index).entities
    return [row for row in _named(ranked, index) if _kind(entities[row]) in kinds]


def _kind(entity: Entity | None) -> str | None:
    return place_kind(entity.description or "") if entity and entity.type != "PER" else None
