"""The sizes of tiles: which one an expression has, and which ones cannot meet."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from tilewright import _runtime
from tilewright._errors import BadTypeError
from tilewright._runtime import DataType
from tilewright.ttnn import Tensor
from ttl._frontend import formats, ir
from ttl._frontend.ir import FULL_TILE, Tile

_PAGE_ALIGNMENT = 64  # As the compiler pads the pages of a buffer.
_ROW, _COLUMN = 1, 2  # Of the dialect's Part.


class Tiled(Protocol):
    dtype: DataType
    tile: Tile
    untyped: bool


def name_of(tile: Tile) -> str:
    return f"{tile[0]} x {tile[1]}"


def as_tile(tile: Any) -> Tile:
    """Converts a pair of integers or a ttnn.Tile."""
    try:
        height, width = map(operator.index, getattr(tile, "tile_shape", tile))
    except (TypeError, ValueError):
        raise ir.error(f"a tile is a height and a width, not {tile!r}", "", BadTypeError) from None
    if max(abs(height), abs(width)) > ir.INT_MAX or not _runtime.is_tile((height, width)):
        raise ir.error(
            f"there is no tile of {height} x {width}",
            "a tile has 1, 2, 4, 8, 16 or 32 rows, and 16 or 32 columns",
        )
    return height, width


def page_bytes(dtype: DataType, tile: Tile) -> int:
    """From one tile of a buffer to the next."""
    return -(-_runtime.tile_bytes(dtype, tile) // _PAGE_ALIGNMENT) * _PAGE_ALIGNMENT


def require_unpadded(what: str, tensor: Tensor) -> None:
    """For uses in which a buffer's pages must lie as close together as the tensor's."""
    size = tensor.tile.get_tile_size(tensor.dtype)
    if size % _PAGE_ALIGNMENT:
        raise ir.error(
            f"{what} tiles of {size} bytes is not supported",
            f"the bytes of its tiles must be a multiple of {_PAGE_ALIGNMENT}",
        )


def fits_any(block: Tiled) -> bool:
    """A constant that names neither a type nor a tile takes those of whatever it meets."""
    return block.untyped and block.tile == FULL_TILE


def _refuse(reason: str, hint: str = "") -> None:
    if reason:
        raise ir.error(reason, hint)


def is_computable(dtype: DataType, tile: Tile) -> bool:
    """Whether a compute kernel can unpack and pack such tiles."""
    return tile == FULL_TILE or dtype not in (*formats.BLOCK_FLOATS, DataType.UINT8)


def require_computable(dtype: DataType, tile: Tile) -> None:
    if not is_computable(dtype, tile):
        raise ir.error(
            f"computing on {formats.name_of(dtype)} in tiles of {name_of(tile)} is not supported",
            "such tiles can be copied; to compute, use tiles of 32 x 32 or another type",
        )


def require_equal(first: str, tile: Tile, second: str, other: Tile, hint: str = "") -> None:
    if tile != other:
        raise ir.error(
            f"tile mismatch: {first} has tiles of {name_of(tile)}, "
            f"and {second} of {name_of(other)}",
            hint,
        )


def _product(left: Tiled, right: Tiled, transposed: bool) -> Tile:
    _refuse(_runtime.why_not_multiplied(left.tile, right.tile, transposed))
    return left.tile[0], right.tile[0 if transposed else 1]


def of_result(op: str, inputs: Sequence[Tiled], attributes: Mapping[str, ir.Attribute]) -> Tile:
    """The tile of the dialect's `op` on these blocks."""
    if op == "ttl.matmul":
        return _product(inputs[0], inputs[1], "transpose_rhs" in attributes)
    first, *others = [block.tile for block in inputs if not fits_any(block)] or [FULL_TILE]
    for other in others:
        require_equal(
            f"one operand of '{attributes.get('function', op.removeprefix('ttl.'))}'",
            first,
            "another",
            other,
            "a fill that names a dtype needs tile=block.tile too",
        )
    if op == "ttl.transpose":
        _refuse(_runtime.why_not_transposed(first))
    if op == "ttl.broadcast" and attributes["part"] in (_ROW, _COLUMN):
        _refuse(_runtime.why_not_broadcast(first))
    return first


def require_top_rows(method: str, value: Tiled, target: Tiled, description: str) -> None:
    """The packer writes as many rows as its buffer's tiles have."""
    if value.tile[1] != target.tile[1] or value.tile[0] < target.tile[0]:
        raise ir.error(
            f"tile mismatch: {method}() takes the top rows of each tile, but the value's tiles are "
            f"{name_of(value.tile)}, and {description} has tiles of {name_of(target.tile)}",
            "the block's tiles must be as wide as the value's, and no taller",
        )
