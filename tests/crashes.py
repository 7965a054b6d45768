"""Runs `newslink` in processes that can be killed.

They are forked from a server that has done the imports, which would otherwise take most of
each life, and most of the test's time.
"""

import errno
import itertools
import math
import multiprocessing
import os
import random
import signal
import sys
import time
from pathlib import Path

import psutil

from newslink.models.core import files
from newslink.models.core.buckets import BucketPath, is_bucket
from tests import outputs

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.preloaded"])
KILLED = -signal.SIGKILL
# Every request that changes a bucket, also the two halves of a rename.
BUCKET_STEPS = ("put", "put_if", "replace", "unlink")


def start(arguments, *, log=None, prepare=None):
    """A multiprocessing.Process. `prepare`, which must be picklable, is called in it first."""
    command = list(map(str, arguments))
    process = _CONTEXT.Process(target=_main, args=(command, log, prepare, dict(os.environ)))
    process.start()
    return process


def finish(process, timeout=300):
    """The exit status."""
    process.join(timeout)
    if process.is_alive():
        process.kill()
        raise TimeoutError("newslink did not end")
    return process.exitcode


def wait_for(condition, process, timeout=300):
    """False if the process ends first."""
    deadline = time.monotonic() + timeout
    while not condition():
        if not process.is_alive():
            return False
        if time.monotonic() > deadline:
            process.kill()
            raise TimeoutError("newslink made no progress")
        time.sleep(0.02)
    return True


def dask_workers(process):
    children = psutil.Process(process.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def published(output):
    if is_bucket(output):
        time.sleep(0.1)  # It is asked in a loop, and must leave the server some time.
    return len(files.names(files.place(str(output)) / "documents"))


def kill_at_random(arguments, output, *, kills, seed):
    """Starts and kills a job again and again, checking what readers see. Returns the kills.

    The moments are spread over start-up and two commits, whatever the machine's speed. A life
    makes at most about four commits, so the job needs more than four for each kill.
    """
    rng = random.Random(seed)
    to_first_commit = commit = None
    for done in range(kills):
        before = max(published(output), 1)
        process = start(arguments)

        def wait(commits, seconds=math.inf, before=before, process=process):
            began = time.monotonic()
            wait_for(
                lambda: published(output) >= before + commits or time.monotonic() > began + seconds,
                process,
            )
            return time.monotonic() - began

        if commit is None:
            to_first_commit, commit = wait(1), wait(2)
        if rng.random() < 1 / 3:
            wait(3, rng.uniform(0, to_first_commit))
        else:
            wait(1)
            wait(4, rng.uniform(0, 2 * commit))
        process.kill()
        if finish(process) != KILLED:
            return done
        outputs.check_view(output)
    return kills


def on_step(step, action, operations=("rename", "remove"), patch=setattr):
    """Calls `action` just before this process's `step`th change to an output folder."""
    steps = itertools.count()

    def counted(operation):
        def wrapper(*arguments):
            if next(steps) == step:
                action()
            return operation(*arguments)

        return wrapper

    for name in operations:
        owner = BucketPath if name in BUCKET_STEPS else files
        patch(owner, name, counted(getattr(owner, name)))


def die_in_commit(step, operations=("rename", "remove")):
    """Counts steps from when the workers have finished and the driver takes over."""
    from newslink.transforms.store.attempt import Attempt

    add_file = Attempt.add_file

    def arm(*arguments):
        Attempt.add_file = add_file
        on_step(step, die, operations)
        return add_file(*arguments)

    Attempt.add_file = arm


def poison(position, action, patch=setattr):
    """Calls `action` whenever the models are given the article at `position`."""
    from newslink.models.annotator import Annotator

    chunk = Annotator.chunk

    def poisoned(self, items):
        if any(hasattr(item, "text") and item.position == position for item in items):
            action()
        return chunk(self, items)

    patch(Annotator, "chunk", poisoned)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _main(arguments, log, prepare, environment):
    from newslink.pipeline.cli import main

    os.environ.clear()
    os.environ.update(environment)
    with Path(log or os.devnull).open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if prepare:
        prepare()
    sys.argv = ["newslink", *arguments]
    main()
