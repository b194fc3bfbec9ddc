"""Integers and truth values that are known only when the kernel runs, with Python's meaning."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from tilewright._errors import BadTypeError, Error
from ttl._frontend import ir

Loops = frozenset[Hashable]


class NeedsUnrolling(Exception):
    """Something must be a constant, and would be if `loops` were unrolled."""

    def __init__(self, loops: Loops, otherwise: Error) -> None:
        self.loops = loops
        self.otherwise = otherwise


@dataclass(frozen=True)
class Linear:
    """A sum of multiples of opaque terms. It shows that `(i + 1) * 4 - i * 4` is a constant."""

    terms: frozenset[tuple[int, int]] = frozenset()
    constant: int = 0

    def plus(self, other: Linear, factor: int = 1) -> Linear:
        terms = dict(self.terms)
        for term, weight in other.terms:
            terms[term] = terms.get(term, 0) + factor * weight
        kept = frozenset(item for item in terms.items() if item[1] != 0)
        return Linear(kept, self.constant + factor * other.constant)


def is_integer(value: object) -> bool:
    return isinstance(value, Scalar | numbers.Integral | np.bool_)


def linear(value: Integer) -> Linear:
    return value.linear if isinstance(value, Scalar) else Linear(constant=int(value))


def loops_of(*values: object) -> Loops:
    return frozenset().union(*(value.loops for value in values if isinstance(value, Scalar)))


def nonnegative(value: Integer) -> bool:
    return value.nonnegative if isinstance(value, Scalar) else value >= 0


def is_boolean(value: object) -> bool:
    if isinstance(value, Scalar):
        return value.value.type == ir.BOOL
    return isinstance(value, bool | np.bool_)


def type_of(*values: object) -> ir.Type:
    """In which arithmetic on these integers is done."""
    wide = any(isinstance(value, Scalar) and value.value.type == ir.WIDE for value in values)
    return ir.WIDE if wide else ir.INT


def _bits(kind: ir.Type) -> int:
    return 64 if kind == ir.WIDE else 32


def int_value(value: Integer, kind: ir.Type = ir.INT) -> ir.Value:
    builder = ir.builder()
    if not isinstance(value, Scalar):
        if not -(2 ** (_bits(kind) - 1)) <= value < 2 ** (_bits(kind) - 1):
            raise ir.error(
                f"{value} does not fit the {_bits(kind)} bits of an integer in a running kernel"
            )
        return builder.value("arith.constant", kind, value=int(value))
    own = builder.require_visible(value.value).type
    if own == kind:
        return value.value
    if own == ir.WIDE:
        fits = (value >= ir.INT_MIN) & (value <= ir.INT_MAX)
        check(fits, 1, 1, "a 64-bit integer does not fit the 32 bits that are needed here")
    conversion = {ir.BOOL: "extui", ir.INT: "extsi", ir.WIDE: "trunci"}[own]
    return builder.value(f"arith.{conversion}", kind, [value.value])


def _operands(a: Integer, b: Integer) -> list[ir.Value]:
    return [int_value(operand, type_of(a, b)) for operand in (a, b)]


def bool_value(value: Scalar | bool) -> ir.Value:
    if isinstance(value, Scalar):
        return ir.builder().require_visible(value.truth().value)
    return ir.builder().value("arith.constant", ir.BOOL, value=-int(bool(value)))


def check(value: Integer, low: int, high: int, failure: str) -> None:
    """Faults at run time unless low <= value <= high. "{}" in `failure` stands for the value."""
    builder = ir.builder()
    if not isinstance(value, Scalar):
        if low <= value <= high:
            return
        if builder.region is builder.body:
            raise ir.error(failure.replace("{}", str(value)))
    builder.effect("ttl.assert", [int_value(value)], low=low, high=high, failure=failure)


def select(condition: Any, a: Integer, b: Integer) -> Integer:
    if not isinstance(condition, Scalar):
        return a if condition else b
    value = ir.builder().value(
        "arith.select", type_of(a, b), [bool_value(condition), *_operands(a, b)]
    )
    return Scalar(value, loops_of(condition, a, b), nonnegative(a) and nonnegative(b))


def _emit(op: str, a: Integer, b: Integer, positive: bool, form: Linear | None = None) -> Integer:
    if form is not None and not form.terms:
        return form.constant
    builder = ir.builder()
    for operand in (a, b):
        if isinstance(operand, Scalar) and operand.linear == form and not is_boolean(operand):
            return operand
    if form is None:
        form = Linear(frozenset({(builder.atom((op, linear(a), linear(b))), 1)}))
    value = builder.value(f"arith.{op}", type_of(a, b), _operands(a, b))
    return Scalar(value, loops_of(a, b), positive, form)


def _add(a: Integer, b: Integer) -> Integer:
    return _emit("addi", a, b, nonnegative(a) and nonnegative(b), linear(a).plus(linear(b)))


def _subtract(a: Integer, b: Integer) -> Integer:
    positive = nonnegative(a) and not isinstance(b, Scalar) and b <= 0
    return _emit("subi", a, b, positive, linear(a).plus(linear(b), -1))


def _multiply(a: Integer, b: Integer) -> Integer:
    form = None
    for factor, other in ((a, b), (b, a)):
        if not isinstance(factor, Scalar):
            form = Linear().plus(linear(other), int(factor))
    return _emit("muli", a, b, nonnegative(a) and nonnegative(b), form)


def _require_divisor(b: Integer) -> None:
    if isinstance(b, Scalar):
        check(b != 0, 1, 1, "division by zero")
    elif b == 0:
        raise ir.error("division by zero")


def _floor_divide(a: Integer, b: Integer) -> Integer:
    _require_divisor(b)
    plain = nonnegative(a) and nonnegative(b)
    return _emit("divsi" if plain else "floordivsi", a, b, plain)


def _modulo(a: Integer, b: Integer) -> Integer:
    if nonnegative(a) and nonnegative(b):
        _require_divisor(b)
        return _emit("remsi", a, b, True)
    result = a - _floor_divide(a, b) * b
    if isinstance(result, Scalar):
        result.nonnegative = nonnegative(b)
    return result


def _shift_left(a: Integer, b: Integer) -> Integer:
    """As a product, so that losing bits is an overflow like any other."""
    if isinstance(b, Scalar):
        check(b, 0, 30, "a shift left by {} is negative or overflows 32 bits")
        return _multiply(a, _emit("shli", 1, b, True))
    return _multiply(a, 1 << min(b, _bits(type_of(a))))


def _shift_right(a: Integer, b: Integer) -> Integer:
    if not nonnegative(b):
        check(b, 0, ir.INT_MAX, "a shift right by {} is negative")
    return _emit("shrsi", a, minimum(b, _bits(type_of(a)) - 1), nonnegative(a))


def _power(a: Integer, b: Integer) -> Integer:
    exponent = b.__index__()
    if not 0 <= exponent < 32:
        raise ir.error(f"an integer that is computed in the kernel cannot be raised to {exponent}")
    result: Integer = 1
    for _ in range(exponent):
        result = result * a
    return result


def _bitwise(op: str) -> Callable[[Integer, Integer], Integer]:
    def apply(a: Any, b: Any) -> Integer:
        if is_boolean(a) and is_boolean(b):
            value = ir.builder().value(f"arith.{op}", ir.BOOL, [bool_value(a), bool_value(b)])
            return Scalar(value, loops_of(a, b))
        either = op == "andi" and (nonnegative(a) or nonnegative(b))
        return _emit(op, a, b, either or (nonnegative(a) and nonnegative(b)))

    return apply


def minimum(a: Integer, b: Integer) -> Integer:
    if not isinstance(a, Scalar) and not isinstance(b, Scalar):
        return min(a, b)
    return _emit("minsi", a, b, nonnegative(a) and nonnegative(b))


def maximum(a: Integer, b: Integer) -> Integer:
    if not isinstance(a, Scalar) and not isinstance(b, Scalar):
        return max(a, b)
    return _emit("maxsi", a, b, nonnegative(a) or nonnegative(b))


def _comparison(predicate: int) -> Callable[[Integer, Integer], Integer]:
    """`predicate` is that of arith.cmpi."""

    def apply(a: Integer, b: Integer) -> Integer:
        value = ir.builder().value("arith.cmpi", ir.BOOL, _operands(a, b), predicate=predicate)
        return Scalar(value, loops_of(a, b))

    return apply


def _method(apply: Callable[[Integer, Integer], Any], reflected: bool = False) -> Any:
    def method(self: Scalar, other: Any) -> Any:
        if not is_integer(other):
            # Python could finish with the other operand, if only this one were a constant.
            return self.needs_constant() if isinstance(other, numbers.Number) else NotImplemented
        return apply(other, self) if reflected else apply(self, other)

    return method


def _methods(apply: Callable[[Integer, Integer], Any]) -> tuple[Any, Any]:
    return _method(apply), _method(apply, reflected=True)


class Scalar:
    """An integer or a truth value. Using it where Python needs a number asks to unroll."""

    __array_ufunc__ = None  # NumPy's integers defer to the reflected methods.

    def __init__(
        self, value: ir.Value, loops: Loops, nonnegative: bool = False, form: Linear | None = None
    ) -> None:
        self.value = value
        self.loops = loops
        self.nonnegative = nonnegative or value.type == ir.BOOL
        self.linear = form or Linear(frozenset({(ir.builder().atom(value), 1)}))

    def truth(self) -> Scalar:
        return self if is_boolean(self) else self != 0

    def negation(self) -> Scalar:
        return self ^ True if is_boolean(self) else self == 0  # type: ignore[no-any-return]

    def needs_constant(self, *_: object) -> NoReturn:
        what = f"'{self.value.name}'" if self.value.name else "this value"
        raise NeedsUnrolling(
            self.loops,
            ir.error(
                f"a constant is needed here, but {what} is known only when the kernel runs",
                "such a value can be used in integer arithmetic, conditions, range() and slices",
                BadTypeError,
            ),
        )

    __bool__ = __index__ = __int__ = __float__ = __hash__ = __str__ = needs_constant
    __truediv__ = __rtruediv__ = needs_constant

    __add__, __radd__ = _methods(_add)
    __sub__, __rsub__ = _methods(_subtract)
    __mul__, __rmul__ = _methods(_multiply)
    __floordiv__, __rfloordiv__ = _methods(_floor_divide)
    __mod__, __rmod__ = _methods(_modulo)
    __divmod__, __rdivmod__ = _methods(lambda a, b: (a // b, a % b))
    __pow__, __rpow__ = _methods(_power)
    __lshift__, __rlshift__ = _methods(_shift_left)
    __rshift__, __rrshift__ = _methods(_shift_right)
    __and__, __rand__ = _methods(_bitwise("andi"))
    __or__, __ror__ = _methods(_bitwise("ori"))
    __xor__, __rxor__ = _methods(_bitwise("xori"))
    __eq__ = _method(_comparison(0))
    __ne__ = _method(_comparison(1))
    __lt__ = _method(_comparison(2))
    __le__ = _method(_comparison(3))
    __gt__ = _method(_comparison(4))
    __ge__ = _method(_comparison(5))

    def __neg__(self) -> Integer:
        return _subtract(0, self)

    def __pos__(self) -> Integer:
        return _add(self, 0)

    def __invert__(self) -> Integer:
        return _subtract(-1, self)

    def __abs__(self) -> Integer:
        result = self if self.nonnegative else maximum(self, -self)
        if isinstance(result, Scalar):
            result.nonnegative = True
        return result

    def __repr__(self) -> str:
        return self.value.name or "<a value computed in the kernel>"


Integer = Scalar | int
