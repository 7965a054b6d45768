"""Attention over packed tokens by a GPU's flash kernel, which needs no padding and no mask."""

import functools
import logging

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from newslink.models.encoders.attention import full_attention, sliding_window_attention
from newslink.models.encoders.packing import Packing

_log = logging.getLogger(__name__)
_TOLERANCE = 0.05


def attention(qkv: Tensor, packing: Packing, radius: int) -> Tensor:
    """[tokens, 3, heads, head width] -> [tokens, width], by the quickest kernel that fits.

    A token sees the first of its sequence and those within `radius`, or all of them if that is 0.
    """
    is_half = qkv.dtype in (torch.float16, torch.bfloat16)
    may_flash = qkv.device.type != "cpu" and is_half and not torch.is_grad_enabled()
    if may_flash and flash_works(qkv.device, qkv.dtype, qkv.shape[-1]):
        return flash_attention(qkv, packing, radius)
    return _padded_attention(qkv, packing, radius)


def _padded_attention(qkv: Tensor, packing: Packing, radius: int) -> Tensor:
    if not radius:
        return packing.map_sequences(full_attention, qkv)
    return packing.map_sequences(functools.partial(sliding_window_attention, radius=radius), qkv)


# On Hopper torch would choose cuDNN, which builds and keeps a plan for every shape of batch.
@sdpa_kernel(SDPBackend.FLASH_ATTENTION)
def flash_attention(qkv: Tensor, packing: Packing, radius: int) -> Tensor:
    from torch.nn.attention import varlen

    query, key, value = qkv.unbind(1)
    longest = max(packing.lengths)
    layout = (packing.boundaries, packing.boundaries, longest, longest)
    if not radius:
        return varlen.varlen_attn(query, key, value, *layout).flatten(1)  # type: ignore[union-attr]
    local, log_sums = varlen.varlen_attn(
        query,
        key,
        value,
        *layout,
        window_size=(radius, radius),
        return_aux=varlen.AuxRequest(lse=True),
    )
    # The first token is outside most windows. Its share of the softmax follows from its own score
    # and the logarithm of the window's sum.
    first_key, first_value = qkv[:, 1:].index_select(0, packing.first_tokens).unbind(1)
    scores = (query * first_key).sum(2, dtype=torch.float32) * query.shape[2] ** -0.5
    share = (scores - log_sums.T).sigmoid() * (packing.positions > radius)[:, None]
    return torch.lerp(local, first_value, share[:, :, None].to(local.dtype)).flatten(1)


@functools.cache
def flash_works(device: torch.device, dtype: torch.dtype, head_width: int) -> bool:
    """Tries the kernel once. Older GPUs lack it, and its interface in torch is not yet stable."""
    packing = Packing([5, 40, 23], device)
    random = torch.Generator().manual_seed(0)
    qkv = torch.randn(sum(packing.lengths), 3, 2, head_width, generator=random).to(device, dtype)
    try:
        errors = [
            flash_attention(qkv, packing, radius) - _padded_attention(qkv, packing, radius)
            for radius in (0, 8)
        ]
        if all(error.abs().max() < _TOLERANCE for error in errors):
            return True
        cause = "it gave other results"
    except (ImportError, AttributeError, TypeError, ValueError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
    _log.warning("attention runs on padded batches, since the flash kernel failed: %s", cause)
    return False
