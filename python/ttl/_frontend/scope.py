"""The variables of one call of an interpreted function."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from types import CellType, FunctionType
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


def contents_of(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND


def cells_of(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def closure_of(function: FunctionType) -> dict[str, Any]:
    return {name: contents_of(cell) for name, cell in cells_of(function).items()}


@dataclass
class Place:
    """The target of an assignment: a variable, an attribute or an item."""

    get: Callable[[], Any]
    set: Callable[[Any], None]
    delete: Callable[[], None]


@dataclass
class Outer:
    """The file, closure and globals of the outermost function that is interpreted."""

    file: str = ""
    cells: dict[str, CellType] = field(default_factory=dict)
    globals: dict[str, Any] = field(default_factory=dict)


class Scope:
    """`names` are the function's own. Other names are its parent's, then those of `outer`."""

    def __init__(
        self,
        names: set[str],
        parent: Scope | None,
        outer: Outer,
        global_names: Collection[str] = (),
    ) -> None:
        self.names = names
        self.parent = parent
        self.outer = outer
        self.global_names = global_names
        self.variables: dict[str, Any] = {}
        self.region = ir.builder().region
        self.first_argument: Any = parent.first_argument if parent else None  # For super().

    def owner_of(self, name: str) -> Scope | CellType | dict[str, Any]:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.global_names:
                return self.outer.globals
            if name in scope.names:
                return scope
            scope = scope.parent
        return self.outer.cells.get(name, self.outer.globals)

    def lookup(self, name: str) -> Any:
        owner = self.owner_of(name)
        if isinstance(owner, Scope):
            value = resolve(owner.variables.get(name, UNBOUND))
            if value is UNBOUND:
                raise UnboundLocalError(f"'{name}' is used before it is assigned")
        elif isinstance(owner, CellType):
            value = contents_of(owner)
        else:
            value = owner.get(name, vars(builtins).get(name, UNBOUND))
        if value is UNBOUND:
            raise NameError(f"the name '{name}' is not defined")
        return placeholders.evaluated(value)
