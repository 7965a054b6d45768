"""A place that is named with its region is in that region."""

from collections import defaultdict
from collections.abc import Iterator

from newslink.models.candidates.columns import Column
from newslink.models.candidates.regions import is_unplaced, lies_in
from newslink.models.languages import pattern
from newslink.models.languages.descriptions import is_region
from newslink.models.resolution.ranked_names import RankedNames


def place_in_regions(ranked: RankedNames) -> RankedNames:
    """Takes "Paris, Texas" and "Dover, Del." for places in those regions."""
    if not ranked.document.regions:
        return ranked
    # In "Ohio, Washington, Pennsylvania and Utah", no town of Washington is meant.
    listed = {index for members in _lists_of_regions(ranked) for index in members}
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
            chosen[mention] = _regions(ranked, mention)
    for index, name in enumerate(ranked.names):
        choices = choices_by_key.get(name.key, ())
        # A name that was given one region keeps it where it stands alone.
        if index not in chosen and len(choices) == 1 and name.entity_type == "LOC":
            chosen[index] = list(*choices)
    return ranked.limited_to(chosen)


def _lists_of_regions(ranked: RankedNames) -> Iterator[range]:
    """Runs of three names or more that may all be regions, with only a list's marks between."""
    names, first, cue = ranked.names, 0, ranked.cues.list_separator
    separator = pattern(cue) if cue else None
    for index in range(len(names)):
        if index + 1 < len(names) and separator:
            between = names[index].end_char, names[index + 1].start_char
            if separator.fullmatch(ranked.text, *between):
                continue
        members, first = range(first, index + 1), index + 1
        if len(members) >= 3 and all(_regions(ranked, member) for member in members):
            yield members


def _named(ranked: RankedNames, index: int) -> list[int]:
    """The candidates that have the mention as a name or an alias."""
    evidence = ranked.candidates(index).evidence
    return [int(row) for row in evidence[:, Column.ALIAS].nonzero()[0]]


def _regions(ranked: RankedNames, index: int) -> list[int]:
    entities = ranked.candidates(index).entities
    places = (row for row in _named(ranked, index) if entities[row].type != "PER")
    return [row for row in places if is_region(entities[row].description or "")]
