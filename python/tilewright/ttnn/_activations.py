"""Names of the unary operations that another operation can fuse."""

from __future__ import annotations

import enum

from tilewright.ttnn._checks import require

UnaryOpType = enum.Enum(
    "UnaryOpType",
    """ABS ACOS ACOSH ASIN ASINH ATAN ATANH BITWISE_NOT CEIL CELU COS COSH ELU EQZ ERF ERFC EXP EXP2
    EXPM1 FLOOR FRAC GELU GEZ GTZ HARDSIGMOID HARDSWISH HARDTANH IDENTITY ISFINITE ISINF ISNAN
    LEAKY_RELU LEZ LOG LOG10 LOG1P LOG2 LOG_SIGMOID LTZ MISH NEG NEZ RECIP RELU RELU6 RELU_MAX
    RELU_MIN ROUND RSQRT SELU SIGMOID SIGN SIGNBIT SILU SIN SINH SOFTPLUS SOFTSIGN SQRT SQUARE TAN
    TANH THRESHOLD TRUNC""",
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
