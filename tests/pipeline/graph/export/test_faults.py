"""Exports after a wrong clock, a kill, Ctrl-C or a full disk."""

import resource
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest

from newslink.models.core import files
from newslink.pipeline.cli import build_app
from newslink.pipeline.store.snapshot import open_snapshot
from newslink.transforms.store.folder import OutputFolder
from tests.pipeline.graph.export.folders import article, export, link, write_folder


def test_rows_dated_by_a_clock_that_was_ahead_give_way_to_later_ones(tmp_path, capsys):
    folder, today = tmp_path / "out", datetime.now(UTC)
    next_year = today + timedelta(days=365)
    early = [article(name, title="early", processed_at=next_year) for name in ("a", "b")]
    with OutputFolder(write_folder(folder, early)) as output:
        attempt = output.begin()
        attempt.processed_at = next_year
        output.commit(attempt)
    command = ["export", str(folder), "--format", "parquet", "--output", str(tmp_path / "graph")]
    command += ["--since", today.isoformat(), "--until", (today + timedelta(days=1)).isoformat()]
    build_app()(command, standalone_mode=False)
    assert "2 documents were processed at a time in the future" in capsys.readouterr().err

    with OutputFolder(folder) as output:
        attempt = output.begin()
    times = {"processed_at": attempt.processed_at, "commit_seq": attempt.commit_seq}
    write_folder(folder, [article("a", title="later", **times)])
    build_app()(command, standalone_mode=False)
    printed = capsys.readouterr()
    assert "Left out 1 superseded versions" in printed.out
    assert not printed.err
    assert pq.read_table(tmp_path / "graph/documents.parquet")["title"].to_pylist() == [
        "later",
        "early",
    ]


def test_what_a_killed_export_left_is_cleared_but_a_live_one_is_spared(tmp_path):
    for name in (".export-killed/files", ".export-live"):
        (tmp_path / "graph" / name).mkdir(parents=True)
    with files.lock(tmp_path / "graph/.export-live/lock", wait=False):
        export(write_folder(tmp_path / "out"), tmp_path / "graph")
    assert [path.name for path in tmp_path.glob("graph/.*")] == [".export-live"]


def test_ctrl_c_in_a_query_is_an_interrupt(tmp_path):
    interrupt = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    folder = write_folder(tmp_path / "out")
    with pytest.raises(KeyboardInterrupt), open_snapshot([folder], tmp_path, 100) as snapshot:
        interrupt.start()
        snapshot.value("SELECT sum(hash(n)) FROM range(1e14::BIGINT) t(n)")


@pytest.mark.parametrize("room", [1_000, 20_000, 300_000])
def test_a_full_disk_is_one_line(tmp_path, room):
    articles = [article(f"{n}", link(f"name {n}"), title=f"{n}" * 50) for n in range(3000)]
    command = ["export", write_folder(tmp_path / "out", articles), "--format", "rdf"]
    done = subprocess.run(
        [sys.executable, "-m", "newslink.pipeline", *command, "--output", tmp_path / "graph"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert not list(tmp_path.glob("graph/*"))
