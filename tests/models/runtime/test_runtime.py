import copy
import threading

import pytest
import torch

from newslink.models.encoders.config import EncoderConfig
from newslink.models.encoders.tuning import build_encoder
from newslink.models.runtime.batching import map_batches
from newslink.models.runtime.checks import int8_works
from newslink.models.runtime.device import Runtime
from newslink.models.runtime.int8 import FrozenInt8Linear, Int8Linear
from tests.models.encoders.test_encoders import (
    CPU,
    encode,
    needs_int8,
    random_longformer,
    random_model,
    random_rows,
)

ON_A_GPU = Runtime(torch.device("cuda"), "bf16")


def relative_error(found, expected):
    return float(((found - expected).double().norm() / expected.double().norm()).detach())


@needs_int8
@pytest.mark.parametrize("size", [1.0, 1e-12])
def test_a_frozen_int8_layer_passes_back_gradients_of_any_size(size):
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(48, 32), torch.randn(3, 5, 48, requires_grad=True)
    upstream = size * torch.randn(3, 5, 32)
    upstream[0, 0] = 0
    found, expected = (
        torch.autograd.grad(one(rows), rows, upstream)[0]
        for one in (FrozenInt8Linear(layer), layer)
    )
    assert 0 < relative_error(found, expected) < 0.02


@needs_int8
@pytest.mark.parametrize(("kind", "frozen_layers"), [("bert", 0), ("long", 1), ("albert", 0)])
def test_adapters_over_int8_get_the_gradients_of_fp32(kind, frozen_layers):
    model = random_longformer() if kind == "long" else random_model(kind)
    config = EncoderConfig(name="unused", adapter_rank=4, frozen_layers=frozen_layers)
    start = build_encoder(model, config)
    for name, parameter in start.named_parameters():
        if name.endswith(".up"):
            parameter.data.normal_(std=0.05)
    rows, upstream = random_rows(7, 30, 70), torch.randn(107, 32)

    def gradients(numbers):
        encoder, runtime = copy.deepcopy(start), Runtime(CPU, numbers)
        runtime.prepare(encoder, training=True)
        encode(encoder, rows, runtime).backward(upstream)
        return {name: one.grad for name, one in encoder.named_parameters() if one.grad is not None}

    found, expected = gradients("int8"), gradients("fp32")
    assert found.keys() == expected.keys() and expected
    for name in expected:
        assert 0 < relative_error(found[name], expected[name]) < 0.1, name


@pytest.mark.parametrize(
    ("capabilities", "tuning", "numbers"),
    [
        (["avx2"], "adapter", "int8"),
        (["avx2"], "full", "fp32"),
        (["avx2"], "frozen", "fp32"),
        (["avx2", "avx512_bf16"], "adapter", "bf16"),
        ([], "adapter", "fp32"),
    ],
)
def test_the_number_format_of_training(monkeypatch, capabilities, tuning, numbers):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(capabilities, True))
    runtime = Runtime.choose("cpu", "auto", training=True)
    assert runtime.for_training(EncoderConfig(name="unused", tuning=tuning)).numbers == numbers


@needs_int8
def test_an_int8_row_does_not_depend_on_its_neighbours():
    layer, rows = Int8Linear(torch.nn.Linear(32, 16)), torch.randn(5, 32)
    assert torch.equal(layer(torch.cat([rows, 1000 * rows]))[:5], layer(rows))


@needs_int8
def test_int8_sums_do_not_overflow_at_the_largest_values():
    layer, rows = torch.nn.Linear(64, 16), torch.ones(3, 64)
    layer.weight.data.fill_(1)
    torch.testing.assert_close(Int8Linear(layer)(rows), layer(rows).detach())


def test_a_cpu_without_avx2_gets_fp32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"architecture": "arm64"})
    assert Runtime.choose("cpu", "auto").numbers == "fp32"


def test_a_batch_is_halved_until_it_fits_in_memory():
    def launch_within(limit):
        def launch(batch):
            if len(batch) > limit:
                raise torch.OutOfMemoryError
            return lambda: [-item for item in batch]

        return launch

    items = [5, 1, 4, 2, 3, 9, 7]
    assert map_batches(launch_within(2), items, items, ON_A_GPU) == [-item for item in items]
    with pytest.raises(torch.OutOfMemoryError):
        map_batches(launch_within(0), items, items, ON_A_GPU)


@pytest.mark.parametrize(
    "items", [[900, 1500, 3, 2000, 700, 1100], [30, 10, 20]], ids=["many", "one shared out"]
)
def test_batches_in_threads_come_back_in_order(items):
    def launch(batch):
        threads.add((threading.current_thread().name[:14], torch.get_num_threads()))
        return lambda: [-item for item in batch]

    threads, before = set(), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert map_batches(launch, items, items, Runtime(CPU, "fp32")) == [-item for item in items]
    finally:
        torch.set_num_threads(before)
    assert threads == {("newslink-batch", 1)}


@needs_int8
def test_int8_gives_way_to_fp32_when_torch_has_changed_its_products(monkeypatch, caplog):
    def changed(*_):
        raise TypeError("takes other arguments")

    monkeypatch.setattr(Int8Linear, "forward", changed)
    assert not int8_works.__wrapped__()
    assert "fp32" in caplog.text
