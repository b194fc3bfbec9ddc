"""Tiles a tensor whose layout was left out, when a TT-Lang operation is given it.

In ttnn such a tensor is row-major, and in TT-Lang's own simulator it is tiled. Programs for both
work if it stays row-major until a TT-Lang operation needs it. The object is the same afterwards, so
an output that was made with `ttnn.zeros(shape)` holds the result. An operation of `ttnn` that
refuses rows gets the same help, with a warning.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tilewright._errors import Location
from tilewright._runtime import Layout, element_bytes
from tilewright.ttnn._memory import DRAM_MEMORY_CONFIG
from tilewright.ttnn._tensor import Tensor


def _tiled_on_host(tensor: Tensor) -> Tensor:
    dtype = tensor.dtype
    tiled = Tensor._allocate(tensor.shape, dtype, Layout.TILE, None, DRAM_MEMORY_CONFIG)
    elements = np.empty(tensor.logical_volume() * element_bytes(dtype), np.uint8)
    tensor._native.read(elements)
    tiled._native.write(elements)
    unwritten, pages = tensor._native.unwritten_pages
    if unwritten == pages:
        tiled._native.mark_unwritten(Location(*tensor._native.allocated_at))
    return tiled


def tile_if_left_out(tensor: Tensor, launch: Callable[..., Tensor]) -> None:
    """It takes no time, as if the tensor had been tiled from the start. Its views follow it.

    Within a trace its values do not exist yet, so there `launch` runs an operation by its name.
    """
    if not tensor._layout_left_out or tensor.layout == Layout.TILE:
        return
    whole = tensor._view(tensor._native.on_all_chips())
    device, config = whole._device, whole._memory_config
    views = [view for view in whole._relatives if view._native.shares_storage(whole._native)]
    if device and device._native.is_capturing:
        tiled = launch("ttnn.to_layout", whole, Layout.TILE)
    else:
        shards = [_tiled_on_host(shard) for shard in whole._shards()]
        if all(shards[0]._native.view_as(view.shape) for view in views):
            whole._native.deallocate(True, None)  # L1 may not hold both.
        tiled = Tensor._gathered(shards, range(len(shards)), device, config)
    for view in views:
        if storage := tiled._native.view_as(view.shape):
            storage = storage.on_chips(view._native.chosen_chips)
            view._bind(storage, view._device, tiled._memory_config)
