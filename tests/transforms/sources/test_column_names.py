"""Records in the shapes of APIs, scrapers and databases."""

import csv
import io
import json
from collections import Counter
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from newslink.models.core.errors import UserError
from newslink.models.core.records import stable_id
from newslink.models.formats.cut_text import cut_at
from newslink.transforms.sources.column_report import column_counts, column_lines, column_summary
from newslink.transforms.sources.files.columns import check_columns
from newslink.transforms.sources.files.listing import find_files
from newslink.transforms.sources.files.readers import UnreadableFileError
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.records import from_json
from tests.transforms.sources.reading import outcomes, read

TEXT, URL, DAY = "One.\n\nTwo.", "https://a.test/1", "2024-03-05T08:30:00Z"
MOMENT = datetime(2024, 3, 5, 8, 30, tzinfo=UTC)
PLAIN = {"title": "T", "url": URL, "date": DAY, "text": TEXT}
OTHER = {"id": "bbc", "title": "BBC", "url": "https://bbc.test/news", "date": "2001-01-01"}
FLAT = {
    "camel case": ["Title", "webUrl", "publishedAt", "articleBody"],
    "feed": ["title", "link", "pubDate", "content:encoded"],
    "wordpress": ["post_title", "permalink", "post_date", "post_content"],
    "chinese": ["新闻标题", "链接", "发布时间", "正文"],
    "traditional": ["標題", "網址", "發佈時間", "內容"],
    "flattened": ["_source.title", "_source.url", "_source.date", "_source.text"],
}
NESTED = {
    "guardian": {
        **{"webTitle": "T", "webUrl": URL, "apiUrl": f"{URL}/api", "webPublicationDate": DAY},
        "fields": {"body": "<p>One.</p><p>Two.</p>", "bodyText": TEXT},
    },
    "envelope": {"timestamp": "2025-01-01", "source": OTHER, "payload": {**PLAIN, "body": "x"}},
    "change event": {"before": {**PLAIN, "text": "old"}, "after": PLAIN},
    "metadata": {"text": TEXT, "author": OTHER, "metadata": {**PLAIN, "text": "x"}},
    "lists": {"title": [" ", "T"], "url": [URL], "date": [DAY], "text": ["One. ", "", "Two."]},
    "mongo": {**PLAIN, "date": {"$date": {"$numberLong": "1709627400000"}}},
    "rendered": {**PLAIN, "title": {"rendered": "T"}, "text": {"rendered": TEXT}},
    "trafilatura": {**PLAIN, "url": None, "source": URL, "source-hostname": "a.test"},
    "same text twice": {**PLAIN, "text": None, "body_text": TEXT, "article": "One. Two."},
}


def message(record, warnings=None, **options):
    value = record if isinstance(record, bytes) else json.dumps(record).encode()
    warnings = Counter() if warnings is None else warnings
    return from_json(value, "", 0, InputOptions(**options), warnings)


def as_csv(*rows):
    content = io.StringIO()
    csv.writer(content).writerows(rows)
    return content.getvalue()


def as_arrow(table, new_writer=pa.ipc.new_stream):
    sink = io.BytesIO()
    with new_writer(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=40)
    return sink.getvalue()


@pytest.mark.parametrize("shape", [*FLAT, *NESTED])
def test_every_shape_is_the_same_article_in_every_format(save, shape):
    record = NESTED.get(shape) or dict(zip(FLAT[shape], PLAIN.values(), strict=True))
    table = pa.Table.from_pylist([record])
    files = [save("a.jl", record), save("a.parquet", table), save("a.arrow", as_arrow(table))]
    if shape in FLAT:
        files.append(save("a.csv", as_csv(["Export"], record, record.values())))
    warnings = Counter()
    readings = [read(file, warnings=warnings) for file in files]
    assert [*readings, [message(record, warnings)]] == [[message(PLAIN)]] * (len(files) + 1)
    assert not warnings


def test_standard_names_come_first():
    synonyms = {"plainText": "x", "_id": 9, "publishedAt": "2001-01-01", "link": f"{URL}9"}
    record = {"body": TEXT, "doc_id": 1, "published_date": DAY, "url": URL}
    assert message({**synonyms, **record}) == message(record)


