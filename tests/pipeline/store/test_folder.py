import itertools
import json
import shutil

import duckdb
import pyarrow.dataset as ds
import pytest

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.models.core.records import AnnotatedDocument, Document, Mention, Reject
from newslink.transforms.sinks.rows import RowContext, to_table
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.sources.units import SourceRange
from newslink.transforms.store import folder as folder_module
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.state import SourceState, check_output_folder
from tests import crashes, outputs

MENTION = Mention(
    field="text", start_char=0, end_char=1, surface="a", entity_type=None, ner_score=1
)


def commit_two(folder, start):
    document = Document(doc_id=str(start), text="a", source="s", position=start)
    results = [
        AnnotatedDocument(
            document=document,
            lang="en",
            mentions=(MENTION,),
            n_chunks=1,
            model_version="m",
            kb_version="k",
        ),
        Reject(source="s", position=start + 1, reason="no_text", detail=""),
    ]
    attempt = folder.begin()
    context = RowContext(processed_at=attempt.processed_at, commit_seq=attempt.commit_seq)
    for table in TABLES:
        attempt.add_rows(table, [to_table([(each, context) for each in results], table)])
    folder.commit(attempt, ranges=[SourceRange("s", start, start + 2)])


def write_up_to(path, stop):
    with OutputFolder(path) as folder:
        for start in range(folder.state.sources.get("s", SourceState()).position, stop, 2):
            commit_two(folder, start)


def test_empty_tables_have_their_schemas(tmp_path):
    write_up_to(tmp_path, 0)
    for table, schema in TABLES.items():
        assert ds.dataset(tmp_path / table).schema.names == schema.names
        assert duckdb.read_parquet(f"{tmp_path}/{table}/*.parquet").columns == schema.names


def test_a_crash_at_any_step_loses_and_doubles_nothing(tmp_path, monkeypatch):
    """The steps are those of making a folder, two commits, a checkpoint, and one more commit."""
    monkeypatch.setattr(folder_module, "COMMITS_A_CHECKPOINT", 2)
    output, wreck = tmp_path / "out", tmp_path / "wreck"
    for step in itertools.count():
        with monkeypatch.context() as patches:
            # A copy of the folder is what a kill at this moment would leave.
            crashes.on_step(step, lambda: shutil.copytree(output, wreck), patch=patches.setattr)
            write_up_to(output, 6)
        if not wreck.exists():
            break
        outputs.check_view(wreck)
        write_up_to(wreck, 6)
        assert outputs.positions(wreck) == {("s", position): 1 for position in range(6)}
        assert outputs.mentions(wreck).total() == 3
        assert not [*wreck.glob("_staging/*"), *wreck.rglob("*.tmp")]
        shutil.rmtree(output)
        shutil.rmtree(wreck)
    assert step > 30


def test_files_are_durable_before_the_record_and_the_record_before_they_show(tmp_path, monkeypatch):
    synced = set()
    rename, sync = files.rename, files.sync

    def checked_rename(path, target):
        if target.parent.name == "_commits":
            staged = list(tmp_path.glob("_staging/*/*.staged"))
            assert len(staged) == 3
            assert {file.stat().st_ino for file in [*staged, staged[0].parent, path]} <= synced
        elif target.parent.name in TABLES:
            assert (tmp_path / "_commits").stat().st_ino in synced
        rename(path, target)
        synced.discard(target.parent.stat().st_ino)

    with OutputFolder(tmp_path) as folder:
        monkeypatch.setattr(files, "rename", checked_rename)
        monkeypatch.setattr(files, "sync", lambda p: (sync(p), synced.add(p.stat().st_ino)))
        commit_two(folder, 0)
        monkeypatch.undo()
    assert {(tmp_path / table).stat().st_ino for table in TABLES} <= synced


def test_state_stays_small(tmp_path):
    with OutputFolder(tmp_path) as folder:
        for position in range(205):
            folder.commit(folder.begin(), ranges=[SourceRange("s", position, position + 1)])
    assert len(list(tmp_path.glob("_commits/*"))) == 5
    assert (tmp_path / "_checkpoint.json").stat().st_size < 200
    with OutputFolder(tmp_path) as folder:
        assert (folder.state.commit_seq, folder.state.sources["s"].position) == (205, 205)


def test_a_planner_cannot_commit_a_record_twice(tmp_path):
    write_up_to(tmp_path, 2)
    with OutputFolder(tmp_path) as folder, pytest.raises(RuntimeError, match="would repeat"):
        commit_two(folder, 1)
    assert outputs.positions(tmp_path).total() == 2


def test_a_second_writer_is_refused_and_harms_nothing(tmp_path):
    with OutputFolder(tmp_path) as folder:
        attempt = folder.begin()
        with pytest.raises(UserError, match="another newslink process"):
            write_up_to(tmp_path, 2)
        assert attempt.path.exists()


def test_refuses_what_it_does_not_know(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(UserError, match="holds other files"):
        write_up_to(tmp_path, 0)
    with pytest.raises(UserError, match="not a newslink output"):
        check_output_folder(tmp_path)
    with pytest.raises(UserError, match="begins with one of s3://"):
        write_up_to("testbucket://news/out", 0)
    (tmp_path / "_format.json").write_text(json.dumps({"version": 4}))
    with pytest.raises(UserError, match="output format 4"):
        write_up_to(tmp_path, 0)


def test_a_deleted_table_is_not_silently_left_empty(tmp_path):
    write_up_to(tmp_path, 2)
    shutil.rmtree(tmp_path / "mentions")
    with pytest.raises(UserError, match="mentions is gone"):
        write_up_to(tmp_path, 4)
