"""What the lower layers may ask of the higher ones.

Blocks, buffers and operators find the trace in progress through `ir.builder()`, and sometimes need
the interpreter or the operation's declarations, which are built on top of them. They see those only
through these protocols. `Any` stands for a class of a higher layer, which a comment then names.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

from tilewright._errors import Location

T = TypeVar("T")


class Effects(Protocol):
    """Implemented by `effects.Effects`."""

    def created(self, value: T) -> T: ...
    def before_change(self, target: Any, what: str = "") -> None: ...
    def after_change(self, changed: list[tuple[Any, Any]]) -> None: ...  # With a Snapshot each.
    def once(self, call: Callable[[], tuple[Any, bool]]) -> Any: ...
    def next_of(self, iterator: Iterator[Any], advance: Callable[[], Any]) -> Any: ...
    def note_irreversible(self) -> None: ...


class Decisions(Protocol):
    """Implemented by `control.Decisions`."""

    unrolled: set[Hashable]


class Interpreter(Protocol):
    """Implemented by `interpreter.Interpreter`."""

    calls: list[Location]
    generators: list[Any]  # Of Generator.
    merged: dict[int, tuple[object, Any]]  # A tuple and a Scalar.
    steps: int

    @property
    def effects(self) -> Effects: ...
    @property
    def decisions(self) -> Decisions: ...
    def step(self) -> None: ...
    def key_of_call(self) -> Hashable: ...
    def run(self, scope: Any, body: list[ast.stmt] | ast.expr) -> Any: ...  # In a Scope.
    def call(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any: ...
    def invoke(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any: ...
    def called_back(self, work: Callable[[], Any]) -> Any: ...


class Placement(Protocol):
    """Implemented by `kernels.Placement`."""

    used: set[str]

    def identify(self) -> Hashable: ...
    def expanding(self) -> AbstractContextManager[None]: ...
    def select(self, op: Any, chosen: list[Any]) -> None: ...  # An Op and its Selectors.


class PipeTable(Protocol):
    """Implemented by `routes.PipeTable`."""

    def route(self, key: Hashable, pipe: Any) -> Any: ...  # From a Pipe to its route.


class Declarations(Protocol):
    """Implemented by `declarations.Declarations`."""

    grid: tuple[int, int]
    searches_files: bool
    claims: dict[str, Any]  # Of FabricManagerClaim, by name.

    @property
    def pipes(self) -> PipeTable: ...
    @property
    def mesh_nets(self) -> Any: ...  # A MeshNetTable.
    @property
    def devices(self) -> int: ...
    def use_domain(self, domain: Any) -> None: ...  # A DeviceDomain.
    @property
    def symbols(self) -> Collection[object]: ...
    def first_made(self, what: Hashable, make: Callable[[], T]) -> T: ...
