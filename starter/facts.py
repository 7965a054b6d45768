"""Fills the facts that no source gave, from the lists' titles and descriptions."""

import re
from pathlib import Path

from newslink.models.kb.countries import COUNTRY_BY_NAME
from newslink.models.kb.descriptions import read_description
from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.kb.taxonomy import kind_of
from newslink.models.text.names import name_key
from starter.drafts import Catalog, Draft
from starter.gazetteer import DIVISION, LISTED, Gazetteer
from starter.geography import Geography, plain_name
from starter.towns import Towns

LOCATIONS = Path(__file__).parent / "locations.txt"
# What a list is about, for its entries that do not say.
_COUNTRY_BY_LIST = {
    "us-politicians": "US", "us-organizations": "US", "china-companies": "CN",
    "china-organizations": "CN", "china-places": "CN",
}  # fmt: skip
_KIND_BY_LIST = {
    "us-politicians": "official", "politicians": "politician", "athletes": "athlete",
    "business-people": "businessperson", "journalists": "journalist", "media": "news outlet",
    "companies": "company", "china-companies": "company", "technology": "company",
    "parties": "political party", "government-bodies": "government body",
    "civil-society": "non-profit organization", "sports-teams": "sports body", "cities": "city",
    "international-bodies": "international organization",
}  # fmt: skip
_TYPE_BY_LIST_KIND = {"official": "PER", "politician": "PER", "athlete": "PER", "city": "LOC"} | {
    "businessperson": "PER", "journalist": "PER",
}  # fmt: skip
# These belong to a whole country, wherever their offices are.
NATIONAL_KINDS = re.compile(
    r"government|ministry|legislature|central bank|court|armed forces|political party|^national "
)
_SHARED_PLACE = re.compile(r"\b(?:between|disputed|claimed|contested|across|shared|dividing)\b")
_SPREAD_KINDS = ("region", "body of water", "river", "mountain", "island", None)
# A country after these is not the subject's own: "ambassador to France".
_ABROAD = re.compile(r" (?:to|against|about|who|that|jailed|killed|held|exiled|facing) ")
_ROYAL = re.compile(r"(?:^|, )(?:Crown )?(?:Prince|Princess|Duke|Duchess) ")
_CAPITALIZED = re.compile(r"[A-Z][\w.&-]*(?: (?:of |the )*[A-Z][\w.&-]*)*")


def read_locations(path: Path = LOCATIONS) -> dict[str, Facts]:
    locations = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            title, country, point = (cell.strip() for cell in line.split("|"))
            latitude, longitude = map(float, point.split()) if point else (None, None)
            locations[title] = Facts(country or None, None, latitude, longitude)
    return locations


def add_facts(catalog: Catalog, geography: Geography) -> Gazetteer:
    """Places come first, since the other entities are located by the places that they name."""
    locations = read_locations()
    centres = geography.division_centres()
    divisions = {(country, name_key(region)): region for country, region in centres}
    towns = Towns(geography.towns())
    for is_place in (True, False):
        gazetteer = Gazetteer(catalog.drafts)
        for draft in catalog.drafts:
            if (draft.type == "LOC") == is_place:
                given = locations.get(draft.wikipedia or "")
                draft.facts = (given or NO_FACTS).over(draft.facts)
                _describe(draft, gazetteer)
                if given and not given.country:
                    draft.facts = draft.facts._replace(country=None, region=None)
                if draft.subject in ("divisions", "countries") and draft.facts.kind != "country":
                    _as_division(draft, divisions, centres)
                if is_place and draft.is_listed and draft.facts.country:
                    draft.facts = draft.facts.over(_by_towns(draft, towns))
    # A founder is where the firm is, and then so is the founder's daughter.
    for _ in range(2):
        for draft in catalog.drafts:
            is_open = not draft.facts.country and draft.wikipedia not in locations
            if is_open and draft.is_listed and draft.type in ("PER", "ORG"):
                draft.facts = draft.facts._replace(country=_country_of_associates(draft, catalog))
    for draft in catalog.drafts:
        # Last, since an associate may place one of them in Taiwan or Hong Kong.
        if draft.subject == "china-people" and not draft.facts.country:
            draft.facts = draft.facts._replace(country="CN")
    return gazetteer


