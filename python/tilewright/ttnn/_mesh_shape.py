"""The rows and columns of a mesh of devices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from tilewright._errors import BadValueError


class MeshShape(tuple[int, ...]):
    """Rows and columns, as two numbers or one sequence. One number alone is a row."""

    def __new__(cls, *extents: Any) -> MeshShape:
        if len(extents) == 1 and isinstance(extents[0], Sequence):
            extents = tuple(extents[0])
        if len(extents) not in (1, 2) or not all(type(n) is int and n >= 1 for n in extents):
            raise BadValueError.here(
                f"ttnn.MeshShape must be one or two positive extents, not {extents}"
            )
        return super().__new__(cls, (1, *extents)[-2:])

    def dims(self) -> int:
        return len(self)

    def mesh_size(self) -> int:
        return math.prod(self)

    def __repr__(self) -> str:
        return f"MeshShape({list(self)})"
