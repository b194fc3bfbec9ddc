"""Single elements of blocks, for data-movement kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tilewright._errors import BadTypeError
from tilewright._runtime import DataType
from ttl._frontend import floats, formats, ir, scalars, tiles
from ttl._frontend.blocks import describe
from ttl._frontend.buffers import BufferBlock
from ttl._frontend.floats import Element
from ttl._frontend.scalars import Integer, Scalar


def _place(block: Any, coordinates: Sequence[Any]) -> list[ir.Value]:
    """The slot, and the offset in bytes."""
    ir.builder("access to single elements", "datamovement")
    if not isinstance(block, BufferBlock):
        raise ir.error(
            f"elements belong to a buffer's block, not {describe(block)}", "", BadTypeError
        )
    if block.dtype in formats.BLOCK_FLOATS:
        raise ir.error(f"single elements of {formats.name_of(block.dtype)} are not supported")
    if len(coordinates) != len(block.shape) or not all(map(scalars.is_integer, coordinates)):
        raise ir.error(
            f"an element of '{block.buffer_name}' needs {len(block.shape)} integer coordinates"
        )
    row_bytes = block.buffer._row_bytes
    height, width = block.tile
    extents = block.shape
    if not row_bytes:
        extents = (*extents[:-2], extents[-2] * height, extents[-1] * width)
    for axis, (coordinate, extent) in enumerate(zip(coordinates, extents, strict=True)):
        failure = (
            f"element {{}} is outside dimension {axis} of '{block.buffer_name}', which has {extent}"
        )
        scalars.check(coordinate, 0, extent - 1, failure)
    if row_bytes:
        pages, inner, page_bytes = coordinates[:-1], coordinates[-1], row_bytes
    else:
        row, column = coordinates[-2:]
        pages = [
            *coordinates[:-2],
            row >> height.bit_length() - 1,
            column >> width.bit_length() - 1,
        ]
        face_rows = min(height, 16)
        inner = (
            (row & (height - face_rows)) * width
            + (column & (width - 16)) * face_rows
            + (row & (face_rows - 1)) * 16
            + (column & 15)
        )
        page_bytes = tiles.page_bytes(block.dtype, block.tile)
    page: Integer = 0
    for coordinate, extent in zip(pages, block.shape, strict=False):
        page = page * extent + coordinate
    offset = page * page_bytes + inner * formats.ELEMENT_BYTES[block.dtype]
    return [block.slot, scalars.int_value(offset)]


def raw_element_read(block: BufferBlock, *coordinates: Any) -> Any:
    """One element; the coordinates count elements. A float can be compared and written."""
    place = _place(block, coordinates)
    raw = Scalar(ir.builder().transfer("ttl.read_element", place, ir.INT)[0], frozenset())
    if block.dtype == DataType.UINT32:
        failure = f"an element of '{block.buffer_name}' is too large for a signed 32-bit integer"
        scalars.check(raw, 0, ir.INT_MAX, failure)
    if block.dtype in formats.INTEGERS:
        return raw
    return Element(((raw ^ 0x8000) - 0x8000) << 16 if block.dtype == DataType.BFLOAT16 else raw)


def raw_element_write(block: BufferBlock, *coordinates: Any, value: Any = None) -> None:
    """Sets one element. The value may also be the last positional argument."""
    if value is None and coordinates:
        value, coordinates = coordinates[-1], coordinates[:-1]
    place = _place(block, coordinates)
    if block.dtype not in formats.INTEGERS:
        value = floats.bits_of(value)
    elif not scalars.is_integer(value):
        raise ir.error(
            f"'{block.buffer_name}' holds integers, not {describe(value)}", "", BadTypeError
        )
    if block.dtype == DataType.BFLOAT16:  # To nearest even.
        high = value >> 16
        rounded = high + (((value & 0xFFFF) + 0x7FFF + (high & 1)) >> 16)
        value = scalars.select(floats.is_nan(value), 0x7FC0, rounded)
    ir.builder().transfer("ttl.write_element", [*place, scalars.int_value(value)])


def read_index(block: BufferBlock, *coordinates: Any) -> Any:
    """One element as an integer, truncated toward zero."""
    element = raw_element_read(block, *coordinates)
    return element.truncated() if isinstance(element, Element) else element
