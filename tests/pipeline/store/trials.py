"""Writers and readers that are stopped between any two of their requests to a bucket."""

import contextlib
import itertools
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import pyarrow.parquet as pq

from newslink.models.core import files
from newslink.models.core.buckets import BucketPath
from newslink.models.core.errors import UserError
from newslink.pipeline.store import upkeep as upkeep_module
from newslink.pipeline.store.upkeep import Upkeep
from newslink.transforms.store import folder as folder_module
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.parts import in_table
from newslink.transforms.store.state import SourceState
from newslink.transforms.store.view import open_view
from tests import outputs
from tests.pipeline.store.test_folder import commit_two


class Killed(BaseException):
    pass


@contextlib.contextmanager
def busy_log():
    """Merges and checkpoints come every few commits."""
    with (
        mock.patch.object(folder_module, "COMMITS_A_CHECKPOINT", 3),
        mock.patch.object(upkeep_module, "PARTS_A_MERGE", 2),
    ):
        yield


@contextlib.contextmanager
def before_request(step, action):
    """Calls `action` before the `step`th request. After `Killed`, no request is made.

    Gives a list, which is empty if there were fewer requests.
    """
    request, steps, reached, killed = BucketPath._request, itertools.count(), [], []

    def counted(path):
        if killed:
            raise Killed
        if next(steps) == step:
            reached.append(step)
            try:
                action()
            except Killed:
                killed.append(step)
                raise
        return request(path)

    with mock.patch.object(BucketPath, "_request", counted), contextlib.suppress(Killed):
        yield reached


def kill():
    raise Killed


def go_on(folder, stop):
    """Commits records two by two with upkeep between, and recovers from an error as a job does."""
    upkeep = Upkeep(folder)
    try:
        for start in range(folder.state.sources.get("s", SourceState()).position, stop, 2):
            commit_two(folder, start)
            while upkeep.step():
                pass
    except (OSError, UserError):
        folder.recover()
        raise


def write_with_upkeep(path, stop):
    with OutputFolder(path) as folder:
        go_on(folder, stop)


def check_view_is_exact(path):
    """The view has each record up to its own position once. Returns that position."""
    with tempfile.TemporaryDirectory() as scratch, open_view(path, Path(scratch)) as view:
        found = {
            table: Counter(
                int(value)
                for part in in_table(view.files, table)
                for value in pq.ParquetFile(view.files[part]).read([column])[0].to_pylist()
            )
            for table, column in [
                ("documents", "doc_id"),
                ("mentions", "doc_id"),
                ("rejects", "position"),
            ]
        }
    stop = view.state.sources.get("s", SourceState()).position
    assert not view.lost
    assert found["documents"] == found["mentions"] == Counter(range(0, stop, 2))
    assert found["rejects"] == Counter(range(1, stop, 2))
    return stop


def check_finished(path, stop):
    """Also as a reader sees it who knows nothing of the log."""
    write_with_upkeep(path, stop)
    assert outputs.positions(path) == {("s", position): 1 for position in range(stop)}
    assert outputs.mentions(path).total() == stop // 2
    assert not files.names(path / "_staging")


def killed_writer(path, step):
    """False once `step` is past the writer's last request."""
    with before_request(step, kill) as reached:
        write_with_upkeep(path, 4)
    if files.exists(path / "documents"):
        check_view_is_exact(path)
    check_finished(path, 6)
    return bool(reached)


def paused_writer(path, step):
    """A second writer takes over, and is in the middle of a commit when the first wakes up."""
    second, unfinished = OutputFolder(path), []

    def take_over():
        second.__enter__()
        go_on(second, 8)
        with mock.patch.object(second, "commit", lambda *a, **k: unfinished.append((a, k))):
            commit_two(second, 8)

    with before_request(step, take_over) as reached, contextlib.suppress(UserError, OSError):
        write_with_upkeep(path, 4)
    for arguments, options in unfinished:
        # One that was paused before its own fence is the later writer, and wins.
        with contextlib.suppress(UserError):
            second.commit(*arguments, **options)
    check_view_is_exact(path)
    check_finished(path, 10)
    return bool(reached)
