"""TT-Lang, compiled to Metalium C++ and run on Tilewright's simulator."""

from typing import Any as _Any

from tilewright import __version__
from tilewright._errors import MissingNameError as _MissingNameError
from ttl import block, math
from ttl._frontend import ir as _ir
from ttl._frontend.blocks import Block
from ttl._frontend.buffers import DataflowBuffer
from ttl._frontend.transfers import CopyTransferHandler, copy
from ttl._language import (
    compute,
    datamovement,
    grid_size,
    make_dataflow_buffer_like,
    make_dfb,
    node,
)
from ttl._operation import operation
from ttl.block import transpose

TILE_SHAPE = (32, 32)

__all__ = [
    "TILE_SHAPE",
    "Block",
    "CopyTransferHandler",
    "DataflowBuffer",
    "__version__",
    "block",
    "compute",
    "copy",
    "datamovement",
    "grid_size",
    "make_dataflow_buffer_like",
    "make_dfb",
    "math",
    "node",
    "operation",
    "transpose",
]


def __getattr__(name: str) -> _Any:
    if name not in math.__all__:
        raise _ir.error(f"Tilewright does not have 'ttl.{name}'", "", _MissingNameError)
    return getattr(math, name)
