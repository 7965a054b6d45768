import bz2
import gzip
import json
import lzma
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from newslink.models.core.errors import UserError
from newslink.models.formats import json_lines, parquet
from newslink.transforms.sources.files import parquet_rows
from newslink.transforms.sources.files.columns import check_columns
from newslink.transforms.sources.files.readers import UnreadableFileError, open_reader
from newslink.transforms.sources.options import InputOptions
from tests.transforms.sources.reading import outcomes, read

JSON_LINES = '{"id": 1, "text": "a, \\"b\\"\\nc"}\n{"id": 2, "text": "北京\u2028"}\n'
CSV = 'id,text\n1,"a, ""b""\nc"\n2,北京\u2028\n'
EXPECTED = [("1", 'a, "b"\nc', 0), ("2", "北京\u2028", 1)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", JSON_LINES),
        ("A.JSONL", "\ufeff" + JSON_LINES.replace("\n", "\r\n \r\n").replace("text", "Text")),
        ("a.ndjson", JSON_LINES.replace("\n", "\r").rstrip("\r")),
        ("a.json", JSON_LINES.replace("\n{", "\n\ufeff{")),
        ("a.csv", CSV),
        ("a.csv", '\ufeffID;Text\r\n1;"a, ""b""\nc"\r\n;\r\n\r\n2;北京\u2028'),
        ("a.csv", "Articles of May,\n,\n" + CSV),
        ("a.tsv", 'id\ttext\t\n1\t"a, ""b""\nc"\t\n2\t北京\u2028\t\n'),
        ("a.csv", 'id, text\n1, "a, ""b""\nc"\n2, 北京\u2028\n'),
        ("a.jsonl.bz2", bz2.compress(JSON_LINES.encode())),
        ("a.jsonl.xz", lzma.compress(JSON_LINES.encode())),
        ("a.csv.gz", gzip.compress(CSV[:12].encode()) + gzip.compress(CSV[12:].encode())),
        ("a.csv.zst", pa.compress(CSV.encode(), "zstd", asbytes=True)),
        ("a.csv.lz4", pa.compress(CSV.encode(), "lz4", asbytes=True)),
    ],
    ids=range(14),
)
def test_files_as_people_save_them(save, name, content):
    file = save(name, content)
    assert [(item.doc_id, item.text, item.position) for item in read(file)] == EXPECTED
    assert read(file, start=1) == read(file)[1:]


def test_a_bad_line_costs_only_itself(save, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_RECORD_SIZE", 100)
    long_line = json.dumps({"text": "x" * 500}).encode()
    lines = [b'{"text": "a"}', b"", b"{oops", b'{"text": "\xff"}', long_line, b'{"text": "b"}']
    items = read(save("a.jsonl", b"\n".join(lines)))
    assert outcomes(items) == ["a", "bad_json", "bad_encoding", "too_large", "b"]
    assert items[1].detail.startswith("line 3:")


def test_a_bad_row_costs_only_itself(save):
    file = save("a.csv", b"id,text,body\n1,a,\n2,b,c,d\n3,caf\xe9,\n4,,e\n5,,\n6\n")
    assert outcomes(read(file)) == ["a", "bad_row", "bad_encoding", "e", "", "bad_row"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", JSON_LINES[:-8], "line 2: truncated"),
        ("a.csv", CSV[:14], "line 2: a quoted cell is not closed"),
        ("a.csv", "id,text,url\n1,a,b\n2,c", "line 3: truncated"),
        ("a.jsonl.gz", gzip.compress(JSON_LINES.encode())[:-4], "Truncated"),
        ("a.jsonl.xz", lzma.compress(JSON_LINES.encode())[:-4], "ended before"),
        ("a.csv.zst", pa.compress(CSV.encode(), "zstd", asbytes=True)[:-2], "Truncated"),
        ("a.parquet", b"PAR1" + bytes(100), "magic bytes"),
        ("a.jsonl", JSON_LINES.encode("utf-16"), "not UTF-8"),
        ("a.csv", CSV.encode("utf-16"), "not UTF-8"),
        ("a.json", json.dumps([{"text": "a"}], indent=2)[:-5], "record 1: truncated"),
        ("a.arrow", b"ARROW1" + bytes(100), "Not an Arrow file"),
    ],
    ids=range(11),
)
def test_a_damaged_file_is_named_and_never_passes_for_a_short_one(save, name, content, cause):
    file = save(name, content)
    assert check_columns([file], InputOptions()) == []
    with pytest.raises(UnreadableFileError, match=f"{name}.*{cause}"):
        read(file)


