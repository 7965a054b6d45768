import gzip
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys

import pytest

from newslink.models.core.errors import UserError
from newslink.models.kb import KnowledgeBase, current_version
from newslink.models.kb.dumps.sql import read_rows, recognize_table
from newslink.models.kb.entities import Alias, EntityRecord
from newslink.models.kb.locations import source_path
from newslink.models.kb.priors import with_counts
from newslink.models.kb.segment import write_segment
from newslink.models.kb.versions import publish, writing
from newslink.pipeline.dumps import articles
from tests.models.kb.samples import entity_file, ids_named, records

ODD_TITLE = "O'Hara (1),(2,0,'x\\n'); \"Q\" \\"


def rows_of(path, **options):
    batches = read_rows(recognize_table(path), lambda _: None, **options)
    return [tuple(row.values()) for batch in batches for row in batch.to_pylist()]


def rewritten(tables, folder, name, change):
    """The tables, with one of them changed."""
    copies = [folder / path.name for path in tables]
    for path, copy in zip(tables, copies, strict=True):
        text = gzip.decompress(path.read_bytes())
        copy.write_bytes(gzip.compress(change(text) if f"-{name}." in path.name else text))
    return copies


def test_every_article_becomes_an_entity(tables, kb_command, tmp_path):
    kb_command("build", *tables, "--output", kb := tmp_path / "kb")
    found = records(kb)
    assert {key: (*record[1:4], record.wikipedia) for key, record in found.items()} == {
        "Q1": ("Ada Vale", "PER", "Welsh actress and singer (born 1970)", "Ada Vale"),
        "Q2": ("Tarn, Ohio", "LOC", "City in Ohio, United States", "Tarn, Ohio"),
        "Q3": ("Norco Group", "ORG", "Norwegian shipping company", "Norco Group"),
        "Q4": ("Vega", "ORG", "rock band", "Vega (rock band)"),
        "EMart": ("eMart", None, None, "EMart"),
        "en:Q5": ("Q5", "MISC", "1999 film by Ada Vale", "Q5"),
        "Q6": ("NULL", None, None, "NULL"),
        "Q7": (ODD_TITLE, None, "A 'quoted' \\ text),(with; breaks", ODD_TITLE),
        "Q8": ("Index of Economic Freedom", None, "Annual ranking", "Index of Economic Freedom"),
        "Q1899": ("Kyiv", "LOC", "Capital and largest city of Ukraine", "Kyiv"),
    }
    assert all(one.wikidata == (key if key[0] == "Q" else None) for key, one in found.items())
    aliases = {
        key: [a.text for a in one.aliases if a.text != one.name] for key, one in found.items()
    }
    assert {key: names for key, names in aliases.items() if names} == {
        "Q1": ["A. Vale", "Ada Lee Vale", "艾達·維爾"],
        "Q2": ["Tarn", "塔恩"],
        "Q3": ["Norco Air", "Norco Lines", "Norco Ltd"],
        "Q4": ["Jo Drum"],
        "Q1899": ["基輔"],
    }
    assert [found[key].popularity for key in ("Q1", "Q3", "Q6")] == [3 * 3, 3 * 4, 1]
    assert ids_named(kb, "艾达·维尔") == ["Q1"]
    assert found["Q2"].facts.known() == {"country": "US", "region": "Ohio", "kind": "city"}
    assert (found["Q1"].facts.country, found["Q1"].facts.birth_year) == ("GB", 1970)
    assert not (kb / ".dumps").exists()


def test_every_layout_gives_the_same_kb(tables, kb_command, tmp_path, monkeypatch):
    kb_command("build", *tables, "--output", tmp_path / "rows")
    monkeypatch.setattr(articles, "_ARTICLES_AT_A_TIME", 4)
    statements = sorted((tables[0].parent.parent / "mysql").iterdir(), reverse=True)
    kb_command("build", *statements, "--output", tmp_path / "statements")
    saved_on_windows = [tmp_path / path.stem for path in tables]
    for path, copy in zip(tables, saved_on_windows, strict=True):
        text = gzip.decompress(path.read_bytes())
        copy.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    kb_command("build", *saved_on_windows, "--output", tmp_path / "windows")
    assert len({current_version(tmp_path / kb) for kb in ("rows", "statements", "windows")}) == 1


