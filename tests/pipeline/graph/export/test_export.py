"""What goes into a graph, read back from the Parquet export."""

import json
import random
import shutil
from datetime import timedelta

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from newslink.models.core.errors import UserError
from newslink.pipeline.cli import build_app
from newslink.pipeline.graph.export import rdf
from newslink.pipeline.graph.export.options import read_document_ids
from newslink.pipeline.store.erasure import erase
from tests.pipeline.graph.export.folders import (
    article,
    day,
    expected_graph,
    export,
    link,
    nil,
    write_folder,
)


def rows(output, table, *columns):
    table = pq.read_table(output / f"{table}.parquet", columns=list(columns))
    return [tuple(row.values()) for row in table.to_pylist()]


def exported_graph(output):
    return {
        "documents": rows(output, "documents", "doc_id", "title"),
        "entities": rows(output, "entities", "entity_id", "name"),
        "edges": rows(output, "mentions", "doc_id", "entity_id", "count"),
    }


@pytest.fixture
def command(tmp_path):
    def run(*arguments):
        defaults = ["--format", "parquet", "--output", tmp_path / "out"]
        words = [str(word) for word in ("export", *defaults, *arguments)]
        return CliRunner().invoke(build_app(), words, catch_exceptions=False)

    return run


@pytest.mark.parametrize("seed", range(4))
def test_windows_share_out_the_newest_versions(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("newslink.pipeline.graph.tables.edges.MENTIONS_A_SLICE", 20)
    draw = random.Random(seed)
    names = [*map(link, "ABCDEF"), *map(nil, "XYZ")]
    articles = [
        article(
            f"doc{draw.randrange(25)}",
            *draw.choices(names, k=draw.randrange(8)),
            title=f"reading {number}",
            on=draw.randint(1, 2),
            updated_at=draw.choice([None, None, day(1), day(2), day(1).replace(year=1969)]),
        )
        for number in range(60)
    ]
    newest, latest_date = {}, {}
    never = day(1).replace(year=1)
    for each in sorted(articles, key=lambda a: (a["processed_at"], a["position"])):
        latest = latest_date.get(each["doc_id"], never)
        if (each["updated_at"] or latest) >= latest:
            newest[each["doc_id"]], latest_date[each["doc_id"]] = each, each["updated_at"] or latest
    tables = write_folder(tmp_path / "tables", draw.sample(articles, len(articles)))
    for number in (1, 2):
        output = export(tables, tmp_path / "out", since=day(number), until=day(number + 1))
        wanted = [each for each in newest.values() if each["processed_at"] == day(number)]
        assert exported_graph(output) == expected_graph(wanted)


def test_revisions_sort_as_versions_do(tmp_path):
    articles = [
        article("a", on=3, position=99),
        article("b", updated_at=day(1).replace(year=1969), on=2),
        article("c", updated_at=day(1), on=1, position=50),
        article("d", updated_at=day(1), on=2, position=9),
        article("e", updated_at=day(1), on=2, position=10),
        article("f", updated_at=day(1) + timedelta(microseconds=1), on=1),
    ]
    output = export(write_folder(tmp_path / "tables", articles), tmp_path / "out")
    revisions = rows(output, "documents", "revision")
    assert revisions == sorted(set(revisions))


def test_an_edge_traces_back_to_the_text(tmp_path):
    story = article("a", link("Ada", 0.5), link("Ada", 0.75), link("Ada", 0.25, field="title"))
    output = export(write_folder(tmp_path / "tables", [story]), tmp_path / "out")
    assert pq.read_table(output / "mentions.parquet").to_pylist() == [
        {
            "entity_id": "Ada",
            "count": 3,
            "score": 0.75,
            "fields": ["title", "text", "text"],
            "start_chars": [0, 0, 8],
            "end_chars": [3, 3, 11],
            "in_title": True,
            "first_char": 0,
            "salience": pytest.approx(0.85, abs=0.1),
            "is_credit": False,
            **{name: story[name] for name in ("doc_id", "record_id", "processed_at")},
            **{name: story[name] for name in ("doc_version", "model_version", "kb_version")},
        }
    ]


def test_an_edge_says_how_prominent_the_name_is(tmp_path):
    story = article("a", link("Ada", field="title"), link("Bo"), link("Cy"), link("Cy"))
    output = export(write_folder(tmp_path / "tables", [story]), tmp_path / "out")
    assert rows(output, "mentions", "in_title", "first_char") == [
        (True, None),
        (False, 0),
        (False, 7),
    ]


def test_entities_take_the_newest_name_and_nil_clusters_the_commonest(tmp_path):
    old = article("a", *[link("X", entity_name="Twitter", entity_type="ORG")] * 2, nil("Zed"))
    new = article("b", link("X", wikidata="Q918"), nil("ZED"), nil("Zed"), on=2)
    output = export(write_folder(tmp_path / "tables", [old, new]), tmp_path / "out")
    assert rows(output, "entities", "entity_id", "name", "type", "is_nil", "wikidata") == [
        ("X", "X", "ORG", False, "Q918"),
        ("nil:zed", "Zed", "PER", True, None),
    ]


def test_the_threshold_is_inclusive_and_spares_nil(tmp_path, command):
    mentions = [link("Ada", 0.7), link("Ada", 0.69), link("Weak", 0.1), nil("Zed")]
    tables = write_folder(tmp_path / "tables", [article("a", *mentions)])
    command(tables, "--min-score", 0.7)
    assert exported_graph(tmp_path / "out") == expected_graph([article("a", *mentions[::3])])
    command(tables, "--min-score", 0.7, "--no-nil")
    assert exported_graph(tmp_path / "out") == expected_graph([article("a", mentions[0])])


def test_copies_and_other_readings_in_several_folders_collapse(tmp_path, command):
    kept = article("b", link("Bo"))
    first = write_folder(tmp_path / "1", [article("a", link("Old"), record_id="same"), kept])
    redone = article("a", link("New"), record_id="same", on=2)
    second = write_folder(tmp_path / "2", [redone, kept])
    result = command(second, first, first)
    assert exported_graph(tmp_path / "out") == expected_graph([redone, kept])
    assert "2 documents, 2 entities (0 unlinked) and 2 edges for 2 mentions" in result.stdout


def test_mentions_of_an_unfinished_commit_are_left_out(tmp_path):
    published = article("a", link("Ada"))
    tables = write_folder(tmp_path / "tables", [published])
    write_folder(tables, [article("a", link("Early"), on=2)], tables=["mentions"])
    assert exported_graph(export(tables, tmp_path / "out")) == expected_graph([published])


def test_a_failed_export_keeps_the_earlier_one(tmp_path):
    tables = write_folder(tmp_path / "tables", [article("a", link("Ada"))])
    output = export(tables, tmp_path / "out")
    earlier = {path: path.read_bytes() for path in output.iterdir()}
    write_folder(tables, [article("b", link("Lost"))], tables=["documents"])
    with pytest.raises(UserError, match="have 2 mentions, but the mentions table holds 1"):
        export(tables, output)
    (tables / "mentions/cut.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(UserError, match=r"cut\.parquet"):
        export(tables, output)
    assert {path: path.read_bytes() for path in output.iterdir()} == earlier


def test_an_id_too_long_for_neo4j_is_refused(tmp_path):
    tables = write_folder(tmp_path / "tables", [article("長" * 3000)])
    with pytest.raises(UserError, match="doc_id that begins '長"):
        export(tables, tmp_path / "out", "neo4j")
    erase(str(tables), ["長" * 3000])
    export(tables, tmp_path / "out", "neo4j")


def test_times_are_utc_unless_they_say_otherwise(tmp_path, command):
    tables = write_folder(tmp_path / "tables", [article(str(on), on=on) for on in (1, 2, 3)])
    command(tables, "--since", "2026-03-02T08:00+08:00", "--until", "2026-03-03")
    assert rows(tmp_path / "out", "documents", "doc_id") == [("2",)]
    summary = json.loads((tmp_path / "out/export.json").read_text())
    assert (summary["format_version"], summary["until"]) == (1, "2026-03-03T00:00:00+00:00")


def test_id_lists_as_people_save_them(tmp_path):
    path = tmp_path / "ids.txt"
    path.write_bytes('\ufeff007\r\n\r\n 北京 \r\nhttps://x.org/a,b\r\n" two\\nlines"'.encode())
    assert read_document_ids(path) == {"007", "北京", "https://x.org/a,b", " two\nlines"}
    for content, cause in [("a".encode("utf-16"), "not UTF-8"), (b'a\n"b","c"', "line 2")]:
        path.write_bytes(content)
        with pytest.raises(UserError, match=cause):
            read_document_ids(path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--since", "01/02/2026"], "--since takes a time"),
        (["--since", "2026-03-01", "--until", "2026-03-01"], "earlier than --until"),
        (["--min-score", "90"], "from 0 to 1"),
        (["--min-score", "nan"], "from 0 to 1"),
        (["--label-prefix", "a) DETACH DELETE (b"], "--label-prefix"),
        (["--base-iri", "https://example.org/a b/"], "--base-iri"),
        (["--base-iri", "https://example.org"], "--base-iri"),
        (["--output", "s3://bucket/graph"], "local path"),
        (["--output", "tables/mentions"], "outside the table"),
        (["--output", "tables/_format.json"], "cannot export to"),
        (["missing"], "does not exist"),
        (["tables/documents"], "not a newslink output folder"),
        (["damaged"], "lost its files"),
    ],
)
def test_mistakes_are_named(arguments, cause, tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(write_folder(tmp_path / "damaged") / "mentions")
    with pytest.raises(UserError, match=cause):
        command(write_folder(tmp_path / "tables"), *arguments)


def test_triples_written_in_slices_are_those_written_whole(tmp_path, monkeypatch):
    folder = write_folder(tmp_path / "out", [article(f"d{n}", *map(link, "ABC")) for n in range(5)])
    export(folder, tmp_path / "whole", format="rdf")
    monkeypatch.setattr(rdf, "_NODES_A_BATCH", 4)
    export(folder, tmp_path / "sliced", format="rdf")
    whole, sliced = (
        sorted((tmp_path / name / "graph.nt").read_text().splitlines())
        for name in ("whole", "sliced")
    )
    assert sum("schema.org/mentions" in line for line in whole) == 15
    assert sliced == whole
