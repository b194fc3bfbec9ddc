"""Tensors as kernels see them, and their slices."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tilewright._errors import BadTypeError, Error
from tilewright.ttnn import Layout, Tensor
from ttl._frontend import ir, scalars
from ttl._frontend.blocks import describe, tiles_in
from ttl._frontend.control import Mergeable
from ttl._frontend.scalars import Integer, Scalar


class NeedsFloat32(scalars.Interruption):
    """The argument at `position`, whose type was left out, is given blocks of float32."""

    def __init__(self, position: int, otherwise: Error) -> None:
        super().__init__()
        self.position = position
        self.otherwise = otherwise


class TensorArgument(Tensor):
    """A tensor within its operation. It has no storage, since the program will serve others."""

    description = "a whole tensor"

    def __init__(self, tensor: Tensor, name: str, position: int) -> None:
        vars(self).update(vars(tensor), _storage=None)
        self._symbol = ir.Symbol(name)
        self._position = position
        self._row_major = tensor.layout == Layout.ROW_MAJOR
        *leading, height, width = (1,) * (2 - len(tensor.padded_shape)) + tensor.padded_shape
        rows, columns = (1, 1) if self._row_major else self.tile.tile_shape
        self._extents = (*leading, height // rows, width // columns)

    def _declaration(self) -> ir.Op:
        attributes: dict[str, ir.Attribute] = {
            "sym_name": self._symbol.name,
            "position": self._position,
            "type": ir.Type(ir.Kind.BLOCK, self._extents, self.dtype, self.tile.tile_shape),
            **ir.flags(row_major=self._row_major),
        }
        return ir.Op("ttl.tensor", None, attributes=attributes)

    def __getitem__(self, key: Any) -> TensorSlice:
        ir.builder("a slice of a tensor").require_declared(self._symbol, "tensor")
        shards = self.memory_config().shard_spec or self.memory_config().nd_shard_spec
        if self._row_major and shards and self.shape and shards._width() != self.shape[-1]:
            raise ir.error(
                f"the shards of the row-major argument '{self._symbol.name}' must be as wide as "
                "its rows",
                "tile it, or move it with ttnn.to_memory_config",
            )
        indices = list(key) if isinstance(key, tuple) else [key]
        if len(self.shape) == 1 and len(indices) == 1:
            indices.insert(0, 0)
        if len(indices) != len(self._extents):
            raise ir.error(
                f"'{self._symbol.name}' has {len(self._extents)} dimensions, "
                f"and the slice gives {len(indices)} indices"
            )
        bounds = [self._bounds(*pair) for pair in zip(indices, self._extents, strict=True)]
        return TensorSlice(self, [start for start, _ in bounds], [size for _, size in bounds])

    def _bounds(self, index: Any, extent: int) -> tuple[Integer, Integer]:
        """The start and the length of one dimension's index."""
        if not isinstance(index, slice):
            return self._integer(index), 1
        if index.step is not None and self._integer(index.step).__index__() != 1:
            raise ir.error("a slice of a tensor cannot have a step")
        start = 0 if index.start is None else self._integer(index.start)
        return start, (extent if index.stop is None else self._integer(index.stop)) - start

    def _integer(self, index: Any) -> Integer:
        if not scalars.is_integer(index):
            raise ir.error(
                f"an index of '{self._symbol.name}' must be an integer, not {describe(index)}",
                "to divide integers, use //" if isinstance(index, float) else "",
                BadTypeError,
            )
        return index if isinstance(index, Scalar) else int(index)


@dataclass
class TensorSlice(Mergeable):
    """Tiles of a tensor. It can only be copied to or from a block."""

    description = "a slice of a tensor"

    tensor: TensorArgument
    starts: list[Integer]
    lengths: list[Integer]

    def merged(self, other: Any, merge: Callable[[Any, Any], Any]) -> Any:
        if not isinstance(other, TensorSlice) or other.tensor is not self.tensor:
            return NotImplemented
        return TensorSlice(
            self.tensor,
            list(map(merge, self.starts, other.starts)),
            list(map(merge, self.lengths, other.lengths)),
        )

    def extents_for(self, shape: tuple[int, ...], what: str) -> tuple[int, ...]:
        """The slice's size in each dimension; what is not constant is checked when it runs."""
        name = self.tensor._symbol.name
        rank = len(self.lengths)
        wanted = ((1,) * rank + shape)[-rank:]
        pairs = list(zip(self.lengths, wanted, strict=True))
        extents = tuple(size if isinstance(length, Scalar) else length for length, size in pairs)
        squeezed = [[n for n in each if n != 1] for each in (extents, shape)]
        if squeezed[0] != squeezed[1] or (self.tensor._row_major and extents[-1] != shape[-1]):
            raise ir.error(
                f"shape mismatch: the slice of '{name}' has shape {extents}, and {what} "
                f"has shape {shape} "
                f"(tile counts: {abs(tiles_in(extents))} vs {tiles_in(shape)})",
                "a copy moves one whole block, and the last two dimensions count tiles",
            )
        for axis, (length, size) in enumerate(pairs):
            if isinstance(length, Scalar):
                message = (
                    f"shape mismatch: the slice of '{name}' has length {{}} in dimension {axis}, "
                    f"and {what} has {size}"
                )
                scalars.check(length, size, size, message)
        return extents

    def check_bounds(self, extents: tuple[int, ...]) -> None:
        """Checks the constant indices; the compiler emits run-time checks for the rest."""
        for axis, (start, extent) in enumerate(zip(self.starts, extents, strict=True)):
            available = self.tensor._extents[axis]
            if extent > available or not (
                isinstance(start, Scalar) or 0 <= start <= available - extent
            ):
                tiled = axis >= len(extents) - 2 and not self.tensor._row_major
                unit = "tiles" if tiled else "elements"
                raise ir.error(
                    f"the slice of '{self.tensor._symbol.name}' is out of range: it takes {extent} "
                    f"from index {start!r} of dimension {axis}, which has {available} {unit}"
                )
