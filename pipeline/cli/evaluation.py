"""Gets predictions for a gold file, from the models or from a finished job, and reports scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow.dataset

from newslink.models.core.errors import UserError
from newslink.models.core.options import ModelOptions
from newslink.models.core.records import Document, Reject
from newslink.models.evaluation.answers import is_partly_linked, read_redirects
from newslink.models.evaluation.scores import Prediction, score_linking, score_recognition
from newslink.models.formats.gold import GoldDocument, read_gold
from newslink.models.kb import KnowledgeBase, resolve_kb
from newslink.models.kb.locations import WORLD

_DOCUMENTS_AT_ONCE = 256


def evaluate_gold(
    gold: Path,
    options: ModelOptions,
    *,
    job_output: Path | None,
    partial: bool | None,
    by_title: bool | None = None,
    redirects: Path | None = None,
    list_errors: bool = False,
) -> dict[str, Any]:
    documents = [
        document if document.id else document.model_copy(update={"id": f"#{number}"})
        for number, document in enumerate(read_gold(gold), 1)
    ]
    followed = read_redirects(redirects) if redirects else None
    mentions = [mention for document in documents for mention in document.mentions]
    predictions = (
        _of_job(documents, job_output) if job_output else [*_of_models(documents, options)]
    )
    scores: dict[str, Any] = {"documents": len(documents)}
    if any(mention.type for mention in mentions):
        scores["ner"] = score_recognition(documents, predictions)
    if any(mention.has_link_label for mention in mentions):
        partial = is_partly_linked(documents) if partial is None else partial
        by_title = options.kb in (None, WORLD) if by_title is None else by_title
        with KnowledgeBase.open(resolve_kb(options.kb)) as kb:
            scores["linking"] = score_linking(
                documents, predictions, kb, partial=partial, by_title=by_title, redirects=followed
            )
    if len(scores) == 1:
        raise UserError(f"{gold} has no mention with a `type` or an `entity_id` to score")
    for own in filter(None, map(scores.get, ("ner", "linking"))):
        mistakes = sorted(own.pop("mistakes"), key=lambda one: one[:3])
        if list_errors:
            own["error_list"] = [one._asdict() for one in mistakes]
    return scores


def _of_models(gold: Sequence[GoldDocument], options: ModelOptions) -> Iterator[list[Prediction]]:
    from newslink.models.annotator import Annotator

    annotator = Annotator(options)
    documents = [Document(doc_id=one.id, text=one.text, lang=one.lang) for one in gold]
    for start in range(0, len(documents), _DOCUMENTS_AT_ONCE):
        for result in annotator.annotate_documents(documents[start : start + _DOCUMENTS_AT_ONCE]):
            yield [
                Prediction(*(getattr(mention, name) for name in Prediction._fields))
                for mention in (() if isinstance(result, Reject) else result.mentions)
            ]


def _of_job(gold: Sequence[GoldDocument], output: Path) -> list[list[Prediction]]:
    def rows(table: str, columns: list[str]) -> Any:
        if not (output / table).is_dir():
            raise UserError(f"{output} is not the output folder of a job")
        return pyarrow.dataset.dataset(output / table).to_table(columns=columns).to_pylist()

    documents = sorted(
        rows("documents", ["doc_id", "record_id", "commit_seq"]), key=lambda row: row["commit_seq"]
    )
    records = {row["doc_id"]: row["record_id"] for row in documents}
    if not any(document.id in records for document in gold):
        raise UserError(f"no document in {output} has an id of the gold file")
    found = defaultdict(list)
    for row in rows("mentions", ["record_id", "field", *Prediction._fields]):
        if row["field"] == "text":
            found[row["record_id"]].append(Prediction(*(row[name] for name in Prediction._fields)))
    return [found[records.get(document.id)] for document in gold]


def describe_scores(scores: dict[str, Any]) -> Iterator[str]:
    def rates(own: dict[str, Any]) -> str:
        return "  ".join(f"{name} {100 * own[name]:5.1f}" for name in ("precision", "recall", "f1"))

    def causes(counts: dict[str, int]) -> str:
        return ", ".join(f"{cause.replace('_', ' ')} {n}" for cause, n in counts.items()) or "none"

    for step in ("ner", "linking"):
        for error in scores.get(step, {}).get("error_list", ()):
            yield (
                f"{error['document']!r} {error['start']}-{error['end']} {error['name']!r}: "
                f"{error['cause'].replace('_', ' ')}; expected {error['expected'] or 'none'}, "
                f"found {error['found'] or 'none'}"
            )
    yield f"{scores['documents']} documents"
    if ner := scores.get("ner"):
        yield f"NER      {rates(ner)}  ({ner['gold']} gold names)"
        yield f"  errors: {causes(ner['errors'])}"
    if links := scores.get("linking"):
        counted = "gold links, by title" if links["by_title"] else "gold links in the KB"
        yield f"Linking  {rates(links)}  ({links['gold']} {counted})"
        if links["partial_gold"]:
            yield "  predictions that overlap no gold mention are ignored"
        for name in (
            "gold_links_in_kb",
            "candidate_recall",
            "recall_of_all_gold_links",
            "precision_on_gold_spans",
            "commonest_sense_f1",
        ):
            yield f"  {name.replace('_', ' ')}: {100 * links[name]:.1f}"
        yield f"  missed links: {causes(links['missed_links'])}"
        yield f"  false links: {causes(links['false_links'])}"
        for row in links["by_threshold"]:
            share = f"{row['share_of_links']:.0%} of links"
            yield f"  score >= {row['threshold']:.2f}: {rates(row)}  ({share})"
        for kind, row in links["by_type"].items():
            yield f"  {kind} links: precision {100 * row['precision']:.1f}"
            for band in row["bands"]:
                yield (
                    f"    {band['links']} from {band['from']}: mean score "
                    f"{band['mean_score']:.2f}, of which {band['precision']:.0%} are right"
                )
        for kind, row in links["confident_links"].items():
            yield (
                f"  {kind} links with score >= {row['threshold']}: {row['share_of_links']:.1%} of "
                f"them, precision {100 * row['precision']:.1f}  ({row['links']} links)"
            )
