"""Python's classes for the configs and enums that C++ registers."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any, ClassVar

from tilewright import _runtime
from tilewright._errors import BadTypeError, MissingNameError
from tilewright.ttnn._configs import MathFidelity
from tilewright.ttnn._cores import CoreGrid
from tilewright.ttnn._device import CoreCoord
from tilewright.ttnn._memory import ShardOrientation, TensorMemoryLayout

# By their first names in `ttnn`.
classes: dict[str, Any] = {
    f"ttnn.{each.__name__}": each
    for each in (CoreCoord, MathFidelity, ShardOrientation, TensorMemoryLayout)
}


class Config:
    """A struct of C++. Each member is checked when it is set."""

    _info: ClassVar[_runtime.TypeInfo]
    _types: ClassVar[dict[str, str]]
    _lower: ClassVar[Callable[[str, Any], object]]
    _wrap: ClassVar[Callable[[Any], Any]]

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        title, names = self._info.names[0], list(self._types)
        if len(arguments) > len(names):
            raise BadTypeError.here(f"{title} takes {len(names)} arguments, not {len(arguments)}")
        given = dict(zip(names, arguments, strict=False))
        if twice := given.keys() & keywords.keys():
            raise BadTypeError.here(f"{title}: '{min(twice)}' is given twice")
        given |= keywords
        for name in given:
            if name not in names:
                raise BadTypeError.here(f"{title}: Tilewright's version has no argument '{name}'")
        defaults = self._info.defaults
        for name in names:
            if name in given:
                setattr(self, name, given[name])
            elif name in defaults:
                vars(self)[name] = type(self)._wrap(defaults[name])
            else:
                raise BadTypeError.here(f"{title}: '{name}' is missing")

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._types:
            self.__getattr__(name)
        self._info.check(list(self._types).index(name), type(self)._lower(name, value))
        if self._types[name].startswith("ttnn.CoreCoord") and value is not None:
            value = CoreCoord(*((value.x, value.y) if isinstance(value, CoreGrid) else value))
        vars(self)[name] = value

    def __getattr__(self, name: str) -> Any:
        raise MissingNameError.here(f"Tilewright's {self._info.names[0]} does not have '{name}'")

    def _members(self) -> list[Any]:
        return [vars(self)[name] for name in self._types]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        members = ", ".join(f"{name}={vars(self)[name]!r}" for name in self._types)
        return f"{type(self).__name__}({members})"


def class_of(
    info: _runtime.TypeInfo, lower: Callable[[str, Any], object], wrap: Callable[[Any], Any]
) -> Any:
    """`lower` and `wrap` take a member's value to C++ and back."""
    name = info.names[0].rpartition(".")[2]
    new_enum: Any = enum.Enum
    if info.enumerators:
        made = new_enum(name, info.enumerators, module="tilewright.ttnn")
    else:
        types = dict(info.members)
        listed = "".join(f"\n    {member}: {kind}" for member, kind in types.items())
        members = {"_info": info, "_types": types, "_lower": lower, "_wrap": wrap}
        about = {"__doc__": f"{info.doc}\n{listed}", "__module__": "tilewright.ttnn"}
        made = type(name, (Config,), members | about)
    classes[info.names[0]] = made
    return made


def instance_of(name: str, members: list[Any]) -> Any:
    kind = classes[name]
    return kind[members[0]] if issubclass(kind, enum.Enum) else kind(*members)
