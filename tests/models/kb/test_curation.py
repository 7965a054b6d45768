"""Pins, `same_as`, look-alikes and the other columns of an entity file."""

import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from newslink.models.core.errors import UserError
from newslink.models.kb import (
    KnowledgeBase,
    add_entities,
    block_alias,
    build_kb,
    current_version,
    pin_alias,
    remove_entities,
)
from newslink.models.kb.segment import write_segment
from newslink.models.kb.versions import publish, writing
from tests.models.kb.samples import entity_file, ids_named, records

EARLIER = [
    {"id": "inc", "name": "Apple Inc.", "type": "ORG", "aliases": ["AAPL"], "wikidata": "Q312"},
    {"id": "town", "name": "Apple (Oklahoma)", "type": "LOC", "description": "a town"},
    {"id": "corps", "name": "Apple Corps", "type": "ORG"},
    {"id": "tim", "name": "Tim Cook", "type": "PER", "aliases": ["Cook", "库克"]},
]


@pytest.fixture(params=["file", "kb", "layer", "add"])
def combine(request, tmp_path):
    """Each way to put a user's entities over earlier ones. The result is in kb/."""
    earlier, kb = entity_file(tmp_path / "earlier.jsonl", *EARLIER), tmp_path / "kb"
    build_kb([earlier], kb)
    if request.param == "layer":
        with writing(kb) as scratch:
            digest = write_segment(scratch / "s", records(kb).values(), counts_all_names=True)
            publish(kb, [], scratch / "s", digest)

    def combine(*entities):
        mine = entity_file(tmp_path / "mine.jsonl", *entities)
        if request.param == "add":
            return add_entities(kb, [mine])
        return build_kb([earlier if request.param == "file" else kb, mine], kb)

    return combine


@pytest.fixture
def kb(tmp_path):
    build_kb([entity_file(tmp_path / "earlier.jsonl", *EARLIER)], tmp_path / "kb")
    return tmp_path / "kb"


def add(kb, *entities):
    return add_entities(kb, [entity_file(kb.parent / "more.jsonl", *entities)])


def look_alikes(report):
    return {own.id: [other.id for other in others] for own, others in report.look_alikes}


def current_ids(kb, *entity_ids):
    with KnowledgeBase.open(kb) as opened:
        return [opened.current_id(entity_id) for entity_id in entity_ids]


def test_look_alikes_are_listed(combine):
    report = combine(
        {"id": "typed", "name": "Apple", "type": "ORG"},
        {"id": "untyped", "name": "APPLE Ltd"},
        {"id": "by alias", "name": "苹果总裁", "aliases": ["Tim Cook"]},
        {"id": "surname", "name": "Ida Cook", "type": "PER", "aliases": ["Cook"]},
        {"id": "other item", "name": "Apple Inc", "type": "ORG", "wikidata": "Q1"},
        {"id": "corps", "name": "Apple"},
    )
    assert look_alikes(report) == {
        "typed": ["inc"],
        "untyped": ["inc", "town"],
        "by alias": ["tim"],
    }


def test_same_as_merges_and_the_old_id_is_remembered(combine, tmp_path):
    assert not combine({"id": "mine", "name": "Apple", "same_as": "inc"}).look_alikes
    kb = tmp_path / "kb"
    assert (ids_named(kb, "AAPL"), records(kb)["mine"].wikidata) == (["mine"], "Q312")
    assert current_ids(kb, "inc", "tim", "absent") == ["mine", "tim", "absent"]
    # The same file again, then another that knows only the first id.
    combine({"id": "mine", "name": "Apple", "same_as": "inc"})
    assert ids_named(kb, "AAPL") == ["mine"]
    add(kb, {"id": "newer", "name": "Apple", "same_as": "inc"})
    assert current_ids(kb, "inc", "mine") == ["newer", "newer"]
    assert sorted(records(kb)) == ["corps", "newer", "tim", "town"]


