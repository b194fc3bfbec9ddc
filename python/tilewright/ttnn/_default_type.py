"""Widens a tensor of `ttnn.zeros` whose type was left out, when float32 blocks are copied to it.

In ttnn such a tensor is bfloat16, and in TT-Lang's own simulator it is float32. The object is the
same afterwards, so it holds the result.
"""

from __future__ import annotations

from tilewright import _checks
from tilewright._runtime import DataType
from tilewright.ttnn._convert import read, upload
from tilewright.ttnn._tensor import Tensor


def widen_if_left_out(name: str, tensor: Tensor) -> bool:
    """It takes no time. A tensor that has views, or that a trace may use, stays as it is."""
    device, config = tensor._device, tensor._memory_config
    if len([*tensor._relatives]) > 1 or (device and device._native.is_capturing):
        return False
    _checks.report(
        "card",
        f"'{name}' becomes float32 here, because blocks of float32 are copied to it; on a card, "
        "ttnn.zeros makes bfloat16, and a copy does not convert",
        "pass dtype=ttnn.float32 to ttnn.zeros",
    )
    shards = [
        upload("zeros", read(shard), DataType.FLOAT32, tensor.layout, None, None)
        for shard in tensor._shards()
    ]
    wide = Tensor._gathered(shards, range(len(shards)), device, config)
    tensor._bind(wide._native, device, wide._memory_config)
    tensor._dtype_left_out = False
    return True
