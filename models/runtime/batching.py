"""Runs a network over many sequences, in batches of similar length."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

from newslink.models.runtime.device import Runtime
from newslink.models.runtime.threads import batch_threads

Item = TypeVar("Item")
Result = TypeVar("Result")


def batches_by_length(lengths: Sequence[int], token_budget: int) -> Iterator[list[int]]:
    """Batches of indices. Each is within the budget even when padded, or is a single sequence."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > token_budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def map_batches(
    launch: Callable[[list[Item]], Callable[[], list[Result]]],
    items: Sequence[Item],
    lengths: Sequence[int],
    runtime: Runtime,
) -> list[Result]:
    """A result for each item, in order. A batch that runs out of memory is tried again in halves.

    Args:
        launch: Queues a batch on the device, and returns a function that waits for its results.
            That function is called only after the next batch is queued, to keep a GPU busy.
        items: What `launch` takes.
        lengths: Each item's length in tokens.
        runtime: Says how large a batch may be. On a CPU, batches run side by side in threads.
    """

    def run(batch: list[int]) -> Callable[[], list[Result]]:
        with torch.inference_mode():
            return launch([items[index] for index in batch])

    results: dict[int, Result] = {}
    waiting = list(batches_by_length(lengths, runtime.token_budget))
    on_cpu, cores = runtime.device.type == "cpu", torch.get_num_threads()
    if on_cpu and len(waiting) == 1 and len(items) >= cores:
        # A stream's few articles fit in one batch, and are done sooner with a share for each core.
        waiting = [waiting[0][core::cores] for core in range(cores)]
    if on_cpu and len(waiting) > 1 and (threads := batch_threads()):
        largest_first = sorted(waiting, key=lambda batch: -len(batch) * lengths[batch[-1]])
        for batch, collect in zip(largest_first, threads.map(run, largest_first), strict=True):
            results.update(zip(batch, collect(), strict=True))
        waiting = []
    running: list[tuple[list[int], Callable[[], list[Result]]]] = []
    while waiting or running:
        if waiting:
            batch = waiting.pop()
            try:
                running.append((batch, run(batch)))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                waiting += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        if running and (len(running) > 1 or not waiting):
            batch, collect = running.pop(0)
            results.update(zip(batch, collect(), strict=True))
    return [results[index] for index in range(len(items))]
