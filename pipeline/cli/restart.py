"""Starts a command again in a new process, when the GPU has failed in this one."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator

from newslink.models.core.errors import DeviceError

_COUNT_VARIABLE = "NEWSLINK_GPU_RESTARTS"
_MOST_IN_A_ROW = 3
# A GPU that has worked for this long was cured by the last restart.
_SOUND_SECONDS = 600


@contextlib.contextmanager
def restarted_on_gpu_failure() -> Iterator[None]:
    """Only for a command that goes on from its last commit when it is given again."""
    started = time.monotonic()
    try:
        yield
    except DeviceError as error:
        was_sound = time.monotonic() - started > _SOUND_SECONDS
        earlier = 0 if was_sound else int(os.environ.get(_COUNT_VARIABLE, 0))
        if earlier >= _MOST_IN_A_ROW:
            raise
        print(f"newslink: {error}; starting again", file=sys.stderr, flush=True)
        command = [sys.executable, "-P", "-m", "newslink.pipeline", *sys.argv[1:]]
        os.execve(sys.executable, command, os.environ | {_COUNT_VARIABLE: str(earlier + 1)})
