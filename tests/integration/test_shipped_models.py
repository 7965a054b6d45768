"""The trained models, on their real encoders. The first run downloads those."""

import json
from pathlib import Path

import pytest
import torch

from benchmarks.hard_links import faults
from newslink.models import Annotator, Document, ModelOptions
from newslink.models.annotator import shared_annotator
from newslink.models.encoders import loading
from newslink.models.encoders.config import EncoderConfig, LongformerShape
from newslink.models.formats.json_lines import read_json_lines
from newslink.models.kb import add_entities, build_kb
from newslink.models.registry.model_folder import read_card
from newslink.models.registry.selection import SHIPPED

HARD_LINKS = [case for _, case in read_json_lines(Path(__file__).with_name("hard-links.jsonl"))]


@pytest.fixture(scope="module")
def annotator():
    return shared_annotator(ModelOptions())


def links(mentions):
    return {mention.surface: mention.wikipedia or mention.entity_id for mention in mentions}


def entity_file(path, *entities):
    path.write_text("".join(f"{json.dumps(entity)}\n" for entity in entities))
    return str(path)


@pytest.mark.parametrize("preset", ["fast", "accurate"])
def test_famous_names_are_typed_and_linked(preset):
    text = "Angela Merkel's office said that she had met Toyota executives in Beijing on Monday."
    found = shared_annotator(ModelOptions(preset=preset)).annotate(text)
    assert [(m.surface, m.entity_type, m.wikipedia) for m in found] == [
        ("Angela Merkel", "PER", "Angela Merkel"),
        ("Toyota", "ORG", "Toyota"),
        ("Beijing", "LOC", "Beijing"),
    ]


def test_both_languages_and_scripts_give_one_id(annotator):
    texts = [
        "Donald Trump left Washington for Beijing.",
        "特朗普昨天离开美国，前往北京。",
        "川普昨天離開美國，前往北京。",
    ]
    english, simplified, traditional = ([m.entity_id for m in annotator.annotate(t)] for t in texts)
    assert None not in simplified
    assert simplified == traditional
    assert (english[0], english[-1]) == (simplified[0], simplified[-1])


def test_latin_names_in_chinese_text_are_linked(annotator):
    found = links(annotator.annotate("据报道，Microsoft与NASA昨天在华盛顿签署了一项合作协议。"))
    assert (found["Microsoft"], found["NASA"]) == ("Microsoft", "NASA")


def test_a_60_000_token_article_is_read_to_its_end(annotator):
    filler = (
        "Officials in Canada said that the talks, which began last spring, had made little "
        "progress on the price of grain, and that Toyota would not change its plans this year. "
    )
    text = f"Mario Draghi opened the meeting. {filler * 1750}At the end, Draghi thanked Japan."
    (result,) = annotator.annotate_documents([Document(doc_id="long", text=text)])
    assert result.n_chunks > 60_000 / 4096
    surfaces = [mention.surface for mention in result.mentions]
    assert surfaces == ["Mario Draghi", *["Canada", "Toyota"] * 1750, "Draghi", "Japan"]
    assert result.mentions[-2].entity_id == result.mentions[0].entity_id is not None


def test_hard_inputs(annotator):
    failures = {}
    for line in Path(__file__).with_name("hard-inputs.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        found = [mention.surface for mention in annotator.annotate(case["text"])]
        missing = any(found.count(name) < case["expect"].count(name) for name in case["expect"])
        if missing or set(found) & set(case["refuse"]) or (found and not case["expect"]):
            failures[case["id"]] = found
    assert not failures


@pytest.mark.parametrize("case", HARD_LINKS, ids=lambda case: case["id"])
def test_hard_links(annotator, case):
    assert faults(case, annotator.annotate(case["text"])) == []


def test_a_kb_of_bare_names_links_them_and_takes_one_more(tmp_path):
    names = {"p1": "Ingrid Solheim", "o1": "Brightwater Mills", "l1": "Kestrel Bay"}
    source = entity_file(tmp_path / "own.jsonl", *({"id": i, "name": n} for i, n in names.items()))
    build_kb([source], tmp_path / "kb")
    text = "Ingrid Solheim, who runs Brightwater Mills, met Tomas Varga in Kestrel Bay on Friday."
    expected = {name: entity_id for entity_id, name in names.items()}
    kb = str(tmp_path / "kb")
    assert links(Annotator.load(kb=kb).annotate(text)) == expected | {"Tomas Varga": None}
    add_entities(
        tmp_path / "kb", [entity_file(tmp_path / "new.jsonl", {"id": "p2", "name": "Tomas Varga"})]
    )
    assert links(Annotator.load(kb=kb).annotate(text)) == expected | {"Tomas Varga": "p2"}


def test_the_description_picks_the_right_namesake(tmp_path):
    people = {
        "keeper": ("football goalkeeper", "saved two penalties as his side won the cup final"),
        "banker": (
            "economist and central banker",
            "said interest rates must rise to curb inflation",
        ),
        "singer": (
            "pop singer and songwriter",
            "released a new album and announced a concert tour",
        ),
    }
    entities = [{"id": i, "name": "Daniel Reyes", "description": d} for i, (d, _) in people.items()]
    annotator = Annotator.load(kb=entity_file(tmp_path / "namesakes.jsonl", *entities))
    for entity_id, (_, deed) in people.items():
        (mention,) = annotator.annotate(f"Daniel Reyes {deed}.")
        assert mention.entity_id == entity_id


def test_the_span_heads_find_names_without_the_crf():
    text = "The talks between Germany and France ended on Monday , Helmut Kohl said ."
    found = Annotator.load(mentions="span").annotate(text)
    assert [mention.surface for mention in found] == ["Germany", "France", "Helmut Kohl"]


@pytest.mark.parametrize("model", ["ner-zh-web", "linker-zh"])
def test_a_chinese_encoder_is_read_as_transformers_reads_it(model, monkeypatch):
    config = EncoderConfig(**read_card(SHIPPED / model).config["encoder"])
    shape = LongformerShape(4096, 64) if model == "linker-zh" else None

    def loaded():
        weights = loading.encoder_for(config, shape).named_parameters()
        tokenizer = loading.tokenizer_for(config)
        ids = tokenizer.backend.encode("Ｘ Café 北京[SEP]臺灣 2026年 iPhone。").ids
        frozen = {name: None if one.requires_grad else one.data for name, one in weights}
        return (
            frozen,
            ids,
            tokenizer.cls_id,
            tokenizer.sep_id,
            tokenizer.pad_id,
            tokenizer.unknown_id,
        )

    with monkeypatch.context() as patch:
        patch.setattr(loading, "cached_folder", lambda _: None)
        expected = loaded()
    assert loading.cached_folder(config)
    found = loaded()
    torch.testing.assert_close(found[0], expected[0], atol=0, rtol=0)
    assert found[1:] == expected[1:]
