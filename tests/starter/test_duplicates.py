import json

import pytest

from newslink.models.kb import KnowledgeBase, build_kb
from newslink.models.kb.entities import Alias, EntityRecord
from newslink.models.kb.facts import Facts
from starter.world.duplicates import find_duplicates
from tests.models.kb.samples import entity_file, ids_named

HERE = Facts("GB", "England", 52.0, -1.0, "town")


def article(title, entity_type="LOC", facts=HERE, **more):
    return EntityRecord(title, title, entity_type, wikipedia=title, facts=facts, **more)


def place(key, name, facts=HERE, **more):
    return EntityRecord(key, name, "LOC", facts=facts._replace(geonames=key), **more)


@pytest.mark.parametrize(
    ("titles", "merged"),
    [
        (["Tarn"], True),
        (["Tarn, Nearshire"], True),
        (["Tarn, Farshire"], False),
        (["Tarn, Nowhere"], False),
        (["Tarn, Nearshire", "Tarn, Farshire"], False),
        (["Tārn"], False),
    ],
)
def test_a_town_absorbs_the_one_article_that_is_surely_about_it(titles, merged):
    shires = [
        article("Nearshire", facts=Facts("GB", "England", 52.2, -1.1, "district")),
        article("Farshire", facts=Facts("GB", "England", 54.6, -2.8, "district")),
    ]
    found = find_duplicates([place("1", "Tarn"), *shires, *map(article, titles)])
    assert found == ({titles[0]: "1"} if merged else {})


def test_a_chinese_city_absorbs_its_twin_but_not_the_county_around_it():
    def division(key, name, *chinese, popularity=1):
        facts = Facts("CN", "Hunan", 27.8, 112.9, "city")
        return place(key, name, facts, aliases=tuple(map(Alias, chinese)), popularity=popularity)

    city = division("1", "Tanshui", "潭水市", "潭水县", popularity=9)
    others = [division("2", "Tanshui City", "潭水市"), division("3", "Tanshui County", "潭水县")]
    assert find_duplicates([city, *others]) == {"2": "1"}


@pytest.mark.parametrize(
    ("name", "title", "country", "merged"),
    [
        ("Tarn Bank Ltd.", "Tarn Bank", None, True),
        ("Tarn Bank Ltd.", "Tarn Bank", "NZ", False),
        ("Tarn", "Tarn plc", None, False),
    ],
)
def test_a_brand_absorbs_an_article_of_its_distinct_name(name, title, country, merged):
    brand = EntityRecord("Q1", name, "ORG", facts=Facts("GB", kind="bank"))
    found = find_duplicates([brand, article(title, "ORG", Facts(country))])
    assert found == ({title: "Q1"} if merged else {})


@pytest.mark.parametrize(
    ("today", "older", "kind", "merged"),
    [
        ("Senate (Peru)", "Senate of Peru", "legislature", True),
        ("Ministry of Tea (Taiwan)", "Ministry of Tea (Republic of China)", "ministry", True),
        ("Ministry of Tea (China)", "Ministry of Tea (Republic of China)", "ministry", False),
        ("Senate of the United Kingdom", "Senate of Great Britain", "legislature", False),
        ("Tea Party (Peru)", "Tea Party of Peru", "political party", False),
    ],
)
def test_a_national_body_absorbs_its_other_title(today, older, kind, merged):
    bodies = [
        article(title, "ORG", Facts(kind=kind), popularity=popularity)
        for title, popularity in ((today, 9), (older, 1))
    ]
    assert find_duplicates(bodies) == ({older: today} if merged else {})


@pytest.mark.parametrize(
    ("former", "current", "title"),
    [
        ("Ballincollig", "geonames:2966749", "Ballincollig"),
        ("Q1776022", "Equinor", "Equinor"),
        ("Senate of Cambodia", "Senate (Cambodia)", "Senate (Cambodia)"),
    ],
)
def test_world_holds_a_duplicate_once(world, former, current, title):
    assert (world.get(former), world.current_id(former)) == (None, current)
    assert world.get(current).wikipedia == title


@pytest.mark.parametrize(
    "entity",
    [
        {"id": "Ministry of Health, Vietnam"},
        {"id": "mine", "wikipedia": "Ministry of Health, Vietnam"},
    ],
)
def test_a_list_that_names_a_replaced_id_or_title_still_merges(tmp_path, entity):
    listed = entity_file(tmp_path / "list.jsonl", entity | {"name": "Bộ Y tế"})
    report = build_kb(["world", listed], tmp_path / "kb")
    assert (report.merged, report.look_alikes) == (1, ())
    assert ids_named(tmp_path / "kb", "越南卫生部") == [entity["id"]]


def test_gold_counts_follow_a_replaced_id(tmp_path):
    gold = tmp_path / "gold.jsonl"
    mention = {"start": 0, "end": 6, "entity_id": "Q1776022"}
    gold.write_text(json.dumps({"id": "1", "text": "Statsy rose.", "mentions": [mention]}))
    assert build_kb(["world"], tmp_path / "kb", counts=[gold]).unknown_gold_ids == 0
    with KnowledgeBase.open(tmp_path / "kb") as kb:
        assert kb.get("Equinor").gold_count == 1
