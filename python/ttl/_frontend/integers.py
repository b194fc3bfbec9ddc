"""Arithmetic on blocks of integers: NumPy's meaning, from the calls that the SFPU has.

DST computes with 32 bits whatever the type. The pass WidenIntegers makes narrower types wrap.
"""

from __future__ import annotations

import dataclasses
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tilewright._errors import BadTypeError
from tilewright._runtime import DataType
from ttl._frontend import formats, ir, scalars
from ttl._frontend.scalars import Integer, Scalar

#: A block's value, or a number that stands for a block full of it.
Operand = ir.Value | int | Scalar

BITWISE = {
    "bitwise_and": "&",
    "bitwise_or": "|",
    "bitwise_xor": "^",
    "bitwise_not": "~",
    "shift_left": "<<",
    "shift_right": ">>",
}
_COMPARISONS = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}
_COMMUTATIVE = ("add", "mul", "min", "max", "bitwise_and", "bitwise_or", "bitwise_xor")
_LAST_BIT = 31


def range_of(dtype: DataType) -> tuple[int, int]:
    if dtype == DataType.INT32:
        return ir.INT_MIN, ir.INT_MAX
    return 0, (1 << 8 * formats.ELEMENT_BYTES[dtype]) - 1


def whole(number: Any, dtype: DataType) -> Integer:
    if isinstance(number, Scalar):
        return number
    if not isinstance(number, numbers.Integral) and not float(number).is_integer():
        raise ir.error(
            f"{number} is not a whole number, and meets a block of {formats.name_of(dtype)}",
            "convert the block with ttl.math.typecast",
            BadTypeError,
        )
    return int(number)


def _word(number: Integer) -> ir.Value:
    is_large = isinstance(number, int) and number > ir.INT_MAX
    return scalars.int_value(number - (1 << 32) if is_large else number)


def _is_power_of_two(divisor: Operand) -> bool:
    return isinstance(divisor, int) and divisor > 0 and divisor & (divisor - 1) == 0


