"""`ttl.copy`, and the ways of waiting for it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from tilewright import _runtime
from tilewright._errors import BadTypeError, Error
from ttl._frontend import formats, ir, scalars, tiles
from ttl._frontend.blocks import describe, tiles_in
from ttl._frontend.buffers import BufferBlock
from ttl._frontend.control import Mergeable
from ttl._frontend.mesh_pipes import MeshPipeEnd
from ttl._frontend.pipes import PipeEnd, end_of
from ttl._frontend.receives import ReceiveRequest, receive_block, receive_slice
from ttl._frontend.routes import Pipe
from ttl._frontend.slices import NeedsFloat32, TensorSlice
from ttl._frontend.views import BlockView


class CopyTransferHandler(Mergeable):
    """Copies that have begun: one, or after a branch either of several, or none still running."""

    description = "the handle of a copy"

    def __init__(self, copies: Sequence[ir.Op] = ()) -> None:
        self._copies = list(copies)
        self.value = self._copies[0].results[0] if len(self._copies) == 1 else None

    def merged(self, other: Any, merge: Callable[[Any, Any], Any]) -> Any:
        if other is not None and type(other) is not CopyTransferHandler:
            return NotImplemented
        either = CopyTransferHandler(self._copies + (other._copies if other else []))
        either.absent = merge(self.absent, other is None or other.absent)
        return either

    def wait(self) -> None:
        """Blocks until the copy has landed."""
        builder = ir.builder("wait()")
        if self.value and self.value.region in builder.region.outwards():
            builder.effect("ttl.await", [self.value])
            return
        # A barrier covers every copy of its direction, so it need not know which one this is.
        for op in self._copies:
            op.attributes["grouped"] = None
        for writes in {"writes" in op.attributes for op in self._copies}:
            builder.transfer("ttl.await_all", [], **ir.flags(writes=writes))


class GroupTransfer:
    """Copies that are waited for together."""

    def __init__(self) -> None:
        self._handles: list[Any] | None = []
        self._home = ir.builder().region if ir.in_kernel() else None

    def _open(self) -> list[Any]:
        if self._handles is None:
            raise ir.error("this GroupTransfer has already been waited for")
        return self._handles

    def add(self, handle: CopyTransferHandler | ReceiveRequest) -> None:
        if not isinstance(handle, CopyTransferHandler | ReceiveRequest):
            raise ir.error(
                f"a group takes the handles of copies, not {describe(handle)}", "", BadTypeError
            )
        self._open().append(handle)

    def wait_all(self) -> None:
        for handle in self._open():
            handle.wait()
        if ir.builder().region is self._home:
            self._handles = None


def _byte_count(count: Any, *ends: BufferBlock) -> int:
    """The bytes to move, with the padding that follows each row of a row-major block."""
    count = operator.index(count)
    layouts = set()
    for block in ends:
        page = _runtime.tile_bytes(block.dtype, block.tile)
        stride = block.buffer._row_bytes or tiles.page_bytes(block.dtype, block.tile)
        if block.buffer._row_bytes:
            page = block.shape[-1] * formats.ELEMENT_BYTES[block.dtype]
        size = page * tiles_in(block.buffer._type.shape)
        if not 0 < count <= size:
            raise ir.error(f"byte_count is {count}, and {block.description} has {size} bytes")
        layouts.add((page, stride - page) if stride != page and count > page else (1, 0))
    if len(layouts) > 1:
        raise ir.error("a copy between blocks whose rows are padded differently is not supported")
    page, padding = next(iter(layouts), (1, 0))
    return int(count + (count - 1) // page * padding)


def _require_same_format(name: str, dtype: Any, block: BufferBlock) -> None:
    if dtype != block.dtype:
        raise ir.error(
            f"'{name}' holds {formats.name_of(dtype)} and '{block.buffer_name}' holds "
            f"{formats.name_of(block.dtype)}, but a copy does not convert"
        )


def _copy_slice(
    part: TensorSlice, end: BufferBlock | BlockView, writes: bool
) -> CopyTransferHandler:
    tensor, block = part.tensor, end.block if isinstance(end, BlockView) else end
    try:
        _require_same_format(tensor._symbol.name, tensor.dtype, block)
    except Error as mismatch:
        if writes and tensor._dtype_left_out and block.dtype == _runtime.DataType.FLOAT32:
            raise NeedsFloat32(tensor._position, mismatch) from None
        raise
    if tensor._row_major != bool(block.buffer._row_bytes):
        raise ir.error(
            f"of '{tensor._symbol.name}' and '{block.buffer_name}', one is tiled and one row-major"
        )
    tiles.require_equal(
        f"'{tensor._symbol.name}'", tensor.tile.tile_shape, f"'{block.buffer_name}'", block.tile
    )
    extents = part.extents_for(end.shape, end.description)
    part.check_bounds(extents)
    builder = ir.builder()
    operands = [block.slot, *map(scalars.int_value, part.starts)]
    view: dict[str, ir.Attribute] = {}
    if isinstance(end, BlockView):
        operands.append(scalars.int_value(end.offset))
        view["pitches"] = end.pitches_for(extents)
    builder.transfer(
        "ttl.copy",
        operands,
        ir.TRANSFER,
        tensor=tensor._symbol,
        extents=extents,
        **view,
        **ir.flags(writes=writes),
    )
    return CopyTransferHandler([builder.latest])


def copy(
    src: Any, dst: Any, *, byte_count: int | None = None, shape: Sequence[int] | None = None
) -> Any:
    """Starts to move a block from or to a slice of a tensor, a pipe, or another block. From a pipe,
    a block of that `shape` can also go straight to a slice."""
    builder = ir.builder("ttl.copy", "datamovement")
    ends = [end for end in (src, dst) if isinstance(end, BufferBlock)]
    size = {} if byte_count is None else {"bytes": _byte_count(byte_count, *ends)}
    match src, dst:
        case Pipe() | PipeEnd() | MeshPipeEnd(), TensorSlice() if not size:
            return receive_slice(end_of(src, sends=False), dst, shape)
        case _ if shape is not None:
            raise ir.error("shape= is only for a copy from a pipe to a slice, without a byte_count")
        case TensorSlice(), BufferBlock() | BlockView() if not size:
            return _copy_slice(src, dst, writes=False)
        case BufferBlock() | BlockView(), TensorSlice() if not size:
            return _copy_slice(dst, src, writes=True)
        case Pipe() | PipeEnd() | MeshPipeEnd(), BufferBlock():
            return receive_block(end_of(src, sends=False), dst, **size)
        case BufferBlock(), Pipe() | PipeEnd() | MeshPipeEnd():
            end_of(dst, sends=True).send(src.slot, **size)
            return CopyTransferHandler()
        case BlockView(), Pipe() | PipeEnd() | MeshPipeEnd():
            whole = src.run_of_bytes()
            count = whole if byte_count is None else _byte_count(byte_count, src.block)
            if count > whole:
                raise ir.error(f"byte_count is {byte_count}, and the view has {whole} bytes")
            end_of(dst, sends=True).send(src.block.slot, scalars.int_value(src.offset), bytes=count)
            return CopyTransferHandler()
        case BufferBlock(), BufferBlock() if size:
            _require_same_format(src.buffer_name, src.dtype, dst)
            builder.transfer("ttl.local_copy", [src.slot, dst.slot], **size)
            return CopyTransferHandler()
    raise ir.error(
        f"cannot copy {describe(src)} to {describe(dst)}{' with a byte_count' if size else ''}",
        "one side must be a buffer's block; the other a slice, a pipe, or with byte_count a block",
        BadTypeError,
    )
