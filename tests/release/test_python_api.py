"""The manual's Python API works on the models and the KB that release 0.1.0 stored."""

import dataclasses
import json

import pytest

from tests.release import stored
from tests.release.stored import like


@pytest.fixture
def settings(root):
    recognizer, linker, _ = stored.MODELS["adapters"]
    return {
        "kb": str(root / "kb"),
        "device": "cpu",
        "precision": "fp32",
        "min_link_score": 0.3,
        "ner_models": (("en", str(root / recognizer)), ("zh", str(root / recognizer))),
        "link_models": (("en", str(root / linker)), ("zh", str(root / linker))),
    }


def as_json(mentions):
    return json.loads(json.dumps([dataclasses.asdict(mention) for mention in mentions]))


def test_the_annotator_works_whole_and_step_by_step(settings, expected):
    from newslink.models import Annotator, Document, ModelOptions, Reject, UserError

    annotator = Annotator.load(**settings)
    wanted = like(expected["mentions"]["adapters"])
    assert [as_json(annotator.annotate(text)) for text in stored.TEXTS] == wanted

    document = Document(doc_id="1", text=stored.TEXTS[0])
    reject = Reject.of(document, "no_text", "a test")
    result, passed = annotator.annotate_documents([document, reject])
    assert (result.document, result.lang, result.n_chunks, passed) == (document, "en", 1, reject)
    items = [document, reject]
    for step in ("chunk", "recognize", "find_candidates", "rank", "decide"):
        items = getattr(annotator, step)(items)
    assert items == [result, reject]
    assert result.model_version == annotator.model_version == annotator.options.model_version
    assert result.kb_version == annotator.kb_version == annotator.kb.version
    assert hash(ModelOptions(**settings)) == hash(ModelOptions(**settings))
    with pytest.raises(UserError):
        Annotator(ModelOptions(**settings, lang="fr"))


def test_the_kb_functions_work_on_a_stored_kb(root):
    from newslink.models import kb

    path = kb.resolve_kb(str(root / "kb"))
    with kb.KnowledgeBase.open(path) as opened:
        stored_version = opened.version
        assert stored_version == kb.current_version(path)
        assert len(opened.segments) == 2
        (match,) = opened.matches("toyota")
        assert isinstance(match, kb.AliasMatch)
        assert match.entity == opened.get("Toyota")
        assert match.gold_count == match.entity.gold_count > 0
        assert [entity.id for entity in opened.containing("texas")] == ["Paris, Texas"]
        assert [record.id for record in opened.find("wikidata", "Q956")] == ["Beijing"]
        assert {record.id: record.blocked for record in opened.records()}["hilton"] == ("Paris",)
        assert opened.get("gone") is None

    assert kb.remove_entities(path, ["Toyota"]) == kb.current_version(path) != stored_version
    assert kb.block_alias(path, "hilton", "Paris", blocked=False) == kb.current_version(path)
    assert kb.add_entities(path, [root / "more.csv"]).merged == 1
    report = kb.build_kb([root / "entities.jsonl"], root / "new", counts=[root / "gold.jsonl"])
    assert (report.entities, report.merged, report.unknown_gold_ids) == (6, 0, 1)


def test_the_transforms_write_the_tables_in_a_pipeline_of_ones_own(root, settings, expected):
    import apache_beam as beam
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner

    from newslink.models import Document, ModelOptions
    from newslink.transforms import AnnotateEntities, TableRows

    with beam.Pipeline(FnApiRunner()) as pipeline:
        articles = pipeline | beam.Create([Document(doc_id="1", text=stored.TEXTS[0])])
        results = articles | AnnotateEntities(ModelOptions(**settings), batch_size=2)
        for table in ("mentions", "documents"):
            rows = TableRows(table, store_text=False)
            sink = beam.io.WriteToParquet(str(root / "own" / table / "part"), rows.schema)
            _ = results | rows | f"Write {table}" >> sink

    wanted = [(m["surface"], m["entity_id"]) for m in expected["mentions"]["adapters"][0]]
    assert [(m["surface"], m["entity_id"]) for m in stored.rows(root / "own", "mentions")] == wanted
    (document,) = stored.rows(root / "own", "documents")
    assert (document["doc_id"], document["text"], document["commit_seq"]) == ("1", None, 0)
