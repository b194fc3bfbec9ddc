"""Records whose fields are checked and copied when they are set, as a C++ binding's are.

A converter takes the name to use in its errors and a value, and returns what is stored.
"""

from __future__ import annotations

import array
import dataclasses
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

from typing_extensions import Self, dataclass_transform

from tilewright._errors import BadTypeError, BadValueError, MissingNameError, user_location

Converter = Callable[[str, Any], Any]


def wrong_type(name: str, expected: str, value: object) -> BadTypeError:
    return BadTypeError.here(f"{name} must be {expected}, not {type(value).__name__}")


def word(name: str, value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(name, "an integer", value) from None
    if not 0 <= number < 1 << 32:
        raise BadValueError.here(
            f"{name} must be from 0 to 2**32 - 1, not {number}",
            "pass a negative number as 'value & 0xFFFFFFFF'" if number < 0 else "",
        )
    return number


def items(name: str, value: object) -> list[Any]:
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping):
        raise wrong_type(name, "a list", value)
    return list(value)


def list_of(convert: Converter) -> Converter:
    return lambda name, value: [
        convert(f"{name}[{index}]", each) for index, each in enumerate(items(name, value))
    ]


def words(name: str, value: object) -> list[int]:
    listed = items(name, value)
    try:
        return array.array("I", listed).tolist()
    except (TypeError, OverflowError):
        return [word(f"{name}[{index}]", each) for index, each in enumerate(listed)]


def pair_of(first: Converter, second: Converter) -> Converter:
    def convert(name: str, value: object) -> tuple[Any, Any]:
        if not isinstance(value, tuple | list) or len(value) != 2:
            raise BadTypeError.here(f"{name} must be a pair, not {value!r}")
        return first(f"{name}[0]", value[0]), second(f"{name}[1]", value[1])

    return convert


def one_of(*kinds: type) -> Converter:
    def convert(name: str, value: object) -> object:
        if not isinstance(value, kinds):
            prefix = "" if kinds[0].__module__ == "builtins" else "ttnn."
            raise wrong_type(name, "a " + " or ".join(prefix + k.__name__ for k in kinds), value)
        return value._copy() if isinstance(value, Record) else value

    return convert


def field(convert: Converter, default: object = None, *, init: bool = True) -> Any:
    """A field whose default is None may also be set to None."""
    return dataclasses.field(default=default, init=init, metadata={"convert": convert})


@dataclass_transform()
class Record:
    """It remembers the line that made it, for the errors that only a launch can find."""

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    def __init_subclass__(cls) -> None:
        # The generated constructor belongs to no file, and would pass for a line of the user's.
        constructor = vars(dataclasses.dataclass(cls))["__init__"]
        constructor.__code__ = constructor.__code__.replace(co_filename=__file__)

    def __post_init__(self) -> None:
        self._location = user_location()

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            title = f"ttnn.{type(self).__name__}"
            declared = self.__dataclass_fields__.get(name)
            if declared is None:
                raise MissingNameError.here(f"Tilewright's {title} does not have '{name}'")
            if value is not None or declared.default is not None:
                value = declared.metadata["convert"](f"{title}.{name}", value)
        object.__setattr__(self, name, value)

    def _copy(self) -> Self:
        """Also checks what has been put into its lists since they were set."""
        other = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(other, name, value)
        return other

    def _error(self, message: str, hint: str = "") -> BadValueError:
        return BadValueError.at(self._location, f"ttnn.{type(self).__name__}: {message}", hint)

    def _require(self, *names: str) -> None:
        for name in names:
            if getattr(self, name) is None:
                raise self._error(f"'{name}' is missing")
