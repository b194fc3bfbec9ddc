"""Functions that make or rearrange blocks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tilewright._errors import MissingNameError
from tilewright.ttnn import Layout
from ttl import math
from ttl._frontend import blocks, ir, tiles, views
from ttl._frontend.blocks import Block

__all__ = ["broadcast", "fill", "squeeze", "subview", "transpose", "unsqueeze"]


def fill(
    value: float,
    shape: Sequence[int],
    layout: Layout = Layout.TILE,
    dtype: Any = None,
    tile: Any = (32, 32),
) -> Block:
    """A constant block. Without `dtype`, it takes the type and the tile of whatever it meets."""
    if layout != Layout.TILE:
        raise ir.error("a row-major fill is not supported")
    return blocks.fill(value, shape, dtype, tiles.as_tile(tile))


def squeeze(x: Block, dims: Sequence[int]) -> Block:
    """Drops dimensions of extent 1."""
    return blocks.reshape(x, dims, inserts=False)


def unsqueeze(x: Block, dims: Sequence[int]) -> Block:
    """Inserts dimensions of extent 1, at these positions of the result."""
    return blocks.reshape(x, dims, inserts=True)


def broadcast(x: Block, dims: Sequence[int], shape: Sequence[int]) -> Block:
    """Repeats `x` along `dims`; in the last two, that repeats row 0 or column 0 of its tiles."""
    return blocks.broadcast(x, dims, shape)


def transpose(x: Block) -> Block:
    """Exchanges the last two dimensions."""
    return blocks.transpose(x)


def subview(block: Block, *, offsets: Sequence[int], shape: Sequence[int]) -> views.BlockView:
    """A part of an acquired block, to copy to or from a tensor or to send through a pipe."""
    return views.subview(block, offsets, shape)


def __getattr__(name: str) -> Any:
    if name not in math.__all__:
        raise ir.error(f"Tilewright does not have 'ttl.block.{name}'", "", MissingNameError)
    return getattr(math, name)
