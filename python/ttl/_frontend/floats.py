"""A float that a data-movement kernel has read. The cores have no float unit, so it is its bits."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tilewright._errors import BadTypeError
from ttl._frontend import ir, scalars
from ttl._frontend.scalars import Integer

_MAGNITUDE = 0x7FFFFFFF
_INFINITY = 0x7F800000


def bits_of(value: Any) -> Integer:
    """The value's float32 bit pattern, as a signed integer."""
    if isinstance(value, Element):
        return value.bits
    if not isinstance(value, numbers.Real):
        raise ir.error("a float element must be a constant or an earlier read", "", BadTypeError)
    with np.errstate(over="ignore"):
        return int(np.float32(float(value)).view(np.int32))


def as_argument(value: Any) -> ir.Value:
    """The value as a `float` argument of a C++ call."""
    return ir.builder().value("ttl.as_float", ir.ARGUMENT, [scalars.int_value(bits_of(value))])


def is_nan(bits: Integer) -> Any:
    return (bits & _MAGNITUDE) > _INFINITY


def _comparison(compare: Callable[[Any, Any], Any]) -> Any:
    def rank(bits: Integer) -> Integer:
        return scalars.select(bits < 0, -(bits & _MAGNITUDE), bits)

    def method(self: Element, other: Any) -> Any:
        a, b = self.bits, bits_of(other)
        unordered = is_nan(a) | is_nan(b)
        result = compare(rank(a), rank(b))
        return result | unordered if compare is operator.ne else result & (unordered ^ True)

    return method


class Element:
    description = "an element of a block"
    __array_ufunc__ = None

    def __init__(self, bits: Integer) -> None:
        self.bits = bits

    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        raise ir.error("an element has no truth value", "compare it with a number", BadTypeError)

    def truncated(self) -> Integer:
        scalars.check(
            (self > -1.0) & (self < 2.0**31),
            1,
            1,
            "an index that was read is negative, too large or NaN",
        )
        exponent = (self.bits >> 23 & 0xFF) - 127
        significand = (self.bits & 0x7FFFFF | 0x800000) << 7  # 1.0 is bit 30.
        result: Integer = significand >> scalars.maximum(30 - exponent, 0)
        return result
