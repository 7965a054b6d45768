"""JSON that is not one article a line."""

import gzip
import io
import json
import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newslink.models.core.errors import UserError
from newslink.models.formats import json_document
from newslink.models.formats.json_document import BadJsonError, values_at
from newslink.models.formats.json_lines import MAX_NESTING
from newslink.models.formats.lines import MAX_RECORD_SIZE, without_surrogates
from newslink.transforms.sources.files.readers import UnreadableFileError, open_reader
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.records import from_json
from tests.transforms.sources.reading import outcomes, read

A, B = {"id": 1, "text": 'a "NaN"'}, {"id": 2, "text": "北京", "score": float("nan")}
TEXTS = [A["text"], B["text"]]
LAYOUTS = {
    "array": json.dumps([A, B]),
    "windows": "\ufeff\r\n" + json.dumps([A, B], indent="\t").replace("\n", "\r\n"),
    "scrapy": f"[\n{json.dumps(A)},\n{json.dumps(B)}\n]",
    "jq": json.dumps(A, indent=2) + "\n" + json.dumps(B, indent=2),
    "no line ends": json.dumps(A) + json.dumps(B),
    "appended arrays": f"{json.dumps([A])}\n{json.dumps([B])}\n",
    "reply": json.dumps({"status": "ok", "errors": [], "tags": ["x"], "articles": [A, B]}),
    "reply by hand": f'{{"articles": [\n{json.dumps(A)},\n{json.dumps(B)}\n]}}',
    "hanging reply": f'{{"articles": [{json.dumps(A)},\n{json.dumps(B)}]}}',
    "deep reply": json.dumps({"code": 0, "result": {"total": 2, "list": [A, B]}}, indent=1),
    "spring page": json.dumps({"content": [A, B], "totalPages": 1}),
    "query echoed": json.dumps({"request": {"text": "q"}, "items": [A, B]}),
    "search hits": json.dumps({"hits": {"hits": [{"_source": A}, {"_source": B}]}}),
    "pages a line": "\n".join(json.dumps({"results": page}) for page in ([], [A], [B])),
    "array of pages": json.dumps([{"results": [A]}, {"results": [B]}]),
    "empty second list": json.dumps({"data": [], "news": [A, B]}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_articles(save, layout):
    content = LAYOUTS[layout].encode()
    for file in (save("a.json", content), save("a.json.gz", gzip.compress(content))):
        assert [(each.doc_id, each.text) for each in read(file)] == [("1", TEXTS[0]), ("2", "北京")]
        assert read(file, start=1) == read(file)[1:]


@pytest.mark.parametrize("content", ["[]", "[\n]\n", '{"status": "ok", "articles": []}'])
def test_a_reply_with_no_articles_is_no_fault(save, content):
    assert read(save("a.json", content)) == []


@pytest.mark.parametrize("indent", [None, 2])
def test_an_articles_own_lists_are_not_articles(save, indent):
    article = {"title": "T", "text": "a", "versions": [{"text": "b"}]}
    assert outcomes(read(save("a.json", json.dumps(article, indent=indent)))) == ["a"]
    blocks = {"title": "T", "content": [{"text": "b"}, {"text": "c"}]}
    assert outcomes(read(save("b.json", json.dumps(blocks, indent=indent)))) == ["bad_text"]


def test_what_is_no_article_among_articles_is_a_reject(save):
    assert outcomes(read(save("a.json", [A, 5, {}]))) == [TEXTS[0], "bad_json", "no_text"]
    pages = [{"articles": [A]}, {"status": "error"}, {"articles": [B]}]
    assert outcomes(read(save("b.json", pages))) == [TEXTS[0], "no_text", TEXTS[1]]


@pytest.mark.parametrize(
    "first", ['{"text": "a', '{"text": "a"', '{"text": "a",', '["text"]', "{oops", "[1, 2"]
)
def test_a_bad_first_line_leaves_a_file_of_lines_one(save, first):
    assert outcomes(read(save("a.jsonl", f"{first}\n{json.dumps(B)}\n"))) == ["bad_json", "北京"]
    twice = save("b.jsonl", f"{first}\n{first}\n{json.dumps(B)}\n")
    assert outcomes(read(twice)) == ["bad_json", "bad_json", "北京"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"top": [A], "more": {"paid": [B]}}, "more than one list of articles: top, more.paid"),
        ([{"top": [A]}, {"paid": [B]}], "more than one list of articles: top, paid"),
        ({"status": "error", "message": "Slow down"}, "its columns are status, message"),
        ({"articles": [{"url": "u", "seen": 1}]}, r"articles \(a list of url, seen\)"),
        ({"id": {"0": 1, "1": 2}, "text": {"0": "a", "1": "b"}}, "orient='records'"),
        ({"id": [1, 2], "text": ["a", "b"]}, "orient='records'"),
        ({"0": A, "1": B}, "orient='records'"),
        ({"columns": ["text"], "index": [0], "data": [["a"]]}, "orient='records'"),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_file_that_is_ambiguous_or_has_no_text_is_refused(save, content, cause, indent):
    with pytest.raises(UserError, match=cause):
        read(save("a.json", json.dumps(content, indent=indent)))


@pytest.mark.parametrize("content", [[A, B], {"articles": [A, B]}], ids=["array", "reply"])
def test_a_file_cut_anywhere_never_passes_for_a_short_one(save, content):
    whole = json.dumps(content)
    for end in range(1, len(whole)):
        with pytest.raises(UnreadableFileError, match=r"truncated"):
            read(save("a.json", whole[:end]))


def test_a_document_below_a_comment_is_refused_and_not_read_as_lines(save):
    with pytest.raises(UnreadableFileError, match="record 1: not JSON"):
        read(save("a.json", f"// Export\n{LAYOUTS['scrapy']}"))


def test_the_records_before_damage_are_kept(save):
    file = save("a.json", json.dumps([A, B])[:-1] + ", {oops}]")
    with open_reader(file, InputOptions()) as reader:
        records = reader.records(0)
        assert [next(records)["id"], next(records)["id"]] == [1, 2]
        with pytest.raises(UnreadableFileError, match="record 3: not JSON"):
            next(records)


def test_a_position_that_was_counted_in_lines_is_not_used_for_articles(save):
    with open_reader(save("a.json", LAYOUTS["reply by hand"]), InputOptions()) as reader:
        assert len(list(reader.records(1, reader.numbering()))) == 1
        with pytest.raises(UnreadableFileError, match="--redo"):
            list(reader.records(1, ""))


class Endless(io.TextIOBase):
    def __init__(self, start, repeated):
        self.start, self.repeated, self.given = start, repeated, 0

    def read(self, size):
        text, self.start = self.start or self.repeated * -(-size // len(self.repeated)), ""
        self.given += len(text)
        return text


@pytest.mark.parametrize(
    ("start", "repeated", "cause"),
    [
        ('[{"text": "', "a", "a value has more than"),
        ('[{"text": "', "a b", "a value has more than"),
        ('[{"text": [', f'"{"a" * 1000}",', "a record has more than"),
        ("[", "[", "nested more than"),
        ("[", '{"a":', "nested more than"),
    ],
    ids=range(5),
)
def test_endless_input_is_refused_at_the_limit(start, repeated, cause):
    text = Endless(start, repeated)
    with pytest.raises(BadJsonError, match=cause):
        list(values_at(text, ()))
    assert text.given < 1.01 * MAX_RECORD_SIZE


def test_nesting_at_the_limit_passes(save):
    deep = "[" * (MAX_NESTING - 1) + "]" * (MAX_NESTING - 1)
    assert outcomes(read(save("a.json", f'[{{"text": "a", "x": {deep}}}]'))) == ["a"]


_PIECES = ["NaN", "-Infinity", '"', "\\", ", ", "\ud83d…", " \ude00", "😀", "\\ud83d", "a", "\n"]
_STRINGS = st.lists(st.sampled_from(_PIECES), max_size=6).map("".join)
_SCALARS = _STRINGS | st.integers() | st.floats() | st.none()


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.fixed_dictionaries({"a": _SCALARS, "b": _SCALARS})), st.integers(1, 9))
def test_values_are_those_that_python_wrote_wherever_a_chunk_ends(records, size):
    def expected(value):
        if isinstance(value, str):
            return without_surrogates(value)
        return None if isinstance(value, float) and not math.isfinite(value) else value

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_document, "_CHUNK_CHARACTERS", size)
        values = list(values_at(io.StringIO(json.dumps(records)), ()))
    assert values == [{key: expected(value) for key, value in each.items()} for each in records]


def test_a_message_may_wrap_one_article_but_not_two():
    def message(value):
        return from_json(json.dumps(value).encode(), "", 0, InputOptions(), Counter())

    assert message([B]) == message({"articles": [B]}) == message({"payload": B}) == message(B)
    for two in ([A, B], {"articles": [A, B]}):
        assert "it holds 2 articles" in message(two).detail