@pytest.mark.parametrize("seed", range(20))
def test_any_bytes_are_read_back_wherever_the_chunks_end(tmp_path, seed):
    generator = random.Random(seed)
    pieces = [b"\\", b"'", b'"', b"),(", b");", b",", b"n", b"0", b"NULL", b"\xff", b"\n", b"\0"]
    values = [b"".join(generator.choices(pieces, k=generator.randrange(6))) for _ in range(60)]
    escaped = [
        re.sub(rb"""[\\'"]""", rb"\\\g<0>", value).replace(b"\n", rb"\n").replace(b"\0", rb"\0")
        for value in values
    ]
    rows = [b"('%s',%d,'zh')" % (value, number) for number, value in enumerate(escaped)]
    gap = b"\n" if seed % 2 else b""
    text = b"CREATE TABLE `langlinks` (\n`ll_title` blob,\n`ll_from` int,\n`ll_lang` blob\n);\n"
    for start in range(0, 60, 20):
        text += b"INSERT INTO `langlinks` VALUES%s%s;\n" % (
            gap or b" ",
            (b"," + gap).join(rows[start : start + 20]),
        )
    (path := tmp_path / "langlinks.sql").write_bytes(text)
    assert rows_of(path, chunk_bytes=generator.randrange(1, 500)) == [
        (number, b"zh", re.sub(rb"[\n\0]", b" ", value)) for number, value in enumerate(values)
    ]


def test_a_table_cut_anywhere_before_its_last_line_is_refused(tables, tmp_path):
    text = gzip.decompress(tables[0].read_bytes())
    line_ends = [found.end() for found in re.finditer(b"\n", text)][:-1]
    for size in {*line_ends, *range(0, line_ends[-1], 13)}:
        (path := tmp_path / "cut.sql").write_bytes(text[:size])
        with pytest.raises(UserError, match=r"cut\.sql is cut short"):
            rows_of(path)


def test_earlier_entities_keep_their_ids(tables, kb_command, tmp_path):
    fields = ("id", "name", "type", "wikipedia", "wikidata")
    earlier = [
        ("ada", "Ada", "SINGER", "ada_Vale", None),
        ("ada-twin", "Ada Lee Vale", None, "Ada Lee Vale", None),
        ("tarn", "Tarn", None, None, "Q2"),
        ("lines", "Norco Lines", "ORG", "Norco Lines", None),
        ("air", "Norco Air", "ORG", "Norco Air", None),
        ("ltd", "Norco Ltd", "ORG", "Norco Ltd", "Q99"),
        ("sam", "Sam Reed", "PER", "Sam Reed", None),
        ("docks", "Tarn docks", None, "Tarn docks", None),
        ("jo", "Jo Drum", "PER", "Jo Drum", None),
        ("gone", "Gone", None, "Gone", None),
        ("Q6", "Null", None, None, None),
        ("Q8", "Q8 Oils", None, "Kuwait Petroleum", None),
    ]
    entities = [dict(zip(fields, entity, strict=True)) for entity in earlier]
    first = entity_file(tmp_path / "first.jsonl", *entities[:3])
    second = entity_file(tmp_path / "second.jsonl", *entities[3:])
    kb_command("build", first, second, *tables, "--output", kb := tmp_path / "kb")
    found = records(kb)
    assert [tuple(getattr(found[one[0]], field) for field in fields) for one in earlier] == [
        ("ada", "Ada", "SINGER", "Ada Vale", "Q1"),
        ("ada-twin", "Ada Lee Vale", None, "Ada Vale", "Q1"),
        ("tarn", "Tarn", "LOC", "Tarn, Ohio", "Q2"),
        ("lines", "Norco Group", "ORG", "Norco Group", "Q3"),
        ("air", "Norco Air", "ORG", "Norco Air", "Q30"),
        *earlier[5:10],
        ("Q6", "Null", None, "NULL", "Q6"),
        earlier[11],
    ]
    added = found.keys() - {one[0] for one in earlier}
    assert added == {"Q4", "EMart", "en:Q5", "Q7", "en:Index of Economic Freedom", "Q1899"}
    assert [ids_named(kb, name) for name in ("Ada Vale", "艾达·维尔")] == [["ada"]] * 2

    kb_command("build", kb, *tables, "--output", kb)
    assert {key: record[:4] + record[5:7] for key, record in records(kb).items()} == {
        key: record[:4] + record[5:7] for key, record in found.items()
    }


