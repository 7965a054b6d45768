"""Folders whose tables and state disagree, as after a careless backup or a deleted file."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from newslink.models.core.errors import UserError
from newslink.pipeline.cli import build_app
from newslink.pipeline.store.verification import verify
from newslink.transforms.store import folder as folder_module
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.state import SourceState
from tests import outputs
from tests.pipeline.store.test_folder import write_up_to

STATE = ("_commits", "_checkpoint.json")
TABLES = ("documents", "mentions", "rejects")


@pytest.fixture(params=["records", "checkpoint", "checkpoint of 0.1.0"])
def write(request, monkeypatch):
    """Commits a file's records two by two, and leaves its state in one of the three forms."""
    if request.param != "records":
        monkeypatch.setattr(folder_module, "COMMITS_A_CHECKPOINT", 1)

    def write(path, stop):
        if not path.exists():
            with OutputFolder(path) as folder:
                folder.commit(folder.begin(), sources={"s": SourceState(notes={"checksum": "c"})})
        write_up_to(path, stop)
        if request.param == "checkpoint of 0.1.0":
            state = json.loads((path / "_checkpoint.json").read_text())
            del state["file_counts"]
            (path / "_checkpoint.json").write_text(json.dumps(state))
        return path

    return write


def mixed_backup(write, tmp_path, copied_first):
    """A copy that took some names when 4 records were done, and the rest when 8 were."""
    early = shutil.copytree(write(tmp_path / "live", 4), tmp_path / "early")
    backup = shutil.copytree(write(tmp_path / "live", 8), tmp_path / "backup")
    for name in copied_first:
        if (early / name).exists():
            shutil.move(backup / name, tmp_path / f"discarded{name}")
            shutil.move(early / name, backup / name)
    return backup


def test_a_whole_folder_passes(write, tmp_path, capsys):
    folder = write(tmp_path / "out", 6)
    build_app()(["verify", str(folder)], standalone_mode=False)
    assert "is whole: 6 records" in capsys.readouterr().out
    write_up_to(folder, 8)
    assert (verify(folder).records, verify(folder).problems) == (8, [])


def test_tables_that_were_copied_first_are_refused_until_accepted(write, tmp_path):
    backup = mixed_backup(write, tmp_path, TABLES)
    with pytest.raises(UserError, match="does not match its record of progress"):
        write_up_to(backup, 10)
    assert "4 records of s are in no table" in verify(backup).problems[-1]
    assert build_app()(["verify", str(backup), "--accept"], standalone_mode=False) == 1
    write_up_to(backup, 10)
    assert sorted(position for _, position in outputs.positions(backup)) == [0, 1, 2, 3, 8, 9]


def test_a_state_that_was_copied_first_is_refused_and_its_advice_works(write, tmp_path):
    backup = mixed_backup(write, tmp_path, STATE)
    assert "would double" in verify(backup, accept=True).problems[0]
    with pytest.raises(UserError, match="first number is above 3"):
        write_up_to(backup, 10)
    for file in backup.glob("*/part-00000000000[45]-*"):
        file.unlink()
    write_up_to(backup, 10)
    assert outputs.positions(backup) == {("s", position): 1 for position in range(10)}


def test_a_folder_without_its_state_is_refused(write, tmp_path):
    folder = write(tmp_path / "out", 4)
    shutil.rmtree(folder / "_commits")
    (folder / "_checkpoint.json").unlink(missing_ok=True)
    with pytest.raises(UserError, match="would double"):
        write_up_to(folder, 4)


@pytest.mark.parametrize("table", TABLES)
def test_a_deleted_file_is_noticed(write, tmp_path, table):
    folder = write(tmp_path / "out", 6)
    sorted((folder / table).iterdir())[2].unlink()
    with pytest.raises(UserError, match="does not match"):
        write_up_to(folder, 8)
    assert len(verify(folder).problems) > 1


def test_only_verify_reads_the_rows(tmp_path):
    write_up_to(tmp_path, 4)
    documents = sorted((tmp_path / "documents").iterdir())
    shutil.copy(documents[1], documents[2])
    write_up_to(tmp_path, 4)
    assert verify(tmp_path).problems[0] == "1 records are in the tables more than once"
    documents[2].write_bytes(documents[2].read_bytes()[:100])
    assert [str(documents[2]) in problem for problem in verify(tmp_path).problems] == [True]


@pytest.mark.parametrize(
    ("ahead", "is_kept"), [(timedelta(minutes=30), True), (timedelta(days=365), False)]
)
def test_a_clock_that_was_far_ahead_does_not_date_later_commits(tmp_path, caplog, ahead, is_kept):
    with OutputFolder(tmp_path) as folder:
        attempt = folder.begin()
        attempt.processed_at = future = datetime.now(UTC) + ahead
        folder.commit(attempt)
    with OutputFolder(tmp_path) as folder:
        times = [folder.begin().processed_at for _ in range(2)]
    assert [time > future for time in times] == [is_kept] * 2
    assert caplog.text.count("in the future") == (0 if is_kept else 1)