class Arithmetic:
    """Makes values of one type."""

    def __init__(self, kind: ir.Type) -> None:
        self.kind = kind
        self.name = formats.name_of(kind.dtype)
        self.low, self.high = range_of(kind.dtype)
        #: Whether DST's highest bit is a digit. Narrower types never have it set.
        self.is_uint32 = kind.dtype == DataType.UINT32

    def call(self, function: str, *inputs: Operand, unsigned: bool = False) -> ir.Value:
        """A row of the table of tile functions. A number is its parameter."""
        builder = ir.builder("arithmetic on blocks", "compute")
        operands = [x if isinstance(x, ir.Value) else _word(x) for x in inputs]
        flag: dict[str, ir.Attribute] = {"ttl.unsigned": None} if unsigned else {}
        return builder.value("ttl.apply", self.kind, operands, function=function, **flag)

    def block(self, x: Operand) -> ir.Value:
        return x if isinstance(x, ir.Value) else self.call("fill_int", x)

    def fitted(self, x: Operand) -> Operand:
        failure = f"the integer {{}} is out of bounds for {self.name}"
        if isinstance(x, Scalar) and self.low == 0 and not (self.is_uint32 and x.nonnegative):
            scalars.check(x, 0, min(self.high, ir.INT_MAX), failure)
        elif isinstance(x, int) and not self.low <= x <= self.high:
            raise ir.error(failure.format(x))
        return x

    def of_blocks(self, function: str, *inputs: Operand, unsigned: bool = False) -> ir.Value:
        return self.call(function, *map(self.block, inputs), unsigned=unsigned)

    def binary(self, function: str, a: Operand, b: Operand) -> ir.Value:
        if function in _COMMUTATIVE and not isinstance(a, ir.Value):
            a, b = b, a
        if function == "sub" and isinstance(b, ir.Value) and not isinstance(a, ir.Value):
            return self.call("rsub_scalar_int", b, a)
        if function == "mul" and isinstance(b, int) and _is_power_of_two(b):
            return self.shift_left(a, b.bit_length() - 1)
        suffix = "_uint" if self.is_uint32 and function in ("min", "max") else "_int"
        suffix = "" if function in BITWISE else suffix
        if isinstance(b, ir.Value) or function == "mul":
            return self.of_blocks(function + suffix, a, b)
        return self.call(f"{function}_scalar{suffix}", self.block(a), b)

    def compare(self, function: str, a: Operand, b: Operand) -> ir.Value:
        """Exact, also with a number that the type cannot hold."""
        if not isinstance(a, ir.Value):
            function, a, b = _COMPARISONS[function], b, a
        if isinstance(b, int) and not self.low <= b <= self.high:
            return self.block(int(getattr(operator, function)(0, b)))
        # Wormhole's tests for equality with a scalar take the least int32 for 0.
        is_order = function not in ("eq", "ne")
        if is_order and not self.is_uint32 and not isinstance(b, ir.Value):
            return self.call(f"{function}_scalar_int", self.block(a), b)
        result = self.of_blocks(f"{function}_int", a, b, unsigned=self.is_uint32 and is_order)
        if self.is_uint32 and isinstance(b, Scalar) and not b.nonnegative:
            return self.of_blocks(
                "where_int", b < 0, int(getattr(operator, function)(1, 0)), result
            )
        return result

    def shift_left(self, a: Operand, count: Operand) -> ir.Value:
        if not isinstance(count, int):
            return self.of_blocks("shift_left", a, count)
        if count > _LAST_BIT:
            return self.block(0)
        return self.call("shift_left_scalar", self.block(a), count)

    def shift_right(self, a: Operand, count: Operand) -> ir.Value:
        signed = self.low < 0
        if isinstance(count, int):
            if count > _LAST_BIT and not signed:
                return self.block(0)
            count = min(count, _LAST_BIT)
            return self.call("shift_right_scalar", self.block(a), count, unsigned=not signed)
        if not signed:
            return self.of_blocks("shift_right_logical", a, count)
        # Beyond the last bit the chip gives 0, where NumPy goes on repeating the sign.
        count = self.call("min_scalar_uint", self.block(count), _LAST_BIT)
        return self.of_blocks("shift_right", a, count)

    def _unsigned_quotient(self, a: ir.Value, b: ir.Value) -> ir.Value:
        """The chip divides only with a sign. Twice the quotient of half of `a` is at most 1 short;
        for a divisor that has the highest bit, so is 0."""
        half = self.call("div_trunc_int", self.shift_right(a, 1), b)
        guess = self.of_blocks("where_int", self.shift_right(b, _LAST_BIT), 0, half)
        guess = self.shift_left(guess, 1)
        rest = self.binary("sub", a, self.binary("mul", guess, b))
        return self.binary("add", guess, self.compare("ge", rest, b))

    def divide(self, a: Operand, b: Operand, remainder: bool) -> ir.Value:
        if not isinstance(b, ir.Value):
            scalars.require_divisor(b)
        if isinstance(b, int) and _is_power_of_two(b):
            if remainder:
                return self.binary("bitwise_and", a, b - 1)
            return self.shift_right(a, b.bit_length() - 1)
        dividend, divisor = self.block(a), self.block(b)
        if not self.is_uint32:
            result = self.call("remainder_int" if remainder else "div_floor_int", dividend, divisor)
        else:
            result = self._unsigned_quotient(dividend, divisor)
            if remainder:
                result = self.binary("sub", dividend, self.binary("mul", result, divisor))
        # By 0, NumPy gives 0, and the chip something that means nothing.
        return self.of_blocks("where_int", b, result, 0) if isinstance(b, ir.Value) else result

    def between(self, x: Operand, low: Operand, high: Operand) -> ir.Value:
        return self.binary("min", self.binary("max", x, low), high)


