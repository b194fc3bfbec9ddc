"""The shapes of meshes, and places in them."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from tilewright._errors import BadValueError
from tilewright.ttnn._checks import require


def _numbers(kind: str, given: tuple[Any, ...], least: int) -> tuple[int, ...]:
    if len(given) == 1 and isinstance(given[0], Sequence):
        given = tuple(given[0])
    if not all(hasattr(each, "__index__") and each >= least for each in given):
        raise BadValueError.here(f"ttnn.{kind} must be integers of at least {least}, not {given}")
    return tuple(map(operator.index, given))


class MeshShape(tuple[int, ...]):
    """Extents, as numbers or as one sequence. One number alone is a row."""

    def __new__(cls, *extents: Any) -> MeshShape:
        is_row = len(extents) == 1 and not isinstance(extents[0], Sequence)
        numbers = _numbers("MeshShape", (1, *extents) if is_row else extents, 1)
        if not numbers:
            raise BadValueError.here("ttnn.MeshShape must have an extent")
        return super().__new__(cls, numbers)

    def dims(self) -> int:
        return len(self)

    def mesh_size(self) -> int:
        return math.prod(self)

    def _index_of(self, function: str, coordinate: Sequence[int]) -> int:
        """Row by row."""
        if len(coordinate) != len(self) or not all(map(operator.lt, coordinate, self)):
            raise BadValueError.here(
                f"ttnn.{function}: a mesh of {list(self)} has no device at {list(coordinate)}"
            )
        index = 0
        for place, extent in zip(coordinate, self, strict=True):
            index = index * extent + place
        return index

    def __repr__(self) -> str:
        return f"MeshShape({list(self)})"


class MeshCoordinate(tuple[int, ...]):
    """A device's place, as numbers or as one sequence."""

    def __new__(cls, *places: Any) -> MeshCoordinate:
        return super().__new__(cls, _numbers("MeshCoordinate", places, 0))

    def dims(self) -> int:
        return len(self)

    def __repr__(self) -> str:
        return f"MeshCoordinate({list(self)})"


class MeshCoordinateRange:
    """A box of places, from two corners that it includes, or from a mesh's shape."""

    def __init__(
        self,
        start: MeshCoordinate | MeshShape | None = None,
        end: MeshCoordinate | None = None,
        *,
        shape: MeshShape | None = None,
    ) -> None:
        name = "MeshCoordinateRange"
        if end is None:
            whole = require(name, "shape", shape or start, MeshShape)
            start, end = MeshCoordinate([0] * len(whole)), MeshCoordinate([n - 1 for n in whole])
        self._start = require(name, "start", start, MeshCoordinate)
        self._end = require(name, "end", end, MeshCoordinate)
        if len(self._start) != len(end) or any(map(operator.gt, self._start, end)):
            raise BadValueError.here(f"ttnn.{name}: there is no range from {start} to {end}")

    def __iter__(self) -> Iterator[MeshCoordinate]:
        axes = (range(low, high + 1) for low, high in zip(self._start, self._end, strict=True))
        return map(MeshCoordinate, itertools.product(*axes))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MeshCoordinateRange) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self._start, self._end))

    def __repr__(self) -> str:
        return f"MeshCoordinateRange(start={self._start}, end={self._end})"
