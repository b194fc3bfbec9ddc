"""Functions that make or rearrange blocks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tilewright._errors import MissingNameError
from ttl import math
from ttl._frontend import blocks, ir
from ttl._frontend.blocks import Block

__all__ = ["broadcast", "fill", "transpose"]


def fill(value: float, shape: Sequence[int], *, dtype: Any = None) -> Block:
    """A constant block. Without `dtype`, it takes the type of whatever it meets."""
    return blocks.fill(value, shape, dtype)


def broadcast(x: Block, dims: Sequence[int], shape: Sequence[int]) -> Block:
    """Repeats `x` along `dims`; in the last two, that repeats row 0 or column 0 of its tiles."""
    return blocks.broadcast(x, dims, shape)


def transpose(x: Block) -> Block:
    """Exchanges the last two dimensions."""
    return blocks.transpose(x)


def __getattr__(name: str) -> Any:
    if name not in math.__all__:
        raise ir.error(f"Tilewright does not have 'ttl.block.{name}'", "", MissingNameError)
    return getattr(math, name)
