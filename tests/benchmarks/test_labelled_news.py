import gzip
import hashlib
import itertools
import json

import pytest

from benchmarks.labelled_news import SPLITS, held_out_ids, read_labels, write_gold
from newslink.models.core.errors import UserError
from newslink.models.formats.gold import read_gold

EVERY_SET = [(name, split) for name, splits in SPLITS.items() for split in splits]
ARTICLE = {"id": "a", "title": "巴黎下雪 ", "text": "李四见了王五。后文没有标注。"}
LABELLED = "巴黎下雪\n\n李四见了王五。"


def join(folder, article, article_id="a"):
    row = {
        "id": article_id,
        "source": "wire",
        "length": len(LABELLED),
        "sha256": hashlib.sha256(LABELLED.encode()).hexdigest(),
        "mentions": [
            {"start": 0, "end": 2, "type": "LOC", "entity_id": "Paris"},
            {"start": 6, "end": 8, "type": "PER", "entity_id": None},
            {"start": 10, "end": 12, "type": "PER"},
        ],
    }
    (folder / "zh-news-dev.labels.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    (folder / "news").mkdir()
    if article:
        (folder / "news/wire.jsonl.gz").write_bytes(gzip.compress(json.dumps(article).encode()))
    write_gold("zh-news", "dev", folder, folder / "gold.jsonl", labels=folder)
    return read_gold(folder / "gold.jsonl")


def test_gold_holds_the_labelled_range_and_keeps_nil_apart_from_unknown(tmp_path):
    [document] = join(tmp_path, ARTICLE)
    assert document.text == LABELLED
    assert [
        (document.text[one.start : one.end], one.entity_id, one.has_link_label)
        for one in document.mentions
    ] == [("巴黎", "Paris", True), ("李四", None, True), ("王五", None, False)]


def test_an_article_with_no_id_that_starts_with_its_title(tmp_path):
    [document] = join(tmp_path, {"title": "巴黎下雪", "text": LABELLED}, "wire-1")
    assert (document.id, document.text) == ("wire-1", LABELLED)


@pytest.mark.parametrize(
    ("article", "message"),
    [
        (ARTICLE | {"title": "伦敦下雪"}, "a is not the text that was labelled"),
        (ARTICLE | {"id": "b"}, "has no article a"),
        (None, "cannot read articles from .*wire"),
    ],
)
def test_other_texts_are_refused(tmp_path, article, message):
    with pytest.raises(UserError, match=message):
        join(tmp_path, article)
    assert not (tmp_path / "gold.jsonl").exists()


@pytest.mark.parametrize("name", SPLITS)
def test_no_article_is_in_another_set_even_as_a_copy(name):
    sets = [read_labels(name, split) for split in SPLITS[name]]
    for first, second in itertools.permutations(sets, 2):
        taken = {one for row in first for one in (row["id"], *row["copies"])}
        assert taken.isdisjoint(row["id"] for row in second)


def test_articles_and_their_copies_are_held_out(tmp_path):
    for name, split in EVERY_SET:
        row = {"id": split, "copies": ["digest"]}
        (tmp_path / f"{name}-{split}.labels.jsonl.gz").write_bytes(
            gzip.compress(json.dumps(row).encode())
        )
    assert held_out_ids(tmp_path) == {"train", "dev", "test", "digest"}


@pytest.mark.parametrize(("name", "split"), EVERY_SET)
def test_the_labels_fit_the_real_articles(shared_data, tmp_path, name, split):
    write_gold(name, split, shared_data, tmp_path / "gold.jsonl")
    documents = read_gold(tmp_path / "gold.jsonl")
    assert sum(bool(one.entity_id) for document in documents for one in document.mentions) >= 700
    for document in documents:
        assert all(one.end <= after.start for one, after in itertools.pairwise(document.mentions))
