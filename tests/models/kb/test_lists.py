"""Public registers, identifiers, the scores of look-alikes, and the file that settles them."""

import csv
import json
import zipfile

import pytest

from newslink.models.core.errors import UserError
from newslink.models.kb import KnowledgeBase, add_entities, block_alias, build_kb, comparison
from newslink.models.kb.priors import PROMINENT
from newslink.models.kb.segment import write_segment
from newslink.models.kb.versions import publish, writing
from tests.models.kb.samples import entity_file, ids_containing, ids_named, records

LEI = "TARN0000000000000052"
NORCO = {"type": "ORG", "wikipedia": "Norco", "country": "US", "cik": "7", "ticker": "NRC"}
EARLIER = [
    {"id": "norco", "name": "Norco", "aliases": ["诺科"], **NORCO},
    {"id": "neft", "name": "Vega Neft", "type": "ORG", "aliases": ["维加石油"], "country": "RU"},
    {"id": "=ana", "name": "Ana Rojas", "type": "PER", "description": "Venezuelan politician"},
    {"id": "sam", "name": "Sam Reed", "type": "PER", "description": "Canadian actor"},
    {"id": "texas", "name": "Texas", "type": "LOC", "geonames": "9"},
]
SEC = [(7, "NRC", "NORCO CORP /DE/"), (8, "TX", "TEXAS HOLDINGS INC"), (7, "NRCB", "NORCO CORP")]
GLEIF = (
    '"LEI","Entity.LegalName","Entity.OtherEntityNames.OtherEntityName.1",'
    '"Entity.OtherEntityNames.OtherEntityName.1.type","Entity.LegalAddress.Country"\n'
    f'"{LEI}","TARN MINING (PTY) LTD","Tarn Zinc","TRADING_OR_OPERATING_NAME","NA"\n'
)
SANCTIONS = (
    "id,schema,name,aliases,birth_date,countries,identifiers,dataset\n"
    'NK-1,Person,"ROJAS LEON, Ana","Ana;""La Jefa; AR""",1962-11-23;22973,ve,,List\n'
    "NK-2,Person,Sam Reed,,1961,za;suhh,,List\n"
    "NK-3,Company,Public Joint Stock Company Vega Neft,,,ru;cy,,List\n"
    "NK-4,Vessel,TEXAS,,,pa,IMO1,List\n"
)


@pytest.fixture
def files(tmp_path):
    rows = (dict(zip(("cik_str", "ticker", "title"), row, strict=True)) for row in SEC)
    (tmp_path / "sec.json").write_text(json.dumps(dict(enumerate(rows))))
    (tmp_path / "gleif.csv").write_text(GLEIF)
    (tmp_path / "targets.csv").write_text(SANCTIONS)
    return [tmp_path / name for name in ("sec.json", "gleif.csv", "targets.csv")]


@pytest.fixture(params=["build", "layer", "add"])
def combine(request, tmp_path):
    """Each way to put files over earlier entities. The result is in kb/."""
    base, kb = tmp_path / "base", tmp_path / "kb"
    build_kb([entity_file(tmp_path / "earlier.jsonl", *EARLIER)], base)
    shipped = [record._replace(is_own=False) for record in records(base).values()]
    with writing(base) as scratch:
        digest = write_segment(scratch / "s", shipped, counts_all_names=request.param == "layer")
        publish(base, [], scratch / "s", digest)

    def combine(*paths, **options):
        if request.param != "add":
            return build_kb([base, *paths], kb, **options)
        build_kb([base], kb)
        return [add_entities(kb, [path], **options) for path in paths][-1]

    return combine


def review(report):
    with report.review_file.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_registers_are_read_as_published(combine, files, tmp_path):
    combine(*files)
    found = records(kb := tmp_path / "kb")
    assert (found["cik:7"].name, dict(found["cik:7"].properties)["other_tickers"]) == (
        "Norco",
        "NRCB",
    )
    assert found[f"lei:{LEI}"].facts.known() == {"country": "NA", "lei": LEI}
    assert found["NK-1"].facts.known() == {"country": "VE", "birth_year": 1962}
    assert [found[key].facts.country for key in ("NK-2", "NK-3")] == ["ZA", None]
    for name, ids in {
        "诺科": {"cik:7"},
        "Tarn Mining": {f"lei:{LEI}"},
        "Tarn Zinc": {f"lei:{LEI}"},
        "La Jefa; AR": {"NK-1"},
        "Ana": set(),
        "Ana Rojas": {"NK-1", "=ana"},
        "维加石油": {"NK-3", "neft"},
        "Texas": {"texas", "NK-4"},
    }.items():
        assert set(ids_named(kb, name)) == ids
    with KnowledgeBase.open(kb) as opened:
        assert opened.corrections.look_alikes == {"NK-1": ("=ana",), "NK-3": ("neft",)}
        assert [opened.is_own(key) for key in ("cik:7", "NK-2", "sam")] == [True, True, False]


