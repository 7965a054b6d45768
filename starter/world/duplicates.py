"""Finds the entities that `world` would hold twice: `python -m starter.world.duplicates`.

A wrong merge is worse than a missed one, so a name alone is never enough.
"""

import gc
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from newslink.models.kb.company_names import split_legal_form
from newslink.models.kb.countries import COUNTRY_BY_NAME
from newslink.models.kb.entities import Alias, EntityRecord, without_qualifier
from newslink.models.kb.facts import Facts
from newslink.models.kb.shipped import DUPLICATES, earlier_entities
from newslink.models.text.names import name_key
from starter.geography import degrees_apart
from starter.world.false_names import FIRMS

# A duplicate, and the entity that absorbs it.
Pair = tuple[EntityRecord, EntityRecord]

_HEADER = """\
# Compiled by starter/world/duplicates.py.
# The id of a duplicate | the id of the entity that absorbs it
"""
_BEFORE_A_COUNTRY = re.compile(r" \(|, | of (?:the )?")
# Unlike a former name, such as Great Britain, a formal one stands for today's state.
_FORMAL_NAME = re.compile(r"(?:People's )?Republic of ")
_STATE_BODY = re.compile("government|ministry|legislature|central bank|armed forces")
_LEVEL = re.compile(r"(?: \w+ autonomous)? (?:county|district|city|prefecture|banner)$")
_CHINESE_LEVEL = re.compile(r"..[市区县旗]$")
_NEIGHBOURS_DEGREES = 0.5
_REGION_DEGREES = 1.0


def _groups(
    entities: Iterable[EntityRecord], keys: Callable[[EntityRecord], Iterable[Hashable]]
) -> dict[Hashable, list[EntityRecord]]:
    groups = defaultdict(list)
    for entity in entities:
        for key in set(keys(entity)):
            groups[key].append(entity)
    return groups


def _bare_name(entity: EntityRecord) -> str:
    return without_qualifier(entity.name).partition(", ")[0]


def _agree(first: Facts, second: Facts, *fields: str) -> bool:
    """On those of the fields that both have."""
    return all(len({getattr(first, one), getattr(second, one)} - {None}) < 2 for one in fields)


def _is_within(degrees: float, first: Facts, second: Facts) -> bool:
    return None not in (first.latitude, second.latitude) and degrees_apart(first, second) <= degrees


def towns(entities: Sequence[EntityRecord]) -> Iterator[Pair]:
    """A town that has no title, and the one title in its region that is about it."""
    located = (one for one in entities if one.type == "LOC")
    places = _groups(located, lambda one: [name_key(_bare_name(one))])

    def is_about(article: EntityRecord, town: EntityRecord, namesakes: int) -> bool:
        name, title = _bare_name(article), article.wikipedia or ""
        if not title or article.facts != town.facts._replace(geonames=None):
            return False
        # The tail has the facts of a region's largest town of that name, which may be another.
        if where := title.partition(", ")[2]:
            around = places.get(name_key(where), ())
            return any(_is_within(_REGION_DEGREES, one.facts, town.facts) for one in around)
        # An accent that the town lacks makes another word, as Fūjin is a god. Pinyin is ambiguous.
        is_spelled_so = name.isascii() or name == town.name
        return namesakes == 2 and title == name and is_spelled_so and town.facts.country != "CN"

    for namesakes in places.values():
        for town in (one for one in namesakes if one.facts.geonames and not one.wikipedia):
            rivals = [
                one
                for one in namesakes
                if one is not town and _agree(one.facts, town.facts, "country", "region")
            ]
            if len(rivals) == 1 and is_about(rivals[0], town, len(namesakes)):
                yield rivals[0], town


