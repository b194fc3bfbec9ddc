"""The variables of one call of an interpreted function."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping
from typing import Any

from ttl._frontend import ir, placeholders


class _Unbound:
    def __repr__(self) -> str:
        return "nothing"


UNBOUND: Any = _Unbound()


class Deferred:
    """A variable's value across a loop or a branch. Only those that are read enter the IR."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make: Callable[[], Any] | None = make
        self._value: Any = UNBOUND

    def get(self) -> Any:
        if self._make is not None:
            self._value = self._make()
            self._make = None
        return self._value


def resolve(value: Any) -> Any:
    return value.get() if isinstance(value, Deferred) else value


class Scope:
    """`names` are the function's own. Other names are its parent's, then those of `outer`."""

    def __init__(
        self, file: str, names: set[str], parent: Scope | None, outer: Mapping[str, Any]
    ) -> None:
        self.file = file
        self.names = names
        self.parent = parent
        self.outer = outer
        self.variables: dict[str, Any] = {}
        self.region = ir.builder().region

    def owner_of(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope

    def lookup(self, name: str) -> Any:
        owner = self.owner_of(name)
        if owner is not None:
            value = resolve(owner.variables.get(name, UNBOUND))
            if value is UNBOUND:
                raise ir.error(f"'{name}' is used before it is assigned")
            return value
        value = self.outer.get(name, UNBOUND)
        if value is UNBOUND:
            value = vars(builtins).get(name, UNBOUND)
        if value is UNBOUND:
            raise ir.error(f"the name '{name}' is not defined")
        return placeholders.evaluated(value)
