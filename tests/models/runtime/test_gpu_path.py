"""What can be shown of the GPU's path without one.

Tensors on torch's meta device have no values, so any step that would wait for the GPU fails there.
"""

from collections import Counter

import numpy as np
import pytest
import torch
from torch.nn.attention import varlen
from torch.utils._python_dispatch import TorchDispatchMode

from newslink.models import Annotator, Document
from newslink.models.core.errors import DeviceError, UserError
from newslink.models.encoders import flash
from newslink.models.encoders.packing import Packing
from newslink.models.ranking.batch import collate
from newslink.models.registry.networks import load_linker, load_recognizer
from newslink.models.registry.selection import SHIPPED
from newslink.models.runtime import gpu_errors
from newslink.models.runtime.device import Runtime

META = Runtime(torch.device("meta"), "fp32")
SENTENCE = "Angela Merkel met Toyota executives in Beijing on Monday. "


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.counts[operation] += 1
        return operation(*args, **(kwargs or {}))


@pytest.fixture(scope="module")
def annotator():
    return Annotator.load(kb="starter", device="cpu", lang="en")


@pytest.fixture(autouse=True)
def _no_autocast(monkeypatch):
    """torch has none for the meta device."""
    monkeypatch.setattr(Runtime, "autocast", lambda _: torch.autocast("cpu", enabled=False))


def documents(count, sentences):
    return [Document(doc_id=str(n), text=SENTENCE * (sentences + n % 3)) for n in range(count)]


def operations_of(launch):
    with torch.inference_mode(), Operations() as operations:
        assert launch().is_meta
    return operations.counts.total()


def test_the_meta_device_refuses_to_be_waited_for():
    with pytest.raises((RuntimeError, NotImplementedError)):
        torch.ones(3, device="meta").sum().item()


def test_the_recognizer_never_waits_and_its_operations_do_not_grow(annotator):
    recognizer = load_recognizer(SHIPPED / "ner-en-fast", META)

    def count(batch):
        passages = [one for item in annotator.chunk(batch) for one in item.recognizer_inputs]
        windows = [window for passage in passages for _, window in passage]
        return operations_of(lambda: recognizer.network(windows, "default", META)[0])

    assert count(documents(3, 2)) == count(documents(40, 60)) < 400


def test_the_linker_never_waits_and_its_operations_do_not_grow(annotator):
    linker = load_linker(SHIPPED / "linker-en", META)

    def count(batch):
        found = annotator.find_candidates(annotator.recognize(annotator.chunk(batch)))
        inputs = [one for item in found for one in item.linker_inputs]

        def launch():
            tensors = collate(inputs, linker.vectors, META.device)
            states = linker.network.encode(tensors.chunks, META)
            return linker.network.rank(*states, tensors).logits[-1]

        operations_of(launch)  # The first call also makes the cached masks.
        return operations_of(launch)

    assert count(documents(3, 12)) == count(documents(20, 40)) < 1000


def plain_varlen(query, key, value, starts, *_, window_size=(-1, -1), return_aux=None):
    """What torch documents its flash kernel to return."""
    sequence = torch.bucketize(torch.arange(len(query)), starts, right=True)
    allowed = sequence[:, None] == sequence
    if window_size[0] >= 0:
        steps = torch.arange(len(query))
        allowed &= (steps[:, None] - steps).abs() <= window_size[0]
    scores = torch.einsum("qhw,khw->hqk", query, key) * query.shape[2] ** -0.5
    scores = scores.masked_fill(~allowed, -torch.inf)
    output = torch.einsum("hqk,khw->qhw", scores.softmax(2), value)
    return (output, scores.logsumexp(2)) if return_aux else output


@pytest.mark.parametrize("radius", [0, 8])
def test_flash_attention_joins_the_window_and_the_first_token(monkeypatch, radius):
    monkeypatch.setattr(varlen, "varlen_attn", plain_varlen)
    packing = Packing([5, 70, 9, 10], torch.device("cpu"))
    qkv = torch.from_numpy(np.random.default_rng(0).normal(size=(94, 3, 2, 8))).float()
    found = flash.flash_attention(qkv, packing, radius)
    torch.testing.assert_close(found, flash.attention(qkv, packing, radius), atol=1e-5, rtol=0)


def test_a_gpu_that_torch_has_no_kernels_for_is_named_at_the_start(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with ...")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    with pytest.raises(UserError, match=r"no kernel image is available.*--device cpu"):
        Runtime.choose("auto", "auto")


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (RuntimeError("CUDA error: an illegal memory access was encountered"), DeviceError),
        (torch.OutOfMemoryError("CUDA out of memory."), torch.OutOfMemoryError),
    ],
)
def test_only_an_error_of_cuda_itself_is_the_gpus_fault(error, raised):
    with pytest.raises(raised), gpu_errors.reported_as_device_errors():
        raise error