def chinese_divisions(entities: Sequence[EntityRecord]) -> Iterator[Pair]:
    """Neighbours with one name in English and one full name in Chinese, and at most one title."""

    def names(place: EntityRecord) -> Iterator[tuple[str, str]]:
        english = _LEVEL.sub("", name_key(_bare_name(place))).replace(" ", "")
        chinese = [name_key(one.text) for one in place.aliases if _CHINESE_LEVEL.search(one.text)]
        # A city may bear the name of the county around it, beside its own.
        is_city = any(name.endswith("市") for name in chinese)
        return ((english, name) for name in chinese if name.endswith("市") or not is_city)

    kinds = ("city", "town", "district")
    places = (one for one in entities if one.facts.country == "CN" and one.facts.kind in kinds)
    for group in _groups(places, names).values():
        if sum(bool(one.wikipedia) for one in group) < 2:
            kept = max(group, key=lambda one: one.popularity)
            for other in group:
                if other is not kept and _is_within(_NEIGHBOURS_DEGREES, other.facts, kept.facts):
                    yield other, kept


def brands(entities: Sequence[EntityRecord]) -> Iterator[Pair]:
    """A brand or an operator that has no title, and the only other bearer of its name."""
    # The SEC's filers were matched by their own rules, and what those left apart stays so.
    bearers = (one for one in entities if one.type != "PER" and not one.id.startswith("cik:"))
    by_name = _groups(bearers, lambda one: [name_key(split_legal_form(one.name).bare)])
    for group in by_name.values():
        if len(group) == 2:
            brand, article = sorted(group, key=lambda one: bool(one.wikipedia))
            if article.wikipedia and not brand.wikipedia and _is_article_on(brand, article):
                yield (brand, article) if article.description else (article, brand)


def _is_article_on(brand: EntityRecord, article: EntityRecord) -> bool:
    bare, forms = split_legal_form(brand.name)
    words = len(bare.split())
    is_described_firm = bool(forms and article.description) and article.facts.kind in FIRMS
    return (
        brand.type == "ORG"
        and (article.type == "ORG" or (article.type is None and words > 2))
        and (words > 1 or is_described_firm)
        and article.facts.kind in (*FIRMS, brand.facts.kind, None)
        and article.wikipedia == article.name
        and _agree(article.facts, brand.facts, "country", "cik")
    )


def national_bodies(entities: Sequence[EntityRecord]) -> Iterator[Pair]:
    """`Senate of Cambodia` and `Senate (Cambodia)` are titles that one article has had."""

    def in_country(body: EntityRecord) -> Iterator[tuple[tuple[str, str], str]]:
        title = body.wikipedia or ""
        for mark in _BEFORE_A_COUNTRY.finditer(title):
            if (country := title[mark.end() :].removesuffix(")")) in COUNTRY_BY_NAME:
                yield (name_key(title[: mark.start()]), COUNTRY_BY_NAME[country]), country

    # Rival parties differ by as little, and so do a court and its successor.
    bodies = (one for one in entities if _STATE_BODY.search(one.facts.kind or ""))
    for group in _groups(bodies, lambda one: dict(in_country(one))).values():
        kept = max(group, key=lambda one: one.popularity)
        spellings = dict(in_country(kept)).values()
        for other in group:
            if other is not kept and any(
                name in spellings or _FORMAL_NAME.match(name) for _, name in in_country(other)
            ):
                yield other, kept


def find_duplicates(entities: Sequence[EntityRecord]) -> dict[str, str]:
    """By a duplicate's id, that of the entity that absorbs it, which is itself no duplicate."""
    found: dict[str, str] = {}
    for rule in (chinese_divisions, towns, brands, national_bodies):
        for duplicate, kept in rule(entities):
            if kept.id not in found and duplicate.id not in (*found, *found.values()):
                found[duplicate.id] = kept.id
    return found


def read_world() -> list[EntityRecord]:
    return [
        EntityRecord(
            *(row[name] for name in EntityRecord._fields[:7]),
            aliases=tuple(map(Alias, row["aliases"])),
            facts=Facts._make(row[name] for name in Facts._fields),
        )
        for batch in earlier_entities({}).to_batches(100_000)
        for row in batch.to_pylist()
    ]


if __name__ == "__main__":
    gc.disable()  # Millions of objects live to the end, and would be scanned again and again.
    lines = [f"{one} | {kept}\n" for one, kept in sorted(find_duplicates(read_world()).items())]
    DUPLICATES.write_text(_HEADER + "".join(lines), encoding="utf-8")
    print(f"{len(lines):,} duplicates")
