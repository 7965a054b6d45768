"""Starts a Dask cluster on loopback, or joins one."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, Nanny, Scheduler, Security, SpecCluster

from newslink.models.core.errors import UserError
from newslink.models.core.options import Device
from newslink.models.runtime.gpu_errors import gpu_has_failed

_LOOPBACK = "127.0.0.1"
_RESTART_SECONDS = 300
_log = logging.getLogger(__name__)


def threads_each(workers: int) -> int:
    return max(1, int(CPU_COUNT) // workers)


def share_gpus(workers: int, gpus: list[str]) -> list[dict[str, str]]:
    """Each worker's environment. It sees one GPU, dealt in turn."""
    return [
        {"CUDA_VISIBLE_DEVICES": gpus[index % len(gpus)]} if gpus else {}
        for index in range(workers)
    ]


def restart_failed_workers(client: Client) -> bool:
    """Restarts those whose GPU has failed. False if one has no nanny to do that."""
    failed = [worker for worker, has_failed in client.run(gpu_has_failed).items() if has_failed]
    try:
        client.restart_workers(failed, timeout=_RESTART_SECONDS)
    except (ValueError, TimeoutError):
        return False
    return True


def _visible_gpus(device: Device) -> list[str]:
    if device == "cpu":
        return []
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in listed.split(",") if gpu]
    import torch

    return [str(index) for index in range(torch.cuda.device_count())]


@contextlib.contextmanager
def start(workers: int, device: Device) -> Iterator[Client]:
    logging.getLogger("distributed").setLevel(logging.ERROR)
    # Whoever can connect can run code, so only holders of a key made for this job may.
    security = Security.temporary()
    quiet = {"host": _LOOPBACK, "dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"}
    quiet |= {"protocol": "tls", "security": security}
    # Dask's memory limit would count the mapped KB against every worker, and pause them all.
    worker = {**quiet, "nthreads": 1, "memory_limit": 0, "silence_logs": logging.ERROR}
    # Importing Beam through our package keeps its start-up warning out of the job's log.
    worker["preload"] = ["from newslink.transforms import AnnotateEntities\n"]
    specs = {
        index: {"cls": Nanny, "options": {**worker, "env": environment}}
        for index, environment in enumerate(share_gpus(workers, _visible_gpus(device)))
    }
    settings = {
        # Dask cannot turn its HTTP servers off, but they can serve nothing.
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.worker.profile.enabled": False,
        "logging": {"distributed": "error"},
        # Loading a model holds up a worker's event loop, which is no cause for alarm.
        "distributed.admin.tick.limit": "1h",
        # Beam opens clients of its own, which can be given the key only in this way.
        "distributed.comm.tls.ca-file": security.tls_ca_file,
        "distributed.comm.tls.client.cert": security.tls_client_cert,
        "distributed.comm.tls.client.key": security.tls_client_key,
    }
    scheduler = {"cls": Scheduler, "options": {**quiet, "port": 0}}
    with (
        dask.config.set(settings),
        SpecCluster(specs, scheduler, security=security, silence_logs=logging.ERROR) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.wait_for_workers(workers)
        yield client


@contextlib.contextmanager
def join(address: str | None, scheduler_file: str | None, timeout: Any) -> Iterator[Client]:
    try:
        client = Client(
            address, scheduler_file=scheduler_file, timeout=timeout or 10, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {address or scheduler_file}") from error
    with client:
        if not client.nthreads():
            _log.warning("the Dask cluster has no workers yet; waiting for one")
        yield client
