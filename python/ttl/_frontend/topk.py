"""`ttl.math.topk`: the best elements of each row of a block."""

from __future__ import annotations

import dataclasses
import operator
from typing import Any

from tilewright._runtime import DataType
from ttl._frontend import blocks, formats, ir
from ttl._frontend.blocks import Block, Expression

_SIDE = 32
_MOST = 2 * _SIDE


def _operand(value: Any, name: str, dtype: DataType) -> Block:
    block = blocks.require_block(value, f"'{name}' of topk")
    if block.dtype != dtype:
        raise ir.error(
            f"topk takes {name} of {formats.name_of(dtype)}, and those of "
            f"{formats.name_of(block.dtype)} are not supported",
            "convert them with ttl.math.typecast",
        )
    if tuple(block.tile) != (_SIDE, _SIDE):
        raise ir.error(f"topk of tiles of {tuple(block.tile)} is not supported")
    return block


def topk(
    values: Block, k: int, *, indices: Block, largest: bool = True, stable: bool = False
) -> tuple[Block, Block]:
    """The `k` largest or smallest of each row's `values` in order, and their `indices`. Both
    results are whole tiles. If it is `stable`, equal values are in the order of their indices."""
    operands = [
        _operand(values, "values", DataType.BFLOAT16),
        _operand(indices, "indices", DataType.UINT16),
    ]
    if values.shape != indices.shape:
        raise ir.error(
            f"shape mismatch: the values of topk have shape {values.shape}, "
            f"and its indices {indices.shape}"
        )
    if values.shape[-1] % 2:
        raise ir.error(
            f"topk needs rows of an even number of tiles, and these have {values.shape[-1]}",
            "the chip sorts two tiles at a time",
        )
    count = operator.index(k)
    if not 1 <= count <= _MOST:
        raise ir.error(f"topk supports k from 1 to {_MOST}, and not {count}")

    builder = ir.builder("topk", "compute")
    shape = (*values.shape[:-1], -(-count // _SIDE))
    inputs = [block.read() for block in operands]

    def half(position: int) -> Block:
        kind = dataclasses.replace(inputs[position].type, shape=shape)
        flags = ir.flags(largest=bool(largest), stable=bool(stable), gives_indices=position == 1)
        return Expression(builder.value("ttl.topk", kind, inputs, **flags))

    return half(0), half(1)