def test_other_shapes_of_a_register_give_the_same_kb(files, tmp_path):
    table = {"fields": ["cik", "ticker", "name"], "data": SEC}
    (tmp_path / "exchange.json").write_text(json.dumps(table, indent=2))
    with zipfile.ZipFile(tmp_path / "gleif.csv.zip", "w") as archive:
        archive.write(files[1], "golden-copy.csv")
    others = [tmp_path / "exchange.json", tmp_path / "gleif.csv.zip"]
    assert build_kb(others, tmp_path / "a").version == build_kb(files[:2], tmp_path / "b").version


def test_an_entity_of_several_registers_shows_each_id(combine, files, tmp_path):
    files[1].write_text(
        GLEIF.replace("TARN MINING (PTY) LTD", "Norco Corporation").replace('"NA"', "US")
    )
    files[2].write_text(f"{SANCTIONS}NK-5,Company,Norco Trading,,,,1;{LEI},List\n")
    combine(*files)
    for path in [None, *files]:
        if path:
            add_entities(tmp_path / "kb", [path])
        assert ids_named(tmp_path / "kb", "诺科") == [f"NK-5+cik:7+lei:{LEI}"]


@pytest.mark.parametrize(
    ("mine", "absorbed"),
    [
        ({"name": "Our client", "cik": "0007"}, "norco"),
        ({"name": "Norco Industries", "ticker": "NRC"}, "norco"),
        ({"name": "TX", "geonames": 9}, "texas"),
        ({"name": "North Rail", "ticker": "NRC"}, None),
        ({"name": "Ada Vale", "type": "PER", "cik": 7}, None),
        ({"name": "Our office", "type": "ORG", "geonames": 9}, None),
    ],
)
def test_a_shared_identifier_merges(combine, tmp_path, mine, absorbed):
    combine(entity_file(tmp_path / "mine.jsonl", {"id": "mine", **mine}))
    found = records(tmp_path / "kb")
    assert {one["id"] for one in EARLIER} - found.keys() == {absorbed} - {None}
    assert found["mine"].name == mine["name"]


def test_columns_map_any_other_file(combine, tmp_path):
    (path := tmp_path / "people.csv").write_text(
        "Export\nRef No,Last,First,Nation,AKA 1,AKA 2\n5,ROJAS LEON,Ana,VE,La Jefa,NA\n"
    )
    columns = [("id", "ref no"), ("name", "First"), ("name", "Last"), ("country", "Nation")]
    combine(path, columns=[*columns, ("aliases", "AKA 1"), ("aliases", "AKA 2")])
    mine = records(tmp_path / "kb")["5"]
    assert (mine.name, mine.facts.country, mine.properties) == ("Ana ROJAS LEON", "VE", ())
    assert ids_named(tmp_path / "kb", "La Jefa") == ["5"]
    for wrong, message in [(("title", "First"), "must be one of"), (("type", "Sort"), "they have")]:
        with pytest.raises(UserError, match=message):
            combine(path, columns=[*columns, wrong])


