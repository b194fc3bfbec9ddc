"""The objects that stand for values which are known only when the kernel runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from tilewright._errors import BadTypeError
from ttl._frontend import ir, scalars
from ttl._frontend.floats import Element
from ttl._frontend.placeholders import COORDINATES, PerNode
from ttl._frontend.scalars import Integer, Loops, NeedsUnrolling, Scalar


@dataclass
class RuntimeRange:
    """A `range` whose bounds are not all constants."""

    start: Integer
    stop: Integer
    step: Integer

    def __iter__(self) -> Iterator[int]:
        need_constants([self])

    def __reversed__(self) -> Any:
        last = (
            self.start
            + (self.stop - self.start - (1 if self.step > 0 else -1)) // self.step * self.step
        )
        return RuntimeRange(last, self.start - self.step, -self.step)


def is_stand_in(value: object) -> bool:
    return type(value) in (Scalar, Element, RuntimeRange, PerNode)


def _parts_of(value: Any) -> list[Any]:
    if type(value) is RuntimeRange:
        return [value.start, value.stop, value.step]
    return [value.bits if type(value) is Element else value]


def need_constants(stand_ins: Iterable[Any], purpose: str = "") -> NoReturn:
    """`purpose` completes "a constant is needed ..."."""
    parts = [part for value in stand_ins for part in _parts_of(value) if type(part) is not int]
    loops: Loops = scalars.loops_of(*parts)
    if any(type(part) is PerNode for part in parts):
        loops |= COORDINATES
    name = next((x.value.name for x in parts if type(x) is Scalar and x.value.name), "")
    raise NeedsUnrolling(
        loops,
        ir.error(
            f"a constant is needed {purpose or 'here'}, but {repr(name) if name else 'this value'} "
            "is known only when the kernel runs",
            "such a value can be used in integer arithmetic, conditions, range() and slices",
            BadTypeError,
        ),
    )
