"""What an operation's body and its kernels call: decorators, buffers and grid functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from tilewright._errors import BadTypeError
from tilewright.ttnn import Layout, Tensor
from ttl._frontend import formats, ir, placeholders, tables, tiles
from ttl._frontend.blocks import describe
from ttl._frontend.buffers import DataflowBuffer
from ttl._frontend.declarations import declarations, latest_grid
from ttl._frontend.kernels import KernelKind, Selector, kind_of
from ttl._frontend.scalars import Scalar
from ttl._frontend.slices import TensorArgument

F = TypeVar("F")


def _kernel_decorator(own: KernelKind, selector: object) -> Callable[[F], F]:
    kind = kind_of(own)
    chosen = own if selector is None else selector
    if not isinstance(chosen, Selector) or kind_of(chosen) != kind:
        raise ir.error(
            f"@ttl.{kind}() needs its parentheses, and takes at most a selector of its own kind",
            "",
            BadTypeError,
        )

    def register(function: F) -> F:
        declarations(f"@ttl.{kind}()").add_kernel(function, kind, chosen)
        return function

    return register


def compute(kernel: Selector | None = None) -> Callable[[F], F]:
    """Marks the function that does a node's arithmetic."""
    return _kernel_decorator(KernelKind.COMPUTE, kernel)


def datamovement(kernel: Selector | None = None) -> Callable[[F], F]:
    """Marks a function that copies. The first runs on NoC 0 and the second on NoC 1."""
    return _kernel_decorator(KernelKind.DATA_MOVEMENT, kernel)


class DFBAllocationGroup:
    """A reset preserves its members together. Storage is shared where that is proven safe."""


def _in_group(buffer: DataflowBuffer, group: object) -> DataflowBuffer:
    if not isinstance(group, DFBAllocationGroup | None):
        raise ir.error(
            f"allocation_group must come from make_dfb_allocation_group(), not {describe(group)}",
            "",
            BadTypeError,
        )
    buffer._group = group
    return buffer


def make_dfb_allocation_group() -> DFBAllocationGroup:
    return placeholders.shared(DFBAllocationGroup, DFBAllocationGroup())


def make_dataflow_buffer_like(
    tensor: Tensor,
    shape: Any,
    block_count: int = 2,
    *,
    allocation_group: DFBAllocationGroup | None = None,
    buffer_factor: int | None = None,
) -> DataflowBuffer:
    """A buffer of the tensor's type, layout and tile. Of an object that is no tensor, only `dtype`
    counts. `buffer_factor` is the older `block_count`."""
    if not hasattr(tensor, "dtype"):
        raise ir.error(f"a buffer is made like a tensor, not {describe(tensor)}", "", BadTypeError)
    count = block_count if buffer_factor is None else buffer_factor
    if not isinstance(tensor, Tensor):
        return make_dfb(tensor.dtype, shape, count, allocation_group=allocation_group)
    buffer = declarations("make_dataflow_buffer_like").add_buffer(
        tensor.dtype, shape, count, tensor.layout == Layout.ROW_MAJOR, tensor.tile.tile_shape
    )
    return _in_group(buffer, allocation_group)


def make_dfb(
    dtype: Any,
    shape: Any,
    block_count: int = 2,
    tile: Any = (32, 32),
    *,
    allocation_group: DFBAllocationGroup | None = None,
) -> DataflowBuffer:
    """A buffer of the given data type, whose blocks have `shape` tiles."""
    buffer = declarations("make_dfb").add_buffer(
        formats.as_dtype(dtype), shape, block_count, tile=tiles.as_tile(tile)
    )
    return _in_group(buffer, allocation_group)


def make_tensor_backed_dfb(
    tensor: Tensor,
    shape: Any,
    *,
    block_count: int = 1,
    byte_offset: int = 0,
    allocation_group: DFBAllocationGroup | None = None,
) -> DataflowBuffer:
    """A buffer that is part of each node's shard of a tensor in L1."""
    if (
        not isinstance(tensor, TensorArgument)
        or tensor._row_major
        or tensor.memory_config().shard_spec is None
        or tensor.memory_config().buffer_type.name == "DRAM"
    ):
        raise ir.error("a buffer can be backed only by an argument that is tiled and sharded in L1")
    tile, size = tensor.tile.tile_shape, tensor.tile.get_tile_size(tensor.dtype)
    tiles.require_unpadded("a buffer that is backed by", tensor)
    if byte_offset < 0 or byte_offset % size:
        raise ir.error(f"byte_offset must be a whole number of tiles, and is {byte_offset}")
    buffer = declarations("make_tensor_backed_dfb").add_buffer(
        tensor.dtype, shape, block_count, tile=tile, backing=(tensor._position, byte_offset)
    )
    return _in_group(buffer, allocation_group)


def static_range(*bounds: int) -> tuple[int, ...]:
    """`range`, for a loop that is always unrolled."""
    return tuple(range(*bounds))


def _pad(pair: tuple[Any, Any], dims: int, filler: int) -> tuple[Any, ...]:
    if not isinstance(dims, int) or not 2 <= dims <= 8:
        raise ir.error(f"dims must be an integer from 1 to 8, not {dims!r}")
    return (*pair, *[filler] * (dims - 2))


def grid_size(dims: int = 2) -> Any:
    """The number of nodes if `dims` is 1; otherwise (columns, rows), padded with ones."""
    columns, rows = latest_grid()
    return columns * rows if dims == 1 else _pad((columns, rows), dims, 1)


def node(dims: int = 2) -> Any:
    """This node's (x, y), padded with zeros; if `dims` is 1, its number, with y fastest."""
    rows = declarations("ttl.node").grid[1]
    x: Any
    y: Any
    if ir.in_kernel():
        x, y = tables.this_node()
        for coordinate, name in ((x, "node_x"), (y, "node_y")):
            if dims == 1 and isinstance(coordinate, Scalar):
                coordinate.value.name = name
    else:
        x, y = placeholders.this_node()
    return x * rows + y if dims == 1 else _pad((x, y), dims, 0)
