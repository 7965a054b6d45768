"""Loads exports into ladybug and Oxigraph. Neo4j is in tests/integration."""

import ladybug
import pyoxigraph
import pytest

from tests.pipeline.graph.export.folders import (
    AWKWARD_COLUMNS,
    RolesOverDays,
    TwoDays,
    article,
    day,
    expected_graph,
    export,
    link,
    write_folder,
)


class Ladybug:
    format = "parquet"

    def __init__(self, folder):
        self.database = ladybug.Database(
            str(folder / "graph.lbug"),
            buffer_pool_size=256 << 20,
            max_num_threads=1,
            max_db_size=1 << 30,
        )
        self.connection = ladybug.Connection(self.database)

    def load(self, folder):
        self.connection.execute((folder / "load.cypher").read_text())

    def query(self, cypher):
        return sorted(map(tuple, self.connection.execute(cypher).get_all()))

    def graph(self, prefix=""):
        return {
            "documents": self.query(f"MATCH (d:{prefix}Document) RETURN d.doc_id, d.title"),
            "entities": self.query(f"MATCH (e:{prefix}Entity) RETURN e.entity_id, e.name"),
            "edges": self.query(
                f"MATCH (d)-[m:{prefix}MENTIONS]->(e) RETURN d.doc_id, e.entity_id, m.count"
            ),
        }

    def values(self, label, name):
        key = {"Document": "doc_id", "Entity": "entity_id"}[label]
        return self.query(
            f"MATCH (n:{label}) WHERE n.`{name}` IS NOT NULL RETURN n.{key}, n.`{name}`"
        )

    def roles(self):
        return (
            self.query("MATCH ()-[r:HAS_ROLE]->(e) RETURN r.doc_id, r.role, e.name"),
            self.query("MATCH (e:Entity) WHERE e.description IS NOT NULL RETURN e.description"),
            self.query("MATCH (e:Entity) RETURN e.name, date_part('day', e.first_seen_at)"),
        )

    def everything(self):
        return [
            self.query("MATCH (p)-[r:HAS_ROLE]->(e) RETURN p.entity_id, e.entity_id, r.*"),
            self.query("MATCH (d:Document) RETURN d.*"),
            self.query("MATCH (e:Entity) RETURN e.*"),
            self.query("MATCH (d)-[m:MENTIONS]->(e) RETURN d.doc_id, e.entity_id, m.*"),
        ]


class Oxigraph:
    format = "rdf"

    def __init__(self, folder):
        self.store = pyoxigraph.Store()

    def load(self, folder):
        self.store.update((folder / "retract.ru").read_text())
        self.store.load(path=folder / "graph.nt", format=pyoxigraph.RdfFormat.N_TRIPLES)

    def query(self, sparql):
        prefixes = {"s": "https://schema.org/", "nl": "urn:newslink:term:"}
        rows = self.store.query(sparql, prefixes=prefixes)
        return sorted(tuple(term and term.value for term in row) for row in rows)

    def graph(self, prefix=""):
        ours = f"FILTER STRSTARTS(STR(?n), 'urn:newslink:{prefix}%s/')"
        edges = self.query(
            "SELECT ?doc ?id ?count { ?n nl:document/s:identifier ?doc; "
            f"nl:entity/s:identifier ?id; nl:count ?count {ours % 'Mentions'} }}"
        )
        assert [edge[:2] for edge in edges] == self.query(
            "SELECT ?doc ?id { ?n s:identifier ?doc; s:mentions ?e "
            f"OPTIONAL {{ ?e s:identifier ?id }} {ours % 'Document'} }}"
        )
        return {
            "documents": self.query(
                "SELECT ?id ?title { ?n a s:NewsArticle; s:identifier ?id "
                f"OPTIONAL {{ ?n s:headline ?title }} {ours % 'Document'} }}"
            ),
            "entities": self.query(
                f"SELECT ?id ?name {{ ?n s:identifier ?id; s:name ?name {ours % 'Entity'} }}"
            ),
            "edges": [(doc, entity, int(count)) for doc, entity, count in edges],
        }

    def values(self, label, name):
        return self.query(
            f"SELECT ?id ?value {{ ?n s:identifier ?id; <urn:newslink:property:{name}> ?value "
            f"FILTER STRSTARTS(STR(?n), 'urn:newslink:{label}/') }}"
        )

    def roles(self):
        days = self.query("SELECT ?name (DAY(?at) AS ?n) { [] s:name ?name; nl:firstSeenAt ?at }")
        return (
            self.query(
                "SELECT ?doc ?role ?name { ?r s:roleName ?role "
                "OPTIONAL { ?r nl:statedIn/s:identifier ?doc; nl:heldAt/s:name ?name } }"
            ),
            self.query("SELECT ?text { [] s:description ?text }"),
            [(name, int(number)) for name, number in days],
        )

    def everything(self):
        return set(self.store)


