"""Where models run, and in what number format."""

import functools
import logging
from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import nn

from newslink.models.core.errors import UserError
from newslink.models.core.options import Device, Precision
from newslink.models.encoders.config import EncoderConfig
from newslink.models.encoders.lora import LoraLinear, replace_modules
from newslink.models.encoders.packed import Encoder, EncoderLayer
from newslink.models.runtime.checks import check_gpu, int8_works
from newslink.models.runtime.fused_layer import FusedInt8Layer
from newslink.models.runtime.gpu_errors import shows_a_gpu
from newslink.models.runtime.int8 import FrozenInt8Linear, Int8Linear

_HALF_DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    # The format of the encoders' matrix products. The layers above an encoder stay in fp32.
    numbers: Literal["fp32", "bf16", "fp16", "int8"]

    @classmethod
    def choose(cls, device: Device, precision: Precision, *, training: bool = False) -> "Runtime":
        """Resolves `auto` to what this machine is fastest at."""
        if device == "cuda" and not torch.cuda.is_available():
            raise UserError(f"--device cuda was given, but torch finds no CUDA device: {_cause()}")
        if device == "auto":
            warn_of_unusable_gpu()
        on_gpu = device != "cpu" and torch.cuda.is_available()
        chosen = torch.device("cuda" if on_gpu else "cpu")
        if on_gpu:
            check_gpu()
            # On Hopper torch would choose cuDNN, which builds and keeps a plan for every shape.
            torch.backends.cuda.enable_cudnn_sdp(False)
        if precision == "fp32":
            if on_gpu:
                # cuDNN would otherwise round the GRU's products to 10 bits.
                torch.backends.cudnn.allow_tf32 = False
            return cls(chosen, "fp32")
        if on_gpu:
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            return cls(chosen, "bf16" if native else "fp16")
        # On a CPU without these instructions, bf16 and int8 are far slower than fp32.
        capabilities = torch.cpu.get_capabilities()
        if training and capabilities.get("avx512_bf16"):
            return cls(chosen, "bf16")
        return cls(chosen, "int8" if capabilities.get("avx2") and int8_works() else "fp32")

    def for_training(self, encoder: EncoderConfig) -> "Runtime":
        """Only adapters are trained over int8 layers. Other tunings take fp32 in its place."""
        if self.numbers == "int8" and encoder.tuning != "adapter":
            return replace(self, numbers="fp32")
        return self

    @property
    def token_budget(self) -> int:
        """The most tokens in a batch at inference."""
        # On a CPU, larger tensors are slower: the allocator asks the system for each one afresh.
        return 2_048 if self.device.type == "cpu" else 65_536

    def autocast(self) -> torch.autocast:
        half = _HALF_DTYPES.get(self.numbers)
        return torch.autocast(self.device.type, half, enabled=half is not None)

    def prepare(self, network: nn.Module, *, training: bool = False) -> None:
        """Moves a network to the device, and puts its encoders in this number format."""
        for encoder in [module for module in network.modules() if isinstance(module, Encoder)]:
            if not training:
                replace_modules(encoder, LoraLinear, LoraLinear.merged)
                encoder.requires_grad_(False)
            if self.numbers == "int8" and encoder.input_ranges and not training:
                _fuse(encoder)
            elif self.numbers == "int8":
                replace_modules(encoder, nn.Linear, _int8_if_frozen if training else Int8Linear)
            elif half := _HALF_DTYPES.get(self.numbers):
                encoder.compute_dtype = half
                for layer in encoder.modules():
                    if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
                        layer.to(half)
        network.to(self.device).train(training)


@functools.cache
def warn_of_unusable_gpu() -> None:
    if shows_a_gpu() and not torch.cuda.is_available():
        _log.warning(
            "the models run on the CPU, since torch cannot use this machine's GPU: %s", _cause()
        )


def _cause() -> str:
    """Why CUDA is not available. Only an attempt to start it tells."""
    if torch.version.cuda is None:
        return f"torch {torch.__version__} was built without CUDA"
    try:
        torch.cuda.init()
    except RuntimeError as error:
        return str(error).strip().partition("\n")[0]
    return "it gives no reason"


def _fuse(encoder: Encoder) -> None:
    for index, layer in enumerate(encoder.layers):
        assert isinstance(layer, EncoderLayer)
        prefix = f"layers.{index}."
        ranges = {path.removeprefix(prefix): one for path, one in encoder.input_ranges.items()}
        encoder.layers[index] = FusedInt8Layer(layer, ranges)


def _int8_if_frozen(layer: nn.Linear) -> nn.Module:
    return layer if layer.weight.requires_grad else FrozenInt8Linear(layer)
