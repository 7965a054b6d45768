"""Makes linking examples in which only one cue tells namesakes apart, which real sets seldom have.

The sentences are model-written patterns, filled from a KB.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from benchmarks.long_range import PAIRS
from newslink.models.kb import Entity
from newslink.models.kb.entities import EntityRecord, without_qualifier

Named = Entity | EntityRecord
_TOWN = re.compile(r"(?:city|town) in (.+)")
_LEAST_TOWN_POPULARITY = 10_000
# A cue is not expected to outweigh any degree of popularity.
_MOST_POPULARITY_RATIO = 150
_REGION_CUES = (
    "Heavy rain fell across {region}, flooding streets in {0} and {1}.",
    "Officials in {region} said that hospitals in {0} and {1} were full.",
    "Voters in {region} go to the polls next month.",
    "Teachers in {0}, {1} and other parts of {region} walked out on Monday.",
    "Police in {region} arrested two men near {0}.",
    "House prices have risen faster in {0} than anywhere else in {region}.",
    "The road from {0} to {1} was closed for hours.",
    "Farmers across {region} expect a poor harvest.",
)
_TOWN_MENTIONS = (
    "The case will be heard in {0}.",
    "She moved to {0} three years ago.",
    "A second factory is planned for {0}.",
    "The mayor of {0} declined to comment.",
    "Crowds also gathered in {0} on Saturday.",
    "He was taken to a hospital in {0}.",
    "Schools in {0} will reopen after the weekend.",
)
_PERSON_MENTIONS = (
    "{0}, the {role}, said that the decision had come too late.",
    "The {role} {0} has died, the family said.",
    "{0}, a well-known {role}, was among the guests.",
    "{0} spoke to reporters on Tuesday. The {role} gave no date.",
    "It has been a hard year for {0}, who made a name as a {role}.",
    "Few had heard of the {role} until last week. Now {0} is everywhere.",
)


class _Text(NamedTuple):
    text: str
    # Each is a start, a surface, a type and an answer.
    names: Sequence[tuple[int, str, str | None, str | None]] = ()


def towns(entities: Iterable[Named], filler: Sequence[str], count: int) -> Iterator[dict[str, Any]]:
    """An article names a region or some of its towns, and later a town that has namesakes.

    `filler` are sentences with no names. The names of the long-range benchmark are left out.
    """
    by_name, by_region = defaultdict(list), defaultdict(list)
    for town in entities:
        if _region_of(town) and (town.popularity or 0) >= _LEAST_TOWN_POPULARITY:
            by_name[_bare_name(town)].append(town)
            by_region[_region_of(town)].append(town)
    rivals = [
        [
            town
            for town in group
            if _popularity(town) * _MOST_POPULARITY_RATIO >= max(map(_popularity, group))
        ]
        for name, group in by_name.items()
        if name not in PAIRS and len(set(map(_region_of, group))) == len(group)
    ]
    rivals = [group for group in rivals if len(group) > 1]
    rng = random.Random(0)
    for group in rng.choices(
        rivals, [max(map(_popularity, group)) ** 0.5 for group in rivals], k=count
    ):
        (town,) = rng.choices(group, [_popularity(one) ** 0.25 for one in group])
        near = [one for one in by_region[_region_of(town)] if one is not town][:8]
        if len(near) >= 2:
            cue = _filled(rng.choice(_REGION_CUES), rng.sample(near, 2), region=_region_of(town))
            # One in forty is long enough to fill much of a chunk.
            sentences = rng.randint(40, 160) if rng.random() < 0.025 else rng.randint(0, 2)
            between = map(_Text, rng.sample(filler, sentences))
            parts = [cue, *between, _filled(rng.choice(_TOWN_MENTIONS), [town])]
            yield _document(parts if rng.random() < 0.7 else parts[::-1])


def people(entities: Iterable[Named], count: int) -> Iterator[dict[str, Any]]:
    """A sentence gives the work of one of several namesakes, or of one whom the KB lacks."""
    by_name = defaultdict(list)
    for person in entities:
        if person.type == "PER" and _role_of(person) and " " in person.name:
            by_name[without_qualifier(person.name)].append(person)
    roles = [_role_of(person) for group in by_name.values() for person in group]
    shared = [group for group in by_name.values() if len(group) > 1]
    alone = [group for group in by_name.values() if len(group) == 1]
    rng = random.Random(0)
    for _ in range(count):
        group = rng.choice(shared if rng.random() < 0.7 else alone)
        person, pattern, other_role = (rng.choice(one) for one in (group, _PERSON_MENTIONS, roles))
        described = " ".join(str(one.description) for one in group)
        if rng.random() < 0.25 and other_role.split()[-1] not in described:
            unknown = _filled(pattern, [person], role=other_role)
            yield _document([unknown._replace(names=[(*n[:3], None) for n in unknown.names])])
        elif sum(_role_of(one) == _role_of(person) for one in group) == 1:
            yield _document([_filled(pattern, [person], role=_role_of(person))])


def _popularity(entity: Named) -> float:
    return entity.popularity or 1


def _bare_name(entity: Named) -> str:
    return without_qualifier(entity.name).partition(", ")[0]


def _region_of(entity: Named) -> str:
    """The state of an American town, and the country of any other."""
    found = _TOWN.fullmatch(entity.description or "")
    places = found[1].split(", ") if found else [""]
    return places[0] if places[-1] == "United States" else places[-1]


def _role_of(person: Named) -> str:
    """ "Estonian poet", from "Estonian poet and illustrator"."""
    found = re.match(
        r"(?:[A-Z][a-z]+ )?(?:[a-z]+ )?[a-z]{4,}(?=$| and |,)", person.description or ""
    )
    return found[0] if found else ""


def _filled(pattern: str, entities: Sequence[Named], **words: str) -> _Text:
    text, names = "", []
    for part in re.split(r"(\{\d\})", pattern):
        if re.fullmatch(r"\{\d\}", part):
            entity = entities[int(part[1])]
            names.append((len(text), _bare_name(entity), entity.type, entity.id))
            text += _bare_name(entity)
        else:
            text += part.format(**words)
    return _Text(text, names)


def _document(parts: Sequence[_Text]) -> dict[str, Any]:
    text, mentions = "", []
    for part in parts:
        for offset, surface, entity_type, answer in part.names:
            start = len(text) + offset
            span = {"start": start, "end": start + len(surface)}
            mentions.append(span | {"type": entity_type, "entity_id": answer})
        text += f"{part.text} "
    return {"lang": "en", "text": text.rstrip(), "mentions": mentions}
