"""Dataflow buffers, and the blocks that kernels acquire from them."""

from __future__ import annotations

from typing import Any, Self

from tilewright._errors import Location
from tilewright._runtime import DataType
from ttl._frontend import ir
from ttl._frontend.blocks import Block, Shape, block_type, require_block, tiles_in


class DataflowBuffer:
    """A ring of `block_count` blocks in the L1 of each node, from one kernel to another."""

    description = "a dataflow buffer"

    def __init__(
        self, dtype: DataType, shape: Shape, block_count: int, location: Location | None
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self.block_count = block_count
        self._location = location
        self._symbol = ir.Symbol()
        self._type = ir.Type(ir.Kind.SLOT, shape, dtype)

    def reserve(self) -> BufferBlock:
        """Waits for a free block, to be filled and then pushed."""
        return BufferBlock(self, reserved=True)

    def wait(self) -> BufferBlock:
        """Waits for the oldest filled block, to be read and then popped."""
        return BufferBlock(self, reserved=False)

    def _declaration(self) -> ir.Op:
        attributes: dict[str, ir.Attribute] = {
            "sym_name": self._symbol.name,
            "blocks": self.block_count,
            "type": self._type,
        }
        return ir.Op("ttl.buffer", self._location, attributes=attributes)


class BufferBlock(Block):
    """A block that a kernel holds. As a context manager, it is released at the end."""

    def __init__(self, buffer: DataflowBuffer, reserved: bool) -> None:
        method = "reserve" if reserved else "wait"
        builder = ir.builder(f"{method}()")
        if buffer._symbol not in builder.symbols:
            raise ir.error(
                "this buffer was made by another operation, or by another call of this one"
            )
        self.buffer = buffer
        self.shape = buffer.shape
        self.dtype = buffer.dtype
        self.slot = builder.value(f"ttl.{method}", buffer._type, buffer=buffer._symbol)
        self._reserved = reserved
        self._contents = self.read() if not reserved and builder.role == "compute" else None

    @property
    def buffer_name(self) -> str:
        return self.buffer._symbol.name

    def read(self) -> ir.Value:
        builder = ir.builder("arithmetic on blocks", "compute")
        return builder.value("ttl.load", block_type(self.shape, self.dtype), [self.slot])

    def carried(self) -> ir.Value:
        return self._contents or self.read()

    def store(self, expression: Block) -> None:
        builder = ir.builder("store()", "compute")
        value = require_block(expression, "what is stored")
        if [n for n in value.shape if n != 1] != [n for n in self.shape if n != 1] or (
            len(value.shape) == len(self.shape) and value.shape != self.shape
        ):
            raise ir.error(
                f"shape mismatch: a value of shape {value.shape} ({tiles_in(value.shape)} tiles) "
                f"is stored to a block of '{self.buffer_name}', which has shape {self.shape}"
            )
        builder.effect("ttl.store", [value.read(), self.slot])

    def __iadd__(self, other: Any) -> Self:  # type: ignore[misc]
        raise ir.error(
            f"'+=' on a block of the buffer '{self.buffer_name}' is not supported",
            "sum into a value that starts as ttl.block.fill(0, shape=...), and store that",
        )

    def push(self) -> None:
        ir.builder("push()").effect("ttl.push", [self.slot])

    def pop(self) -> None:
        ir.builder("pop()").effect("ttl.pop", [self.slot])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            self.push() if self._reserved else self.pop()