def _by_towns(draft: Draft, towns: Towns) -> Facts:
    facts, name = draft.facts, draft.name.partition(", ")[0]
    if facts.latitude is None and facts.kind in ("city", "town"):
        town = towns.within(name, [facts])
        return town.facts._replace(geonames=None) if town else NO_FACTS
    if facts.latitude is None:
        return towns.seat_of(name, facts)
    is_small = facts.kind not in (*_SPREAD_KINDS[:-1], "country", "territory")
    return Facts(region=towns.region_at(facts)) if is_small and not facts.region else NO_FACTS


def _describe(draft: Draft, gazetteer: Gazetteer) -> None:
    kind = draft.facts.kind or _kind(draft)
    place = _place(draft, kind, gazetteer)
    years = read_description(draft.description).facts if draft.type == "PER" else NO_FACTS
    described = place._replace(kind=kind, birth_year=years.birth_year, death_year=years.death_year)
    draft.facts = draft.facts.over(described)


def _kind(draft: Draft) -> str | None:
    kind = kind_of(draft.type, draft.description, draft.name)
    if draft.subject == "countries":
        return "country" if kind == "country" and draft.name in COUNTRY_BY_NAME else "territory"
    if draft.type == "PER" and _ROYAL.search(draft.name):
        return "royal"
    if draft.subject == "athletes" and kind == "politician":
        return "official"
    usual = _KIND_BY_LIST.get(draft.subject)
    if usual == "international organization" and kind in ("government body", "armed group", "bank"):
        return usual
    if kind in ("country", "territory") and draft.is_listed:
        return "region"
    return kind or (usual if draft.type == _TYPE_BY_LIST_KIND.get(usual or "", "ORG") else None)


def _place(draft: Draft, kind: str | None, gazetteer: Gazetteer) -> Facts:
    title, known = draft.wikipedia or draft.name, draft.facts.country
    if kind in ("international organization", "country") or draft.subject == "countries":
        return NO_FACTS
    qualifier = title.removeprefix(
        draft.name.partition(", ")[0] if draft.type != "PER" else draft.name
    )
    text = f"{qualifier}; {_ABROAD.split(draft.description, 1)[0]}"
    # The state is where one is from, and the capital is what things are in.
    text = re.sub(r"\bin Washington\b(?! [Ss]tate)", "in Washington DC", text)
    if draft.type == "LOC" and kind in _SPREAD_KINDS and not known:
        countries = {one.places[0].country for one in gazetteer.mentions(text, LISTED)}
        if len(countries) > 1 or _SHARED_PLACE.search(draft.description):
            return NO_FACTS
    if draft.type == "MISC":
        return Facts(gazetteer.locate(text, DIVISION).country)
    place = gazetteer.locate(text, LISTED, country=known)
    country = place.country or _COUNTRY_BY_LIST.get(draft.subject)
    if not country and draft.description.startswith(("Republican ", "Democratic ")):
        country = "US"
    if draft.type == "PER" or draft.subject == "international-bodies":
        return gazetteer.locate(text, LISTED, country=country)
    if NATIONAL_KINDS.search(kind or ""):
        named = gazetteer.locate(title, LISTED, country=country)
        return named if named.country else Facts(country)
    place = gazetteer.locate(text, country=country)
    if not place.region and draft.is_listed and draft.type == "ORG":
        is_local = re.search("team|club|university|police|school", kind or "")
        place = place.over(
            gazetteer.locate(title, LISTED, country=place.country if is_local else "")
        )
        return place._replace(country=place.country or None)
    return place


def _as_division(
    draft: Draft,
    divisions: dict[tuple[str, str], str],
    centres: dict[tuple[str, str], tuple[float, float]],
) -> None:
    """Natural Earth draws the departments of France, for one, and so lacks its regions."""
    country = draft.facts.country or ""
    for name in (draft.name, *draft.aliases):
        region = divisions.get((country, name_key(plain_name(name))))
        if region and draft.facts.latitude is None:
            found = Facts(country, region, *centres[country, region], "first-level division")
            draft.facts = found.over(draft.facts)


def _country_of_associates(draft: Draft, catalog: Catalog) -> str | None:
    if draft.facts.kind == "international organization":
        return None
    for name in _CAPITALIZED.findall(
        re.split(" (?:against|who|that|owning) ", draft.description)[0].replace("'s", " ,")
    ):
        named = [one for one in catalog.named(*name.split(" of ", 1), name) if one.is_listed]
        best = max(named, key=lambda one: one.popularity, default=None)
        if best and best.type in ("PER", "ORG") and best is not draft:
            is_sport = best.facts.kind == "sports body" or "club" in (best.facts.kind or "")
            # A league or a club has players of every country.
            if not (is_sport and draft.type == "PER"):
                return best.facts.country
    return None