@pytest.mark.parametrize(
    ("same_as", "message"),
    [
        (["typo", None], "line 1: same_as names 'typo', which no earlier source has"),
        (["inc", "tim|inc"], "line 2: same_as names 'inc', as line 1 does too"),
        (["e1", None], "line 1: same_as names 'e1', which is in the same file"),
    ],
)
def test_a_wrong_same_as_changes_nothing(combine, tmp_path, same_as, message):
    version = current_version(tmp_path / "kb")
    with pytest.raises(UserError, match=message):
        combine(*({"id": f"e{n}", "name": "A", "same_as": one} for n, one in enumerate(same_as)))
    assert current_version(tmp_path / "kb") == version


def test_a_later_merge_keeps_the_users_facts_and_ends_its_ties(kb):
    mine = {"id": "mine", "name": "Apple", "description": "our client", "ticker": "AAPL"}
    assert look_alikes(add(kb, mine)) == look_alikes(add(kb, mine)) == {"mine": ["town", "inc"]}
    assert not add(kb, {"id": "mine", "name": "Apple", "same_as": "inc"}).look_alikes
    merged = records(kb)["mine"]
    assert (merged.description, merged.facts.ticker) == ("our client", "AAPL")
    with pytest.raises(UserError, match="'mine' has replaced it"):
        pin_alias(kb, "inc", "Apple")


def test_a_merge_by_wikidata_is_remembered_until_the_id_is_used_again(kb):
    add(kb, {"id": "mine", "name": "Fruit", "wikidata": "Q312"})
    assert current_ids(kb, "inc") == ["mine"]
    add(kb, {"id": "inc", "name": "Another"})
    assert current_ids(kb, "inc") == ["inc"]


def test_a_name_is_pinned_to_one_entity_until_it_is_unpinned(kb, tmp_path):
    def pins(path):
        with KnowledgeBase.open(path) as opened:
            return opened.corrections.pins

    pin_alias(kb, "corps", "Apple")
    add(kb, {"id": "corps", "name": "Corps"}, {"id": "x", "name": "X", "pinned_aliases": "APPLE"})
    build_kb([kb], tmp_path / "copy")
    assert pins(kb) == pins(tmp_path / "copy") == {("Apple",): "corps", ("APPLE",): "x"}
    version = current_version(kb)
    for mistake, message in [
        (lambda: pin_alias(kb, "inc", " Apple"), "cannot be pinned to both"),
        (lambda: add(kb, {"id": "y", "name": "Y", "pinned_aliases": "Apple"}), "to both"),
        (lambda: pin_alias(kb, "inc", "Apple", pinned=False), "is not pinned"),
        (lambda: pin_alias(kb, "inc", " ?"), "no letter or digit"),
        (lambda: pin_alias(kb, "inc", "\udcff"), "must be text"),
        (lambda: block_alias(kb, "corps", "apple"), "unpin it first"),
    ]:
        with pytest.raises(UserError, match=message):
            mistake()
    assert current_version(kb) == version
    pin_alias(kb, "corps", "Apple", pinned=False)
    remove_entities(kb, ["x"])
    assert pins(kb) == {}


def test_other_columns_are_the_same_properties_in_every_format(tmp_path):
    row = {"id": "a", "name": "A", "Stock Ticker": "ACM", "staff": 12.0, "tags": ["x", "y"]}
    row |= {"listed": True, "since": "2001-02-03", "empty": None, "vector": [0.5], "Unnamed: 0": 1}
    (tmp_path / "e.csv").write_text(
        ",id,name,stock_ticker,staff,tags,listed,since,empty\n0,a,A,ACM,12,x|y,true,2001-02-03,NA\n"
    )
    dated = row | {"since": datetime.date(2001, 2, 3), "empty": float("nan")}
    pq.write_table(pa.Table.from_pylist([dated]), tmp_path / "e.parquet")
    entity_file(tmp_path / "e.jsonl", row)
    for suffix in ("csv", "jsonl", "parquet"):
        build_kb([tmp_path / f"e.{suffix}"], tmp_path / "kb")
        assert dict(records(tmp_path / "kb")["a"].properties) == {
            "stock_ticker": "ACM",
            "staff": "12",
            "tags": "x|y",
            "listed": "true",
            "since": "2001-02-03",
        }
