"""Dataflow buffers, and the blocks that kernels acquire from them."""

from __future__ import annotations

import copy
import operator
from dataclasses import dataclass
from typing import Any

from typing_extensions import Self

from tilewright._errors import Location
from tilewright._runtime import DataType
from ttl._frontend import blocks, effects, formats, ir, kernels, tiles
from ttl._frontend.aliases import References
from ttl._frontend.blocks import Block, Shape, block_type, tiles_in

_ROW_ALIGNMENT = 64  # The strictest that a read from DRAM has on any chip.


class DataflowBuffer:
    """A ring of `block_count` blocks in the L1 of each node, from one kernel to another."""

    description = "a dataflow buffer"

    def __init__(
        self,
        dtype: DataType,
        shape: Shape,
        block_count: int,
        row_major: bool,
        tile: ir.Tile,
        location: Location | None,
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self.tile = tile
        self.block_count = block_count
        self._location = location
        self._symbol = ir.Symbol()
        self._backing: tuple[int, int] | None = None
        self._group: object = None  # Its allocation group.
        self._row_bytes = 0
        if row_major:
            self._row_bytes = (
                -(-shape[-1] * formats.ELEMENT_BYTES[dtype] // _ROW_ALIGNMENT) * _ROW_ALIGNMENT
            )
        self._type = ir.Type(
            ir.Kind.SLOT, (tiles_in(shape[:-1]), 1) if row_major else shape, dtype, tile
        )

    def reserve(self, name: str | None = None) -> BufferBlock:
        """Waits for a free block, to be filled and then pushed."""
        return BufferBlock(self, reserved=True)

    def wait(self, name: str | None = None) -> BufferBlock:
        """Waits for the oldest filled block, to be read and then popped."""
        return BufferBlock(self, reserved=False)

    def publish(self) -> None:
        """Marks all of a tensor-backed buffer as filled."""
        ir.builder("publish()", "datamovement")
        if self._backing is None:
            raise ir.error(
                f"'{self._symbol.name}' is not backed by a tensor, so it cannot be published"
            )
        for _ in range(self.block_count):
            self.reserve().push(kernel=kernels.KernelKind.DATA_MOVEMENT)

    def _outstanding(self, reserved: bool) -> BufferBlock:
        held: list[BufferBlock] = ir.builder("a release").acquired.get((self, reserved), [])
        if not held:
            raise ir.error(f"this kernel has no block of '{self._symbol.name}' to release")
        beside = (block for block in held if block.slot.region is held[-1].slot.region)
        return next((block for block in beside if not block._stored.maybe_released), held[-1])

    def push(self) -> None:
        """The older spelling: pushes the oldest block that is still reserved."""
        self._outstanding(reserved=True).push()

    def pop(self) -> None:
        self._outstanding(reserved=False).pop()

    def _declaration(self) -> ir.Op:
        attributes: dict[str, ir.Attribute] = {
            "sym_name": self._symbol.name,
            "blocks": self.block_count,
            "type": self._type,
        }
        if self._row_bytes:
            attributes["row_bytes"] = self._row_bytes
        if self._backing:
            attributes["backing"] = self._backing
        return ir.Op("ttl.buffer", self._location, attributes=attributes)


@dataclass
class _Contents:
    """What a kernel has done to a block."""

    value: Block | None = None  # Known only after a plain store in straight-line code.
    first_store: ir.Op | None = None  # The op of the acquire's region that holds the first store.
    initialised: bool = False
    read_deeper: bool = False  # Inside a loop or a branch that the acquire is outside of.
    lent: bool = False  # The user's C++ may have written it since the latest plain store.
    released: bool = False  # In straight-line code.
    maybe_released: bool = False


class BufferBlock(Block):
    """A block that a kernel holds. As a context manager, it is released at the end."""

    def __init__(self, buffer: DataflowBuffer, reserved: bool) -> None:
        method = "reserve" if reserved else "wait"
        builder = ir.builder(f"{method}()")
        builder.require_declared(buffer._symbol, "buffer")
        builder.acquired.setdefault((buffer, reserved), []).append(self)
        self.buffer = buffer
        self.shape = buffer.shape
        self.dtype = buffer.dtype
        self.tile = buffer.tile
        self.slot = builder.value(f"ttl.{method}", buffer._type, buffer=buffer._symbol)
        self.reserved = reserved
        self.variable: tuple[object, str] | None = None  # The scope and name that first held it.
        self._stored = _Contents()
        self._outlives_pop = False
        self.references = References(builder.region, self.buffer_name)
        self.stands_for = None if reserved else self.references
        computes = builder.role != "datamovement" and not buffer._row_bytes
        computes &= tiles.is_computable(self.dtype, self.tile)
        self._loaded = self.read() if computes and not reserved else None

    @property
    def buffer_name(self) -> str:
        return self.buffer._symbol.name

    @property
    def description(self) -> str:
        return f"a block of '{self.buffer_name}'"

    def as_value(self) -> BufferBlock:
        """For `total = blk`: the new name is a value too, and so can be read after the pop."""
        twin = copy.copy(self)
        twin._outlives_pop = True
        return twin if self._loaded else self

    def read(self) -> ir.Value:
        builder = ir.builder("arithmetic on blocks", "compute")
        if self.buffer._row_bytes:
            raise ir.error(
                f"'{self.buffer_name}' is row-major, and arithmetic on such blocks is not supported"
            )
        stored = self._stored
        if stored.lent:
            raise ir.error(
                f"the reserved block of '{self.buffer_name}' is read after an external function "
                "may have written it",
                "push it and wait for it, or declare the call with ttl.DFBAccess.inspect",
            )
        self.references.note_read()
        stored.read_deeper |= builder.region is not self.slot.region
        if stored.value is None and stored.first_store and builder.region is self.slot.region:
            contents = builder.value(
                "ttl.read_back", block_type(self.shape, self.dtype, self.tile), [self.slot]
            )
            stored.value, stored.initialised = blocks.Expression(contents), True
        if stored.value is not None:
            return blocks.convert(
                stored.value, self.shape, self.dtype, rounds=stored.value.dtype != self.dtype
            ).read()
        if self.reserved:
            raise ir.error(
                f"the reserved block of '{self.buffer_name}' is read before anything is stored to "
                "it, or in a loop or a branch after a store that was not plain",
                "keep the value in a variable",
            )
        if self._outlives_pop and self._loaded:
            return self._loaded
        return builder.value("ttl.load", block_type(self.shape, self.dtype, self.tile), [self.slot])

    def carried(self) -> ir.Value:
        if not self._loaded or self._stored.value is not None:
            return self.read()
        self.references.note_read()
        return self._loaded

    def is_replaced(self) -> bool:
        """Whether its contents are a value that L1 does not hold."""
        return not self.reserved and self._stored.value is not None

    def lend(self) -> None:
        """Records that a compute kernel gives the user's C++ access to the block."""
        if self._stored.maybe_released:
            return
        if self.is_replaced():
            raise ir.error(
                f"an external function cannot see what is stored to {self.description}, "
                "which was waited for",
                "store the value to a reserved block of another buffer",
            )
        self._stored.lent = self.reserved

    def _fit(self, expression: Any, rows_of: str = "") -> Block:
        """`rows_of` names the method that takes only the top rows of each tile."""
        value = blocks.require_block(expression, "what is stored").stretched(self.shape)
        value = blocks.adopted(value, self.dtype, self.tile)
        same_rank = len(value.shape) == len(self.shape)
        squeezed = [[n for n in shape if n != 1] for shape in (value.shape, self.shape)]
        if value.shape != self.shape and (same_rank or squeezed[0] != squeezed[1]):
            raise ir.error(
                f"shape mismatch: a value of shape {value.shape} is stored to {self.description}, "
                f"which has shape {self.shape}"
            )
        if (value.dtype in formats.INTEGERS) != (
            self.dtype in formats.INTEGERS
        ) or self.buffer._row_bytes:
            unit = "rows" if self.buffer._row_bytes else "tiles"
            raise ir.error(
                f"storing {formats.name_of(value.dtype)} tiles to {self.description}, which holds "
                f"{formats.name_of(self.dtype)} {unit}, is not supported",
                "" if self.buffer._row_bytes else "convert them with ttl.math.typecast",
            )
        tiles.require_computable(self.dtype, self.tile)
        if tiles.fits_any(value):
            return value
        if rows_of:
            tiles.require_top_rows(rows_of, value, self, self.description)
        else:
            hint = "store_rows() stores the top rows of each tile"
            hint = hint if value.tile[1] == self.tile[1] and value.tile > self.tile else ""
            tiles.require_equal("the value", value.tile, self.description, self.tile, hint)
        return value

    def store(self, expression: Block, acc: bool = False) -> None:
        """With the older `acc=True`, the same as `+=`."""
        builder = ir.builder("store()")
        if builder.role == "datamovement":
            # This is an error. The verifier reports it, since it can name the copies in flight.
            nothing = builder.value(
                "ttl.fill", block_type(self.buffer._type.shape, self.dtype), value=0.0
            )
            builder.effect("ttl.store", [nothing, self.slot])
        elif self.reserved:
            self._write(self._fit(expression), acc)
        else:
            self._replace(self + expression if acc else self._fit(expression))

    def _store_rows(self, method: str, expression: Block, adds: bool) -> None:
        ir.builder(f"{method}()", "compute")
        if not self.reserved:
            raise ir.error(
                f"{method}() needs a reserved block, and {self.description} was waited for"
            )
        self._write(self._fit(expression, method), adds)

    def store_rows(self, expression: Block) -> None:
        """Stores the top rows of each tile, as many as this block's tiles have."""
        self._store_rows("store_rows", expression, adds=False)

    def accumulate_rows(self, expression: Block) -> None:
        """As `store_rows`, but adds them to what the block holds."""
        self._store_rows("accumulate_rows", expression, adds=True)

    def _replace(self, value: Block) -> None:
        """Stores to a waited block. Nobody reads it after its pop, so L1 need not be written."""
        effects.require_level(self.slot.region, f"the waited block of '{self.buffer_name}'")
        if self.buffer._backing:
            raise ir.error("storing to a waited block of a tensor-backed buffer is not supported")
        self._stored.value = self._with_own_tile(value.read())

    def _with_own_tile(self, value: ir.Value) -> Block:
        """A constant that fits any tile has this block's from now on."""
        own = block_type(value.type.shape, value.type.dtype, self.tile)
        if value.type != own:
            value = ir.builder().value("ttl.convert", own, [value])
        return blocks.Expression(value)

    def _write(self, value: Block, adds: bool) -> None:
        builder, stored = ir.builder(), self._stored
        operand = value.read()
        straight = builder.region is self.slot.region
        if adds and self.dtype in (*formats.BLOCK_FLOATS, *formats.INTEGERS):
            raise ir.error(
                f"the packer cannot add to a block of {formats.name_of(self.dtype)}",
                "keep the sum in a variable, and store it once",
            )
        if stored.read_deeper and not straight:
            raise ir.error(
                f"{self.description} is both read and stored to in a loop or a branch",
                "keep the value in a variable, and store it once",
            )
        adds = adds and not (straight and stored.first_store is None)  # The first one overwrites.
        op = builder.effect("ttl.store", [operand, self.slot], **ir.flags(accumulate=adds))
        stored.first_store = stored.first_store or builder.statement_of(op, self.slot.region)
        if adds and not stored.initialised:
            with builder.within(self.slot.region, before=stored.first_store):
                builder.effect("ttl.store", [blocks.fill(0.0, self.shape).read(), self.slot])
        stored.initialised |= adds or straight
        stored.lent &= adds or not straight
        builder.placement.used.add("compute")
        whole = value.tile == self.tile or tiles.fits_any(value)
        stored.value = self._with_own_tile(operand) if straight and whole and not adds else None

    def before_addition(self, variable: tuple[object, str]) -> None:
        """In a loop or a branch, `+=` on a waited block rebinds: right only for its own name."""
        if not self.reserved and not self._outlives_pop and variable != self.variable:
            effects.require_level(self.slot.region, f"the waited block of '{self.buffer_name}'")

    def update(self, name: str, other: Any) -> Block:
        straight = ir.builder().region is self.slot.region
        if not self.reserved and (self._outlives_pop or name != "add" or not straight):
            result: Block = getattr(operator, name)(self, other)
            self.references.note_update()
            return result
        is_readable = straight and self._stored.first_store is not None
        if name in ("add", "sub") and not (self.dtype in formats.INTEGERS and is_readable):
            term = other if isinstance(other, Block) else blocks.fill(other, self.shape)
            self.store(term if name == "add" else -term, acc=True)
        else:
            effects.require_level(self.slot.region, f"the reserved block of '{self.buffer_name}'")
            self.store(getattr(operator, name)(self, other))
        return self

    def _release(self, name: str, kernel: object, if_held: bool = False) -> None:
        op = ir.builder(f"{name}()").effect(f"ttl.{name}", [self.slot])
        if if_held:
            op.attributes["ttl.if_held"] = None
        self._stored.maybe_released = True
        self._stored.released |= ir.builder().region is self.slot.region
        if kernel is not None:
            ir.builder().placement.select(op, [kernels.one_selector(kernel)])

    def push(self, *, kernel: kernels.Selector | None = None) -> None:
        self._release("push", kernel)

    def pop(self, *, kernel: kernels.Selector | None = None) -> None:
        self._release("pop", kernel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None and not self._stored.released:
            self._release("push" if self.reserved else "pop", None, self._stored.maybe_released)
