"""Blocks, pins and ties, under a ranker that always takes the most popular."""

import dataclasses
import unicodedata

import pytest

from newslink.models import Annotator
from newslink.models.candidates.document import with_candidates
from newslink.models.candidates.finder import CandidateFinder
from newslink.models.core.records import Document
from newslink.models.kb import KnowledgeBase, add_entities, block_alias, build_kb, pin_alias
from newslink.models.kb.knowledge_base import WithoutBlocks
from newslink.models.languages import profiles
from newslink.models.resolution.mentions import mentions_of
from newslink.models.spans.names import names_of
from tests.models.kb.samples import entity_file

ENTITIES = [
    {"id": "larry", "name": "Larry Ellison", "type": "PER", "description": "founder of Oracle"},
    {"id": "who", "name": "World Health Organization", "type": "ORG", "aliases": ["WHO"]},
    {"id": "acme", "name": "Acme", "type": "ORG", "description": "maker of anvils"},
    {"id": "alabama", "name": "Alabama", "type": "LOC", "description": "US state"},
    {"id": "other", "name": "Zed", "type": "ORG"},
]
EVERY_PATH = (
    "[PER Larry Ellison] spoke. [PER Ellison] met the [ORG World Health Organization] ([ORG WHO]), "
    "[ORG Acme] and [ORG Acme Inc] in [LOC Selma], [LOC Ala.] and toured [LOC Alabama]."
)


@pytest.fixture
def kb(tmp_path):
    ranked = (each | {"popularity": 9 - rank} for rank, each in enumerate(ENTITIES))
    build_kb([entity_file(tmp_path / "e.jsonl", *ranked)], tmp_path / "kb")
    return tmp_path / "kb"


@pytest.fixture
def mentions(kb, parse, resolve):
    def mentions(marked, row=(0.9,)):
        text = parse(marked)[0].text
        with KnowledgeBase.open(kb) as opened:
            decided = resolve(opened, marked, [row] * 99)
        return mentions_of(Document(doc_id="a", text=text), text, decided)

    return mentions


def links(mentions):
    return [(mention.surface, mention.entity_id) for mention in mentions]


def changes(before, after):
    return links(new for old, new in zip(before, after, strict=True) if old != new)


@pytest.mark.parametrize(
    ("entity_id", "name"),
    [("larry", "Ellison"), ("who", "WHO"), ("acme", "Acme Inc"), ("alabama", "Ala.")],
)
def test_a_block_changes_its_own_link_alone(kb, mentions, entity_id, name):
    before = mentions(EVERY_PATH)
    assert (name, entity_id) in links(before)
    block_alias(kb, entity_id, name.lower())
    assert changes(before, mentions(EVERY_PATH)) == [(name, None)]
    block_alias(kb, entity_id, name, blocked=False)
    assert mentions(EVERY_PATH) == before


def test_a_block_holds_for_the_name_with_an_affix(kb, mentions):
    assert links(mentions("[ORG Acme Inc] rose.")) == [("Acme Inc", "acme")]
    block_alias(kb, "acme", "Acme")
    assert links(mentions("[ORG Acme Inc] rose.")) == [("Acme Inc", None)]


def test_corrections_leave_the_rankers_input_as_it_was(kb, parse):
    def candidates():
        body, spans = parse(EVERY_PATH)
        with KnowledgeBase.open(kb) as opened:
            finder = CandidateFinder(WithoutBlocks(opened))
            found = with_candidates([(body, names_of(body, spans), profiles()["en"].cues)], finder)[
                0
            ]
        return {key: (one.entities, one.evidence.tolist()) for key, one in found.candidates.items()}

    before = candidates()
    for entity_id, name in [("larry", "Ellison"), ("who", "WHO"), ("acme", "Acme")]:
        block_alias(kb, entity_id, name)
    pin_alias(kb, "other", "Selma")
    assert candidates() == before


@pytest.mark.parametrize("name", ["Ellison", "WHO", "Acme", "Acme Inc", "Selma", "Alabama"])
def test_a_pin_changes_its_own_link_alone(kb, mentions, name):
    before = mentions(EVERY_PATH)
    pin_alias(kb, "other", name)
    assert changes(before, mentions(EVERY_PATH)) == [(name, "other")]
    pin_alias(kb, "other", name, pinned=False)
    assert mentions(EVERY_PATH) == before


def test_a_surname_follows_its_pinned_full_name(kb, mentions):
    pin_alias(kb, "other", "Larry Ellison")
    assert [one.entity_id for one in mentions(EVERY_PATH)[:3]] == ["other", "other", "who"]


@pytest.mark.parametrize(
    ("pins", "marked", "expected"),
    [
        (["zed"], "Use zed, not Zed, zeds or [PER Bo].", ["zed", "[Bo]"]),
        (["Zed Co"], "[PER Zed]\n[LOC Co] and [PER Bo]", ["Zed\nCo", "[Bo]"]),
        (["Zed Co"], "[ORG Big Zed] Co and Zed\n\nCo", ["Zed Co"]),
        (["Zed", "Zed Co", "Co"], "Zed Co, Co and Zed", ["Zed Co", "Co", "Zed"]),
        (["Bo"], "[PER Bo Vik] and Bo-led", ["[Bo Vik]", "Bo"]),
        (["青禾"], "据青禾[PER 王]青禾说", ["青禾", "[王]", "青禾"]),
        (["Moe's", "C++"], "Moe’s uses C++ and C", ["Moe’s", "C++"]),
        (["Éa Ré"], nfd := unicodedata.normalize("NFD", "Éa Ré"), [nfd]),
    ],
)
def test_a_pin_holds_wherever_it_is_written(kb, mentions, pins, marked, expected):
    for name in pins:
        pin_alias(kb, "other", name)
    found = links(mentions(marked))
    assert [name if entity == "other" else f"[{name}]" for name, entity in found] == expected


@pytest.mark.parametrize(
    ("description", "text", "row", "winner"),
    [
        ("our client", "", (0.35, 0.35), "mine"),
        ("our client", "", (0.9, 0.01), "mine"),
        ("our client", " sells anvils", (0.6, 0.3), "mine"),
        ("our client", " sells anvils", (0.9, 0.01), "acme"),
        (None, " sells anvils", (0.9, 0.01), "mine"),
        ("our client", "", (0.1, 0.1), None),
    ],
)
def test_the_users_entity_wins_a_tie(kb, mentions, description, text, row, winner):
    mine = {"id": "mine", "name": "Acme", "description": description}
    add_entities(kb, [entity_file(kb.parent / "mine.jsonl", mine)])
    assert links(mentions(f"[ORG Acme]{text}", row)) == [("Acme", winner)]


def test_the_annotator_places_pins_in_the_text_as_it_was_given(kb, tiny_options):
    pin_alias(kb, "other", "z&z")
    with Annotator(dataclasses.replace(tiny_options, kb=str(kb))) as annotator:
        document = Document(doc_id="a", title="on z&z", text="so z&amp;z said", lang="en")
        (annotated,) = annotator.annotate_documents([document])
        given = annotator.link_spans("the z&z and z&z said", [(12, 15), (4, 5)])
    assert [
        (one.field, one.start_char, one.surface, one.entity_type, one.entity_id, one.link_score)
        for one in annotated.mentions
    ] == [("title", 3, "z&z", "ORG", "other", 1), ("text", 3, "z&amp;z", "ORG", "other", 1)]
    assert links(given) == [("z&z", "other"), ("z", None)]
