"""`ttl.copy`, and the ways of waiting for it."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tilewright._errors import BadTypeError
from ttl._frontend import formats, ir, scalars
from ttl._frontend.blocks import describe, tiles_in
from ttl._frontend.buffers import BufferBlock
from ttl._frontend.control import Mergeable, search
from ttl._frontend.pipes import Pipe, PipeEnd, end_of
from ttl._frontend.scalars import Integer, Scalar
from ttl._frontend.slices import TensorSlice
from ttl._frontend.views import BlockView


class CopyTransferHandler(Mergeable):
    """Copies that have begun: one, or after a branch either of several, or none still running."""

    description = "the handle of a copy"

    def __init__(self, copies: Sequence[ir.Op] = ()) -> None:
        self._copies = list(copies)
        self.value = self._copies[0].results[0] if len(self._copies) == 1 else None

    def merged(self, other: Any, merge: object) -> Any:
        if type(other) is CopyTransferHandler:
            return CopyTransferHandler(self._copies + other._copies)
        return self if other is None else NotImplemented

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


class ReceiveRequest:
    """A receive that has been posted. It may be waited for more than once."""

    description = "a posted receive"

    def __init__(self, value: ir.Value) -> None:
        self.value = value

    def wait(self) -> None:
        builder = ir.builder("wait()")
        if self.value.region not in builder.region.outwards():
            raise ir.error(
                "a receive is waited for outside the callback, loop or branch that posted it",
                "wait for it there, and let the other data-movement kernel send",
            )
        builder.effect("ttl.await", [self.value])


@dataclass
class ReadyReceive:
    _position: Integer

    def index(self) -> Integer:
        return self._position


def wait_any(requests: Sequence[ReceiveRequest], start: Any = 0) -> ReadyReceive:
    """Blocks until one of the receives is complete, and gives the first such from `start` on."""
    builder = ir.builder("ttl.wait_any", "datamovement")
    if not requests or not all(isinstance(request, ReceiveRequest) for request in requests):
        raise ir.error("wait_any needs a tuple of posted receives", "", BadTypeError)
    if len(set(requests)) != len(requests):
        raise ir.error("wait_any is given one receive twice")
    count = len(requests)

    def poll() -> tuple[Any, Integer]:
        nearest: Integer = count
        for position, request in enumerate(requests):
            ready = Scalar(builder.value("ttl.ready", ir.BOOL, [request.value]), frozenset())
            nearest = scalars.minimum(
                nearest, scalars.select(ready, (position - start) % count, count)
            )
        return nearest < count, (nearest + start) % count

    return ReadyReceive(search(poll))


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
        page = stride = block.buffer._row_bytes or formats.TILE_BYTES[block.dtype]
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
    _require_same_format(tensor._symbol.name, tensor.dtype, block)
    if tensor._row_major != bool(block.buffer._row_bytes):
        raise ir.error(
            f"of '{tensor._symbol.name}' and '{block.buffer_name}', one is tiled and one row-major"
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


def copy(src: Any, dst: Any, *, byte_count: int | None = None) -> Any:
    """Starts to move a block from or to a slice of a tensor, a pipe, or another block."""
    builder = ir.builder("ttl.copy", "datamovement")
    ends = [end for end in (src, dst) if isinstance(end, BufferBlock)]
    size = {} if byte_count is None else {"bytes": _byte_count(byte_count, *ends)}
    match src, dst:
        case TensorSlice(), BufferBlock() | BlockView() if not size:
            return _copy_slice(src, dst, writes=False)
        case BufferBlock() | BlockView(), TensorSlice() if not size:
            return _copy_slice(dst, src, writes=True)
        case Pipe() | PipeEnd(), BufferBlock():
            return ReceiveRequest(end_of(src, sends=False).receive(dst.slot, **size))
        case BufferBlock(), Pipe() | PipeEnd():
            end_of(dst, sends=True).send(src.slot, **size)
            return CopyTransferHandler()
        case BlockView(), Pipe() | PipeEnd():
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
