"""Loads exports into a real Neo4j: first with the bulk importer, then with the daily Cypher."""

import re

import pytest

from tests.integration.maven import require_java
from tests.integration.neo4j_server import Neo4j
from tests.pipeline.graph.export.folders import (
    AWKWARD_COLUMNS,
    RolesOverDays,
    TwoDays,
    expected_graph,
    export,
)
from tests.release import stored


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    return TwoDays(tmp_path_factory.mktemp("days"), "neo4j")


@pytest.fixture(scope="module")
def neo4j(days, tmp_path_factory):
    """Holds the first day, from the bulk importer. Tests that write use a label prefix."""
    require_java()
    neo4j = Neo4j(tmp_path_factory.mktemp("neo4j"))
    neo4j.bulk_import(days.first)
    try:
        neo4j.start()
        assert neo4j.query("SHOW SETTINGS 'dbms.usage_report.enabled' YIELD value") == [("false",)]
        neo4j.run_file(days.first / "constraints.cypher")
        yield neo4j
    finally:
        neo4j.stop()


def graph(neo4j, prefix=""):
    queries = {
        "documents": f"MATCH (d:{prefix}Document) RETURN d.doc_id, d.title",
        "entities": f"MATCH (e:{prefix}Entity) RETURN e.entity_id, e.name",
        "edges": f"MATCH (d)-[m:{prefix}MENTIONS]->(e) RETURN d.doc_id, e.entity_id, m.count",
    }
    return {name: sorted(neo4j.query(query)) for name, query in queries.items()}


def everything(neo4j):
    """Every property with its type, and the internal ids, which show any re-creation."""
    described = (
        "RETURN elementId(x), [key IN keys(x) | [key, x[key], valueType(x[key])]] "
        "ORDER BY elementId(x)"
    )
    rows = neo4j.query(f"MATCH (x) {described}") + neo4j.query(f"MATCH ()-[x]->() {described}")
    return [(element, sorted(properties)) for element, properties in rows]


def test_the_bulk_import_holds_the_tables(neo4j, days):
    assert graph(neo4j) == expected_graph(days.first_articles)
    assert neo4j.query(
        "MATCH (d {doc_id: 'twice'})-[m]->(e {entity_id: 'Ada'}) "
        "RETURN m.score, m.fields, m.start_chars, m.end_chars, d.processed_at.day, e.is_nil"
    ) == [(0.9, ["text", "text"], [0, 8], [3, 11], 1, False)]
    assert neo4j.query(
        "MATCH (d {doc_id: 'twice'})-[m]->({entity_id: 'nil:zed'}) "
        "RETURN m.in_title, m.first_char, d.story_id = d.doc_version"
    ) == [(False, 16, True)]
    [(kept,)] = neo4j.query("MATCH (d {doc_id: 'kept'}) RETURN properties(d)")
    assert [kept[name] for name in AWKWARD_COLUMNS.values()] == [
        column + "\\" for column in AWKWARD_COLUMNS
    ]


def test_the_daily_load_of_an_imported_day_changes_nothing(neo4j, days):
    imported = everything(neo4j)
    neo4j.load(days.first)
    assert everything(neo4j) == imported


def test_daily_loads_follow_the_tables(neo4j, tmp_path):
    days = TwoDays(tmp_path, "neo4j", label_prefix="News_")
    others = graph(neo4j)
    neo4j.query("CREATE (:News_Entity {entity_id: 'Ada'})")
    neo4j.load(days.first)
    assert graph(neo4j, "News_") == expected_graph(days.first_articles)

    neo4j.load(days.second)
    assert graph(neo4j, "News_") == expected_graph(days.final_articles)
    assert neo4j.query("MATCH (d:News_Document) WHERE d.desk > '' RETURN d.doc_id") == [("kept",)]
    loaded = everything(neo4j)
    neo4j.load(days.second)
    assert everything(neo4j) == loaded

    # Old files can undo neither a correction nor an erasure.
    neo4j.load(days.first)
    assert graph(neo4j, "News_") == expected_graph(days.final_articles)

    neo4j.query("MATCH (e:News_Entity {entity_id: 'Right'}) CREATE (:Client)-[:WATCHES]->(e)")
    options = {"label_prefix": "News_", "min_score": 1.0, "nil": False}
    neo4j.load(export(days.folder, tmp_path / "strict", "neo4j", **options))
    assert graph(neo4j, "News_")["edges"] == []
    assert graph(neo4j, "News_")["entities"] == [("Ada", "Ada"), ("Right", "Right")]
    assert graph(neo4j) == others


def test_a_released_graph_goes_on_loading(neo4j, tmp_path):
    root = stored.unpack(tmp_path)
    script = root / "exports/neo4j/load.cypher"
    script.write_text(re.sub(r"\b(Document|Entity|MENTIONS)", r"Old_\1", script.read_text()))
    neo4j.load(script.parent)
    before = graph(neo4j, "Old_")
    neo4j.load(export(root / "finished/redo", root / "today", "neo4j", label_prefix="Old_"))
    assert graph(neo4j, "Old_") == before
    assert neo4j.query("MATCH (d:Old_Document) RETURN count(d.story_id)") == [
        (len(before["documents"]),)
    ]
    assert before["edges"]


def test_roles_and_first_dates_follow_corrections_and_erasures(neo4j, tmp_path):
    queries = (
        "MATCH ()-[r:Roles_HAS_ROLE]->(e) RETURN r.doc_id, r.role, e.name",
        "MATCH (e:Roles_Entity) WHERE e.description IS NOT NULL RETURN e.description",
        "MATCH (e:Roles_Entity) RETURN e.name, e.first_seen_at.day",
    )
    for files, expected in RolesOverDays(tmp_path, "neo4j", label_prefix="Roles_").days:
        for _ in range(2):
            neo4j.load(files)
            assert tuple(sorted(neo4j.query(query)) for query in queries) == expected, files
