"""Stand-ins for `nn.Linear`: low-rank adapters for training, and int8 for CPU inference."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


class AdaptedLinear(nn.Module):
    """A frozen layer plus a trained low-rank update (LoRA)."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Parameter(torch.randn(rank, base.in_features) * base.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2)
        output: Tensor = self.base(rows)
        update = nn.functional.linear(rows, self.down)
        return output.addmm_(update, self.up.T.to(update.dtype)).view(*states.shape[:-1], -1)

    def merged(self) -> nn.Linear:
        self.base.weight.data = self.base.weight.data + self.up.data @ self.down.data
        return self.base


class Int8Linear(nn.Module):
    """Int8 products with one scale a token, so that no result depends on its batch."""

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        # Without VNNI, pairs of products are summed in 16 bits, so weights must be smaller.
        steps = 127 if torch.cpu.get_capabilities().get("avx512_vnni") else 64
        scale = _row_scales(base.weight.data, steps)
        weight = (base.weight.data / scale).round_().to(torch.int8)
        self._weight = (
            torch.ops.onednn.qlinear_prepack(weight, None),
            scale[:, 0],
            torch.zeros(len(scale), dtype=torch.long),
        )
        self._bias = torch.zeros(len(scale)) if base.bias is None else base.bias.data
        # The half makes the cast to an integer round. With a scalar here, torch does not vectorize.
        self._zero_points = torch.full((base.in_features,), 128.5)

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2)
        scale = _row_scales(rows, 127)
        # Unsigned, as oneDNN has no fast kernel for signed inputs. It compiles and keeps a kernel
        # for every shape, so the rows are filled out to one of a few counts.
        shifted = torch.empty(len(rows) + -len(rows) % 64, rows.shape[1], dtype=torch.uint8)
        shifted[: len(rows)] = torch.addcmul(self._zero_points, rows, scale.reciprocal())
        product = self.multiply(shifted)[: len(rows)]
        return torch.addcmul(self._bias, product, scale, out=product).view(*states.shape[:-1], -1)

    def multiply(self, shifted: Tensor) -> Tensor:
        """The product of the weights with rows of uint8, in which 128 stands for zero."""
        return torch.ops.onednn.qlinear_pointwise(  # type: ignore[no-any-return]
            shifted, 1.0, 128, *self._weight, None, 1.0, 0, torch.float32, "none", [], ""
        )


def _row_scales(rows: Tensor, steps: int) -> Tensor:
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    return largest.clamp_min_(1e-8).div_(steps)


def replace_modules(root: nn.Module, kind: type, make: Callable[..., nn.Module]) -> None:
    for name, child in list(root.named_children()):
        if isinstance(child, kind):
            setattr(root, name, make(child))
        else:
            replace_modules(child, kind, make)
