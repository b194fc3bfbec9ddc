"""Finds every object that native code could reach from its arguments."""

from __future__ import annotations

import gc
import os
import types
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ttl._frontend import bytecode, provenance, snapshots
from ttl._frontend.scope import UNBOUND
from ttl._frontend.stand_ins import is_stand_in

_IMMUTABLE = (tuple, frozenset, slice, types.MethodType)
_COMPILED_FUNCTIONS = (
    types.BuiltinFunctionType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
    types.MethodWrapperType,
    type(np.sum),
)


class Reach:
    def __init__(self, values: Iterable[Any]) -> None:
        self.stand_ins: list[Any] = []
        self.mutable: list[Any] = []
        self.iterators: list[Any] = []  # Native ones, whose state no snapshot holds.
        self.runs_users_code = False
        self.has_hidden_state = False  # As a file, a clock or a logger has.
        self.calls_back = False  # Into the interpreter.
        self.seen: dict[int, Any] = {}
        self._classes: list[type] = []

        self._follow(list(values))
        while self.runs_users_code and self._classes:  # That code may call any method.
            kind = self._classes.pop()
            self.mutable.append(kind)
            self._follow([*vars(kind).values(), *kind.__bases__])

    @property
    def is_opaque(self) -> bool:
        """Whether the code may do more than change the objects in `mutable`."""
        return self.runs_users_code or self.has_hidden_state or bool(self.iterators)

    def _follow(self, pending: list[Any]) -> None:
        while pending:
            value = pending.pop()
            if not (provenance.is_atom(value) or id(value) in self.seen or value is UNBOUND):
                self.seen[id(value)] = value
                pending += self._visit(value)

    def _visit(self, value: Any) -> Iterable[Any]:
        """Classifies one object, and returns those that it refers to."""
        if is_stand_in(value):
            self.stand_ins.append(value)
            return ()
        if provenance.is_own(value) and not isinstance(value, tuple):
            self.calls_back |= callable(value) or isinstance(value, Iterator)
            return ()
        if isinstance(value, type):
            self._note_class(value, constructed=True)
            return ()
        if isinstance(value, ModuleType):
            if not provenance.is_users_module(value):
                return ()
            self.mutable.append(value)
            return [x for name, x in vars(value).items() if not name.startswith("__")]
        if isinstance(value, FunctionType):
            return self._visit_function(value)
        if isinstance(value, _COMPILED_FUNCTIONS) or "cython_function" in type(value).__name__:
            self.has_hidden_state |= not provenance.is_stateless(value)
            return [getattr(value, "__self__", None)]
        if value is os.environ:
            return ()
        return self._visit_instance(value)

    def _visit_function(self, function: FunctionType) -> Iterable[Any]:
        if not provenance.is_users(function):
            self.has_hidden_state |= not provenance.is_stateless(function)
            return [getattr(function, "__wrapped__", None)]
        self.runs_users_code = True
        self.mutable += [function, function.__globals__]
        named = map(function.__globals__.get, bytecode.globals_used(function.__code__))
        defaults = function.__defaults__, function.__kwdefaults__
        return [*named, *defaults, *(function.__closure__ or ()), *vars(function).values()]

    def _note_class(self, kind: type, constructed: bool) -> bool:
        """Records what the class's methods may do. Returns whether its library bases are known."""
        libraries = [x for x in kind.__mro__ if not provenance.is_users_class(x)]
        known = all(provenance.is_stateless(x) or provenance.is_own(x) for x in libraries)
        self.has_hidden_state |= not known
        if len(libraries) != len(kind.__mro__):
            self.runs_users_code |= provenance.has_hooks(kind, constructed)
            self.runs_users_code |= provenance.has_hooks(type(kind))
            if kind not in self._classes and not any(x is kind for x in self.mutable):
                self._classes.append(kind)
        return known

    def _visit_instance(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        known = self._note_class(kind, constructed=False)
        if isinstance(value, Iterator) and not provenance.is_users_class(kind) and known:
            self.iterators.append(value)
        elif kind not in _IMMUTABLE:
            self.mutable.append(snapshots.owner_of_state(value))
        if isinstance(value, np.ndarray):
            return value.flat if value.dtype == object else ()
        if not (known or callable(value) or provenance.is_users_class(kind)):
            return ()
        attributes = getattr(value, "__dict__", None) if kind.__dictoffset__ else None
        inner = [x for x in gc.get_referents(value) if x is not kind and x is not attributes]
        return [*inner, *(attributes or {}).values()]