def _same(_: Arithmetic, x: ir.Value, *__: Any) -> ir.Value:
    return x


def _round(of: Arithmetic, x: ir.Value, decimals: int) -> ir.Value:
    if decimals < 0:
        raise ir.error(f"rounding {of.name} to tens or more is not supported")
    return x


_FUNCTIONS: dict[str, Callable[..., ir.Value]] = {
    "floor_divide": lambda of, a, b: of.divide(a, b, remainder=False),
    "remainder": lambda of, a, b: of.divide(a, b, remainder=True),
    "shift_left": Arithmetic.shift_left,
    "shift_right": Arithmetic.shift_right,
    "bitwise_not": lambda of, x: of.call("bitwise_not", x),
    "neg": lambda of, x: of.call("neg_int", x),
    "abs": lambda of, x: of.call("abs_int", x) if of.low < 0 else x,
    "square": lambda of, x: of.binary("mul", x, x),
    "sign": lambda of, x: of.between(x, -1, 1) if of.low < 0 else of.binary("min", x, 1),
    "signbit": lambda of, x: of.compare("lt", x, 0),
    "relu": lambda of, x: of.binary("max", x, 0),
    "relu_max": lambda of, x, limit: of.binary("max", of.binary("min", x, limit), 0),
    "max_scalar": lambda of, x, limit: of.binary("max", x, limit),
    "clamp": Arithmetic.between,
    "hardtanh": Arithmetic.between,
    "round": _round,
    "floor": _same,
    "ceil": _same,
    "trunc": _same,
}


def apply(function: str, kind: ir.Type, operands: Sequence[Any]) -> ir.Value:
    """`operands` are values of type `kind` and numbers, followed by the function's parameters."""
    of = Arithmetic(kind)
    if function not in (*_FUNCTIONS, *_COMPARISONS, *_COMMUTATIVE, "sub"):
        instead = "write // for a quotient of integers, or " * (function == "div")
        raise ir.error(
            f"'{function}' on integers is not supported: the chip has it only for floats",
            f"{instead}convert the block with ttl.math.typecast",
        )
    inputs = [x if isinstance(x, ir.Value) else whole(x, kind.dtype) for x in operands]
    if function in _COMPARISONS:
        return of.compare(function, *inputs)
    if function.startswith("shift_") and not isinstance(inputs[1], ir.Value):
        scalars.check(inputs[1], 0, ir.INT_MAX, "a shift by {} is negative")
        if isinstance(inputs[1], int) and inputs[1] < 0:  # Where the kernel may never get.
            inputs[1] = 0
    elif function != "round":
        inputs = [of.fitted(x) for x in inputs]
    if function in _FUNCTIONS:
        return _FUNCTIONS[function](of, *inputs)
    return of.binary(function, *inputs)


def fill(number: Any, kind: ir.Type) -> ir.Value:
    of = Arithmetic(kind)
    return of.block(of.fitted(whole(number, kind.dtype)))


def _with_type(x: ir.Value, dtype: DataType) -> ir.Type:
    return dataclasses.replace(x.type, dtype=dtype)


def to_float32(x: ir.Value) -> ir.Value:
    function = "uint32_to_float" if x.type.dtype == DataType.UINT32 else "int32_to_float"
    return ir.builder().value("ttl.apply", _with_type(x, DataType.FLOAT32), [x], function=function)


def from_floats(x: ir.Value, dtype: DataType) -> ir.Value:
    """Toward zero, and no further than the limits of `dtype`. The result has 32 bits."""
    if dtype == DataType.INT32:
        return Arithmetic(_with_type(x, dtype)).call("float_to_int32", x)
    words = Arithmetic(_with_type(x, DataType.UINT32))  # The chip's casts to uint16 would round.
    result = words.call("float_to_uint32", x)
    return result if dtype == DataType.UINT32 else words.binary("min", result, range_of(dtype)[1])
