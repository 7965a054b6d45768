import json
from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newslink.models.core.records import MAX_ARTICLE_CHARACTERS, AnnotatedDocument, Document
from newslink.models.formats.json_lines import MAX_NESTING
from newslink.models.formats.lines import MAX_RECORD_SIZE
from newslink.transforms.sinks.rows import RowContext, to_table
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.records import from_json


def read(record, warnings=None, **options):
    value = record if isinstance(record, bytes) else json.dumps(record).encode()
    warnings = Counter() if warnings is None else warnings
    return from_json(value, "topic/0", 7, InputOptions(**options), warnings)


def test_cc_news_takes_its_id_from_the_url():
    record = {"title": "T", "text": "a", "date": "2017-12-11 20:19:05", "url": "https://a.test/1"}
    document = read(record)
    assert document.published_at == datetime(2017, 12, 11, 20, 19, 5, tzinfo=UTC)
    assert document.doc_id == read({**record, "text": "corrected"}).doc_id
    assert document.doc_id != read({**record, "url": "https://a.test/2"}).doc_id


def test_news_please_has_null_text_and_dates_written_none():
    warnings = Counter()
    record = {"text": None, "maintext": "b", "date_publish": "None", "date_modify": "None"}
    document = read({**record, "language": "en"}, warnings)
    assert (document.text, document.lang, document.published_at) == ("b", "en", None)
    assert not warnings


def test_realnews_is_month_first_but_other_sets_are_not_guessed():
    record = {"text": "a", "publish_date": "03-04-2018"}
    assert read({**record, "warc_date": "20180305"}).published_at.month == 3
    warnings = Counter()
    assert read(record, warnings).published_at is None
    assert warnings == {"ambiguous_date": 1}
    assert read(record, date_format="%d-%m-%Y").published_at.month == 4


def test_names_match_in_any_case_and_by_dotted_path():
    record = {"Story": {"BODY": "a", "key": 12}, "Headline": "H", "LANG": "zh-CN", "tags": ["x"]}
    document = read(
        record, text_column="story.body", id_column="story.key", keep_columns=("tags", "gone")
    )
    assert document == Document(
        doc_id="12",
        text="a",
        title="H",
        lang="zh",
        source="topic/0",
        position=7,
        extra={"tags": '["x"]', "gone": None},
    )


@pytest.mark.parametrize(("value", "doc_id"), [(0, "0"), (12.0, "12"), (2**70, str(2**70))])
def test_numeric_ids(value, doc_id):
    assert read({"id": value, "text": ""}).doc_id == doc_id


def test_without_id_or_url_the_title_and_text_are_the_id():
    assert read({"id": None, "text": "a"}).doc_id == read({"id": "", "text": "a"}).doc_id
    assert read({"text": "a"}).doc_id != read({"text": "a", "title": "b"}).doc_id


def test_half_an_emoji_is_replaced_in_place():
    warnings = Counter()
    assert read({"text": "a\ud83d Paris"}, warnings).text == "a\ufffd Paris"
    assert warnings == {"replaced_character": 1}


def nested(levels):
    return b'{"text": "a", "x": ' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"}"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: {"text": None}, "no_text"),
        (lambda: {"text": float("nan")}, "no_text"),
        (lambda: {"text": ["a", 5]}, "bad_text"),
        (lambda: b'{"text": ', "bad_json"),
        (lambda: b'["text"]', "bad_json"),
        (lambda: b'{"text": "caf\xe9"}', "bad_encoding"),
        (lambda: nested(MAX_NESTING + 1), "too_deep"),
        (lambda: nested(200_000), "too_deep"),
        (lambda: {"text": "a" * (MAX_ARTICLE_CHARACTERS + 1)}, "too_long"),
        (lambda: b" " * (MAX_RECORD_SIZE + 1), "too_large"),
    ],
)
def test_rejects(make, reason):
    reject = read(make())
    assert (reject.reason, reject.source, reject.position) == (reason, "topic/0", 7)
    assert 0 < len(reject.payload) <= 4096


def test_records_at_the_limits_pass():
    assert read(nested(MAX_NESTING)).text == "a"
    assert len(read({"text": "😀" * MAX_ARTICLE_CHARACTERS}).text) == MAX_ARTICLE_CHARACTERS


_TEXT = st.text(st.characters() | st.just("\ud83d"), max_size=8)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_TEXT, inner, max_size=2),
    max_leaves=3,
)
_KEYS = st.sampled_from(["text", "id", "title", "url", "lang", "date", "kept"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.binary(max_size=20) | st.dictionaries(_KEYS, _VALUES))
def test_any_message_becomes_exactly_one_row(record):
    item = read(record, keep_columns=("kept",))
    if isinstance(item, Document):
        item = AnnotatedDocument(
            document=item, lang="en", mentions=(), n_chunks=0, model_version="m", kb_version="k"
        )
    context = RowContext(processed_at=datetime.now(UTC))
    assert sum(len(to_table([(item, context)], table)) for table in ("documents", "rejects")) == 1


@pytest.mark.parametrize("placeholder", ["NA", "N/A", "\\N", "NULL", " null ", "None", "#N/A", "-"])
def test_a_placeholder_is_no_id_url_language_or_date(placeholder):
    warnings = Counter()
    record = dict.fromkeys(("id", "url", "lang", "date"), placeholder)
    assert read({**record, "text": "a"}, warnings) == read({"text": "a"})
    assert not warnings
    keyed = from_json(b'{"id": 5, "text": ""}', "", 0, InputOptions(), warnings, placeholder)
    assert keyed.doc_id == "5"


@pytest.mark.parametrize("rounded", ["1.23457E+17", "1,23457E+17", "1E+17", 1.23457e17])
def test_a_rounded_id_merges_no_articles(rounded):
    warnings = Counter()
    assert read({"id": rounded, "text": "a"}, warnings) == read({"text": "a"})
    assert warnings == {"rounded_id": 1}
    assert read({"id": "123457e17", "text": "a"}).doc_id == "123457e17"


def test_a_blank_text_hides_no_body():
    assert read({"text": " ", "maintext": "", "body": "a"}).text == "a"
    assert read({"text": " ", "body": ""}).text == " "


@pytest.mark.parametrize(("field", "limit"), [("id", 65_536), ("url", 65_536), ("kept", 8_000_000)])
def test_every_field_has_a_limit(field, limit):
    assert read({"text": "a", field: "x" * limit}, keep_columns=("kept",)).text == "a"
    reject = read({"text": "a", field: "x" * (limit + 1)}, keep_columns=("kept",))
    assert reject.reason == "too_long"
    assert f"{limit:,}" in reject.detail


@pytest.mark.parametrize(
    ("code", "tags"),
    [
        ("en", ["en-US", "English (US)", "ＥＮ", "en_US.UTF-8", "英文", "英语", "British English"]),
        (
            "zh",
            ["cn", "中文", "简体中文", "繁體中文", "Chinese (Simplified)", "zh-Hans", "Mandarin"],
        ),
        ("fr", ["French", "fra", "fre", "français", "fr-CA"]),
        ("ja", ["日本語", "jpn"]),
        ("fil", ["Filipino", "fil"]),
        (None, ["und", "mul", "auto", "all", "other", "7", "x" * 200]),
    ],
)
def test_languages_by_code_and_by_name(code, tags):
    assert {tag: read({"text": "a", "lang": tag}).lang for tag in tags} == dict.fromkeys(tags, code)