def test_the_file_of_look_alikes_is_edited_and_given_back(combine, files, tmp_path):
    report, kb = combine(*files), tmp_path / "kb"
    rows = review(report)
    assert [(row["same"], row["score"], row["id"], row["other_id"]) for row in rows] == [
        ("yes", "0.9", "NK-1", "'=ana"),
        ("yes", "0.9", "NK-3", "neft"),
        ("", "0.35", "NK-2", "sam"),
    ]
    rows[1]["same"] = "No"
    edited = save(report.review_file, rows).read_bytes()
    add_entities(kb, [report.review_file])
    # The decisions outlast a newer list, and hold in a new build too.
    for change in (
        lambda: add_entities(kb, files[2:]),
        lambda: combine(*files, report.review_file),
    ):
        change()
        assert (ids_named(kb, "Ana Rojas"), ids_named(kb, "维加石油")) == (["NK-1"], ["neft"])
        assert records(kb)["NK-1"].description == "Venezuelan politician"
        assert report.review_file.read_bytes() == edited
    assert "NK-2" in (kb / "look-alikes-2.csv").read_text()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"same": "maybe"}, "line 2: `same` must be yes, no or empty"),
        ({"same": ""}, "no look-alike has a yes or a no"),
        ({"id": "gone"}, "no earlier source has the id 'gone'"),
        ({"other_id": "gone"}, "'gone', which no earlier source has"),
    ],
)
def test_a_wrong_decision_is_named(combine, files, tmp_path, row, message):
    rows = review(combine(*files))
    with pytest.raises(UserError, match=message):
        add_entities(tmp_path / "kb", [save(tmp_path / "mine.csv", [rows[0] | row])])


def test_a_block_stops_a_name_that_is_the_look_alikes(combine, files, tmp_path):
    combine(*files)
    kb = tmp_path / "kb"
    assert set(ids_containing(kb, "维加")) == {"neft", "NK-3"}
    block_alias(kb, "NK-3", "维加石油")
    assert ids_named(kb, "维加石油") == ["neft"]


def test_a_whole_register_is_compared_but_is_not_prominent(combine, files, tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_LIST_ENTITIES", 2)
    combine(files[2])
    assert "NK-3" in ids_named(tmp_path / "kb", "维加石油")
    assert records(tmp_path / "kb")["NK-2"].popularity < PROMINENT


@pytest.mark.parametrize(
    ("name", "country", "likely"),
    [
        ("APEX LIMITED", "NZ", ()),
        ("APEX INC", "US", ("apex",)),
        ("APEX TECHNOLOGIES, INC.", "US", ("apex",)),
        ("APEX MEDIA INC", "US", ()),
    ],
)
def test_a_well_known_name_stays_with_its_bearer(tmp_path, name, country, likely):
    earlier = entity_file(
        tmp_path / "earlier.jsonl",
        {"id": "apex", "name": "Apex", "type": "ORG", "country": "US", "popularity": 9},
        {"id": "band", "name": "Apex (band)", "type": "ORG", "popularity": 1},
    )
    row = {"LEI": LEI, "Entity.LegalName": name, "Entity.LegalAddress.Country": country}
    report = build_kb([earlier, entity_file(tmp_path / "gleif.jsonl", row)], kb := tmp_path / "kb")
    assert "apex" in [other.id for other in report.look_alikes[0].others]
    assert (f"lei:{LEI}" in ids_named(kb, "Apex")) == bool(likely)
    with KnowledgeBase.open(kb) as opened:
        assert opened.corrections.look_alikes.get(f"lei:{LEI}", ()) == likely


@pytest.mark.parametrize(
    ("other", "is_taken"),
    [
        ({"name": "Cirrus", "type": "ORG", "kind": "company"}, True),
        ({"name": "Cirrus", "type": "ORG", "kind": "football club"}, True),
        ({"name": "Cirrus Holdings"}, True),
        ({"name": "Cirrus", "type": "ORG", "kind": "band"}, False),
        ({"name": "Cirrus", "type": "ORG", "kind": "political party"}, False),
        ({"name": "Cirrus", "type": "ORG", "kind": "news outlet"}, False),
        ({"name": "Cirrus"}, False),
        ({"name": "Cirrus Holdings", "description": "Star Trek"}, False),
    ],
)
def test_a_listed_company_takes_the_mentions_of_a_business_alone(tmp_path, other, is_taken):
    earlier = entity_file(tmp_path / "earlier.jsonl", {"id": "other", **other})
    sec = tmp_path / "sec.json"
    sec.write_text(json.dumps({0: {"cik_str": 7, "ticker": "CRS", "title": "CIRRUS HOLDINGS INC"}}))
    report = build_kb([earlier, sec], tmp_path / "kb")
    assert [one.id for one in report.look_alikes[0].others] == ["other"]
    with KnowledgeBase.open(tmp_path / "kb") as kb:
        assert bool(kb.corrections.look_alikes.get("cik:7")) == is_taken
