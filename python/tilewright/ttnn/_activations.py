"""Names of the unary operations that another operation can fuse."""

from __future__ import annotations

import enum
from typing import Any

from tilewright import _runtime
from tilewright._errors import MissingNameError
from tilewright.ttnn._checks import require


class _Members(enum.EnumMeta):
    def __getattr__(cls, name: str) -> Any:
        if name in vars(cls).get("_member_map_", ()):
            return cls[name]
        if not name.isupper():
            raise AttributeError(name)
        raise MissingNameError.here(f"Tilewright's ttnn does not have 'ttnn.UnaryOpType.{name}'")


class _Named(enum.Enum, metaclass=_Members):
    pass


UnaryOpType: Any = _Named(  # type: ignore[call-arg]
    "UnaryOpType", [name.upper() for name in _runtime.activation_names()], module=__name__
)


class UnaryWithParam:
    """The parameters are those of the operation of that name, in their order."""

    def __init__(self, op_type: Any, *params: float) -> None:
        if isinstance(op_type, tuple | list) and op_type and not params:
            op_type, params = op_type[0], tuple(op_type[1:])
        self.op_type = require("UnaryWithParam", "op_type", op_type, UnaryOpType)
        self.params = params

    def __repr__(self) -> str:
        return f"UnaryWithParam({', '.join(map(str, (self.op_type, *self.params)))})"


class EmbeddingsType(enum.Enum):
    GENERIC = enum.auto()
    PADDED = enum.auto()
    BINARY = enum.auto()
