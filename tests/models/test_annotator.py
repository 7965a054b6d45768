import dataclasses
import json
import shutil

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from newslink.models import Annotator, Document, Reject, UserError
from newslink.models.annotator import shared_annotator
from newslink.models.core.records import MAX_ARTICLE_CHARACTERS
from newslink.models.kb import add_entities
from newslink.models.registry.selection import pin
from tests.tiny_models import linker_of

PIECES = [
    "Paris",
    "Toyota",
    " ",
    " met ",
    "\r\n",
    "北京。",
    "😀",
    "Jose\u0301",
    "\ufeff",
    "İstanbul",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)


@pytest.fixture(scope="module")
def annotator(tiny_options):
    return Annotator(tiny_options)


def documents(*contents):
    return [Document(doc_id=str(n), text=text, position=n) for n, text in enumerate(contents)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(texts, texts)
def test_offsets_are_exact_in_the_untouched_fields(annotator, title, text):
    document = Document(doc_id="a", title=f"Paris {title}", text=text, lang="en")
    (result,) = annotator.annotate_documents([document])
    assert result.mentions
    for one in result.mentions:
        assert one.start_char >= 0
        assert getattr(document, one.field)[one.start_char : one.end_char] == one.surface
        assert (one.entity_id is None) != (one.nil_id is None)
        assert sum(candidate.score for candidate in one.candidates) <= 1 + 1e-6


def test_a_long_article_has_every_name_once(annotator):
    (result,) = annotator.annotate_documents(documents("Toyota met Zed in Paris on monday. " * 900))
    assert result.n_chunks > 2
    assert [one.surface for one in result.mentions] == ["Toyota", "Zed", "Paris"] * 900


def assert_same_mentions(found, expected, tolerance):
    assert [(m.start_char, m.entity_id) for m in found] == [
        (m.start_char, m.entity_id) for m in expected
    ]
    scores = [[m.link_score or m.ner_score for m in own] for own in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=tolerance)


ARTICLES = documents("Paris met Merkel", "", "Toyota said Paris. " * 90, "北京 Beijing 上海", "Zed")


def test_results_do_not_depend_on_batch_neighbours(annotator):
    for document, together in zip(ARTICLES, annotator.annotate_documents(ARTICLES), strict=True):
        (alone,) = annotator.annotate_documents([document])
        assert_same_mentions(alone.mentions, together.mentions, 1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize("precision", ["fp32", "auto"])
def test_a_gpu_finds_what_the_cpu_finds(annotator, tiny_options, precision):
    on_gpu = Annotator(dataclasses.replace(tiny_options, device="cuda", precision=precision))
    results = (one.annotate_documents(ARTICLES) for one in (on_gpu, annotator))
    for found, expected in zip(*results, strict=True):
        assert_same_mentions(found.mentions, expected.mentions, 0.05)


def test_a_bad_article_is_a_reject_among_its_neighbours(annotator):
    items = documents("Paris", "x" * (MAX_ARTICLE_CHARACTERS + 1), "half \ud83d", "Toyota")
    items.append(Document(doc_id="de", text="Guten Tag", lang="de"))
    results = annotator.annotate_documents(items)
    outcomes = [r.reason if isinstance(r, Reject) else r.mentions[0].entity_id for r in results]
    assert outcomes == ["Paris", "too_long", "bad_encoding", "Toyota", "unsupported_language"]


def test_a_worker_takes_a_new_kb_version_without_loading_its_models_again(tiny_options, tmp_path):
    options = dataclasses.replace(
        tiny_options, kb=str(shutil.copytree(tiny_options.kb, tmp_path / "kb"))
    )
    before = shared_annotator(pin(options))
    assert before is shared_annotator(pin(options))
    assert before.annotate("Zed")[0].entity_id is None
    (tmp_path / "new.jsonl").write_text('{"id": "z", "name": "Zed"}')
    add_entities(tmp_path / "kb", [tmp_path / "new.jsonl"])
    after = shared_annotator(pin(options))
    assert after.annotate("Zed")[0].entity_id == "z"
    assert after.models is before.models
    assert after.kb_version != before.kb_version


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lang": "fr"}, "no models for 'fr'"),
        ({"preset": "quick"}, "fast, accurate"),
        ({"lang": "zh", "ner_models": (("zh", "ontonotes"),)}, "msra, peoples-daily"),
        ({"link_models": (("en", "nowhere"),)}, "not a trained model"),
    ],
)
def test_a_wrong_option_is_named(tiny_options, change, message):
    with pytest.raises(UserError, match=message):
        pin(dataclasses.replace(tiny_options, **change))


def test_a_model_of_a_later_format_is_refused(tiny_options, tmp_path):
    card = shutil.copytree(linker_of(tiny_options), tmp_path / "linker") / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"format": 3}))
    with pytest.raises(UserError, match="upgrade newslink"):
        pin(dataclasses.replace(tiny_options, link_models=(("en", str(card.parent)),)))


def test_the_broken_last_word_of_a_cut_text_is_no_name(tiny_options):
    with Annotator(tiny_options) as annotator:
        found = annotator.annotate("the Merkel met on Afr… [+1234 chars]")
    assert [mention.surface for mention in found] == ["Merkel"]
