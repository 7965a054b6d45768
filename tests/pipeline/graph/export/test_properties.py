"""What the KB and users' own columns add to a graph."""

import pytest

from newslink.models.core.errors import UserError
from newslink.models.kb import current_version, resolve_kb
from newslink.pipeline.graph.export.properties import MAX_PROPERTIES
from tests.pipeline.graph.export.folders import article, export, link, nil, write_folder
from tests.pipeline.graph.export.test_export import rows


def test_the_kb_describes_the_entities_that_it_has(tmp_path):
    kb = tmp_path / "kb.csv"
    kb.write_text("id,name,type,description\nru,Russia,LOC,a country\nada,Ada Lovelace,,\n")
    russian = link("ru", entity_name="Russian Federation", entity_type="MISC", wikidata="Q1")
    mentions = russian, link("ada"), link("removed", wikidata="Q2"), nil("Zed")
    tables = write_folder(tmp_path / "tables", [article("a", *mentions)])
    output = export(tables, tmp_path / "out", kb=str(kb))
    assert rows(output, "entities", "entity_id", "name", "type", "description", "wikidata") == [
        ("ada", "Ada Lovelace", "PER", None, None),
        ("nil:zed", "Zed", "PER", None, None),
        ("removed", "removed", "PER", None, "Q2"),
        ("ru", "Russia", "LOC", "a country", None),
    ]


def test_a_shipped_kb_describes_only_what_it_annotated(tmp_path):
    canadian = link("Canada", entity_type="MISC")
    versions = {"LOC": current_version(resolve_kb("starter")), "MISC": "the user's own"}
    for wanted, version in versions.items():
        tables = write_folder(tmp_path / wanted, [article("a", canadian, kb_version=version)])
        assert rows(export(tables, tmp_path / "out"), "entities", "type") == [(wanted,)]


def test_columns_that_differ_in_spelling_are_one_property(tmp_path):
    articles = [article("a", extra={"News Desk": "x"}), article("b", extra={"news.desk": "y"})]
    output = export(write_folder(tmp_path / "tables", [*articles, article("c")]), tmp_path / "out")
    assert rows(output, "documents", "news_desk") == [("x",), ("y",), (None,)]


def test_too_many_columns_are_refused(tmp_path):
    wide = article("a", extra={f"c{number}": "x" for number in range(MAX_PROPERTIES + 1)})
    with pytest.raises(UserError, match="501 columns of your own"):
        export(write_folder(tmp_path / "tables", [wide]), tmp_path / "out")


def test_a_replaced_id_is_one_node_with_the_users_properties(tmp_path):
    kb = tmp_path / "kb.csv"
    kb.write_text("id,name,same_as,Ticker,Is NIL,parent\nmine,Acme,old,ACM,no,\nsub,Sub,,,,mine\n")
    articles = [article("a", link("old"), link("mine")), article("b", link("old"))]
    output = export(write_folder(tmp_path / "tables", articles), tmp_path / "out", kb=str(kb))
    assert rows(output, "entities", "entity_id", "name", "ticker", "extra_is_nil", "parent") == [
        ("mine", "Acme", "ACM", "no", None)
    ]
    assert rows(output, "mentions", "entity_id", "count") == [("mine", 2), ("mine", 1)]


def test_facts_are_columns_and_other_cells_stay_the_users_own(tmp_path):
    kb = tmp_path / "kb.csv"
    kb.write_text(
        "id,name,country,region,latitude,longitude,birth_year\n"
        "a,A,de,Bavaria,48.1,11.6,1971\nb,B,Germany,EMEA,far north,,\n"
    )
    tables = write_folder(tmp_path / "tables", [article("a", link("a"), link("b"))])
    columns = "country", "region", "latitude", "birth_year", "extra_latitude"
    assert rows(export(tables, tmp_path / "out", kb=str(kb)), "entities", *columns) == [
        ("DE", "Bavaria", 48.1, 1971, None),
        ("Germany", "EMEA", None, None, "far north"),
    ]
    bulk = export(tables, tmp_path / "csv", "neo4j", kb=str(kb)) / "bulk" / "entities.csv"
    assert '"latitude:double"' in bulk.read_text()
