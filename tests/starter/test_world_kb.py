import hashlib
from collections import Counter

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from newslink.models.kb import resolve_kb
from newslink.models.kb.long_tail import read_pairs
from newslink.models.kb.shipped import DUPLICATES, LONG_TAIL
from starter.released import RELEASED_IDS, tail_ids
from tests.models.kb.samples import ids_named


def test_it_is_large_and_its_file_is_small(world):
    assert LONG_TAIL.stat().st_size <= 15_000_000
    tail = pq.read_table(LONG_TAIL, columns=["starter_id", "chinese"])
    assert tail["starter_id"].null_count >= 1_000_000
    assert pc.sum(pc.not_equal(tail["chinese"], "")).as_py() >= 150_000
    assert world.count_entities() > tail["starter_id"].null_count


def test_every_released_id_is_there_or_leads_to_its_entity(world, world_columns):
    starter = RELEASED_IDS.read_text(encoding="utf-8").splitlines()
    tail = tail_ids(pq.read_table(LONG_TAIL, columns=["title", "starter_id"]))
    # The digest stands for a copy of the ids that `world` was first released with.
    first = "\n".join(sorted({*starter[:72_307], *tail}))
    assert hashlib.sha256(first.encode()).hexdigest()[:24] == "8e32a752d1b971a04acdc536"
    present = set(world_columns["id"])
    assert [
        key for key in {*starter, *tail} - present if world.current_id(key) not in present
    ] == []
    assert set(starter) - present == set(starter).intersection(read_pairs(DUPLICATES))


def test_an_id_and_a_title_are_one_entitys(world_columns):
    for column in ("id", "wikipedia"):
        uses = Counter(filter(None, world_columns[column]))
        assert [value for value, count in uses.items() if count > 1] == []


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("Paris", "Paris"),
        ("Kiev", "Kyiv"),
        ("Burma", "Myanmar"),
        ("Ludwigsburg", "Ludwigsburg"),
        ("Inzamam-ul-Haq", "Inzamam-ul-Haq"),
        ("Qantas Airways", "Qantas"),
        ("比爾·蓋茲", "Bill Gates"),
        ("潍柴动力", "Weichai Power"),
    ],
)
def test_a_name_leads_first_to_its_article(world, name, title):
    first = ids_named(resolve_kb(None), name)[0]
    assert world.get(first).wikipedia == title


@pytest.mark.parametrize("title", ["Kiev", "Burma", "Water", "List of sovereign states", "1999"])
def test_former_titles_nouns_and_lists_are_no_entities(world, title):
    assert world.find("wikipedia", title) == []


@pytest.mark.parametrize(("key", "title"), [("eta", "ETA (separatist group)"), ("latin", "Latin")])
def test_a_doubtful_name_counts_for_little(world, key, title):
    (match,) = (match for match in world.matches(key) if match.entity.id == title)
    assert match.count < match.entity.popularity / 1000 / 10


def test_a_town_of_the_starter_gains_its_title_and_keeps_its_id(world):
    assert [town.id for town in world.find("wikipedia", "Paris, Texas")] == ["geonames:4717560"]


@pytest.mark.parametrize(("name", "entity_type"), [("Mitch Marner", "PER"), ("FC Ajka", "ORG")])
def test_a_newer_title_is_an_entity_with_no_guessed_article(world, name, entity_type):
    entity = world.get(name)
    assert (entity.type, entity.wikipedia) == (entity_type, None)
    assert entity.popularity < pc.min(pq.read_table(LONG_TAIL)["popularity"]).as_py()


@pytest.mark.parametrize("name", ["Vicia Pisiformis", "Garrison Town", "Story Arc"])
def test_newer_species_and_nouns_are_no_entities(world, name):
    assert world.get(name) is None
