"""`ttl.block.subview`: a part of an acquired block, as one end of a copy."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tilewright._errors import BadTypeError
from ttl._frontend import formats, ir, scalars, tiles
from ttl._frontend.blocks import Shape, as_shape, describe, tiles_in
from ttl._frontend.buffers import BufferBlock
from ttl._frontend.scalars import Integer, Scalar


@dataclass(eq=False)
class BlockView:
    """The box of `shape` that begins `offset` bytes into a block. It can only be copied."""

    block: BufferBlock
    offset: Integer
    shape: Shape

    @property
    def dtype(self) -> Any:
        return self.block.dtype

    @property
    def description(self) -> str:
        return f"a view of {self.block.description}"

    def pitches_for(self, extents: Shape) -> tuple[int, ...]:
        """The bytes between neighbours along each of `extents`: the shape, but for its 1s."""
        steps = zip(self.shape, _pitches(self.block), strict=True)
        own = (pitch for extent, pitch in steps if extent != 1)
        return tuple(0 if extent == 1 else next(own) for extent in extents)

    def run_of_bytes(self) -> int:
        """Its size, if it lies in one piece. Rows count with their padding."""
        whole = self.block.shape
        axis = next((i for i, extent in enumerate(self.shape) if extent != 1), len(whole) - 1)
        in_rows = not self.block.buffer._row_bytes or self.shape[-1] == whole[-1]
        if self.shape[axis + 1 :] != whole[axis + 1 :] or not in_rows:
            raise ir.error(
                f"a pipe takes only a view that lies in one piece, and {self.shape} of a block of "
                f"{whole} does not",
                "send whole rows of the block, or one row at a time",
            )
        return tiles_in(self.shape) * _block_bytes(self.block) // tiles_in(whole)


def _block_bytes(block: BufferBlock) -> int:
    buffer = block.buffer
    return tiles_in(buffer._type.shape) * (
        buffer._row_bytes or tiles.page_bytes(block.dtype, block.tile)
    )


def _pitches(block: BufferBlock) -> list[int]:
    pitches = [
        _block_bytes(block) // tiles_in(block.shape[: i + 1]) for i in range(len(block.shape))
    ]
    if block.buffer._row_bytes:
        pitches[-1] = formats.ELEMENT_BYTES[block.dtype]
    return pitches


def subview(block: Any, offsets: Any, shape: Any) -> BlockView:
    ir.builder("ttl.block.subview", "datamovement")
    if not isinstance(block, BufferBlock | BlockView):
        raise ir.error(
            f"ttl.block.subview takes a block from reserve() or wait(), not {describe(block)}",
            "",
            BadTypeError,
        )
    if not isinstance(offsets, tuple | list) or not all(map(scalars.is_integer, offsets)):
        raise ir.error("the offsets of a view must be a tuple of integers", "", BadTypeError)
    extents = as_shape(shape, least_rank=1)
    if not len(offsets) == len(extents) == len(block.shape):
        raise ir.error(
            f"{block.description} has {len(block.shape)} dimensions, and the view gives "
            f"{len(offsets)} offsets and {len(extents)} extents"
        )
    outer = block if isinstance(block, BlockView) else BlockView(block, 0, block.shape)
    offset = outer.offset
    for axis, pitch in enumerate(_pitches(outer.block)):
        start = offsets[axis] if isinstance(offsets[axis], Scalar) else int(offsets[axis])
        room = block.shape[axis] - extents[axis]
        failure = (
            f"the view is out of range: it takes {extents[axis]} from index {{}} of dimension "
            f"{axis}, in which {block.description} has {block.shape[axis]}"
        )
        if room < 0:
            raise ir.error(failure.replace("{}", repr(start)))
        scalars.check(start, 0, room, failure)
        offset = offset + start * pitch
    return BlockView(outer.block, offset, extents)
