"""Integers and truth values that are known only when the kernel runs, with Python's meaning."""

from __future__ import annotations

import copy
import enum
import numbers
import operator
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from tilewright._errors import BadTypeError, Error
from ttl._frontend import ir, provenance

Loops = frozenset[Hashable]
Span = tuple[int, int]

_MAY_OVERFLOW = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul}


class Interruption(BaseException):
    """Ends a trace. The builder remembers it, so that no `except` can prevent that."""

    def __init__(self) -> None:
        if ir.in_kernel():
            ir.builder().interruption = self


class NeedsUnrolling(Interruption):
    """Something must be a constant, and would be if `loops` were unrolled. A node's coordinates
    count as loops. If it `is_failure`, the question is whether the kernel ever gets to an error."""

    def __init__(self, loops: Loops, otherwise: Error, is_failure: bool = False) -> None:
        super().__init__()
        self.loops = loops
        self.otherwise = otherwise
        self.is_failure = is_failure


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


def is_exact(value: object) -> bool:
    """Whether Python would have just an `int` or a `bool`."""
    return value.exact if isinstance(value, Scalar) else type(value) in (int, bool)


def is_ordinary(value: object) -> bool:
    """Whether it is an integer whose arithmetic is that of an `int`, for as long as that fits."""
    if isinstance(value, enum.IntEnum):
        return provenance.is_atom(value)
    return type(value) in (Scalar, int, bool, np.int64, np.int32)


def span_of(*values: Any) -> Span:
    """The range of the values if the compiler folds them to constants. One it cannot know counts
    as 0 or 1, which covers the factors by which it is multiplied."""
    ends = [x for value in values for x in (value.span if isinstance(value, Scalar) else [value])]
    return int(min(ends)), int(max(ends))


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
    """The type in which arithmetic on these integers is done."""
    wide = any(isinstance(value, Scalar) and value.value.type == ir.WIDE for value in values)
    return ir.WIDE if wide else ir.INT


def _bits(kind: ir.Type) -> int:
    return 64 if kind == ir.WIDE else 32


def _require_fit(value: Integer, kind: ir.Type) -> None:
    limit = 2 ** (_bits(kind) - 1)
    if not isinstance(value, Scalar) and not -limit <= value < limit:
        raise ir.error(
            f"{value} does not fit the {_bits(kind)} bits of an integer in a running kernel"
        )


def _narrowed(value: Scalar, failure: str) -> ir.Value:
    check((value >= ir.INT_MIN) & (value <= ir.INT_MAX), 1, 1, failure)
    return ir.builder().value("arith.trunci", ir.INT, [value.value])


def int_value(value: Integer, kind: ir.Type = ir.INT) -> ir.Value:
    builder = ir.builder()
    if not isinstance(value, Scalar):
        _require_fit(value, kind)
        return builder.value("arith.constant", kind, value=int(value))
    own = builder.require_visible(value.value).type
    if own == kind:
        return value.value
    if own == ir.WIDE:
        return _narrowed(value, "a 64-bit integer does not fit the 32 bits that are needed here")
    conversion = "extui" if own == ir.BOOL else "extsi"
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


def check_as_python(
    value: Integer, low: int, high: int, failure: str, exception: type[Exception]
) -> None:
    """Like `check`, but raises Python's own exception if the kernel might catch it."""
    if not ir.builder().catchers:
        check(value, low, high, failure)
    elif not low <= value.__index__() <= high:
        raise exception(failure.replace("{}", str(value)))


def select(condition: Any, a: Integer, b: Integer) -> Integer:
    if not isinstance(condition, Scalar):
        return a if condition else b
    value = ir.builder().value(
        "arith.select", type_of(a, b), [bool_value(condition), *_operands(a, b)]
    )
    return Scalar(
        value, loops_of(condition, a, b), nonnegative(a) and nonnegative(b), span=span_of(a, b)
    )


def _span_after(op: str, a: Integer, b: Integer) -> Span:
    (a_low, a_high), (b_low, b_high) = span_of(a), span_of(b)
    if op in _MAY_OVERFLOW:
        return span_of(*(_MAY_OVERFLOW[op](x, y) for x in span_of(a) for y in span_of(b)))
    if op == "shli":
        return 0, 1 << min(max(b_high, 0), 30)
    if op == "remsi" or (op == "andi" and b_low >= 0):
        return span_of(0, 1, min(a_high, b_high) if a_low >= 0 else b_high)
    if op in ("minsi", "maxsi"):
        return span_of(0, 1, a, b)
    signed = min(a_low, b_low) < 0
    if op in ("divsi", "floordivsi", "shrsi"):
        divisor = max(1, (1 << min(max(b_low, 0), 63) if op == "shrsi" else b_low))
        largest = max(-a_low, a_high) // divisor + 1
        return -largest * signed, largest
    limit = 1 << max(x.bit_length() for x in (a_low, a_high, b_low, b_high, 1))
    return -limit * signed, limit - 1