@pytest.mark.parametrize("link", ["Read more", "https://a.test", "https://a.test/"])
def test_a_link_that_all_articles_could_share_is_not_their_url(link):
    assert message({"text": "a", "link": link, "source": URL}).url is None


@pytest.mark.parametrize("link", ["https://a.test?p=1", "a.test/1", "/news/1", "//a.test/a b"])
def test_any_other_link_is(link):
    assert message({"text": "a", "link": link}).url == link


def test_a_time_of_day_hides_no_date():
    assert (
        message({"text": "a", "发布时间": "08:30", "发布日期": "2024-03-05"}).published_at.day == 5
    )


def test_mongo_values():
    record = {"_id": {"$oid": "65e6"}, "text": "a", "date": {"$date": 86_400_000}}
    assert (message(record).doc_id, message(record).published_at.day) == ("65e6", 2)
    assert message({"id": {"$numberLong": "12"}, "text": "a"}).doc_id == "12"


def test_two_synonyms_that_differ_are_ambiguous(save):
    rows = [{"article": "a", "body_text": "a"}, {"article": "b", "body_text": "c"}]
    table = pa.Table.from_pylist(rows)
    for file in (
        save("a.json", rows),
        save("a.csv", "article,body_text\na,a\nb,c\n"),
        save("a.parquet", table),
        save("a.arrow", as_arrow(table)),
    ):
        with pytest.raises(UserError, match="article differ; name one with --text-column"):
            read(file)
        assert outcomes(read(file, text_column="body_text")) == ["a", "c"]
    assert outcomes(read(save("b.json", [{"text": "a"}, rows[1]]))) == ["a", "ambiguous_text"]


def test_options_name_any_column(save):
    file = save(
        "a.csv", as_csv(["h", "u", "d", "l", "text", "title"], ["T", URL, DAY, "en", TEXT, "x"])
    )
    options = {"title_column": "h", "url_column": "u", "date_column": "d", "lang_column": "l"}
    assert read(file, **options) == [message({**PLAIN, "lang": "en"})]
    assert "column named when" in check_columns([file], InputOptions(date_column="when"))[0]


def test_unused_dates_and_urls_are_reported_with_the_columns_taken(save):
    record = {"picture": f"{URL}.jpg", "where": URL, "when": DAY, "body": "a", "heading": "T"}
    table = pa.Table.from_pylist([{**record, "when": MOMENT}])
    for file in (
        save("a.json", record),
        save("a.csv", as_csv(record, record.values())),
        save("a.parquet", table),
        save("a.arrow", as_arrow(table)),
    ):
        warnings = Counter()
        summary = column_summary(column_counts(read(file, warnings=warnings)))
        assert warnings == {"unused_url_column": 1, "unused_date_column": 1}
        taken, url, date = column_lines(summary)
        assert taken == "Columns: text from body, title from heading."
        assert "column where" in url and "--url-column" in url
        assert "column when" in date and "--date-column" in date
        warnings.clear()
        read(file, warnings=warnings, url_column="where", keep_columns=("when",))
        assert not warnings


BY_URL, BY_TEXT = stable_id("url", URL), stable_id("text", "T", "a")


@pytest.mark.parametrize(
    ("record", "options", "former"),
    [
        ({"_id": 1, "url": URL}, {}, {BY_URL}),
        ({"link": URL, "title": "T"}, {}, {BY_TEXT}),
        ({"_id": 1, "link": URL, "title": "T"}, {}, {BY_URL, BY_TEXT}),
        ({"标题": "T"}, {}, {stable_id("text", "", "a")}),
        ({"title": ["T"]}, {}, {stable_id("text", '["T"]', "a")}),
        ({"url": [URL]}, {}, {stable_id("url", f'["{URL}"]')}),
        ({"id": {"$oid": "6"}}, {}, {'{"$oid": "6"}'}),
        ({"u": URL, "title": "T"}, {"url_column": "u"}, {BY_TEXT}),
        ({"key": 1, "url": URL}, {"id_column": "key"}, {BY_URL}),
        ({"id": 1, "url": URL}, {}, set()),
        ({"id": 1, "url": URL}, {"ignore_ids": True}, set()),
        ({"url": URL, "title": "T"}, {}, set()),
    ],
)
def test_an_article_knows_the_ids_that_it_had(record, options, former):
    assert set(message({**record, "text": "a"}, **options).former_ids) == former


