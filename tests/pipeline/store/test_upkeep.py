import itertools
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from newslink.models.core import files
from newslink.models.core.errors import JobError
from newslink.pipeline.store import upkeep as upkeep_module
from newslink.pipeline.store.snapshot import open_snapshot
from newslink.pipeline.store.upkeep import Upkeep
from newslink.pipeline.store.verification import verify
from newslink.transforms.store.folder import OutputFolder
from tests import crashes, outputs
from tests.pipeline.store import trials
from tests.pipeline.store.test_folder import commit_two, write_up_to


def settle(upkeep):
    while upkeep.step():
        pass


def test_files_stay_few_and_a_row_is_copied_once_a_tier(root, monkeypatch):
    monkeypatch.setattr(upkeep_module, "PARTS_A_MERGE", 3)
    copied, read_parts = [], upkeep_module.read_parts
    monkeypatch.setattr(
        upkeep_module,
        "read_parts",
        lambda *arguments: (copied.append(len(rows)) or rows for rows in read_parts(*arguments)),
    )
    trials.write_with_upkeep(root, 2 * 28)
    assert len(files.names(root / "documents")) == 3  # Of 0, 1 and 27 commits.
    assert sum(copied) == 3 * 3 * 27  # Tables, tiers, commits.
    trials.check_finished(root, 2 * 28)
    assert verify(str(root)).problems == []


def test_a_full_file_is_never_copied_again(tmp_path, monkeypatch):
    write_up_to(tmp_path, 24)
    size = max(file.stat().st_size for file in tmp_path.glob("rejects/*"))
    monkeypatch.setattr(upkeep_module, "FULL_BYTES", size // 2)
    with OutputFolder(tmp_path) as folder:
        assert not Upkeep(folder).step()
        monkeypatch.setattr(upkeep_module, "FULL_BYTES", 1 << 20)
        assert Upkeep(folder).step()


def test_a_crash_at_any_step_of_a_merge(tmp_path, monkeypatch):
    write_up_to(tmp_path / "out", 4)
    wrecks = []

    def wreck():
        wrecks.append(shutil.copytree(tmp_path / "out", tmp_path / str(len(wrecks))))

    with trials.busy_log():
        with OutputFolder(tmp_path / "out") as folder, monkeypatch.context() as patches:
            for name in ("rename", "remove"):
                operation = getattr(files, name)
                patches.setattr(files, name, lambda *a, op=operation: (wreck(), op(*a)))
            assert Upkeep(folder).step()
        for path in wrecks:
            assert trials.check_view_is_exact(path) == 4
            trials.check_finished(path, 6)
    assert len(wrecks) > 12


def test_no_commit_follows_a_merge_that_failed_half_way(tmp_path, monkeypatch):
    write_up_to(tmp_path, 20)
    with OutputFolder(tmp_path) as folder:
        crashes.on_step(2, crashes.fill_disk, ["remove"], monkeypatch.setattr)
        with pytest.raises(JobError, match="No space"):
            Upkeep(folder).step()
        with pytest.raises(JobError, match="earlier write"):
            commit_two(folder, 20)
    trials.check_finished(tmp_path, 22)


def test_a_merge_waits_for_an_export_and_commits_do_not(tmp_path):
    write_up_to(tmp_path / "out", 20)
    with OutputFolder(tmp_path / "out") as folder:
        upkeep = Upkeep(folder)
        with open_snapshot([folder.path], tmp_path, 100) as snapshot:
            assert not upkeep.step()
            commit_two(folder, 20)
            assert snapshot.value("SELECT count(doc_id) FROM all_mentions") == 10
        assert upkeep.step()
    trials.check_finished(tmp_path / "out", 22)


def test_readers_beside_a_writer_and_its_upkeep_thread(root, monkeypatch):
    monkeypatch.setattr("newslink.pipeline.store.upkeep._LOOK_SECONDS", 0.005)
    with trials.busy_log(), OutputFolder(root) as folder:
        with Upkeep(folder).in_background() as has_failed:
            for start in itertools.count(0, 2):
                commit_two(folder, start)
                assert trials.check_view_is_exact(root) == start + 2
                if has_failed() or folder.state.entry - folder.state.commit_seq > 4:
                    break
        assert not verify(str(root)).problems


def test_a_damaged_file_is_named_and_the_others_are_merged(tmp_path, caplog):
    write_up_to(tmp_path, 24)
    damaged = sorted(tmp_path.glob("mentions/*"))[3]
    damaged.write_bytes(b"PAR1")
    with OutputFolder(tmp_path) as folder:
        settle(Upkeep(folder))
    assert str(damaged) in caplog.text
    assert [len(files.names(tmp_path / table)) for table in ("documents", "mentions")] == [2, 3]
    assert not files.names(tmp_path / "_staging")


def write_days(folder, ages):
    """One commit for each age in days."""
    begin = folder.begin

    def dated(age):
        attempt = begin()
        attempt.processed_at = datetime.now(UTC) - timedelta(days=age)
        return attempt

    for number, age in enumerate(ages):
        folder.begin = lambda age=age: dated(age)
        commit_two(folder, 2 * number)
    del folder.begin


@pytest.mark.parametrize(
    ("ages", "keep_after", "first_kept"),
    [
        ([9] * 4 + [1] * 8, None, 4),
        ([9] * 11 + [1], None, 11),
        ([9, 9, 1], None, 2),
        ([9, 9, 9], None, 3),
        ([9] * 12, 3, 3),
        ([1] * 3, None, 0),
        ([9, 1, 9, 1], None, 1),
    ],
)
def test_old_commits_expire_from_all_tables_at_once(root, ages, keep_after, first_kept):
    with OutputFolder(root) as folder:
        write_days(folder, ages)
        folder.keep_after = keep_after
        settle(Upkeep(folder, timedelta(days=7)))
    write_up_to(root, 2 * len(ages) + 2)
    kept = range(2 * first_kept, 2 * len(ages) + 2)
    assert outputs.positions(root) == {("s", position): 1 for position in kept}
    assert verify(str(root)).problems == []


def test_the_rows_of_a_commit_are_found_after_merges(root):
    with trials.busy_log(), OutputFolder(root) as folder:
        trials.go_on(folder, 14)
        for table in ("documents", "mentions"):
            assert folder.rows_between(table, 2, 5)["doc_id"].to_pylist() == ["4", "6", "8"]
        assert folder.rows_between("documents", 7, 9).num_rows == 0
