"""The facts and the generic names in `world`, with one or two cases of each kind."""

import pytest

from newslink.models.kb.countries import COUNTRY_NAMES
from newslink.models.kb.taxonomy import KINDS
from newslink.models.text.names import name_key


def titled(world, title):
    (record,) = world.find("wikipedia", title)
    return record


def named(world, name):
    return {
        one.entity.wikipedia or one.entity.id: one for one in world.matches(name_key(name), 500)
    }


def test_every_fact_is_well_formed(world_columns):
    facts = set(world_columns["facts"])
    assert {one.kind for one in facts} - {None} <= KINDS
    assert {one.country for one in facts} - {None} <= set(COUNTRY_NAMES)
    assert [one for one in facts if one.region and not one.country] == []
    points = [(one.latitude, one.longitude) for one in facts if one.latitude is not None]
    assert len(points) > 100_000
    assert all(abs(latitude) <= 90 and abs(longitude) <= 180 for latitude, longitude in points)


@pytest.mark.parametrize(
    ("title", "country", "region", "kind"),
    [
        ("France", "FR", None, "country"),
        ("Bavaria", "DE", "Bavaria", "first-level division"),
        ("Scotland", "GB", "Scotland", "first-level division"),
        ("Munich", "DE", "Bavaria", "city"),
        ("Norco, Louisiana", "US", "Louisiana", "town"),
        ("Chaoyang District, Beijing", "CN", "Beijing", "district"),
        ("Chicago Blackhawks", "US", "Illinois", "ice hockey team"),
        ("Federal Foreign Office", "DE", None, "foreign ministry"),
        ("Central Bank of Kenya", "KE", None, "central bank"),
        ("Middle East Institute", "US", "District of Columbia", "non-profit organization"),
        ("Novak Djokovic", "RS", None, "tennis player"),
        ("Mark Zuckerberg", "US", None, "businessperson"),
        ("Anne, Princess Royal", "GB", None, "royal"),
        ("Middle East", None, None, "region"),
    ],
)
def test_an_entity_has_its_country_region_and_kind(world, title, country, region, kind):
    facts = titled(world, title).facts
    assert (facts.country, facts.region, facts.kind) == (country, region, kind)


@pytest.mark.parametrize(
    ("title", "point"),
    [
        ("Nairobi", (-1.3, 36.8)),
        ("Amboise", (47.4, 1.0)),
        ("Hartsfield–Jackson Atlanta International Airport", (33.6, -84.4)),
        ("White House", (38.9, -77.0)),
    ],
)
def test_a_place_has_its_coordinates(world, title, point):
    facts = titled(world, title).facts
    assert (facts.latitude, facts.longitude) == pytest.approx(point, abs=0.1)


@pytest.mark.parametrize(
    ("cik", "ticker", "entity_id"),
    [
        ("1549802", "JD", "JD.com"),
        ("1045810", "NVDA", "Nvidia"),
        ("6281", "ADI", "Analog Devices"),
        ("873303", "SRPT", None),
    ],
)
def test_a_company_of_the_sec_is_one_entity(world, cik, ticker, entity_id):
    (company,) = world.find("cik", cik)
    assert (company.facts.ticker, company.wikipedia) == (ticker, entity_id)


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("Foreign Ministry", "Federal Foreign Office"),
        ("央行", "Central Bank of Kenya"),
        ("Senate", "Senate of the Philippines"),
        ("Chicago", "Chicago Blackhawks"),
        ("Griffins", "Grand Rapids Griffins"),
        ("肯", "Kenya"),
    ],
)
def test_a_generic_name_leads_to_its_bearers_with_a_low_count(world, name, title):
    match = named(world, name)[title]
    assert 0 < match.count < match.entity.popularity / 1000 / 4


@pytest.mark.parametrize("name", ["闵行区", "长宁区", "长治市", "拉萨市", "沙依巴克区"])
def test_a_division_whose_name_is_not_plain_pinyin_is_one_entity(world, name):
    (match,) = world.matches(name, 10)
    assert {one.entity.id for one in world.matches(name[:2], 1)} <= {match.entity.id}


def test_a_division_that_has_an_article_leads_its_namesakes(world):
    first, second = (match.entity for match in world.matches("朝阳区", 2))
    assert (first.facts.region, second.facts.region) == ("Beijing", "Jilin")
    assert second.name == "Chaoyang District"


@pytest.mark.parametrize(
    ("name", "title"), [("朝阳区", "Changchun"), ("通州区", "Nantong"), ("Nvidia", "Nvidia Tegra")]
)
def test_a_false_name_is_gone(world, name, title):
    assert titled(world, title)
    assert named(world, name)
    assert title not in named(world, name)


@pytest.mark.parametrize(
    ("name", "far_place"), [("Santa Monica", "San Francisco"), ("Marseille", "Minorca")]
)
def test_a_towns_name_does_not_lead_to_a_far_place(world, name, far_place):
    assert named(world, far_place).keys() >= {far_place}
    assert far_place not in named(world, name)


@pytest.mark.parametrize(
    ("name", "title"), [("Pilsen", "Plzeň"), ("Madras", "Chennai"), ("Tadmur", "Palmyra")]
)
def test_a_place_keeps_its_other_names_though_a_town_has_them_too(world, name, title):
    assert title in named(world, name)