@pytest.mark.parametrize(
    "kind",
    [pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.string())],
)
def test_parquet_string_types(save, kind):
    table = pa.table({"ID": [1, 2, 3], "Content": pa.array(["a", None, "北京"]).cast(kind)})
    items = read(save("000000_0", table))
    assert outcomes(items) == ["a", "no_text", "北京"]
    assert items[2].doc_id == "3"


def test_parquet_resumes_at_any_row(save):
    file = save("a.parquet", pa.table({"text": list(map(str, range(150)))}), row_group_size=70)
    for start in (0, 1, 32, 69, 70, 71, 149, 150):
        assert outcomes(read(file, start)) == list(map(str, range(start, 150)))


def test_parquet_times_never_cost_the_article(save):
    nanoseconds = pa.array([1_500_000_000_000_000_001] * 2, pa.timestamp("ns", "Asia/Shanghai"))
    far_off = pa.array([2**60, 0], pa.timestamp("us"))
    table = pa.table({"text": ["a", "b"], "date": nanoseconds, "updated_at": far_off})
    first, second = read(save("a.parquet", table))
    assert first.published_at == second.published_at == datetime.fromtimestamp(1.5e9, UTC)
    assert (first.updated_at, second.updated_at.year) == (None, 1970)


def test_parquet_with_bytes_that_are_not_utf8(save):
    text = pa.array([b"a", b"\xff", b"b"]).view(pa.string())
    assert outcomes(read(save("a.parquet", pa.table({"text": text})))) == ["a", "bad_encoding", "b"]


def test_parquet_nested_columns(save):
    tags = pa.array([[("desk", "sport")]], pa.map_(pa.string(), pa.string()))
    file = save("a.parquet", pa.table({"story": [{"Body": "a"}], "tags": tags, "x.y": [5]}))
    options = {"text_column": "story.body", "id_column": "x.y", "keep_columns": ("tags.desk",)}
    assert check_columns([file], InputOptions(**options)) == []
    [document] = read(file, **options)
    assert (document.text, document.doc_id, document.extra) == ("a", "5", {"tags.desk": "sport"})


@pytest.mark.parametrize(
    ("name", "content", "listed"),
    [
        ("a.parquet", pa.table({"n": [1], "story": [{"words": "a"}]}), "n, story.words"),
        ("a.jsonl", '{"n": 1}\n{"story": {"words": "a"}}\n', "n, story.words"),
        ("a.csv", "n;words\n1;a\n", "n, words"),
    ],
    ids=range(3),
)
def test_a_missing_column_lists_those_there(save, name, content, listed):
    with pytest.raises(UserError, match=f"{name} has no column named text.*are {listed}"):
        check_columns([save(name, content)], InputOptions())


def test_two_text_columns_are_ambiguous(save):
    with pytest.raises(UserError, match="more than one column named text"):
        check_columns([save("a.csv", "text,text\na,b\n")], InputOptions())