@pytest.fixture(params=[Ladybug, Oxigraph])
def store(request, tmp_path):
    return request.param(tmp_path)


def test_daily_loads_follow_the_tables(store, tmp_path):
    days = TwoDays(tmp_path, store.format)
    store.load(export(write_folder(tmp_path / "none"), tmp_path / "nothing", store.format))
    for folder, articles in [(days.first, days.first_articles), (days.second, days.final_articles)]:
        store.load(folder)
        assert store.graph() == expected_graph(articles)
        loaded = store.everything()
        store.load(folder)
        assert store.everything() == loaded
    store.load(days.empty)
    assert store.everything() == loaded
    for column, name in AWKWARD_COLUMNS.items():
        assert store.values("Document", name) == [("kept", column + "\\")]


def test_roles_and_first_dates_follow_corrections_and_erasures(store, tmp_path):
    for files, expected in RolesOverDays(tmp_path, store.format).days:
        for _ in range(2):
            store.load(files)
            assert store.roles() == expected, files


def test_exporting_a_failed_day_again_keeps_later_corrections(store, tmp_path):
    days = TwoDays(tmp_path, store.format)
    store.load(days.second)
    store.load(export(days.folder, tmp_path / "again", store.format, until=day(2)))
    assert store.graph() == expected_graph(days.final_articles)


def test_a_higher_threshold_drops_edges_of_the_same_record(store, tmp_path):
    tables = write_folder(tmp_path / "tables", [article("a", link("Ada"), link("Weak", 0.2))])
    store.load(export(tables, tmp_path / "out", store.format))
    store.load(export(tables, tmp_path / "out", store.format, min_score=0.5))
    assert store.graph() == expected_graph([article("a", link("Ada"))])


def test_a_renamed_entity_has_one_name(store, tmp_path):
    tables = write_folder(tmp_path / "tables", [article("a", link("X", entity_name="Twitter"))])
    store.load(export(tables, tmp_path / "out", store.format))
    write_folder(tables, [article("b", link("X", entity_name="X Corp."), on=2)])
    store.load(export(tables, tmp_path / "out", store.format, since=day(2)))
    assert store.graph()["entities"] == [("X", "X Corp.")]


def test_a_prefix_keeps_two_graphs_apart(store, tmp_path):
    plain, prefixed = article("a", link("Ada")), article("a", link("Bo"), on=2)
    tables = write_folder(tmp_path / "tables", [plain])
    store.load(export(tables, tmp_path / "out", store.format))
    write_folder(tables, [prefixed])
    store.load(export(tables, tmp_path / "out", store.format, label_prefix="News_"))
    assert store.graph() == expected_graph([plain])
    assert store.graph("News_") == expected_graph([prefixed])


def test_awkward_folder_names(store, tmp_path):
    articles = [article("a", link("Ada"))]
    root = tmp_path / "it's [1]; 新闻 doc_id=*"
    store.load(export(write_folder(root / "tables", articles), root / "out", store.format))
    assert store.graph() == expected_graph(articles)


def test_ladybug_ignores_old_versions_in_old_files(tmp_path):
    days, store = TwoDays(tmp_path, "parquet"), Ladybug(tmp_path)
    store.load(days.second)
    store.load(days.first)
    assert store.graph() == expected_graph(days.final_articles)
    assert store.query(
        "MATCH (:Document {doc_id: 'corrected'})-[m]->(:Entity {entity_id: 'Ada'}) "
        "RETURN m.fields, m.start_chars, m.end_chars, m.processed_at"
    ) == [(["title", "text"], [0, 10], [3, 13], day(2).replace(tzinfo=None))]


