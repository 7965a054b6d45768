"""Tells whether there is a GPU, and its failure from one that a record causes. Imports no torch."""

import contextlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from newslink.models.core.errors import DeviceError

# How torch words the errors of CUDA and its libraries. A batch that is too large for the GPU
# gives "CUDA out of memory", which is not among them.
_BEGINNINGS = ("CUDA error", "CUDA driver error", "cuDNN error")
# A machine or container that has been given a GPU has one of these, whatever torch makes of it.
_GPU_SIGNS = (Path("/dev/nvidiactl"), Path("/usr/lib/wsl/lib/libcuda.so"))
_failed = threading.Event()


def shows_a_gpu() -> bool:
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not is_hidden and any(map(Path.exists, _GPU_SIGNS))


@contextlib.contextmanager
def reported_as_device_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        if not cause.startswith(_BEGINNINGS):
            raise
        _failed.set()
        raise DeviceError(f"the GPU has failed ({cause}); no record is at fault") from error


def gpu_has_failed() -> bool:
    """Whether that has happened in this process."""
    return _failed.is_set()
