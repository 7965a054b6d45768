"""Items from Wikidata's JSON dump, which has one entity a line."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pydantic_core import from_json

from newslink.models.kb.dumps.titles import names_no_entity, title_key
from newslink.models.kb.entities import without_qualifier

_ENGLISH = ("en", "mul", "en-gb", "en-us", "en-ca")
_CHINESE = ("zh-hans", "zh-cn", "zh", "zh-hant", "zh-tw", "zh-hk", "zh-sg")
_INSTANCE_OF = "P31"
_HUMAN = 5
# Disambiguation pages of two kinds, lists, categories and templates.
_WIKIMEDIA_PAGES = {4167410, 22808320, 13406463, 4167836, 11266439}
# The class tree makes countries organizations and universities places, so properties decide.
_TYPE_BY_PROPERTY = (
    ("LOC", {"P36", "P1082"}),  # capital, population
    ("ORG", {"P159", "P1454", "P452", "P740"}),  # headquarters, legal form, industry, formed in
    ("MISC", {"P585", "P580"}),  # point in time, start time
    ("ORG", {"P118", "P488", "P1142"}),  # league, chairperson, political ideology
    ("LOC", {"P625"}),  # coordinates
)


class Item(NamedTuple):
    id: str
    name: str | None
    """None for a page that is about no entity."""
    type: str | None
    description: str | None
    aliases: list[str]
    sitelinks: int
    wikipedia: str | None
    en_key: str | None
    zh_key: str | None


def with_articles(block: bytes) -> bytes:
    """Drops, without parsing them, the nine items in ten that no article can be about."""
    lines = block.split(b"\n")
    return b"\n".join(
        [line for line in lines if b'"enwiki"' in line or b'"zhwiki"' in line] + [b""]
    )


def read_items(block: bytes, *, all_items: bool) -> Iterator[Item]:
    for line in block.split(b"\n"):
        if line := line.lstrip(b"\xef\xbb\xbf[").rstrip(b"],\r\t "):
            entity = from_json(line)
            item = _to_item(entity) if entity["type"] == "item" else None
            if item and (all_items or item.en_key or item.zh_key):
                yield item


def _to_item(entity: Mapping[str, Any]) -> Item | None:
    # Some dumps write an empty object as [].
    labels, descriptions, aliases, sitelinks, claims = (
        entity.get(part) or {}
        for part in ("labels", "descriptions", "aliases", "sitelinks", "claims")
    )
    english, chinese = (sitelinks.get(site, {}).get("title") for site in ("enwiki", "zhwiki"))
    names = [
        *_values(labels, _ENGLISH),
        *([without_qualifier(english)] if english else []),
        *_values(labels, _CHINESE),
        *([without_qualifier(chinese)] if chinese else []),
    ]
    if not names:
        return None
    names += [alias["value"] for lang in _ENGLISH + _CHINESE for alias in aliases.get(lang, ())]
    classes = _classes(claims)
    excluded = classes & _WIKIMEDIA_PAGES or names_no_entity(english or chinese or "")
    return Item(
        id=entity["id"],
        name=None if excluded else names[0],
        type=_type(names[0], classes, claims),
        description=next(_values(descriptions, _ENGLISH + _CHINESE), None),
        aliases=list(dict.fromkeys(names))[1:],
        sitelinks=len(sitelinks),
        wikipedia=english,
        en_key=english and title_key(english, "en"),
        zh_key=chinese and title_key(chinese, "zh"),
    )


def _values(terms: Mapping[str, Any], languages: tuple[str, ...]) -> Iterator[str]:
    return (terms[lang]["value"] for lang in languages if lang in terms)


def _classes(claims: Mapping[str, Any]) -> set[int]:
    values = (
        claim["mainsnak"].get("datavalue", {}).get("value")
        for claim in claims.get(_INSTANCE_OF, ())
        if claim.get("rank") != "deprecated"
    )
    return {int(value.get("numeric-id") or value["id"][1:]) for value in values if value}


def _type(name: str, classes: set[int], claims: Mapping[str, Any]) -> str | None:
    """None for a common noun."""
    if _HUMAN in classes:
        return "PER"
    for entity_type, properties in _TYPE_BY_PROPERTY:
        if not properties.isdisjoint(claims):
            return entity_type
    return "MISC" if classes and not name.islower() else None