def test_ladybug_keeps_an_entity_that_the_user_connected(tmp_path):
    days, store = TwoDays(tmp_path, "parquet"), Ladybug(tmp_path)
    store.load(days.first)
    store.connection.execute(
        "CREATE REL TABLE KNOWS (FROM Entity TO Entity);"
        "MATCH (a:Entity {entity_id: 'Wrong'}), (b:Entity {entity_id: 'Ada'}) "
        "CREATE (a)-[:KNOWS]->(b)"
    )
    store.load(days.second)
    assert store.query("MATCH (a)-[:KNOWS]->() RETURN a.name") == [("Wrong",)]


def test_rdf_terms_and_the_users_own_triples(tmp_path):
    days = TwoDays(tmp_path, "rdf", base_iri="https://example.org/news/")
    store, ada = Oxigraph(tmp_path), "<https://example.org/news/Entity/Ada>"
    store.load(days.first)
    same_as = "<http://www.w3.org/2002/07/owl#sameAs>"
    store.store.update(f"INSERT DATA {{ {ada} a <urn:my:Client>; {same_as} <urn:my:1> }}")
    store.load(days.second)
    assert store.query(f"SELECT ?o {{ {ada} a|{same_as} ?o }}") == [
        ("http://www.wikidata.org/entity/Q7259",),
        ("https://schema.org/Person",),
        ("urn:my:1",),
        ("urn:my:Client",),
    ]
    assert store.query(
        f"SELECT ?spans ?score ?at {{ ?m nl:entity {ada}; nl:spans ?spans; nl:score ?score; "
        "nl:document [ s:identifier 'corrected'; s:dateModified ?at ] }"
    ) == [("title:0-3 text:10-13", "0.9", "2026-03-02T00:00:00Z")]
    assert store.query("SELECT ?nil { [] s:name 'Zed'; nl:isNil ?nil }") == [("true",)]


def test_coordinates_are_numbers_in_a_graph(store, tmp_path):
    tables, kb = write_folder(tmp_path / "tables", [article("a", link("q"))]), tmp_path / "kb.csv"
    kb.write_text("id,name,country,latitude,longitude\nq,Quito,EC,-0.22,-78.5\n")
    store.load(export(tables, tmp_path / "out", store.format, kb=str(kb)))
    assert store.values("Entity", "country") == [("q", "EC")]
    query = {
        "parquet": "MATCH (e:Entity) WHERE e.longitude < -9 RETURN e.entity_id",
        "rdf": "SELECT ?id { [] s:identifier ?id; s:longitude ?x FILTER (?x < -9) }",
    }
    assert store.query(query[store.format]) == [("q",)]


def test_ladybug_keeps_the_text_column_that_an_earlier_load_made_for_coordinates(tmp_path):
    tables, kb = write_folder(tmp_path / "tables", [article("a", link("q"))]), tmp_path / "kb.csv"
    kb.write_text("id,name,latitude,longitude\nq,Quito,-0.22,-78.5\n")
    output, store = export(tables, tmp_path / "out", kb=str(kb)), Ladybug(tmp_path)
    tables_made = (output / "load.cypher").read_text().partition("BEGIN TRANSACTION")[0]
    store.connection.execute(tables_made.replace("DOUBLE", "STRING"))
    store.load(output)
    assert [float(value) for _, value in store.values("Entity", "longitude")] == [-78.5]


def test_a_graph_follows_a_changed_kb(store, tmp_path):
    tables, kb = write_folder(tmp_path / "tables", [article("a", link("old"))]), tmp_path / "kb.csv"
    for line, tickers in [
        ("old,Acme,,OLD", [("old", "OLD")]),
        ("mine,Acme,old,ACM", [("mine", "ACM")]),
        ("mine,Acme,old,", []),
    ]:
        kb.write_text(f"id,name,same_as,ticker\n{line}\nunseen,Unseen,,UNS\n")
        store.load(export(tables, tmp_path / "out", store.format, kb=str(kb)))
        assert store.values("Entity", "ticker") == tickers
        assert store.graph()["entities"] == [(line.partition(",")[0], "Acme")]
