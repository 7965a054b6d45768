"""A layered KB from before entities had facts. tests/release has one of release 0.1.0."""

import tarfile
from pathlib import Path

import pytest

from newslink.models.kb import KnowledgeBase, add_entities, build_kb
from tests.models.kb.samples import entity_file, ids_named, records


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_it_opens_whole_and_takes_a_list_with_facts(tmp_path, is_rebuilt):
    with tarfile.open(Path(__file__).parent / "stored" / "layered.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    before = records(kb := tmp_path / "kb")
    assert dict(before["mine"].properties)["ticker"] == "NRC"
    assert before["Tarn"].blocked == ("Tarn Air",)
    if is_rebuilt:
        build_kb([kb], kb)

    sec = {"cik_str": 7, "ticker": "ADA", "title": "VALE MINING CORP /DE/"}
    add_entities(kb, [entity_file(tmp_path / "sec.jsonl", sec)])
    after = records(kb)
    assert after.pop("cik:7").facts.ticker == "ADA"
    assert after == before
    assert (ids_named(kb, "Vale Mining"), ids_named(kb, "诺科")) == (["cik:7"], ["Norco", "mine"])
    with KnowledgeBase.open(kb) as opened:
        assert opened.current_id("Vega") == "band"
        assert opened.corrections.look_alikes == {"mine": ("Norco",)}
        assert opened.corrections.pins == {("the", "shipper"): "mine"}
