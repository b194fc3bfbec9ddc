"""Argument checks whose errors name the function and the argument."""

from typing import TypeVar

from tilewright._errors import BadTypeError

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