SWALLOWING = 'id\ttext\n1\t"We will win\n2\tToyota\n3\tA screen of 12"\n4\tBeijing\n'


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.tsv", 'id\ttext\n1\t"Brexit" is near\n2\tb\n', ['"Brexit" is near', "b"]),
        ("a.tsv", 'id\ttext\n1\t"Never closed\n2\tb\n', ['"Never closed', "b"]),
        ("a.tsv", 'id\ttext\n1\t"a\n2\tb"\n3\tsaid "c"\n4\t5"\n', ['"a', 'b"', 'said "c"', '5"']),
        ("a.tsv", 'id\ttext\n1\t"a\nb"\n2\t"c\td"\n', ["a\nb", "c\td"]),
        ("a.tsv", "text\na, b\n", ["a, b"]),
        (
            "a.csv",
            'id,text\n1,"said \\"yes\\""\n2,"C:\\news, \\\\"\n',
            ['said "yes"', "C:\\news, \\"],
        ),
        ("a.csv", 'id,text\n1,"a, 12\\""\n2,b\n3,"c, d"\n', ['a, 12"', "b", "c, d"]),
        ("a.csv", 'id,text\n1,"C:\\"\n2,"a \\""b\\"""\n', ["C:\\", 'a \\"b\\"']),
        ("a.csv", "id,text,body\n1,\\N,b\n", ["b"]),
        ("a.csv", "Export,Content,2025-03-14\nid,title,text\n1,One,a\n", ["a"]),
        ("a.csv", "Content\n\nkey,text\n1,a\n", ["a"]),
        ("a.csv", "kind,body\ntext,a\ntitle,content\n", ["a", "content"]),
        ("a.csv", 'text\n"Columns:\nid,title,text"\n', ["Columns:\nid,title,text"]),
    ],
    ids=range(13),
)
def test_the_rows_show_the_quoting_and_the_header(save, name, content, texts):
    file = save(name, content)
    assert outcomes(read(file)) == texts
    with open_reader(file, InputOptions()) as reader:
        assert len(list(reader.records(1, reader.numbering()))) == len(texts) - 1


def test_quoting_that_could_go_either_way_is_named_and_an_option_settles_it(save):
    file = save("a.tsv", SWALLOWING)
    with pytest.raises(UnreadableFileError, match=r"line 2: .*one row or several; --quoting"):
        read(file)
    assert [item.doc_id for item in read(file, quoting="none")] == ["1", "2", "3", "4"]
    assert [item.doc_id for item in read(file, quoting="double")] == ["1", "4"]


def test_a_file_goes_on_only_if_its_earlier_rows_are_still_the_same(save):
    with pytest.raises(UnreadableFileError, match=r"other rows from line 2 .*--redo"):
        read(save("a.tsv", SWALLOWING), start=1, quoting="none")
    # With standard quoting this file ends at its second row, and the first is the same.
    stopped = save("b.tsv", 'id\ttext\n1\ta\n2\t"Brexit" b\n3\tc\n')
    assert outcomes(read(stopped, start=1)) == ['"Brexit" b', "c"]
    assert outcomes(read(stopped, start=2)) == ["c"]


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_parquet_cells_that_expand_are_read_few_at_a_time(save, monkeypatch, use_dictionary):
    monkeypatch.setattr(parquet, "MAX_PAGE_BYTES", 250_000)
    monkeypatch.setattr(parquet_rows, "MAX_RECORD_SIZE", 50_000)
    table = pa.table({"text": ["a", *["x" * 100_000] * 40, "b"]})
    options = {"use_dictionary": use_dictionary, "write_batch_size": 1, "data_page_size": 1000}
    file = save("a.parquet", table, compression="zstd", **options)
    assert outcomes(read(file)) == ["a", *["too_large"] * 40, "b"]
    with file.open() as stream:
        batches = parquet.read_batches(parquet.open_parquet(stream), stream, 0, ["text"], 32)
        assert max(batch.nbytes for batch in batches) < 250_000


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_parquet_page_past_the_limit_is_refused_unread(save, monkeypatch, version):
    monkeypatch.setattr(parquet, "MAX_PAGE_BYTES", 250_000)
    table = pa.table({"text": ["a"] * 5000 + ["x" * 300_000]})
    file = save("a.parquet", table, use_dictionary=False, data_page_version=version)
    with pytest.raises(UnreadableFileError, match="row group 0 has pages of"):
        read(file)


def test_a_stray_file_is_a_mistake_only_if_no_file_has_text(save):
    stray, good = save("manifest.json", '{"files": 2}'), save("a.jsonl", JSON_LINES)
    assert check_columns([stray, good], InputOptions()) == []
    for refused in (
        lambda: read(stray),
        lambda: check_columns([stray, good], InputOptions(), every_file=True),
        lambda: check_columns([stray, good], InputOptions(text_column="words")),
    ):
        with pytest.raises(UserError, match=r"manifest\.json has no column named"):
            refused()
