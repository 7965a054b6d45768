"""Puts a sheet's decisions into the folder's KB, and relinks the articles that they touch."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

from newslink.models.core.buckets import is_bucket
from newslink.models.core.errors import UserError
from newslink.models.core.options import ModelOptions
from newslink.models.formats.spreadsheet import sheet_bytes
from newslink.models.kb import KnowledgeBase, add_entities, build_kb
from newslink.models.kb.curation import add_rulings
from newslink.models.kb.locations import SHIPPED_KBS, WORLD
from newslink.models.kb.rulings import Ruling
from newslink.models.kb.versions import current_version, is_kb
from newslink.pipeline.jobs.commit import changed_options
from newslink.pipeline.jobs.options import JobOptions
from newslink.pipeline.jobs.relink.choice import Wanted
from newslink.pipeline.jobs.relink.job import relink_folder, summary_lines
from newslink.pipeline.review.decisions import Decisions, decisions_of
from newslink.pipeline.review.folder import open_folder
from newslink.pipeline.review.sheet import read_answers
from newslink.pipeline.store.scratch import temporary_folder
from newslink.transforms.store.attempt import TableChange
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.state import check_output_folder

_LAYER_SUFFIX = ".kb"
_LAYER_MARK = ".review"
_SHOWN_CHANGES = 30

_NAMES_OF_ENTITIES = """
SELECT DISTINCT surface FROM mentions WHERE list_contains($ids::VARCHAR[], entity_id)
"""
_CHANGES = """
WITH later AS (FROM current_documents WHERE commit_seq > $last), earlier AS (
    SELECT part, record_id FROM all_documents SEMI JOIN later USING (doc_id, doc_version)
    WHERE commit_seq <= $last
    QUALIFY row_number() OVER (PARTITION BY doc_id ORDER BY commit_seq DESC) = 1
)
SELECT coalesce(new.surface, old.surface) AS name,
    if(old.surface NOTNULL, coalesce(old.entity_id, 'unlinked'), 'no name') AS was,
    if(new.surface NOTNULL, coalesce(new.entity_id, 'unlinked'), 'no name') AS now,
    count(*) AS mentions, count(DISTINCT doc_id) AS articles
FROM (FROM all_mentions SEMI JOIN earlier USING (part, record_id)) old
FULL JOIN (FROM all_mentions SEMI JOIN later USING (part, record_id)) new
    USING (doc_id, field, start_char, end_char)
GROUP BY ALL HAVING was <> now ORDER BY mentions DESC, name, was, now
"""


def apply_sheet(location: str, sheet: Path, model: ModelOptions, memory_mb: int) -> Iterator[str]:
    """Yields what to tell the user. After a kill, the same call does what is left."""
    if not (answers := list(read_answers(sheet))):
        raise UserError(f"no row of {sheet} has a decision")
    with open_folder(location, model.kb, memory_mb) as (snapshot, known, _):
        decisions = decisions_of(sheet, answers, known, snapshot)
        about_entities = [one for one in decisions.rulings if one.is_about_entities]
        ids = [each for one in about_entities for each in (one.name, one.entity_id)]
        names = [name for (name,) in snapshot.execute(_NAMES_OF_ENTITIES, {"ids": ids}).fetchall()]
    # Holding the folder first, so that nothing is applied while a job has it.
    with OutputFolder(check_output_folder(location)) as folder:
        kb = _changeable_kb(location, model.kb)
        if kb != Path(model.kb or WORLD).expanduser():
            yield f"The folder's KB is now {kb}, your own layer over {model.kb or WORLD}."
        model = dataclasses.replace(model, kb=str(kb))
        if options := changed_options(folder.state, model):
            folder.amend(TableChange(folder.scratch()), options=options)
        version, last_commit = current_version(kb), folder.state.commit_seq
        _change_kb(kb, decisions)
    is_changed = current_version(kb) != version
    yield f"{len(answers):,} decisions {'are now' if is_changed else 'were already'} in {kb}."
    about_names = [one for one in decisions.rulings if not one.is_about_entities]
    wanted = Wanted(
        names=[*names, *(one.name for one in about_names if not one.doc_id)],
        doc_ids=[one.doc_id for one in about_names if one.doc_id],
        memory_mb=memory_mb,
    )
    if wanted.names or wanted.doc_ids:
        yield from summary_lines(relink_folder(location, wanted, JobOptions(workers=1), model))
        yield from _changes(location, model.kb, last_commit, memory_mb)


def _changeable_kb(location: str, kb: str | None) -> Path:
    """A layer lies beside the folder, where it outlasts a compaction."""
    if kb and kb not in SHIPPED_KBS and not is_bucket(kb) and is_kb(Path(kb).expanduser()):
        return Path(kb).expanduser()
    folder = check_output_folder(location)
    if not isinstance(folder, Path):
        raise UserError(
            "decisions need a KB of your own on a disk: make one with "
            f"`newslink kb build {kb or WORLD} --output KB`, and add --kb KB"
        )
    layer = folder.with_name(folder.name + _LAYER_SUFFIX)
    if is_kb(layer) and not (layer / _LAYER_MARK).exists():
        raise UserError(f"{layer} is a KB that no review made; add --kb {layer}, or rename it")
    build_kb([kb or WORLD], layer)
    (layer / _LAYER_MARK).touch()
    return layer


def _change_kb(kb: Path, decisions: Decisions) -> None:
    with KnowledgeBase.open(kb) as known:
        merges = [one for one in decisions.rulings if one.verdict == "same" and known.get(one.name)]
    if merges:
        _merge(kb, merges)
    add_rulings(kb, decisions.rulings, list(decisions.new.values()))


def _merge(kb: Path, merges: Sequence[Ruling]) -> None:
    rows = [("same", "id", "other_id"), *(("yes", one.entity_id, one.name) for one in merges)]
    with temporary_folder() as scratch:
        (scratch / "look-alikes.csv").write_bytes(sheet_bytes(rows))
        add_entities(kb, [scratch / "look-alikes.csv"])


def _changes(location: str, kb: str | None, last_commit: int, memory_mb: int) -> Iterator[str]:
    with open_folder(location, kb, memory_mb) as (snapshot, _, _):
        changes = snapshot.rows(_CHANGES, last=last_commit)
    for row in changes[:_SHOWN_CHANGES]:
        line = "  {name}: {was} -> {now} (mentions: {mentions:,}, articles: {articles:,})"
        yield "".join(each if each.isprintable() else " " for each in line.format(**row))
    if rest := changes[_SHOWN_CHANGES:]:
        yield f"  and {sum(row['mentions'] for row in rest):,} mentions of other names"
