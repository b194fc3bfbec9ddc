"""Argument checks whose errors name the function and the argument."""

from typing import TypeVar

from tilewright._checks import report
from tilewright._errors import BadTypeError, BadValueError

T = TypeVar("T")


def require(function: str, argument: str, value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise BadTypeError.here(
            f"ttnn.{function}: '{argument}' must be a ttnn.{kind.__name__}, "
            f"not {type(value).__name__}"
        )
    return value


def optional(function: str, argument: str, value: object, kind: type[T]) -> T | None:
    return None if value is None else require(function, argument, value, kind)


def require_queue(function: str, queue: object) -> None:
    """A card has two command queues. Here a command ends before it returns, so both act alike."""
    if queue not in (None, 0, 1):
        raise BadValueError.here(f"ttnn.{function}: 'cq_id' must be 0 or 1, not {queue!r}")


def warn_of_form(name: str, reason: str, hint: str = "") -> None:
    report("card", f"{name}: on a card, ttnn has no such form of this call: {reason}", hint)
