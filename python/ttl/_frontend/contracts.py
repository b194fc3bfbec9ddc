"""What a call of the user's C++ may declare about its result and its buffers. None emits code."""

from __future__ import annotations

import enum
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tilewright._errors import BadTypeError, BadValueError, Location
from tilewright._ir import Action
from ttl._frontend import ir
from ttl._frontend.blocks import describe, tiles_in
from ttl._frontend.buffers import DataflowBuffer

MOST_EFFECTS = 4096


class ScalarType(enum.Enum):
    """The type of an external function's result."""

    I32 = 32
    I64 = 64


@dataclass(frozen=True, eq=False)
class DispatchCondition:
    """Promises that the calls that share it agree, as to zero, in one launch on one node."""

    scalar_type: ScalarType

    def __post_init__(self) -> None:
        require_scalar_type(self.scalar_type, "the argument of ttl.DispatchCondition")


def require_scalar_type(value: object, what: str) -> ScalarType:
    if not isinstance(value, ScalarType):
        raise ir.error(
            f"{what} must be ttl.ScalarType.I32 or ttl.ScalarType.I64, not {value!r}",
            "",
            BadTypeError,
        )
    return value


def require_buffer(value: object, what: str) -> DataflowBuffer:
    if not isinstance(value, DataflowBuffer):
        raise ir.error(f"{what} takes a dataflow buffer, not {describe(value)}", "", BadTypeError)
    return value


def members(value: Any, what: str, kind: type = object) -> list[Any]:
    """The items of a list, a tuple or None, each checked to be a `kind`."""
    if not isinstance(value, list | tuple | None):
        raise ir.error(f"{what} must be a list, not {describe(value)}", "", BadTypeError)
    for member in value or ():
        if not isinstance(member, kind):
            raise ir.error(
                f"each of {what} must be a {kind.__name__}, not {describe(member)}",
                "",
                BadTypeError,
            )
    return list(value or ())


@dataclass(frozen=True)
class Step:
    buffer: DataflowBuffer
    action: Action
    tiles: int = 0
    location: Location | None = None

    def check(self) -> None:
        """Not before the call, since a repeat may leave the step out."""
        most = tiles_in(self.buffer._type.shape) * self.buffer.block_count
        if not 1 <= self.tiles <= most:
            raise BadValueError.at(
                self.location, f"tiles must be from 1 to {most}, and is {self.tiles}"
            )


def _integer(value: Any, what: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ir.error(f"{what} must be an integer, not {describe(value)}", "", BadTypeError)
    return operator.index(value)


def _within_limit(count: int) -> None:
    if count > MOST_EFFECTS:
        raise ir.error(f"a call can declare at most {MOST_EFFECTS} effects, and this makes {count}")


@dataclass(frozen=True)
class DFBEffect:
    """Steps of the buffer protocol that an external function always takes."""

    _steps: tuple[Step, ...]

    @staticmethod
    def _single(action: Action, dfb: Any, tiles: Any) -> DFBEffect:
        buffer = require_buffer(dfb, f"ttl.DFBEffect.{action.name.lower()}")
        return DFBEffect((Step(buffer, action, _integer(tiles, "tiles"), ir.here()),))

    @staticmethod
    def reserve(dfb: DataflowBuffer, *, tiles: int) -> DFBEffect:
        return DFBEffect._single(Action.RESERVE, dfb, tiles)

    @staticmethod
    def push(dfb: DataflowBuffer, *, tiles: int) -> DFBEffect:
        return DFBEffect._single(Action.PUSH, dfb, tiles)

    @staticmethod
    def wait(dfb: DataflowBuffer, *, tiles: int) -> DFBEffect:
        return DFBEffect._single(Action.WAIT, dfb, tiles)

    @staticmethod
    def pop(dfb: DataflowBuffer, *, tiles: int) -> DFBEffect:
        return DFBEffect._single(Action.POP, dfb, tiles)

    @staticmethod
    def repeat(count: int, effects: Iterable[DFBEffect]) -> DFBEffect:
        times = _integer(count, "the count of a repeat")
        if not 0 <= times <= ir.INT_MAX:
            raise ir.error(f"the count of a repeat must be from 0 to {ir.INT_MAX}, and is {times}")
        steps = steps_of(effects, "the effects of a repeat")
        _within_limit(times * len(steps))
        return DFBEffect(steps * times)


def steps_of(effects: Any, what: str) -> tuple[Step, ...]:
    listed = members(effects, what, DFBEffect)
    _within_limit(sum(len(effect._steps) for effect in listed))
    return tuple(step for effect in listed for step in effect._steps)


@dataclass(frozen=True)
class DFBAccess:
    """A use of a buffer that is no step of its protocol."""

    _step: Step

    @staticmethod
    def inspect(dfb: DataflowBuffer) -> DFBAccess:
        """The function only reads the buffer, and has finished when it returns."""
        return DFBAccess(Step(require_buffer(dfb, "ttl.DFBAccess.inspect"), Action.INSPECT))
