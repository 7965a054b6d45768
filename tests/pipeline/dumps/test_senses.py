"""What a name means, by Wikipedia's titles and by its readers' clicks."""

import gzip

import pytest

from benchmarks.sql_tables import as_row, write_table
from newslink.models.kb import KnowledgeBase
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.facts import Facts
from newslink.models.kb.priors import with_counts
from newslink.models.kb.segment import write_segment
from newslink.models.kb.versions import publish, writing
from newslink.models.text.names import name_key
from tests.models.kb.samples import ids_named, records

# By title: the number of other languages, and the short description.
ARTICLES = {
    "Vega": (0, "Town in Norway"),
    "Vega_(band)": (30, "Swedish rock band"),
    "Tarn_(river)": (20, "River in France"),
    "Tarn_(company)": (1, "Steel producer"),
    'Tarn_"Air"_Lines': (1, "Airline"),
    "Ada_Vale": (1, "Welsh singer (born 1970)"),
}
SIGNPOSTS = ["Tarn", "Vega_(disambiguation)"]
CLICKS = [
    ("other-search", "Vega", "external", 9000),
    ("other-empty", "Vega_(band)", "external", 50_000),
    ("Vega_(disambiguation)", "Vega_(band)", "link", 900),
    ("other-search", "A._Vale", "external", 70_000),
    ("Tarn", "Tarn_(company)", "link", 700),
    ("Tarn", 'Tarn_"Air"_Lines', "link", 200),
    ("Tarn", "Tarn_(river)", "link", 100),
    ("Tarn", "Ada_Vale", "other", 500),
    ("other-search", "Main_Page", "external", 10**9),
]


@pytest.fixture
def tables(tmp_path):
    page = {title: number for number, title in enumerate([*ARTICLES, *SIGNPOSTS, "A._Vale"], 1)}
    rows = {
        "page": (
            "page_id page_namespace page_title page_is_redirect",
            [(title, 0, title, int(title == "A._Vale")) for title in page],
        ),
        "page_props": (
            "pp_page pp_propname pp_value",
            [(title, "wikibase-shortdesc", text) for title, (_, text) in ARTICLES.items()]
            + [(title, "disambiguation", "") for title in SIGNPOSTS],
        ),
        "redirect": (
            "rd_from rd_namespace rd_title rd_interwiki rd_fragment",
            [("A._Vale", 0, "Ada_Vale", "", "")],
        ),
        "langlinks": (
            "ll_from ll_lang ll_title",
            [(title, f"l{n}", "") for title, (count, _) in ARTICLES.items() for n in range(count)],
        ),
        "geo_tags": (
            "gt_page_id gt_globe gt_primary gt_lat gt_lon gt_country",
            [
                ("Vega", "earth", 0, 1, 1, None),
                ("Vega", "earth", 1, 65.67, 11.95, "SE"),
                ("Tarn_(company)", "earth", 1, -0.5, 0, "ec"),
                ("Tarn_(river)", "moon", 1, 5, 5, None),
                ("Ada_Vale", "earth", 1, 5, 5, None),
            ],
        ),
    }
    return [
        write_table(tmp_path, name, columns, (as_row(page[title], *rest) for title, *rest in cells))
        for name, (columns, cells) in rows.items()
    ]


@pytest.fixture
def clickstream(tmp_path):
    text = "".join("\t".join(map(str, click)) + "\n" for click in CLICKS)
    (path := tmp_path / "clickstream-enwiki-2026-08.tsv.gz").write_bytes(
        gzip.compress(text.encode())
    )
    return path


def counts(kb, name):
    with KnowledgeBase.open(kb) as opened:
        return {match.entity.id: match.count for match in opened.matches(name_key(name))}


def test_a_primary_topic_leads_and_a_redirect_counts_less(tables, kb_command, tmp_path):
    kb_command("build", *tables, "--output", kb := tmp_path / "kb")
    assert ids_named(kb, "Vega") == ["Vega", "Vega (band)"]
    assert ids_named(kb, "Tarn") == ["Tarn (river)", "Tarn (company)"]
    assert counts(kb, "A. Vale")["Ada Vale"] == counts(kb, "Ada Vale")["Ada Vale"] / 8
    assert {key: one.facts[:4] for key, one in records(kb).items() if any(one.facts[:4])} == {
        "Vega": ("NO", None, 65.67, 11.95),
        "Vega (band)": ("SE", None, None, None),
        "Tarn (company)": ("EC", None, -0.5, 0),
        "Tarn (river)": ("FR", None, None, None),
        "Ada Vale": ("GB", None, None, None),
    }


def test_clicks_give_popularity_and_senses(tables, clickstream, kb_command, tmp_path):
    kb_command("build", clickstream, *tables, "--output", kb := tmp_path / "kb")
    assert list(records(kb))[:3] == ["Ada Vale", "Vega (band)", "Vega"]
    tarn, vega = counts(kb, "Tarn"), counts(kb, "Vega")
    assert {key: count / sum(tarn.values()) for key, count in tarn.items()} == pytest.approx(
        {"Tarn (company)": 0.7, 'Tarn "Air" Lines': 0.2, "Tarn (river)": 0.1}
    )
    assert vega["Vega (band)"] == pytest.approx(vega["Vega"] / 20)


def test_the_tables_correct_only_guessed_counts(tables, clickstream, kb_command, tmp_path):
    known = [
        EntityRecord("band", "Vega", popularity=3e6, wikipedia="Vega (band)"),
        EntityRecord("river", "Tarn", "LOC", None, 1e5, "Tarn (river)", facts=Facts("ES")),
    ]
    with writing(kb := tmp_path / "kb") as scratch:
        digest = write_segment(scratch / "new", map(with_counts, known), counts_all_names=True)
        publish(kb, [], scratch / "new", digest)
    kb_command("build", kb, *tables, clickstream, "--output", kb)
    assert (ids_named(kb, "Vega")[0], ids_named(kb, "Tarn")[-1]) == ("band", "river")
    assert records(kb)["river"].facts.known() == {"country": "ES", "kind": "river"}


def test_a_bad_clickstream_is_named(tables, clickstream, kb_command, tmp_path):
    def refusal(*sources):
        return kb_command("build", *sources, "--output", tmp_path / "kb", status=2)

    assert "also needs redirect" in refusal(clickstream)
    (cut := tmp_path / "clicks.tsv").write_bytes(gzip.decompress(clickstream.read_bytes())[:-15])
    assert "clicks.tsv is cut short" in refusal(*tables, cut)
    german = clickstream.rename(tmp_path / "clickstream-dewiki-2026-08.tsv.gz")
    assert "is from dewiki" in refusal(*tables, german)