def _checked(op: str, a: Integer, b: Integer) -> ir.Value:
    """Computes in 64 bits and checks the result: folding 32-bit constants would wrap silently."""
    failure = "integer overflow: the result does not fit its type"
    if type_of(a, b) == ir.WIDE:
        raise ir.error(failure)
    for operand in (a, b):
        _require_fit(operand, ir.INT)
    wide = ir.builder().value(f"arith.{op}", ir.WIDE, [int_value(x, ir.WIDE) for x in (a, b)])
    return _narrowed(Scalar(wide, loops_of(a, b)), failure)


def _emit(op: str, a: Integer, b: Integer, positive: bool, form: Linear | None = None) -> Integer:
    if form is not None and not form.terms:
        return form.constant
    builder = ir.builder()
    for operand in (a, b):
        if isinstance(operand, Scalar) and operand.linear == form and not is_boolean(operand):
            # Only an op with a constant operand is kept, in case that constant is lifted.
            if not builder.varying or all(isinstance(x, Scalar) for x in (a, b)):
                return operand
            kept = builder.value(f"arith.{op}", type_of(a, b), _operands(a, b))
            builder.latest.repeats = operand.value if kept.type == operand.value.type else None
            return operand.knowing(value=kept)
    if form is None:
        form = Linear(frozenset({(builder.atom((op, linear(a), linear(b))), 1)}))
    limit = 2 ** (_bits(type_of(a, b)) - 1)
    low, high = _span_after(op, a, b)
    if op in _MAY_OVERFLOW and not -limit <= low <= high < limit:
        value = _checked(op, a, b)
    else:
        value = builder.value(f"arith.{op}", type_of(a, b), _operands(a, b))
    return Scalar(value, loops_of(a, b), positive, form, (max(low, -limit), min(high, limit - 1)))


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


def require_divisor(b: Integer) -> None:
    if isinstance(b, Scalar):
        check_as_python(b != 0, 1, 1, "division by zero", ZeroDivisionError)
    elif b == 0:
        raise ZeroDivisionError("division by zero")


def _floor_divide(a: Integer, b: Integer) -> Integer:
    require_divisor(b)
    plain = nonnegative(a) and nonnegative(b)
    return _emit("divsi" if plain else "floordivsi", a, b, plain)


def _modulo(a: Integer, b: Integer) -> Integer:
    if nonnegative(a) and nonnegative(b):
        require_divisor(b)
        return _emit("remsi", a, b, True)
    result = a - _floor_divide(a, b) * b
    if isinstance(result, Scalar):
        result = result.knowing(nonnegative=nonnegative(b), span=span_of(0, 1, b))
    return result


def _shift_left(a: Integer, b: Integer) -> Integer:
    """As a product, so that losing bits is an overflow like any other."""
    if isinstance(b, Scalar):
        check_as_python(b, 0, 30, "a shift left by {} is negative or overflows 32 bits", ValueError)
        return _multiply(a, _emit("shli", 1, b, True))
    return _multiply(a, 1 << min(b, _bits(type_of(a))))


def _shift_right(a: Integer, b: Integer) -> Integer:
    if not nonnegative(b):
        check_as_python(b, 0, ir.INT_MAX, "a shift right by {} is negative", ValueError)
    return _emit("shrsi", a, minimum(b, _bits(type_of(a)) - 1), nonnegative(a))


def _power(a: Integer, b: Integer) -> Integer:
    exponent = b.__index__()
    if not 0 <= exponent < 32:
        error = ir.error(
            f"an integer that is computed in the kernel cannot be raised to {exponent}"
        )
        raise NeedsUnrolling(loops_of(a), error)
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


def _extreme(op: str, a: Any, b: Any, positive: bool) -> Integer:
    """The minimum or maximum, which in Python keeps the type of the operand that is chosen."""
    if is_boolean(a) and is_boolean(b):
        chosen = _bitwise("andi" if op == "minsi" else "ori")(a, b)
    else:
        chosen = _emit(op, a, b, positive)
    result: Integer = _typed(chosen, a, b)
    if isinstance(result, Scalar) and is_boolean(a) != is_boolean(b):
        return result.knowing(exact=False)
    return result


