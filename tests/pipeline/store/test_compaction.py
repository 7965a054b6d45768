import pyarrow.dataset as ds
import pytest

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.models.core.records import AnnotatedDocument, Document, Mention, Reject
from newslink.pipeline.cli import build_app
from newslink.pipeline.store.compaction import compact
from newslink.transforms.sinks.rows import RowContext, to_table
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.sources.units import SourceRange
from newslink.transforms.store.folder import OutputFolder
from tests import crashes, outputs

PARIS = Mention(
    field="text", start_char=0, end_char=5, surface="Paris", entity_type="LOC", ner_score=0.5
)


def write_output(path, source, commits=5):
    with OutputFolder(path) as folder:
        for start in range(0, 2 * commits, 2):
            document = Document(
                doc_id=str(start), text="Paris", source=source, position=start, extra={"a": "b"}
            )
            versions = {"model_version": "m", "kb_version": "k"}
            results = [
                AnnotatedDocument(
                    document=document, lang="en", mentions=(PARIS,), n_chunks=1, **versions
                ),
                Reject(source=source, position=start + 1, reason="bad_json", detail=""),
            ]
            attempt = folder.begin()
            context = RowContext(processed_at=attempt.processed_at, commit_seq=attempt.commit_seq)
            for table in TABLES:
                attempt.add_rows(table, [to_table([(each, context) for each in results], table)])
            folder.commit(attempt, ranges=[SourceRange(source, start, start + 2)])
    return path


def contents(*folders):
    return {table: [r for each in folders for r in outputs.rows(each, table)] for table in TABLES}


def test_rows_and_progress_are_carried_into_one_file_a_table(tmp_path, capsys):
    one, two = write_output(tmp_path / "one", "a"), write_output(tmp_path / "two", "b", commits=2)
    new = tmp_path / "new"
    build_app()(
        ["compact", str(one), str(two), str(one), "--output", str(new)], standalone_mode=False
    )
    assert "documents: 7 rows, from 9 files to 2" in capsys.readouterr().out
    assert contents(new) == contents(one, two)
    assert ds.dataset(new / "documents").schema == ds.dataset(one / "documents").schema
    assert crashes.published(new) == 2
    with OutputFolder(new) as folder:
        assert {name: each.position for name, each in folder.state.sources.items()} == {
            "a": 10,
            "b": 4,
        }
        assert folder.begin().commit_seq > 5


def test_a_large_table_is_split(tmp_path):
    old = write_output(tmp_path / "old", "a")
    size = ds.dataset(old / "documents").to_table().nbytes
    sizes = compact([old], tmp_path / "new", file_bytes=size // 2)
    assert sizes["documents"].files_after == crashes.published(tmp_path / "new") == 3
    assert contents(tmp_path / "new") == contents(old)


def test_a_folder_that_compact_did_not_finish_is_refused_until_it_is_run_again(tmp_path):
    old = write_output(tmp_path / "old", "a")
    failures = 0
    while True:
        new = tmp_path / f"new-{failures}"
        with pytest.MonkeyPatch.context() as patch:
            crashes.on_step(failures, crashes.fill_disk, ["rename"], patch.setattr)
            try:
                compact([old], new)
                break
            except OSError:
                failures += 1
        # A job would take an empty folder for a new one, and read everything again.
        if list(new.glob("[!_]*")) or (new / "_format.json").exists():
            with pytest.raises(UserError, match="has not finished"), OutputFolder(new):
                pass
        compact([old], new)
        assert contents(new) == contents(old)
    assert failures >= 2 * len(TABLES)


def test_what_could_double_or_lose_a_record_is_refused(tmp_path):
    one, twin = write_output(tmp_path / "one", "a"), write_output(tmp_path / "twin", "a")
    with pytest.raises(UserError, match="have both read a"):
        compact([one, twin], tmp_path / "new")
    with pytest.raises(UserError, match="already holds output"):
        compact([one], twin)
    with pytest.raises(UserError, match="must be outside"):
        compact([one], one / "documents" / "new")
    with OutputFolder(one), pytest.raises(UserError, match="another newslink process"):
        compact([one], tmp_path / "new")


def test_a_damaged_file_is_named_and_nothing_is_published(tmp_path):
    old = write_output(tmp_path / "old", "a")
    damaged = max((old / "documents").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-20])
    with pytest.raises(UserError, match=f"cannot read {damaged}"):
        compact([old], tmp_path / "new")
    assert not list(tmp_path.glob("new/[!_]*/*.parquet"))
    assert files.names(tmp_path / "new" / "_staging") == []
