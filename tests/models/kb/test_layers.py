"""Builds over a KB that has a count for every name, as `world` has."""

import json
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from newslink.models.core.errors import UserError
from newslink.models.kb import (
    KnowledgeBase,
    add_entities,
    build_kb,
    packed_writer,
    remove_entities,
    resolve_kb,
    shipped,
)
from newslink.models.kb.long_tail import Amendment, TailRow
from newslink.models.kb.priors import PROMINENT
from newslink.models.kb.versions import read_manifest
from starter.drafts import Draft
from starter.packing import write_amendments, write_entities
from tests.models.kb.samples import entity_file, ids_named, records

STARTER = [
    Draft(
        ids=["Kyiv"],
        name="Kyiv",
        type=None,
        description="",
        popularity=5e6,
        wikipedia="Kyiv",
        wikidata="Q1899",
    ),
    Draft(ids=["geonames:1"], name="Goma", type="LOC", description="", popularity=9e4),
]
TAIL = [
    TailRow("Acme (band)", 900, "ORG", "band", None, -3, "The {0} Band", "顶点", [-1, 0]),
    TailRow("Acme Corporation", 7000, "ORG", None, None, 0, "{0}", "", [-1]),
    TailRow("Goma, Congo", 5000, None, None, "geonames:1", 0, "", "戈马", [0]),
    TailRow("Kyiv", 150_000, None, None, "Kyiv", None, "Kiev", "", [0]),
]


@pytest.fixture(autouse=True)
def _tiny_world(tmp_path, monkeypatch):
    write_entities({draft.ids[0]: draft for draft in STARTER}, tmp_path / "starter")
    write_entities({}, tmp_path / "registered")
    write_amendments([Amendment()] * len(TAIL), tmp_path / "amendments")
    pq.write_table(pa.Table.from_pylist([row._asdict() for row in TAIL]), tmp_path / "tail")
    monkeypatch.setattr(shipped, "STARTER_ENTITIES", tmp_path / "starter")
    monkeypatch.setattr(shipped, "REGISTERED", tmp_path / "registered")
    monkeypatch.setattr(shipped, "AMENDMENTS", tmp_path / "amendments")
    pq.write_table(pa.table({"name": ["Kyiv"], "type": ["LOC"], "kind": [None]}), tmp_path / "new")
    monkeypatch.setattr(shipped, "NEWER", tmp_path / "new")
    monkeypatch.setattr(shipped, "LONG_TAIL", tmp_path / "tail")
    (tmp_path / "titles").write_text("# None yet.\n")
    monkeypatch.setattr(shipped, "TITLES", tmp_path / "titles")
    (tmp_path / "duplicates").write_text("# None yet.\n")
    monkeypatch.setattr(shipped, "DUPLICATES", tmp_path / "duplicates")
    monkeypatch.setenv("NEWSLINK_CACHE", str(tmp_path / "cache"))


def test_the_default_joins_the_starter_and_the_tail():
    world = resolve_kb(None)
    assert world == resolve_kb("world")
    assert list(records(world)) == ["Kyiv", "geonames:1", "Acme Corporation", "Acme (band)"]
    assert records(world)["geonames:1"].wikipedia == "Goma, Congo"
    assert shipped.is_world(version := read_manifest(world).version)
    assert not shipped.is_starter(version)
    assert ids_named(world, "Kiev") == ["Kyiv"]
    assert ids_named(world, "戈馬") == ["geonames:1"]
    assert ids_named(world, "Acme") == ["Acme Corporation", "Acme (band)"]
    assert ids_named(world, "the acme band") == ["Acme (band)"]


def test_an_entity_takes_todays_title_and_keeps_its_id_and_names(tmp_path):
    (tmp_path / "titles").write_text("Goma, Congo | Goma\nAcme Corporation | Zenith (firm)\n")
    world = resolve_kb(None)
    assert records(world)["geonames:1"].wikipedia == "Goma"
    firm = records(world)["Acme Corporation"]
    assert (firm.name, firm.wikipedia) == ("Zenith", "Zenith (firm)")
    assert ids_named(world, "Zenith") == ids_named(world, "Acme Corporation") == [firm.id]