def test_earlier_counts_blocks_and_ranks_survive(tables, kb_command, tmp_path):
    ada = {"id": "ada", "name": "Ada", "wikidata": "Q1", "blocked_aliases": ["A. Vale"]}
    old = entity_file(
        tmp_path / "old.jsonl",
        ada | {"popularity": 1e6, "aliases": [{"text": "Vale", "count": 7}]},
        {"id": "middling", "name": "Middling", "popularity": 2e6},
        {"id": "leading", "name": "Leading", "popularity": 3e6},
        {"id": "unranked", "name": "Unranked"},
    )
    mention = {"start": 0, "end": 5, "entity_id": "ada"}
    gold = entity_file(tmp_path / "gold.jsonl", {"id": "1", "text": "Addie", "mentions": [mention]})
    kb_command("build", old, "--counts", gold, "--output", kb := tmp_path / "kb")
    assert "13 entities (1 more were merged" in kb_command("build", kb, *tables, "--output", kb)
    found = records(kb)
    assert {("Vale", 7, 0, True), ("Addie", None, 1, False)} < set(found["ada"].aliases)
    assert ids_named(kb, "A. Vale") == []
    # The articles' popularity is 1, 1, 1, 1, 2, 2, 2, 4, 9 (Ada's) and 12.
    # The three earlier ranks, 1/6, 3/6 and 5/6, fall on the second, fifth and ninth of these.
    assert [found[key].popularity for key in ("ada", "middling", "leading")] == [9, 2, 9]
    *ranked, last = found.values()
    assert ranked == sorted(ranked, key=lambda record: (-record.popularity, record.id))
    assert (last.id, last.popularity) == ("unranked", None)


def test_the_starter_keeps_every_id(tables, kb_command, tmp_path):
    kb_command("build", "starter", *tables, "--output", kb := tmp_path / "kb")
    found = records(kb)
    starter = records(source_path("starter"))
    assert starter.keys() < found.keys()
    assert found["Beijing"][:8] == starter["Beijing"][:8]  # The larger source sets the scale.
    assert found["Kyiv"].description == "Capital and largest city of Ukraine"


def test_over_a_kb_like_world_new_articles_get_counts_on_its_scale(tables, kb_command, tmp_path):
    known = [
        EntityRecord("Kiev", "Kiev", popularity=5e6, wikipedia="Kyiv"),
        EntityRecord("Vega", "Vega", popularity=3000, aliases=(Alias("Vega", 0.01),)),
    ]
    with writing(kb := tmp_path / "kb") as scratch:
        digest = write_segment(scratch / "new", map(with_counts, known), counts_all_names=True)
        publish(kb, [], scratch / "new", digest)
    kb_command("build", kb, *tables, "--output", kb)
    found = records(kb)
    assert (found["Kiev"].popularity, found["Kiev"].wikidata) == (5e6, "Q1899")
    assert 0 < found["Q6"].popularity < found["Q1"].popularity == found["Vega"].popularity == 3000
    assert ids_named(kb, "Vega") == ["Q4", "Vega"]
    with KnowledgeBase.open(kb) as opened:
        assert opened.counts_all_names


