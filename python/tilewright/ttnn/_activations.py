"""Names of the unary operations that another operation can fuse."""

from __future__ import annotations

import enum

from tilewright import _runtime
from tilewright.ttnn._checks import require

UnaryOpType = enum.Enum(  # type: ignore[misc]
    "UnaryOpType",
    [name.upper() for name in _runtime.activation_names()],
    module=__name__,
)


class UnaryWithParam:
    """The parameters are those of the operation of that name, in their order."""

    def __init__(self, op_type: UnaryOpType, *params: float) -> None:
        self.op_type = require("UnaryWithParam", "op_type", op_type, UnaryOpType)
        self.params = params

    def __repr__(self) -> str:
        return f"UnaryWithParam({', '.join(map(str, (self.op_type, *self.params)))})"


class EmbeddingsType(enum.Enum):
    GENERIC = enum.auto()
    PADDED = enum.auto()
    BINARY = enum.auto()
