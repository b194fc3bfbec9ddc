"""The size of a tensor's tiles."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import NamedTuple

from tilewright import _runtime
from tilewright._errors import BadTypeError, BadValueError
from tilewright.ttnn._checks import require

TILE_SIZE = 32
_FACE_SIZE = 16


class _Sides(NamedTuple):
    tile_shape: tuple[int, int]


class Tile(_Sides):
    """It has 1, 2, 4, 8, 16 or 32 rows, and 16 or 32 columns."""

    transpose_of_faces = transpose_within_face = False

    def __new__(
        cls, tile_shape: Sequence[int] = (TILE_SIZE, TILE_SIZE), transpose_tile: bool = False
    ) -> Tile:
        try:
            height, width = map(operator.index, tile_shape)
        except (TypeError, ValueError):
            raise BadTypeError.here(
                f"ttnn.Tile: 'tile_shape' must be a height and a width, not {tile_shape!r}"
            ) from None
        if max(abs(height), abs(width)) > TILE_SIZE or not _runtime.is_tile((height, width)):
            raise BadValueError.here(
                f"ttnn.Tile: there is no tile of {height} x {width}",
                "a tile has 1, 2, 4, 8, 16 or 32 rows, and 16 or 32 columns",
            )
        if transpose_tile:
            raise BadValueError.here("Tilewright lacks transposed tiles ('transpose_tile')")
        return super().__new__(cls, (height, width))

    @property
    def face_shape(self) -> tuple[int, int]:
        return min(self.tile_shape[0], _FACE_SIZE), _FACE_SIZE

    @property
    def num_faces(self) -> int:
        height, width = self.tile_shape
        return height // self.face_shape[0] * (width // _FACE_SIZE)

    @property
    def partial_face(self) -> int:
        return int(self.tile_shape[0] < TILE_SIZE)

    @property
    def narrow_tile(self) -> int:
        return int(self.tile_shape[1] < TILE_SIZE)

    def get_tile_size(self, dtype: _runtime.DataType) -> int:
        """Its bytes."""
        chosen = require("Tile.get_tile_size", "dtype", dtype, _runtime.DataType)
        return _runtime.tile_bytes(chosen, self.tile_shape)

    def __repr__(self) -> str:
        return f"Tile with shape: {list(self.tile_shape)}"


FULL_TILE = Tile()
