import gzip
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from newslink.models.core.errors import UserError
from newslink.models.kb import build_kb
from newslink.models.kb.entities import Alias, EntityRecord
from newslink.models.kb.entity_files import read_entity_file

EXPECTED = [
    EntityRecord("007", "José", "PER", popularity=2.5, aliases=(Alias("Pepe"), Alias("何塞"))),
    EntityRecord("NaN", "NaN Labs"),
]
CSV = "id,name,type,popularity,aliases\n007,José,PER,2.5,Pepe|何塞\nNaN,NaN Labs,,,\n"
JSONL = (
    '{"id":"007","name":"José","type":"PER","popularity":2.5,"aliases":["Pepe",{"text":"何塞"}]}\n'
    '{"id":"NaN","name":"NaN Labs","type":null,"popularity":NaN,"notes":[1]}\n'
)
SAVED = {
    "clean.csv": CSV,
    "excel.CSV": "\ufeffsep=;\r\n" + CSV.replace(",", ";").replace("\n", "\r\n"),
    "tabs.tsv": CSV.replace(",", "\t").replace("\n", "\r"),
    "title.csv": "Our entities,,,,\n,,,,\n" + CSV + ",,,,\n\n",
    "typed.csv": CSV.replace("id,name", "ID,Name").replace(",", ", ").replace("|", " ｜ "),
    "words.csv": CSV.replace("PER", "Person").replace("aliases", "Alias"),
    "indexed.csv": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CSV.splitlines())),
    "mac.csv": unicodedata.normalize("NFD", CSV),
    "nulls.csv": CSV.replace("Labs,,,", "Labs,NA,NULL,\\N"),
    "named-title.csv": "Name,Our entities\n" + CSV,
    "clean.jsonl": JSONL,
    "windows.ndjson": "\ufeff" + JSONL.replace("\n", "\r\n\r\n").replace('"name"', '"Name"'),
}


def read(path):
    return [record for _, record in read_entity_file(path)]


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name].encode())
    assert read(tmp_path / name) == EXPECTED
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(SAVED[name].encode()))
    assert read(tmp_path / f"{name}.gz") == EXPECTED


def test_parquet_with_whole_numbers_as_ids_and_counted_aliases(tmp_path):
    aliases = [[{"text": "Peking", "count": 41}], None]
    table = pa.table({"ID": [1, 2], "name": ["Beijing", "Xi'an"], "aliases": aliases})
    pq.write_table(table, tmp_path / "e.parquet")
    assert read(tmp_path / "e.parquet") == [
        EntityRecord("1", "Beijing", aliases=(Alias("Peking", 41),)),
        EntityRecord("2", "Xi'an"),
    ]


def test_addresses_become_titles_and_item_ids(tmp_path):
    (tmp_path / "e.csv").write_text(
        "id,name,wikipedia,wikidata\n"
        "a,A,https://en.wikipedia.org/wiki/S%C3%A3o_Paulo,https://www.wikidata.org/wiki/Q174\n"
    )
    assert read(tmp_path / "e.csv")[0][5:7] == ("São Paulo", "Q174")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("e.csv", b"id,name\na,A\n\nb,B\na,C\n", "line 5: the id 'a' is already on line 2"),
        ("e.csv", b"id,name\na,A\nb, \n", "line 3: the name is missing"),
        ("e.csv", b"id,label\na,A\n", "no column named name; its columns are id, label"),
        ("e.csv", b"id,name,Name\na,A,B\n", "two columns are named name"),
        ("e.csv", b"id,name\na,Acme, Inc.\n", "line 2: it has 3 cells"),
        ("e.csv", b"id,name\na,Caf\xe9\n", "line 2: it is not UTF-8"),
        ("e.csv", b'id,name,popularity\na,A,"1,234"\n', "line 2: the popularity .* '1,234'"),
        ("e.csv", b"id;name;popularity\na;A;1.234\n", "line 2: the popularity 1.234 is ambiguous"),
        ("e.csv", b"id,name,aliases\na,A,B; C\n", "line 2: separate the aliases with"),
        ("e.csv", b"id,name,aliases\na,A,\"['B', 'C']\"\n", "line 2: separate the aliases with"),
        ("e.csv", b"id,name,wikidata\na,A,956\n", "line 2: wikidata must be an item id"),
        ("e.csv", b"id,name\na," + b"x" * 1001, "line 2: the name is longer than 1000"),
        ("e.csv", b"id,name\n", "holds no entities"),
        ("e.jsonl", b'{"id":"a","name":"A"}\n{"name":"B"}\n', "line 2: the id is missing"),
        ("e.jsonl", b'{"id":"a","name":"A"}\n{"id":"b","na', "line 2: truncated"),
        ("e.jsonl", b'{"id":"a","name":' + b"[" * 10_000 + b"\n", "line 1: expected one JSON"),
        ("e.jsonl", b'{"id":"a","name":["A"]}', "line 1: the name must be text"),
        ("e.json", b'[{"id":"a","name":"A"}, 5]', "row 2: expected a JSON object"),
        ("e.json", b'{"0":{"cik_str":1,"title":"A"},"1":{', "cut short"),
        ("e.json", b'{"0":{"cik_str":"x","title":"A"}}', "row 1: the CIK must be a whole number"),
        ("e.csv", b"LEI,Entity.LegalName\n2.138E+19,A\n", "line 2: a spreadsheet has rounded"),
        ("e.csv", b"code,label\na,A\n", "its columns are code, label. `--column"),
        ("e.csv.zip", b"PK", "cannot read"),
        ("e.jsonl", b'{"id":"a","name":"A\\ud83d"}', "line 1: the name holds half a surrogate"),
        ("e.csv", b"id,name\n1.23457E+17,A\n", "line 2: a spreadsheet has rounded the id"),
        ("e.csv", b"id,name\n" + b"x" * 1001 + b",A", "line 2: the id is longer than 1000"),
        ("e.csv.gz", gzip.compress(CSV.encode())[:-12], "cannot read"),
        ("e.parquet", b"PAR1", "cannot read"),
        ("e.xlsx", b"PK", "not an entity file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=message):
        build_kb([tmp_path / name], tmp_path / "kb")
