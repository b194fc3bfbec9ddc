"""TT-Lang, compiled to Metalium C++ and run on Tilewright's simulator."""

from typing import Any as _Any

from tilewright import __version__
from tilewright._errors import MissingNameError as _MissingNameError
from tilewright.ttnn import ROW_MAJOR_LAYOUT, TILE_LAYOUT
from ttl import _older, block, math
from ttl._frontend import ir as _ir
from ttl._frontend.barriers import (
    DFBReconfiguration,
    DFBReset,
    reconfigure_dfbs,
    reset_all_dfbs,
    reset_dfbs,
)
from ttl._frontend.blocks import Block
from ttl._frontend.buffers import DataflowBuffer
from ttl._frontend.claims import FabricManagerClaim, FabricManagerEffect, FabricManagerEffectKind
from ttl._frontend.contracts import DFBAccess, DFBEffect, DispatchCondition, ScalarType
from ttl._frontend.copies import CopyTransferHandler, GroupTransfer, copy
from ttl._frontend.domains import (
    DeviceDomain,
    DeviceRange,
    DeviceRef,
    DomainComponent,
    MeshProgramPlacement,
)
from ttl._frontend.elements import raw_element_read, raw_element_write, read_index
from ttl._frontend.external import call_extern_func, dfb_descriptor, get_dfb_id, raw_addr, uint32
from ttl._frontend.graphs import TransferEdge, TransferGraph
from ttl._frontend.kernels import PIPE_SOURCE_KERNEL, Kernel, KernelKind
from ttl._frontend.mesh_pipes import PipeMapping
from ttl._frontend.pipes import PipeEnd as PipeIdentity
from ttl._frontend.pipes import PipeNet
from ttl._frontend.receives import ReadyReceive, ReceiveRequest, wait_any
from ttl._frontend.routes import Pipe
from ttl._frontend.semaphores import MulticastRemoteSemaphore, Semaphore, UnicastRemoteSemaphore
from ttl._frontend.signposts import signpost
from ttl._frontend.slices import TensorSlice
from ttl._language import (
    DFBAllocationGroup,
    compute,
    datamovement,
    grid_size,
    make_dataflow_buffer_like,
    make_dfb,
    make_dfb_allocation_group,
    make_tensor_backed_dfb,
    node,
    static_range,
)
from ttl._operation import operation
from ttl._resources import (
    CoreRuntimeArgs,
    FabricConnectionBinding,
    FabricConnectionRequirement,
    KernelDefine,
    KernelRuntimeResources,
    ProgramRuntimeResources,
)
from ttl._storage import SRAMStorage

TILE_SHAPE = (32, 32)
DFB = DataflowBuffer
BlockExpr = Block
SrcPipeIdentity = DstPipeIdentity = PipeIdentity

#: Names that programs use only in annotations.
_TYPES = dict.fromkeys(
    ["Size", "PositiveInt", "NaturalInt", "Index", "Count"], int
) | dict.fromkeys(["Shape", "NodeCoord", "NodeRange", "DstT"], tuple)

__all__ = [
    "DFB",
    "PIPE_SOURCE_KERNEL",
    "ROW_MAJOR_LAYOUT",
    "TILE_LAYOUT",
    "TILE_SHAPE",
    "Block",
    "BlockExpr",
    "CopyTransferHandler",
    "CoreRuntimeArgs",
    "DFBAccess",
    "DFBAllocationGroup",
    "DFBEffect",
    "DFBReconfiguration",
    "DFBReset",
    "DataflowBuffer",
    "DeviceDomain",
    "DeviceRange",
    "DeviceRef",
    "DispatchCondition",
    "DomainComponent",
    "DstPipeIdentity",
    "FabricConnectionBinding",
    "FabricConnectionRequirement",
    "FabricManagerClaim",
    "FabricManagerEffect",
    "FabricManagerEffectKind",
    "GroupTransfer",
    "Kernel",
    "KernelDefine",
    "KernelKind",
    "KernelRuntimeResources",
    "MeshProgramPlacement",
    "MulticastRemoteSemaphore",
    "Pipe",
    "PipeIdentity",
    "PipeMapping",
    "PipeNet",
    "ProgramRuntimeResources",
    "ReadyReceive",
    "ReceiveRequest",
    "SRAMStorage",
    "ScalarType",
    "Semaphore",
    "SrcPipeIdentity",
    "TensorSlice",
    "TransferEdge",
    "TransferGraph",
    "UnicastRemoteSemaphore",
    "__version__",
    "block",
    "build_info",
    "call_extern_func",
    "compute",
    "copy",
    "datamovement",
    "dfb_descriptor",
    "get_dfb_id",
    "grid_size",
    "make_dataflow_buffer_like",
    "make_dfb",
    "make_dfb_allocation_group",
    "make_tensor_backed_dfb",
    "math",
    "node",
    "operation",
    "raw_addr",
    "raw_element_read",
    "raw_element_write",
    "read_index",
    "reconfigure_dfbs",
    "reset_all_dfbs",
    "reset_dfbs",
    "signpost",
    "static_range",
    "uint32",
    "wait_any",
]


def build_info() -> dict[str, str]:
    """The versions of what `ttl` is built from."""
    return {"ttlang": __version__, "tilewright": __version__}


def __getattr__(name: str) -> _Any:
    if name in block.__all__ or name in math.__all__:
        return getattr(block, name)
    if name == "CompilerOptions":
        from ttl.compiler_options import CompilerOptions

        return CompilerOptions
    if name not in _older.NAMES and name not in _TYPES:
        raise _ir.error(f"Tilewright does not have 'ttl.{name}'", "", _MissingNameError)
    return _older.NAMES.get(name) or _TYPES[name]
