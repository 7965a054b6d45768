"""A bucket's writers and readers, stopped before one of their requests."""

import itertools

import pytest

from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.log import TakenOverError
from tests.pipeline.store import trials
from tests.pipeline.store.test_folder import commit_two


@pytest.fixture(autouse=True)
def _busy_log():
    with trials.busy_log():
        yield


@pytest.mark.parametrize("trial", [trials.killed_writer, trials.paused_writer])
def test_a_writer_that_is_stopped_at_a_request_loses_and_doubles_nothing(memory_bucket, trial):
    """benchmarks/bucket_interleavings.py tries every request."""
    steps = itertools.count(0, 19)
    assert next(step for step in steps if not trial(memory_bucket / str(step), step)) > 100


def test_a_fence_outlasts_the_checkpoints_that_follow_it(memory_bucket):
    with OutputFolder(memory_bucket) as sleeper:
        commit_two(sleeper, 0)
        trials.write_with_upkeep(memory_bucket, 20)
        with pytest.raises(TakenOverError):
            commit_two(sleeper, 2)
        with pytest.raises(TakenOverError):
            sleeper.recover()
    trials.check_finished(memory_bucket, 20)


def test_a_reader_is_exact_whenever_the_writer_overtakes_it(memory_bucket):
    for step in itertools.count():
        path = memory_bucket / str(step)
        with OutputFolder(path) as folder:
            trials.go_on(folder, 6)
            with trials.before_request(step, lambda f=folder: trials.go_on(f, 10)) as reached:
                assert trials.check_view_is_exact(path) in (6, 10)
        if not reached:
            break
    assert step > 10
