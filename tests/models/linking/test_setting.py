"""The candidates and the features that come from the rest of an article."""

import pytest

from newslink.models.candidates.columns import Column
from newslink.models.candidates.commonness import chance_of
from newslink.models.candidates.document import with_candidates
from newslink.models.candidates.finder import CandidateFinder
from newslink.models.kb import KnowledgeBase, build_kb
from newslink.models.languages import profiles
from newslink.models.spans.names import names_of
from newslink.models.text.names import has_han
from tests.models.kb.samples import entity_file

# As many as a name has usual senses.
CODES = [
    "AR",
    "AT",
    "AU",
    "BE",
    "BR",
    "CA",
    "CH",
    "CL",
    "CO",
    "DE",
    "DK",
    "EG",
    "ES",
    "FI",
    "FR",
    "IT",
]


def place(name, country, latitude, longitude, **more):
    facts = {"country": country, "latitude": latitude, "longitude": longitude}
    return {"name": name, "type": "LOC", "kind": "city"} | facts | more


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    ministry = {"type": "ORG", "aliases": ["Foreign Ministry", "外交部"]}
    entities = [
        place("Peru", "PE", -10, -76, kind="country", aliases=["Peruvian", "秘鲁"]),
        place("Perth", "AU", -31.95, 115.86, region="Western Australia"),
        place("Perth (Scotland)", "GB", 56.4, -3.43, region="Scotland"),
        place("Dundee", "GB", 56.46, -2.97, region="Scotland"),
        place("Lima", "PE", -12.05, -77.04),
        {"name": "Rand Paul", "type": "PER", "description": "senator", "aliases": ["Paul"]},
        {"name": "Les Paul", "type": "PER", "description": "guitarist", "aliases": ["Paul"]},
        {"name": "David Miller", "type": "PER", "country": "PE"},
        {"name": "Ottoline Varkasz", "type": "PER", "country": "PE"},
        *({"name": f"Chancery {code}", "country": code} | ministry for code in [*CODES, "PE"]),
    ]
    folder = tmp_path_factory.mktemp("setting")
    ranked = (one | {"id": one["name"], "popularity": 99 - n} for n, one in enumerate(entities))
    build_kb([entity_file(folder / "e.jsonl", *ranked)], folder / "kb")
    with KnowledgeBase.open(folder / "kb") as opened:
        yield opened


@pytest.fixture
def last_name(kb, parse):
    def last_name(marked):
        """The evidence for each candidate of the last name."""
        body, spans = parse(marked)
        cues = profiles()["zh" if has_han(marked) else "en"].cues
        found = with_candidates([(body, names_of(body, spans), cues)], CandidateFinder(kb))[
            0
        ].by_name[-1]
        return {one.id: row for one, row in zip(found.entities, found.evidence, strict=True)}

    return last_name


@pytest.mark.parametrize(
    "marked",
    [
        "Rain fell in [LOC Lima]. The [ORG Foreign Ministry] closed.",
        "The [ORG Peruvian Foreign Ministry] closed.",
        "[LOC 秘鲁]下雨，[ORG 外交部]关闭。",
        "[ORG 秘鲁外交部]关闭。",
    ],
)
def test_the_setting_offers_its_countrys_body(last_name, marked):
    assert "Chancery PE" in last_name(marked)
    assert "Chancery PE" not in last_name("In [LOC Dundee], the [ORG Foreign Ministry] closed.")


@pytest.mark.parametrize("column", [Column.COUNTRY_SHARE, Column.IN_SAME_REGION, Column.NEARNESS])
def test_a_namesake_near_the_other_places_stands_out(last_name, column):
    found = last_name("From [LOC Dundee] to [LOC Perth]")
    assert found["Perth (Scotland)"][column] > 0.5
    assert found["Perth"][column] == 0


def test_a_name_is_no_evidence_for_itself(last_name):
    found = last_name("[LOC Peru] and [MISC Peruvian] and [LOC Peru]")["Peru"]
    assert not found[Column.COUNTRY_SHARE : Column.NEARNESS + 1].any()


def test_cues_beside_a_name_are_features(last_name):
    found = last_name("Senator [PER Paul] spoke.")
    assert [found[one][Column.HOLDS_OFFICE] for one in ("Rand Paul", "Les Paul")] == [1, -1]
    found = last_name("[PER Les Paul], 47, a night nurse, spoke.")["Les Paul"]
    assert (found[Column.HAS_AGE], found[Column.HAS_OTHER_JOB]) == (1, 1)
    assert not last_name("[PER Les Paul] spoke.")["Les Paul"][Column.HAS_AGE :].any()


def test_common_names_have_the_higher_chance():
    assert chance_of("david miller") > 0.2 > 0.02 > chance_of("angela merkel") > chance_of("merkel")
    assert chance_of("李强") > chance_of("默克尔")


@pytest.mark.parametrize(
    ("marked", "is_hit"),
    [
        ("[LOC Dundee] police detective [PER David Miller] spoke.", False),
        ("[LOC Dundee] and [LOC Lima] police want [PER David Miller].", True),
        ("Police want [PER David Miller].", True),
        ("[LOC Dundee] police want [PER Ottoline Varkasz].", True),
    ],
)
def test_a_listed_person_of_a_common_name_is_not_hit_abroad(kb, resolve, marked, is_hit):
    assert bool(resolve(kb, marked)[-1][1].entity) == is_hit


def test_a_generic_name_is_one_entity_only_within_a_place_or_an_article(kb, resolve):
    def nil_id(marked, doc_id):
        return resolve(kb, marked, doc_id=doc_id)[-1][1].nil_id

    for name in ("Interior Ministry", "Department of Public Works", "市公安局"):
        assert nil_id(f"[ORG {name}]", "a") != nil_id(f"[ORG {name}]", "b")
    assert nil_id("[ORG Zed Ministry]", "a") == nil_id("[ORG Zed Ministry]", "b")
    owned = nil_id("[LOC Peru]'s [ORG Interior Ministry] met.", "a")
    assert owned == nil_id("[MISC Peruvian] [ORG Interior Ministry]. [ORG Interior Ministry]", "b")
    assert owned != nil_id("[LOC Dundee]'s [ORG Interior Ministry] met.", "a")
    assert owned != nil_id("In [LOC Peru], [ORG Interior Ministry] staff met.", "a")


def test_the_setting_is_the_same_when_it_is_compared_in_blocks(last_name, monkeypatch):
    marked = "From [LOC Lima] and [LOC Dundee], [LOC Peru]'s [ORG Foreign Ministry] to [LOC Perth]"
    whole = last_name(marked)
    monkeypatch.setattr("newslink.models.candidates.setting._MOST_PAIRS", 3)
    for entity_id, row in last_name(marked).items():
        assert row == pytest.approx(whole[entity_id])


def test_an_articles_evidence_does_not_depend_on_its_batch(kb, parse):
    texts = [
        "From [LOC Dundee] to [LOC Perth]",
        "No names.",
        "[PER Les Paul] left [LOC Lima] for [LOC Perth]. [PER Paul] saw [ORG Foreign Ministry]",
        "[ORG Zed] alone.",
    ]
    cues, finder = profiles()["en"].cues, CandidateFinder(kb)
    articles = [(body, names_of(body, spans), cues) for body, spans in map(parse, texts)]
    for article, found in zip(articles, with_candidates(articles, finder), strict=True):
        (alone,) = with_candidates([article], finder)
        assert [(one.entities, one.evidence.tolist()) for one in found.by_name] == [
            (one.entities, one.evidence.tolist()) for one in alone.by_name
        ]
