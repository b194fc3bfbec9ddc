"""Tells when a compiled program still stands for its operation.

If all that an operation's code can reach is plain data and functions that only compute, a summary
of that is the answer. Otherwise the operation is traced again, and the IR itself is compared.
"""

from __future__ import annotations

import builtins
import enum
import functools
import math
from collections.abc import Hashable
from types import CodeType, FunctionType, ModuleType
from typing import Any

from tilewright import ttnn
from ttl._frontend import bytecode, provenance
from ttl._frontend.barriers import Barrier
from ttl._frontend.contracts import DispatchCondition
from ttl._frontend.kernels import Kernel
from ttl._frontend.scope import closure_of

_MOST_VALUES = 2048  # Beyond this, tracing again costs about as much.
_COMPUTING_MODULES = {"ttl", "math", "functools", "itertools"}
_COMPUTING_BUILTINS = {
    *("abs", "all", "any", "bin", "bool", "dict", "divmod", "enumerate", "filter", "float"),
    *("format", "hex", "int", "isinstance", "iter", "len", "list", "map", "max", "min", "next"),
    *("pow", "print", "range", "repr", "reversed", "round", "set", "slice", "sorted", "str", "sum"),
    *("tuple", "type", "zip"),
}


class Fixed(tuple[Hashable, ...]):
    """Values that never change, and so are their own summary."""


_PLAIN = {type(None), int, bool, str, bytes, range, Fixed}


class _OpaqueError(Exception):
    pass


@functools.lru_cache(maxsize=1024)
def _attributes_used(code: CodeType) -> tuple[str, ...] | None:
    """The attributes that the code reads; None if it imports, sets globals or uses dunders."""
    names = bytecode.names_used(code, "LOAD_ATTR", "LOAD_METHOD")
    escapes = bytecode.names_used(code, "IMPORT_NAME", "STORE_GLOBAL", "DELETE_GLOBAL")
    return None if escapes or any(name.startswith("__") for name in names) else names


def _is_constant_of_ttnn(value: object) -> bool:
    return isinstance(value, enum.Enum) and provenance.is_own(value)


class _Summary:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[int, object]] = {}
        self._count = 0
        self._attributes: set[str] = set()
        self._has_ttnn = False
        self._language: list[ModuleType] = [math]  # And those of ttl that the code can reach.

    def of(self, value: Any) -> Hashable:
        self._count += 1
        if self._count > _MOST_VALUES:
            raise _OpaqueError
        if type(value) in _PLAIN or _is_constant_of_ttnn(value):
            return type(value).__name__, value
        if isinstance(value, Kernel | DispatchCondition | Barrier):  # They never change.
            return value
        if type(value) is float:
            return value.hex()
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value
        if type(value) in (tuple, list):
            return type(value).__name__, *map(self.of, value)
        if type(value) is dict:
            return "dict", *map(self.of, value), *map(self.of, value.values())
        if provenance.is_users(value):
            return self._function(value)
        if value is ttnn:
            self._has_ttnn = True
            return value
        home = value.__name__ if isinstance(value, ModuleType) else provenance.package_of(value)
        is_code = isinstance(value, ModuleType | type | FunctionType | type(len))
        if isinstance(value, ModuleType) and home in ("ttl", "ttl.math"):
            self._language += [value, vars(value).get("math", value)]
        if is_code and home.partition(".")[0] in _COMPUTING_MODULES:
            if not isinstance(value, FunctionType) or "_is_kernel_program" not in vars(value):
                return value  # type: ignore[no-any-return]
        raise _OpaqueError

    def _function(self, function: FunctionType) -> Hashable:
        attributes = _attributes_used(function.__code__)
        if attributes is None or vars(function):
            raise _OpaqueError
        self._attributes.update(attributes)
        values = []
        for name in bytecode.globals_used(function.__code__):
            builtin = None if name in function.__globals__ else getattr(builtins, name, None)
            is_exception = isinstance(builtin, type) and issubclass(builtin, BaseException)
            if builtin is not None and name not in _COMPUTING_BUILTINS and not is_exception:
                raise _OpaqueError
            values.append(function.__globals__.get(name))
        values += [*closure_of(function).values(), function.__defaults__, function.__kwdefaults__]
        return function.__code__, function.__code__.co_filename, *map(self.of, values)

    def asks_ttnn(self) -> bool:
        """Whether the code may call ttnn or read its configuration. Only the names of attributes
        are known, so those that the language has too, such as `copy`, do not count."""
        return self._has_ttnn and any(
            (callable(vars(ttnn).get(name)) or name == "CONFIG")
            and not any(name in vars(module) for module in self._language)
            for name in self._attributes
        )


def summary_of(value: object) -> Hashable | None:
    """A key for all that `value` reaches; None if some of that could change undetected."""
    summary = _Summary()
    try:
        result = summary.of(value)
    except (_OpaqueError, RecursionError):
        return None
    return None if summary.asks_ttnn() else result
