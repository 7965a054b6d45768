from collections import Counter

import pytest

from newslink.models.kb import KnowledgeBase, build_kb, resolve_kb
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.shipped import STARTER_ENTITIES
from newslink.models.text.names import has_han, name_key
from starter.drafts import Catalog, Draft, read_lists
from starter.released import RELEASED_IDS, choose_ids, keep_released
from tests.models.kb.samples import ids_named, records


@pytest.fixture(scope="module")
def kb():
    return resolve_kb("starter")


@pytest.fixture(scope="module")
def entities(kb):
    return records(kb)


def test_size_and_fields(entities):
    assert STARTER_ENTITIES.stat().st_size <= 3_000_000
    assert len(entities) >= 30_000
    assert all(one.type and one.description for one in entities.values())
    assert all(one.popularity is not None for one in entities.values())
    assert (
        sum(any(has_han(alias.text) for alias in one.aliases) for one in entities.values()) > 15e3
    )


def test_every_released_id_is_still_there(entities):
    assert set(entities) == set(RELEASED_IDS.read_text(encoding="utf-8").splitlines())


def test_a_town_keeps_its_id_when_a_list_takes_it_up():
    town = Draft(ids=["Tarn", "geonames:1"], name="Tarn", type="LOC", description="", popularity=1)
    assert choose_ids([town], set()) == ["Tarn"]
    assert choose_ids([town], {"geonames:1"}) == ["geonames:1"]
    with pytest.raises(ValueError, match="1 released ids would be lost"):
        choose_ids([town], {"geonames:1", "Q1"})


def test_a_new_entry_takes_over_a_released_entity_and_a_dropped_one_comes_back():
    catalog = Catalog()
    listed = {"type": "ORG", "description": "", "popularity": 1, "wikipedia": "Acme Bank"}
    catalog.add(Draft(ids=["Acme Bank"], name="Acme Bank", **listed))
    keep_released(catalog, [EntityRecord("Q1", "Acme Bank", "ORG"), EntityRecord("Q2", "Tarn")])
    assert choose_ids(catalog.drafts, {"Q1", "Q2"}) == ["Q1", "Q2"]
    assert catalog.by_id["Q1"].wikipedia == "Acme Bank"


def test_a_new_entry_leaves_alone_a_released_namesake_of_another_kind():
    catalog = Catalog()
    club = {"type": "ORG", "description": "football club in Peru", "popularity": 1}
    for draft in (
        Draft(
            ids=["Peru"], name="Peru", type="LOC", description="", popularity=1, subject="countries"
        ),
        Draft(ids=["FC Tarn"], name="FC Tarn", aliases=["Tarn"], wikipedia="FC Tarn", **club),
    ):
        catalog.add(draft)
    keep_released(catalog, [EntityRecord("Q1", "Tarn", "ORG", "bank in Peru")])
    assert choose_ids(catalog.drafts, {"Q1"}) == ["Peru", "FC Tarn", "Q1"]


def test_it_was_compiled_from_todays_lists_with_todays_keys(kb):
    listed = list(read_lists())
    assert len(listed) >= 3000
    with KnowledgeBase.open(kb) as opened:
        for draft in listed:
            for name in (draft.name, *draft.aliases):
                found = {match.entity.wikipedia for match in opened.matches(name_key(name), 100)}
                assert draft.wikipedia in found, name


@pytest.mark.parametrize("field", ["wikidata", "wikipedia"])
def test_one_thing_is_one_entity(entities, field):
    values = Counter(getattr(one, field) for one in entities.values())
    assert [value for value, count in values.items() if value and count > 1] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Paris", "Paris"),
        ("北京", "Beijing"),
        ("臺灣", "Taiwan"),
        ("Jordan", "Jordan"),
        ("U.S.", "United States"),
        ("Xi Jinping", "Xi Jinping"),
    ],
)
def test_the_famous_namesake_comes_first(kb, name, expected):
    assert ids_named(kb, name)[0] == expected


def test_codes_and_common_words_name_nothing(kb):
    assert [name for name in ("PEK", "CDG", "Of", "Police", "Later") if ids_named(kb, name)] == []


def test_a_users_entity_merges_over_it(kb, entities, tmp_path):
    (tmp_path / "mine.csv").write_text(f"id,name,wikidata\ncn,PRC,{entities['China'].wikidata}\n")
    report = build_kb(["starter", tmp_path / "mine.csv"], tmp_path / "kb")
    assert (report.entities, report.merged) == (len(entities), 1)
    assert ids_named(tmp_path / "kb", "中国")[0] == "cn"
