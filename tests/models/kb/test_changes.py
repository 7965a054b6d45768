import itertools
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from newslink.models.core.errors import UserError
from newslink.models.kb import (
    KnowledgeBase,
    add_entities,
    block_alias,
    build_kb,
    current_version,
    remove_entities,
    versions,
)
from tests.models.kb.samples import entity_file, ids_containing, ids_named, records


@pytest.fixture
def kb(tmp_path):
    source = entity_file(
        tmp_path / "e.jsonl",
        {"id": "inc", "name": "Apple Inc.", "aliases": ["Apple", "AAPL"], "wikidata": "Q312"},
        {"id": "corps", "name": "Apple Corps", "aliases": ["Apple"], "description": "label"},
    )
    build_kb([source], tmp_path / "kb")
    return tmp_path / "kb"


def add(kb, *entities):
    return add_entities(kb, [entity_file(kb.parent / f"{entities[0]['id']}.jsonl", *entities)])


def test_add_replaces_by_id_and_merges_by_wikidata(kb):
    report = add(
        kb, {"id": "corps", "name": "Corps"}, {"id": "mine", "name": "Fruit", "wikidata": "Q312"}
    )
    assert (report.entities, report.merged) == (2, 2)
    assert sorted(records(kb)) == ["corps", "mine"]
    assert records(kb)["corps"].description is None
    assert ids_named(kb, "Apple") == ids_named(kb, "Apple Inc") == ["mine"]


def test_replacing_an_entity_spares_its_twin(kb):
    twins = [{"id": key, "name": key, "wikidata": "Q1"} for key in "ab"]
    add(kb, *twins)
    add(kb, twins[0] | {"name": "edited"})
    assert {"a", "b"} <= set(records(kb))


def test_readers_keep_their_version(kb):
    with KnowledgeBase.open(kb) as before:
        add(kb, {"id": "new", "name": "New"})
        remove_entities(kb, ["inc"])
        with KnowledgeBase.open(kb, before.version) as pinned, KnowledgeBase.open(kb) as now:
            seen = [(bool(one.get("inc")), bool(one.get("new"))) for one in (before, pinned, now)]
    assert seen == [(True, False), (True, False), (False, True)]


def test_a_mistake_changes_nothing(kb):
    version = current_version(kb)
    with pytest.raises(UserError, match="no entity with the id 'typo'"):
        remove_entities(kb, ["inc", "typo"])
    with pytest.raises(UserError, match="is not blocked"):
        block_alias(kb, "inc", "Apple", blocked=False)
    with pytest.raises(UserError, match="starter KB cannot be changed"):
        remove_entities("starter", ["China"])
    assert current_version(kb) == version


def test_a_block_holds_for_one_entity_until_it_is_lifted(kb, tmp_path):
    block_alias(kb, "corps", "APPLE")
    add(kb, {"id": "corps", "name": "Apple Corps", "aliases": ["Apple"]})
    build_kb([kb], tmp_path / "copy")
    for path in (kb, tmp_path / "copy"):
        assert ids_named(path, "Apple") == ids_containing(path, "Apple") == ["inc"]
        assert ids_named(path, "Apple Corps") == ["corps"]
    block_alias(kb, "corps", "apple", blocked=False)
    assert ids_named(kb, "Apple") == ["corps", "inc"]


def test_an_entity_file_can_block_an_earlier_sources_alias(kb, tmp_path):
    (tmp_path / "mine.csv").write_text("id,name,blocked_aliases\ninc,Apple Inc.,AAPL\n")
    build_kb([kb, tmp_path / "mine.csv"], tmp_path / "mine")
    assert ids_named(tmp_path / "mine", "AAPL") == []


def test_writers_at_once_lose_nothing(kb):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda key: add(kb, {"id": key, "name": key}), "abcdefgh"))
    assert len(records(kb)) == 10
    assert len(versions.read_manifest(kb).segments) == 2


def test_a_writer_that_stops_at_any_step_leaves_the_old_version(kb, monkeypatch):
    move = versions._move_durably
    for failing in range(3):
        steps = itertools.count()

        def move_or_fail(source, target, failing=failing, steps=steps):
            if next(steps) == failing:
                raise OSError("disk full")
            move(source, target)

        with monkeypatch.context() as patch, pytest.raises(OSError, match="disk full"):
            patch.setattr(versions, "_move_durably", move_or_fail)
            add(kb, {"id": "new", "name": "New"})
        assert sorted(records(kb)) == ["corps", "inc"]
    add(kb, {"id": "new", "name": "New"})
    assert "new" in records(kb)


def test_a_version_is_deleted_a_day_after_it_was_replaced(kb, tmp_path):
    def age_all():
        for path in kb.glob("versions/*"):
            os.utime(path, (0, 0))

    first = current_version(kb)
    age_all()
    build_kb([entity_file(tmp_path / "n.jsonl", {"id": "n", "name": "N"})], kb)
    KnowledgeBase.open(kb, first).close()
    age_all()
    add(kb, {"id": "new", "name": "New"})
    with pytest.raises(UserError, match="does not hold version"):
        KnowledgeBase.open(kb, first)
    assert len(list(kb.glob("segments/*"))) == 2
    assert sorted(records(kb)) == ["n", "new"]


@pytest.mark.parametrize("small_segment", [2, 10_000])
def test_any_changes_answer_as_a_fresh_build_does(tmp_path, monkeypatch, small_segment):
    monkeypatch.setattr("newslink.models.kb.change._SMALL_SEGMENT", small_segment)
    rng = random.Random(small_segment)
    words = ["red", "green", "blue"]

    def invent(count):
        return {
            key: {
                "id": key,
                # Namesakes with different items are no look-alikes.
                "wikidata": f"Q{ord(key)}",
                "name": " ".join(rng.sample(words, rng.randint(1, 2))),
                "popularity": rng.choice([None, 0, 1, 2]),
                "aliases": [{"text": rng.choice(words), "count": rng.choice([None, 0, 3])}],
            }
            for key in rng.sample("abcdefghijklmnop", count)
        }

    expected = invent(12)
    kb, fresh = tmp_path / "kb", tmp_path / "fresh"
    build_kb([entity_file(tmp_path / "e.jsonl", *expected.values())], kb)
    for _ in range(15):
        if rng.random() < 0.4:
            remove_entities(kb, [expected.pop(rng.choice(sorted(expected)))["id"]])
        else:
            expected |= (new := invent(rng.randint(1, 3)))
            add(kb, *new.values())
        build_kb([entity_file(tmp_path / "e.jsonl", *expected.values())], fresh)
        assert records(kb) == records(fresh)
        for search, word in itertools.product((ids_named, ids_containing), words):
            assert search(kb, word, 2) == search(fresh, word, 2)
