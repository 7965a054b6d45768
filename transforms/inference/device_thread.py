"""The one thread of a process in which the DoFns run their networks."""

import functools
import gc
import os
import sys
from concurrent.futures import ThreadPoolExecutor

# After each of torch's operations the thread needs Python's lock again. By default it would wait
# 5 ms for a thread that is doing host work, which is longer than most operations take.
_LOCK_WAIT_SECONDS = 0.0002
# Each full garbage collection walks the KB's caches and all of torch and Beam. At Python's default
# of 700 new objects between collections, that is an eighth of the host's work.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def device_thread() -> ThreadPoolExecutor:
    return _started(os.getpid())


@functools.cache
def _started(process: int) -> ThreadPoolExecutor:
    """`process` is only the key, since threads do not survive a fork."""
    sys.setswitchinterval(min(sys.getswitchinterval(), _LOCK_WAIT_SECONDS))
    if 0 < gc.get_threshold()[0] < _OBJECTS_BETWEEN_COLLECTIONS:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    return ThreadPoolExecutor(1, "newslink-device")
