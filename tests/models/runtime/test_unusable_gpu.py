import pytest
import torch

from newslink.models.runtime import device, gpu_errors


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    """The device file of a host whose driver is too old for torch."""

    def init():
        raise RuntimeError("The NVIDIA driver on your system is too old\nPlease update it")

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "init", init)
    monkeypatch.setattr(gpu_errors, "_GPU_SIGNS", [tmp_path / "nvidiactl"])
    (tmp_path / "nvidiactl").touch()
    return tmp_path / "nvidiactl"


@pytest.fixture
def warnings(caplog, monkeypatch):
    monkeypatch.setattr(device._log, "handlers", [caplog.handler])
    monkeypatch.setattr(device._log, "propagate", False)

    def of(choice):
        caplog.clear()
        device.warn_of_unusable_gpu.cache_clear()
        for _ in range(2):
            assert device.Runtime.choose(choice, "fp32").device.type == "cpu"
        return caplog.messages

    return of


def test_the_cause_is_said_once(gpu, warnings, monkeypatch):
    [message] = warnings("auto")
    assert message.endswith("GPU: The NVIDIA driver on your system is too old")
    monkeypatch.setattr(torch.version, "cuda", None)
    assert "built without CUDA" in warnings("auto")[0]


def test_nothing_is_said_where_no_gpu_is_wanted_or_there(gpu, warnings, monkeypatch):
    assert warnings("cpu") == []
    with monkeypatch.context() as hidden:
        hidden.setenv("CUDA_VISIBLE_DEVICES", "")
        assert warnings("auto") == []
    gpu.unlink()
    assert warnings("auto") == []
