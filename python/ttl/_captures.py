"""The outside values that an operation reads, so that a program is rebuilt when one changes."""

from __future__ import annotations

import dis
import enum
import functools
from collections.abc import Hashable
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ttl._frontend import source
from ttl._frontend.interpreter import closure_of

#: Containers larger than this are data rather than parameters, and count by identity.
_MOST_ITEMS = 4096


@functools.lru_cache(maxsize=1024)
def _names_read(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals, and the attributes, that this code and the functions inside it read."""
    instructions = list(dis.get_instructions(code))
    names = {x.argval for x in instructions if x.opname == "LOAD_GLOBAL"}
    attributes = {x.argval for x in instructions if x.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner_names, inner_attributes = _names_read(constant)
            names |= inner_names
            attributes |= inner_attributes
    return frozenset(names), frozenset(attributes)


class _Identity:
    """Equal only for the same object, which it keeps alive so that its id is not used again."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __hash__(self) -> int:
        return id(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self._value is other._value


class Fingerprints:
    """Hashable summaries that differ whenever the values would compile differently."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[int, object]] = {}
        self._attributes: frozenset[str] = frozenset()

    def of(self, value: Any) -> Hashable:
        if value is None or isinstance(value, int | str | bytes | range | enum.Enum):
            return type(value).__name__, value
        if isinstance(value, float):
            return value.hex()
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value
        if isinstance(value, tuple | list | set | frozenset) and len(value) <= _MOST_ITEMS:
            return type(value), *map(self.of, value)
        if isinstance(value, dict) and len(value) <= _MOST_ITEMS:
            return dict, *map(self.of, value), *map(self.of, value.values())
        if isinstance(value, FunctionType):
            return _Identity(value) if source.is_library(value) else self._function(value)
        if hasattr(value, "tobytes") and getattr(value, "size", _MOST_ITEMS + 1) <= _MOST_ITEMS:
            return str(value.dtype), value.shape, value.tobytes()
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] in source.LIBRARIES:
            return _Identity(value)
        members = getattr(value, "__dict__", {})
        read = sorted(self._attributes.intersection(members))
        return _Identity(value), *(self.of(members[name]) for name in read)

    def _function(self, function: FunctionType) -> Hashable:
        names, attributes = _names_read(function.__code__)
        self._attributes |= attributes
        values = [function.__globals__.get(name) for name in names]
        values += [*closure_of(function).values(), *(function.__defaults__ or ())]
        return function.__code__, *map(self.of, values)
