"""Names as registers write them, and the facts in descriptions and columns."""

import random

import pytest

from newslink.models.kb import Facts
from newslink.models.kb.company_names import company_names
from newslink.models.kb.descriptions import read_description
from newslink.models.kb.fact_columns import split_facts
from newslink.models.kb.person_names import person_names
from newslink.models.text.names import name_key


@pytest.mark.parametrize(
    ("registered", "in_news"),
    [
        ("TARN BANCSHARES CORP /DE/", "Tarn Bancshares"),
        ("VALE FARGO & COMPANY/MN", "Vale Fargo"),
        ("NORCO WHOLESALE CORP /NEW", "Norco Wholesale"),
        ("NORCO COM INC", "Norco.com"),
        ("J B NORCO INTL INC", "J B Norco International"),
        ("NORCO CO/THE", "Norco"),
        ("Norco Marine A/S", "Norco Marine"),
        ("NORCO MARINE AKSJESELSKAP", "Norco Marine"),
        ('Open Joint-Stock Company "Norco-Bank"', "Norco Bank"),
        ("AB Norco (publ)", "Norco"),
        ("AB Foods plc", "AB Foods"),
        ("GRUPO NORCO, S.A.B. DE C.V.", "Grupo Norco"),
        ("Norco GmbH & Co. KG", "Norco"),
        ("Norco Group Holding Ltd", "Norco"),
        ("青禾控股有限公司", "青禾"),
        ("Bank of SA", "Bank of SA"),
        ("AC/DC", "AC/DC"),
    ],
)
def test_a_companys_name_loses_what_only_registers_write(registered, in_news):
    assert name_key(in_news) in map(name_key, company_names(registered))


@pytest.mark.parametrize(
    ("registered", "country", "in_news", "never"),
    [
        ("ROJAS LEON, Ana Maria", "VE", "Ana Rojas", "Ana Leon"),
        ("Ana Rojas León", "VE", "Ana Rojas", "Ana León"),
        ("Juan Carlos Rojas", "MX", "Juan Rojas", "Juan Carlos"),
        ("ROJAS DE LA CRUZ, Ana", None, "Ana Rojas", "Ana Rojas de"),
        ("COSTA LIMA, Ana", "BR", "Ana Lima", "Ana Costa"),
        ("LLOYD VALE, Ada", "GB", "Ada Lloyd Vale", "Ada Lloyd"),
        ("ORLOV, Sergei Ivanovich", "RU", "Sergey Orlov", "Sergei Ivanovich"),
        ("ORLOVA ANNA IVANOVNA", None, "Anna Orlova", "Orlova Ivanovna"),
        ("Anar Heydar oglu Mirzayev", "AZ", "Anar Mirzayev", "Anar Oglu"),
        ("RI, Jong Su", "KP", "Ri Jong-su", "Jong Ri"),
        ("Dr. Sam A. Reed Jr.", None, "Sam Reed", "Dr Reed"),
    ],
)
def test_a_persons_name_is_turned_and_shortened(registered, country, in_news, never):
    keys = set(map(name_key, person_names(registered, {country} - {None})))
    assert name_key(in_news) in keys and name_key(never) not in keys


def test_any_text_gives_only_names_that_have_a_key():
    rng = random.Random(0)
    pieces = [
        "Inc",
        "DE",
        "/",
        ",",
        " ",
        " ",
        "(",
        ")",
        '"',
        "&",
        "de",
        "oglu",
        "The",
        "公司",
        "Al",
    ]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        names = [*company_names(text), *person_names(text, rng.choice([(), ("ES",), ("KR",)]))]
        assert all(map(str.strip, names)), text


@pytest.mark.parametrize(
    ("text", "entity_type", "facts"),
    [
        ("American football club", "ORG", {"country": "US", "kind": "football club"}),
        (
            "Danish politician (born 1971)",
            "PER",
            {"country": "DK", "kind": "politician", "birth_year": 1971},
        ),
        (
            "Irish-born Italian-American singer and actress (1920–1999)",
            "PER",
            {"country": "US", "kind": "singer", "birth_year": 1920, "death_year": 1999},
        ),
        ("President of Peru (1990–2010)", "PER", {"country": "PE", "kind": "president"}),
        ("Ambassador to France", "PER", {"kind": "ambassador"}),
        ("City in Ohio, U.S.", "LOC", {"country": "US", "region": "Ohio", "kind": "city"}),
        ("Town in Georgia", "LOC", {"kind": "town"}),
        ("River in France and Germany", "LOC", {"kind": "river"}),
        ("Latin American Spanish-language newspaper", "ORG", {"kind": "newspaper"}),
        ("Film and television producer", "PER", {"kind": "producer"}),
        ("Steel producer", "ORG", {"kind": "steel producer"}),
        ("Package manager", "MISC", {"kind": "package manager"}),
        ("Free media player", "MISC", {"kind": "media player"}),
        ("Multirole fighter", "MISC", {"kind": "multirole fighter"}),
        ("Wine producer (born 1950)", "PER", {"kind": "producer", "birth_year": 1950}),
        ("Engineer, co-founded the Norco Company", "PER", {"kind": "engineer"}),
        ("State of matter", None, {}),
        ("Species of moth", None, {}),
    ],
)
def test_a_description_gives_a_type_and_facts(text, entity_type, facts):
    assert read_description(text) == (entity_type, Facts(**facts))


@pytest.mark.parametrize(
    ("cells", "facts", "properties"),
    [
        ({"country": "de", "cik": "0000070858"}, {"country": "DE", "cik": "70858"}, []),
        ({"country": "The Netherlands"}, {"country": "NL"}, ["country"]),
        ({"country": "NAM"}, {"country": "NA"}, ["country"]),
        ({"country": "德國"}, {"country": "DE"}, ["country"]),
        ({"latitude": "-0,5", "longitude": "0"}, {"latitude": -0.5, "longitude": 0}, []),
        ({"latitude": "(0.5)", "longitude": "７° W"}, {"latitude": -0.5, "longitude": -7}, []),
        ({"cik": "1,045,810", "ticker": "nrc"}, {"cik": "1045810", "ticker": "NRC"}, ["ticker"]),
        ({"latitude": "91", "longitude": "5"}, {}, ["latitude", "longitude"]),
        ({"birth_year": "1971.0", "death_year": "unknown"}, {"birth_year": 1971}, ["death_year"]),
        ({"region": "EMEA", "kind": "Client"}, {}, ["region", "kind"]),
        ({"region": "North America", "country": "Various"}, {}, ["region", "country"]),
        (
            {"region": "North Dakota", "kind": "ship"},
            {"region": "North Dakota", "kind": "ship"},
            [],
        ),
        ({"ticker": "not listed", "lei": "none"}, {}, ["ticker", "lei"]),
    ],
)
def test_a_cell_is_a_fact_or_stays_a_property(cells, facts, properties):
    assert split_facts(cells) == (Facts(**facts), {name: cells[name] for name in properties})
