"""What an operation's body and its kernels call: decorators, buffers and grid functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from tilewright._errors import BadTypeError
from tilewright.ttnn import Tensor
from ttl._frontend import ir
from ttl._frontend.blocks import as_dtype, describe
from ttl._frontend.buffers import DataflowBuffer
from ttl._frontend.module import declarations
from ttl._frontend.scalars import Scalar

F = TypeVar("F")


def _kernel_decorator(kind: str, misplaced: object) -> Callable[[F], F]:
    if misplaced is not None:
        raise ir.error(
            f"@ttl.{kind}() takes no arguments, and needs its parentheses", "", BadTypeError
        )

    def register(function: F) -> F:
        declarations(f"@ttl.{kind}()").add_kernel(function, kind)
        return function

    return register


def compute(kernel: None = None) -> Callable[[F], F]:
    """Marks the function that does a node's arithmetic."""
    return _kernel_decorator("compute", kernel)


def datamovement(kernel: None = None) -> Callable[[F], F]:
    """Marks a function that copies. The first runs on NoC 0 and the second on NoC 1."""
    return _kernel_decorator("datamovement", kernel)


def make_dataflow_buffer_like(tensor: Tensor, shape: Any, block_count: int = 2) -> DataflowBuffer:
    """A buffer of the tensor's data type, whose blocks have `shape` tiles."""
    if not isinstance(tensor, Tensor):
        raise ir.error(f"a buffer is made like a tensor, not {describe(tensor)}", "", BadTypeError)
    return declarations("make_dataflow_buffer_like").add_buffer(tensor.dtype, shape, block_count)


def make_dfb(dtype: Any, shape: Any, block_count: int = 2) -> DataflowBuffer:
    """A buffer of the given data type, whose blocks have `shape` tiles."""
    return declarations("make_dfb").add_buffer(as_dtype(dtype), shape, block_count)


def _pad(pair: tuple[Any, Any], dims: int, filler: int) -> tuple[Any, ...]:
    if not isinstance(dims, int) or not 2 <= dims <= 8:
        raise ir.error(f"dims must be an integer from 1 to 8, not {dims!r}")
    return (*pair, *[filler] * (dims - 2))


def grid_size(dims: int = 2) -> Any:
    """The number of nodes if `dims` is 1; otherwise (columns, rows), padded with ones."""
    columns, rows = declarations("ttl.grid_size").grid
    return columns * rows if dims == 1 else _pad((columns, rows), dims, 1)


def node(dims: int = 2) -> Any:
    """This node's (x, y), padded with zeros; if `dims` is 1, its number, with y fastest."""
    builder = ir.builder("ttl.node")
    x, y = (
        Scalar(builder.value("ttl.node", ir.INT, axis=axis), frozenset(), True) for axis in (0, 1)
    )
    if dims == 1:
        x.value.name, y.value.name = "node_x", "node_y"
        return x * grid_size()[1] + y
    return _pad((x, y), dims, 0)
