"""Spellings of earlier releases of TT-Lang, in terms of today's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ttl import _language, _operation
from ttl._frontend import blocks, copies
from ttl._frontend.blocks import Block
from ttl._frontend.buffers import DataflowBuffer


def _program(*kernels: object, **_: object) -> Callable[..., None]:
    """`return ttl.Program(...)(tensors)`: kernels have registered themselves by then."""
    return lambda *tensors: None


#: The older attributes of the `ttl` package.
NAMES: dict[str, Any] = {
    "Program": _program,
    "kernel": _operation.operation,
    "atom": _operation.operation,
    "core": _language.node,
    "make_circular_buffer_like": _language.make_dataflow_buffer_like,
    "CircularBuffer": DataflowBuffer,
    "Transfer": copies.CopyTransferHandler,
    "CoreCoord": tuple,
    "CoreRange": tuple,
    "TensorBlock": Block,
}


def reduce(x: Any, scaler: Any, dims: Any, shape: Any, maximum: bool) -> Block:
    """A reduction with the older `scaler`, a number or a block that multiplies the result."""
    result = blocks.reduce(x, dims, shape, maximum)
    if isinstance(scaler, Block):
        every_axis = range(len(scaler.shape))
        one_tile = blocks.extract(scaler, every_axis, 0) if max(scaler.shape) > 1 else scaler
        scaler = blocks.broadcast(one_tile, list(every_axis), result.shape)
    return result * scaler  # type: ignore[no-any-return]


def broadcast(x: Any, *rest: Any, dims: Any = None, shape: Any = None) -> Block:
    """`ttl.math.broadcast`: the shape came from an output block, or from the other operand."""
    if rest and isinstance(rest[0], Block):
        shape, rest = rest[0].shape, rest[1:]
    dims, shape = [*rest, *(dims, shape)[len(rest) :]]
    if shape is not None:
        return blocks.broadcast(x, dims, shape)
    result = blocks.broadcast(x, dims, blocks.require_block(x, "the operand of a broadcast").shape)
    result.stretch = lambda target: blocks.broadcast(x, dims, target)
    return result


def fill(first: Any, *rest: Any, **keywords: Any) -> Block:
    """`ttl.math.fill`: shape and type came from an output block."""
    if isinstance(first, Block):
        return blocks.fill(*rest, *keywords.values(), first.shape, first.dtype, first.tile)  # type: ignore[call-arg]
    return blocks.fill(first, *rest, **keywords)
