"""Full and banded self-attention over sequences packed end to end, with no padding between."""

import functools
import itertools
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

# Takes [batch, length, ...] tensors and a [batch, length] mask of real tokens, or None for all.
Mixer = Callable[[Tensor, Tensor | None], Tensor]


class Packing:
    """Where each sequence lies among the packed tokens."""

    def __init__(self, lengths: Sequence[int], device: torch.device, *, grain: int = 1) -> None:
        """With a `grain`, both layouts are filled out to one of a few sizes."""
        self.lengths = list(lengths)
        counts = torch.tensor(self.lengths)
        starts = counts.cumsum(0) - counts
        steps = torch.arange(max(self.lengths) + -max(self.lengths) % grain)
        filler = (0, -sum(self.lengths) % (4 * grain) if grain > 1 else 0)
        real = steps < counts[:, None]
        # Worked out on the host, so that the device never has to report a size.
        self.starts = to_device(starts, device)
        self.real = to_device(real, device)
        self.positions = to_device(pad(steps.expand_as(real)[real], filler), device)
        self._gather = to_device((starts[:, None] + steps) * real, device)
        self._scatter = to_device(pad(real.flatten().nonzero()[:, 0], filler), device)
        # A CPU loses nothing by taking one length at a time; a GPU and training want them all.
        self._unpadded = device.type == "cpu" and not torch.is_grad_enabled()
        self._runs = [(len(list(run)), length) for length, run in itertools.groupby(self.lengths)]

    def padded(self, packed: Tensor) -> Tensor:
        """[tokens, ...] -> [batch, length, ...]. Padding holds arbitrary finite values."""
        rows = packed.index_select(0, self._gather.flatten())
        return rows.view(*self._gather.shape, *packed.shape[1:])

    def packed(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._scatter)

    def each(self, mix: Mixer, packed: Tensor) -> Tensor:
        """The results of `mix` for every sequence, joined along the batch and length axes."""
        if self._unpadded:
            parts = packed.split([count * length for count, length in self._runs])
            return torch.cat(
                [
                    mix(part.unflatten(0, run), None).flatten(0, 1)
                    for part, run in zip(parts, self._runs, strict=True)
                ]
            )
        mixed = mix(self.padded(packed), self.real)
        return mixed[:, 0] if mixed.shape[1] == 1 else self.packed(mixed)


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """Copies through pinned memory, so that the host runs on while the GPU works."""
    if device.type == "cpu":
        return tensor
    return tensor.pin_memory().to(device, non_blocking=True)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    if query.is_cuda or query.dtype != torch.bfloat16:
        return scaled_dot_product_attention(query, key, value, mask)
    # On a CPU in bf16, two plain products run two to three times as fast as the fused kernel.
    scores = (query * query.shape[-1] ** -0.5) @ key.contiguous().transpose(2, 3)
    if mask is not None:
        scores += torch.where(mask, 0.0, -torch.inf).to(scores.dtype)
    return scores.softmax(-1) @ value  # type: ignore[no-any-return]


def full_attention(qkv: Tensor, real: Tensor | None) -> Tensor:
    """[batch, length, 3, heads, size] -> [batch, length, heads * size]."""
    query, key, value = (part.transpose(1, 2) for part in qkv.unbind(2))
    mask = None if real is None else real[:, None, None]
    return _attend(query, key, value, mask).transpose(1, 2).flatten(2)


def banded_attention(qkv: Tensor, real: Tensor | None, *, reach: int) -> Tensor:
    """Like `full_attention`, but a token sees only the first token and those within `reach`."""
    batch, length = qkv.shape[:2]
    seen, allowed = _band(length, reach, qkv.device)
    blocks, block = allowed.shape[:2]
    query, key_value = qkv[:, :, 0], qkv[:, :, 1:]
    if blocks > 1:
        query = pad(query, (0, 0, 0, 0, 0, blocks * block - length))
        query = query.reshape(batch * blocks, block, *query.shape[2:])
        key_value = key_value.index_select(1, seen.flatten())
        key_value = key_value.view(batch * blocks, -1, *key_value.shape[2:])
    if real is not None:
        allowed = (allowed & real[:, seen][:, :, None]).flatten(0, 1)
    elif batch > 1 and blocks > 1:
        allowed = allowed.repeat(batch, 1, 1)
    key, value = (part.transpose(1, 2) for part in key_value.unbind(2))
    mask = None if real is None and length <= reach + 1 else allowed[:, None]
    mixed = _attend(query.transpose(1, 2), key, value, mask)
    return mixed.transpose(1, 2).reshape(batch, blocks * block, -1)[:, :length]


@functools.lru_cache(maxsize=32)
def _band(length: int, reach: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The keys that each block of queries reads, and which of them each query may use."""
    with torch.inference_mode(False):
        if length <= 3 * reach:
            queries = keys = torch.arange(length, device=device)[None]
            allowed = (queries[:, :, None] - keys[:, None]).abs() <= reach
        else:
            block = max(1, reach // 2)
            starts = torch.arange(0, length, block, device=device)[:, None]
            queries = starts + torch.arange(block, device=device)
            keys = starts + torch.arange(-reach - 1, block + reach, device=device)
            allowed = (queries[:, :, None] - keys[:, None]).abs() <= reach
            allowed &= ((keys > 0) & (keys < length))[:, None]
            keys = keys.clamp(0, length - 1)
            keys[:, 0] = 0
        allowed[:, :, 0] = True
        return keys, allowed
