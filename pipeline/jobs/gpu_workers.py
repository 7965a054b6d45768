"""How many workers a host with GPUs starts when the user does not say."""

import json
import subprocess
import sys
from collections.abc import Sequence

from newslink.models.core.options import Device
from newslink.models.runtime.gpu_errors import shows_a_gpu

# For a worker that has both languages' `accurate` models, its CUDA context and a full batch.
_GPU_BYTES_A_WORKER = 3 << 30
_HOST_BYTES_A_WORKER = 4 << 30
_FREE_MEMORY = (
    "from torch import cuda; print([cuda.mem_get_info(n)[0] for n in range(cuda.device_count())])"
)


def default_workers(device: Device) -> int:
    if device == "cpu" or not shows_a_gpu():
        return 1
    from dask.system import CPU_COUNT
    from distributed.system import MEMORY_LIMIT

    return workers_that_fit(_free_gpu_bytes(), int(CPU_COUNT), int(MEMORY_LIMIT))


def workers_that_fit(free_gpu_bytes: Sequence[int], cores: int, host_bytes: int) -> int:
    """An article takes a core far longer than a GPU, so every core but the driver's has a worker.

    GPUs are dealt in turn, so the fullest one decides.
    """
    on_gpus = len(free_gpu_bytes) * (min(free_gpu_bytes, default=0) // _GPU_BYTES_A_WORKER)
    return max(1, min(on_gpus, cores - 1, host_bytes // _HOST_BYTES_A_WORKER))


def _free_gpu_bytes() -> list[int]:
    """Asked in another process, since the one that asks keeps a context on each GPU."""
    probe = subprocess.run([sys.executable, "-c", _FREE_MEMORY], capture_output=True, check=False)
    return [] if probe.returncode else json.loads(probe.stdout)
