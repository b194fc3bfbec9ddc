"""Tells when a compiled program still stands for its operation.

If all the outside values that an operation's code can reach are plain data, a summary of them is
the answer. Otherwise the operation is traced again, and the IR itself is compared.
"""

from __future__ import annotations

import dis
import enum
import functools
from collections.abc import Hashable
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

from tilewright._errors import is_own_file
from ttl._frontend import ir
from ttl._frontend.contracts import DispatchCondition
from ttl._frontend.interpreter import closure_of
from ttl._frontend.kernels import Kernel

_MOST_VALUES = 2048  # Beyond this, tracing again costs about as much.
_STATELESS = ("ttl", "tilewright", "math", "operator", "functools", "itertools", "builtins")


class Fixed(tuple[Hashable, ...]):
    """Values that never change, and so are their own summary."""


_PLAIN = {type(None), int, bool, str, bytes, range, Fixed}


class _OpaqueError(Exception):
    pass


@functools.lru_cache(maxsize=1024)
def _globals_read(code: CodeType) -> tuple[str, ...] | None:
    """By this code and the functions inside it. None if it can reach others, as by importing."""
    instructions = list(dis.get_instructions(code))
    names = {x.argval for x in instructions if x.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    if names & {"open", "globals", "eval", "input"} or any(
        x.opname == "IMPORT_NAME" for x in instructions
    ):
        return None
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner = _globals_read(constant)
            if inner is None:
                return None
            names.update(inner)
    return tuple(sorted(names))


class _Summary:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[int, object]] = {}
        self._count = 0

    def of(self, value: Any) -> Hashable:
        self._count += 1
        if self._count > _MOST_VALUES:
            raise _OpaqueError
        if type(value) in _PLAIN or isinstance(value, enum.Enum):
            return type(value).__name__, value
        if isinstance(value, Kernel | DispatchCondition | PurePath):  # They never change.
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
        if isinstance(value, FunctionType):
            return value if is_own_file(value.__code__.co_filename) else self._function(value)
        home = (
            value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        )
        if isinstance(value, ModuleType | type) and str(home).partition(".")[0] in _STATELESS:
            return value
        raise _OpaqueError

    def _function(self, function: FunctionType) -> Hashable:
        names = _globals_read(function.__code__)
        if names is None or vars(function):
            raise _OpaqueError
        values = [function.__globals__.get(name) for name in names]
        values += [*closure_of(function).values(), function.__defaults__, function.__kwdefaults__]
        return function.__code__, *map(self.of, values)


def summary_of(value: object) -> Hashable | None:
    """None if something that it reaches could change without showing."""
    try:
        return _Summary().of(value)
    except (_OpaqueError, RecursionError):
        return None


def structure_of(module: ir.Op) -> Hashable:
    """Equal for modules that compile alike."""
    numbers: dict[ir.Value, int] = {}

    def define(values: list[ir.Value]) -> Hashable:
        return tuple((numbers.setdefault(x, len(numbers)), x.type, x.name) for x in values)

    def visit(op: ir.Op) -> Hashable:
        regions = tuple(
            (define(region.arguments), *map(visit, region.ops)) for region in op.regions
        )
        operands = tuple(numbers[value] for value in op.operands)
        return op.name, op.location, operands, repr(op.attributes), regions, define(op.results)

    return visit(module)