def minimum(a: Integer, b: Integer) -> Integer:
    if not isinstance(a, Scalar) and not isinstance(b, Scalar):
        return min(a, b)
    return _extreme("minsi", a, b, nonnegative(a) and nonnegative(b))


def maximum(a: Integer, b: Integer) -> Integer:
    if not isinstance(a, Scalar) and not isinstance(b, Scalar):
        return max(a, b)
    return _extreme("maxsi", a, b, nonnegative(a) or nonnegative(b))


def _typed(result: Any, *operands: Any) -> Any:
    """Marks the result as not `exact` if an operand is not, as a NumPy integer would make it."""
    if all(map(is_exact, operands)):
        return result
    if isinstance(result, tuple):
        return tuple(_typed(part, *operands) for part in result)
    if not isinstance(result, Scalar):  # The terms have cancelled.
        result = Scalar(
            int_value(result), loops_of(*operands), result >= 0, Linear(constant=result)
        )
    return result.knowing(exact=False)


def _comparison(predicate: int) -> Callable[[Integer, Integer], Integer]:
    """`predicate` is that of arith.cmpi."""

    def apply(a: Integer, b: Integer) -> Integer:
        value = ir.builder().value("arith.cmpi", ir.BOOL, _operands(a, b), predicate=predicate)
        return Scalar(value, loops_of(a, b))

    return apply


def _method(apply: Callable[[Integer, Integer], Any], reflected: bool = False) -> Any:
    def method(self: Scalar, other: Any) -> Any:
        if not isinstance(other, Scalar | numbers.Number | np.bool_):
            return NotImplemented
        # NumPy's truth values have an arithmetic of their own.
        odd = is_boolean(self) and is_boolean(other) and not (self.exact and is_exact(other))
        if odd or not is_ordinary(other):  # Python could finish, if only these were constants.
            self.needs_constant(other)
        number = other if isinstance(other, Scalar | bool) else int(other)  # type: ignore[arg-type]
        return _typed(apply(number, self) if reflected else apply(self, number), self, other)

    return method


def _methods(apply: Callable[[Integer, Integer], Any]) -> tuple[Any, Any]:
    return _method(apply), _method(apply, reflected=True)


class Scalar:
    """An integer or a truth value. Using it where Python needs a number asks to unroll."""

    __array_ufunc__ = None  # NumPy's integers defer to the reflected methods.

    def __init__(
        self,
        value: ir.Value,
        loops: Loops,
        nonnegative: bool = False,
        form: Linear | None = None,
        span: Span = (0, 1),
        exact: bool = True,
    ) -> None:
        self.value = value
        self.loops = loops
        self.nonnegative = nonnegative or value.type == ir.BOOL
        self.linear = form or Linear(frozenset({(ir.builder().atom(value), 1)}))
        self.span = span
        self.exact = exact  # Surely an int, or surely a bool; not NumPy's, an enum's, or either.
        if ir.builder().native:
            self.needs_constant()

    def knowing(self, **facts: Any) -> Scalar:
        twin = copy.copy(self)
        vars(twin).update(facts)
        return twin

    def as_int(self) -> Integer:
        return _add(self.knowing(exact=True), 0)

    def truth(self) -> Scalar:
        exact = self if self.exact else self.knowing(exact=True)
        return exact if is_boolean(self) else exact != 0

    def negation(self) -> Scalar:
        exact = self.knowing(exact=True)
        return exact ^ True if is_boolean(self) else exact == 0  # type: ignore[no-any-return]

    def needs_constant(self, *others: object) -> NoReturn:
        what = f"'{self.value.name}'" if self.value.name else "this value"
        raise NeedsUnrolling(
            loops_of(self, *others),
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

    def _unary(self, apply: Callable[[Scalar], Integer]) -> Integer:
        if is_boolean(self) and not self.exact:
            self.needs_constant()
        return _typed(apply(self), self)  # type: ignore[no-any-return]

    def __neg__(self) -> Integer:
        return self._unary(lambda x: _subtract(0, x))

    def __pos__(self) -> Integer:
        return self._unary(lambda x: _add(x, 0))

    def __invert__(self) -> Integer:
        return self._unary(lambda x: _subtract(-1, x))

    def __abs__(self) -> Integer:
        return +self if self.nonnegative else self._unary(lambda x: _emit("maxsi", x, -x, True))

    def __repr__(self) -> str:
        return self.value.name or "<a value computed in the kernel>"


Integer = Scalar | int