def test_a_record_that_cannot_be_parsed_keeps_its_id(save):
    broken = f'{{"source": {{"id": "bbc"}}, "text": "a 12" screen{"." * 5000}", "id": 7}}'
    assert message(broken.encode()).doc_id == "7"
    assert message(f'{{"text": "caf\xe9", "url": "{URL}"}}'.encode("cp1252")).doc_id == BY_URL
    assert message({"url": URL}).doc_id == BY_URL
    assert read(save("a.jsonl", f"{broken}\n"))[0].doc_id == "7"
    assert read(save("a.csv", 'id,text\n"1,2",a,b\n'))[0].doc_id == "1,2"
    assert read(save("b.csv", f"text,url\na,b,{URL}\n"))[0].doc_id == BY_URL


@pytest.mark.parametrize("encoding", ["gbk", "big5", "utf-16", "utf-16-le", "utf-32"])
def test_another_encoding_is_refused_whole_until_it_is_named(save, encoding):
    record = {"正文": "北京", "id": 1}
    line = json.dumps(record, ensure_ascii=False)
    for name, content in (
        ("a.csv", "id,正文\r\n1,北京\r\n"),
        ("b.csv", "id,text\n1,北京"),
        ("a.jsonl", f"{line}\n"),
        ("a.json", f"[{line}]"),
    ):
        file = save(name, content.encode(encoding))
        with pytest.raises(UnreadableFileError, match=r"not UTF-8 text.*--encoding"):
            read(file)
        assert read(file, encoding=encoding) == [message(record)]
    assert message(line.encode(encoding), encoding=encoding) == message(record)


def test_an_odd_byte_costs_one_record_and_names_the_option(save):
    items = read(save("a.csv", b"text\na\ncaf\xe9\nb\n"))
    assert outcomes(items) == ["a", "bad_encoding", "b"]
    assert "--encoding" in items[1].detail
    assert "--encoding" in message(b'{"text": "caf\xe9"}').detail


@pytest.mark.parametrize("name", ["ansi-ish", "base64"])
def test_a_wrong_name_of_an_encoding_is_refused(name):
    with pytest.raises(UserError, match=name):
        InputOptions(encoding=name)


def test_binary_columns_are_text(save):
    table = pa.table({name: [value.encode()] for name, value in {**PLAIN, "lang": "en"}.items()})
    assert read(save("a.parquet", table)) == [message({**PLAIN, "lang": "en"})]


@pytest.mark.parametrize("new_writer", [pa.ipc.new_stream, pa.ipc.new_file])
def test_arrow_resumes_at_any_row_and_names_a_cut(save, new_writer):
    texts = list(map(str, range(100)))
    content = as_arrow(pa.table({"text": texts}), new_writer)
    for start in (0, 1, 39, 40, 41, 99, 100):
        assert outcomes(read(save("a.arrow", content), start)) == texts[start:]
    with pytest.raises(UnreadableFileError):
        read(save("a.arrow", content[:-50]))


def test_a_saved_hugging_face_set_is_its_arrow_files(save, tmp_path):
    for name in ("state.json", "dataset_info.json", "data-00000-of-00001.arrow"):
        save(name, "{}")
    assert [file.format for file in find_files([str(tmp_path)])] == ["arrow"]


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("It is in South Afr… [+1234 chars]", "It is in South "),
        ("It is in São Tomé... [1,234 chars]\n", "It is in São "),
        ("He met Merkel. … [+5 chars]", "He met Merkel. "),
        ("他访问了哈萨克… [+5 chars]", "他访问了哈萨"),
        ("And so on…", None),
        ("It said … [+5 chars] and went on.", None),
    ],
)
def test_a_cut_text_is_counted_and_its_broken_word_found(text, whole):
    warnings = Counter()
    assert message({"text": text}, warnings).text == text
    assert cut_at(text) == (whole and len(whole))
    assert warnings == ({"cut_text": 1} if whole else {})