def test_a_later_source_wins(tables, kb_command, tmp_path):
    mine = entity_file(tmp_path / "mine.jsonl", {"id": "mine", "name": "Ada", "wikidata": "Q1"})
    kb_command("build", *tables, mine, "--output", kb := tmp_path / "kb")
    assert records(kb)["mine"].wikipedia == "Ada Vale"
    assert ids_named(kb, "Ada Lee Vale") == ["mine"]


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("page", lambda text: text[:-900], "page.sql.gz is cut short"),
        ("page", lambda text: text.replace(b"(2,0,", b"(2,"), "page.sql.gz is damaged"),
        ("page", lambda text: text.replace(b"`page_title` ", b"`t` "), "no column page_title"),
        ("page", lambda text: re.sub(rb"(?m)^(\(\d+),0,", rb"\1,2,", text), "holds no articles"),
        ("page", lambda text: text.replace(b"`page`", b"`image`"), "holds the table image"),
        ("redirect", lambda text: text.replace(b"'Ada_Vale'", b"0x41"), "without --hex-blob"),
        ("redirect", lambda text: text + b"INSERT INTO `x` VALUES (1);\n", "several tables"),
    ],
)
def test_a_bad_table_leaves_the_old_kb(tables, kb_command, tmp_path, table, change, message):
    old = entity_file(tmp_path / "old.jsonl", {"id": "old", "name": "Old"})
    kb_command("build", old, "--output", kb := tmp_path / "kb")
    changed = rewritten(tables, tmp_path, table, change)
    assert message in kb_command("build", *changed, "--output", kb, status=2)
    assert list(records(kb)) == ["old"]


def test_the_wrong_files_are_named(tables, kb_command, tmp_path):
    def refusal(*sources):
        return kb_command("build", *sources, "--output", tmp_path / "kb", status=2)

    def renamed(old, new):
        return shutil.copy(tables[0], tmp_path / tables[0].name.replace(old, new))

    assert "also needs langlinks" in refusal(*tables[1:])
    assert "20260801 and 20260901" in refusal(renamed("0901", "0801"), *tables[1:])
    assert "is from zhwiki" in refusal(renamed("enwiki", "zhwiki"), *tables[1:])
    assert "both hold the table langlinks" in refusal(renamed("enwiki", "copy"), *tables)
    (cut := tmp_path / tables[0].name).write_bytes(tables[0].read_bytes()[:-9])
    assert f"cannot read {cut}" in refusal(cut, *tables[1:])
    (xml := tmp_path / "enwiki.xml").write_text("<mediawiki></mediawiki>")
    assert "do not go in one build" in refusal(xml, *tables)


def start_build(*sources, output, **options):
    command = [sys.executable, "-m", "newslink.pipeline", "kb", "build", *sources]
    return subprocess.Popen(
        [*command, "--output", output], stderr=subprocess.PIPE, text=True, **options
    )


@pytest.mark.parametrize("from_tables", [False, True])
def test_a_failed_write_is_one_line(tables, kb_command, tmp_path, from_tables):
    old = entity_file(tmp_path / "old.jsonl", {"id": "old", "name": "Old"})
    kb_command("build", old, "--output", kb := tmp_path / "kb")
    process = start_build(
        *(tables if from_tables else [old]),
        output=kb,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    *steps, line = process.communicate()[1].splitlines()
    assert process.returncode == 1
    assert all(step.startswith(("Reading", "Joining")) for step in steps)
    assert line.startswith(f"newslink: cannot build {kb}") and "free space" in line
    assert list(records(kb)) == ["old"]


def test_ctrl_c_is_one_line(tmp_path):
    os.mkfifo(pipe := tmp_path / "entities.jsonl")
    process = start_build(pipe, output=tmp_path / "kb")
    with pipe.open("w"):  # This returns when the build has begun to read.
        process.send_signal(signal.SIGINT)
    (line,) = process.communicate()[1].splitlines()
    assert process.returncode == 130
    assert line.startswith("newslink: interrupted")