def test_two_entities_with_one_title_today_become_one_that_both_ids_lead_to(tmp_path):
    (tmp_path / "titles").write_text("Acme (band) | Kyiv\n")
    with KnowledgeBase.open(resolve_kb(None)) as world:
        assert [one.id for one in world.find("wikipedia", "Kyiv")] == ["Kyiv"]
        assert world.current_id("Acme (band)") == "Kyiv"
        assert [match.entity.id for match in world.matches("the acme band")] == ["Kyiv"]


def test_the_starter_does_without_the_tail(tmp_path):
    (tmp_path / "tail").unlink()
    assert list(records(resolve_kb("starter"))) == ["Kyiv", "geonames:1"]


def test_many_workers_prepare_it_once(monkeypatch):
    written, write = [], packed_writer.write_packed_segment
    monkeypatch.setattr(
        packed_writer, "write_packed_segment", lambda *given: written.append(write(*given))
    )
    with ThreadPoolExecutor(4) as workers:
        assert len(set(workers.map(resolve_kb, ["world"] * 4))) == 1
    assert len(written) == 1


def test_a_preparation_that_failed_is_done_again(monkeypatch):
    def fill_the_disk(path, *_, **__):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(packed_writer, "write_packed_segment", fill_the_disk)
        with pytest.raises(UserError, match=r"No space left.*NEWSLINK_CACHE"):
            resolve_kb("world")
    assert len(records(resolve_kb("world"))) == 4


def test_a_build_over_it_writes_only_what_changes(tmp_path):
    mine = entity_file(
        tmp_path / "mine.jsonl",
        {"id": "acme", "name": "Acme Robotics", "aliases": ["Acme", "ACME"]},
        {"id": "capital", "name": "Kyiv City", "wikidata": "Q1899"},
    )
    report = build_kb(["world", mine], kb := tmp_path / "kb")
    assert (report.entities, report.merged) == (5, 1) == (len(records(kb)), 1)
    assert read_manifest(kb).segments[:1] == read_manifest(resolve_kb("world")).segments
    assert ids_named(kb, "Kiev") == ["capital"]
    with KnowledgeBase.open(kb) as opened:
        assert [segment.size for segment in opened.segments] == [4, 2]
        first = opened.matches("acme")[0]
        assert (first.entity.id, first.count) == ("acme", PROMINENT / 1000)
        assert opened.rank_of(1e9) == 1 < opened.rank_of(1e5) < opened.rank_of(1)


def test_it_outlives_the_cache_and_folds_its_changes(tmp_path):
    build_kb(["world"], kb := tmp_path / "kb")
    (tmp_path / "cache").rename(tmp_path / "gone")
    add_entities(kb, [entity_file(tmp_path / "a.jsonl", {"id": "a", "name": "Acme"})])
    remove_entities(kb, ["Acme (band)"])
    report = build_kb([kb, entity_file(tmp_path / "b.jsonl", {"id": "b", "name": "B"})], kb)
    assert report.entities == len(records(kb)) == 5
    assert len(read_manifest(kb).segments) == 2
    assert ids_named(kb, "Acme") == ["a", "Acme Corporation"]


@pytest.mark.parametrize("place", [0, 1])
def test_a_users_popularity_is_put_on_its_scale(tmp_path, place):
    sources = ["world"]
    mine = [{"id": f"e{n}", "name": "Acme", "popularity": n} for n in range(3)]
    sources.insert(place, entity_file(tmp_path / "mine.jsonl", *mine))
    build_kb(sources, kb := tmp_path / "kb")
    assert ids_named(kb, "Acme")[:2] == ["e2", "e1"]
    assert records(kb)["e2"].popularity == 5e6


def test_gold_counts_go_into_the_new_layer(tmp_path):
    mentions = [{"start": 0, "end": 4, "entity_id": key} for key in ("Acme (band)", "unknown")]
    (tmp_path / "gold.jsonl").write_text(json.dumps({"text": "Acme", "mentions": mentions}))
    report = build_kb(["world"], kb := tmp_path / "kb", counts=[tmp_path / "gold.jsonl"])
    assert (report.entities, report.unknown_gold_ids) == (4, 1)
    assert ids_named(kb, "Acme") == ["Acme (band)", "Acme Corporation"]


def test_it_cannot_be_changed():
    with pytest.raises(UserError, match="world KB cannot be changed"):
        remove_entities("world", ["Kyiv"])
