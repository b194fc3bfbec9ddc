"""Runs a body that defines kernels: once if that serves all nodes, and otherwise once for each.

At first `ttl.node()` gives placeholders, whose arithmetic the kernels do. If the body needs more
of them, as `min` and `if` do, it runs again for each node with that node's coordinates. The runs
share what they declare, and their kernels are merged.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from tilewright._errors import BadValueError, Error, Location
from ttl._frontend import bytecode, ir, placeholders, tracing
from ttl._frontend.declarations import Declarations
from ttl._frontend.merging import Merger, UnlikeError
from ttl._frontend.placeholders import Run
from ttl._frontend.reach import Reach
from ttl._frontend.snapshots import snapshot_of
from ttl._frontend.tables import Node


@dataclass
class Kernel:
    function: FunctionType
    kind: str
    role: str
    #: If the body has run for each node: the function of each that has this kernel.
    by_node: Mapping[Node, FunctionType] | None = None
    is_for_all: bool = True  # Whether `function` can stand for all of those.

    def traced(self, declared: Declarations) -> ir.Builder:
        if self.is_for_all:
            try:
                return tracing.trace(self.function, self.kind, declared)
            except Error:  # With a node's own constants it either works, or fails more plainly.
                if self.by_node is None:
                    raise
        return tracing.trace(self.function, self.kind, declared, by_node=self.by_node)


def _run(body: Callable[[], object], run: Run) -> None:
    token = placeholders.current_run.set(run)
    try:
        body()
    finally:
        placeholders.current_run.reset(token)


def _state_read_by(functions: Sequence[FunctionType]) -> Callable[[], dict[Any, list[Any]]]:
    """Returns what takes the present contents of all that the functions can reach."""
    reach = Reach(functions)
    users = [x for x in reach.mutable if isinstance(x, FunctionType)]
    objects = [x for x in reach.mutable if all(x is not user.__globals__ for user in users)]

    def state() -> dict[Any, list[Any]]:
        found: dict[Any, list[Any]] = {
            (f"the global '{name}'", id(user.__globals__)): [user.__globals__.get(name)]
            for user in users
            for name in bytecode.globals_used(user.__code__)
        }
        for each in objects:
            taken = snapshot_of(each)
            what = type(each).__name__.replace("cell", "variable")
            found[f"a {what} from outside", id(each)] = [*taken.members, *taken.data]
        return found

    return state


def _run_for_each_node(
    body: Callable[[], object], declared: Declarations, location: Location
) -> dict[Node, list[tuple[FunctionType, str, str]]]:
    kernels: dict[Node, list[tuple[FunctionType, str, str]]] = {}
    watched: list[tuple[Callable[[], dict[Any, list[Any]]], dict[Any, list[Any]]]] = []
    seen: set[object] = set()
    for node in [(x, y) for x in range(declared.grid[0]) for y in range(declared.grid[1])]:
        declared.restart(keeps=bool(kernels))
        try:
            _run(body, Run(declared, node))
        except Error as failure:
            failure._append_note(f"the operation's body is running for node {node}")
            raise
        for state, before in watched:
            for key, now in state().items():
                if Merger([(0, 0), node]).merged([before[key], now]) is not before[key]:
                    raise BadValueError.at(
                        location,
                        f"the operation's body runs for each node, and leaves different values in "
                        f"{key[0]}, which a kernel reads",
                        "keep what depends on ttl.node() in variables of the body",
                    )
        kernels[node] = declared.kernels[:]
        if new := [function for function, _, _ in kernels[node] if function.__code__ not in seen]:
            seen.update(function.__code__ for function in new)
            state = _state_read_by(new)
            watched.append((state, state()))
    return kernels


def kernels_of(body: Callable[[], object], declared: Declarations, where: Location) -> list[Kernel]:
    run = Run(declared)
    try:
        _run(body, run)
    except Exception:  # If the placeholders are not to blame, it will be raised again.
        if not run.asks_for_node:
            raise
        run.needs_node = True
    if not run.needs_node:
        return [Kernel(*kernel) for kernel in declared.kernels]

    roles: dict[tuple[str, str], dict[Node, FunctionType]] = {}
    runs = _run_for_each_node(body, declared, where)
    for node, defined in runs.items():
        for function, kind, role in defined:
            roles.setdefault((kind, role), {})[node] = function
    declared.kernels = [(next(iter(each.values())), *key) for key, each in roles.items()]
    merger = Merger(list(runs))
    kernels = [Kernel(*kernel, roles[kernel[1:]], False) for kernel in declared.kernels]
    for kernel, functions in zip(kernels, roles.values(), strict=True):
        if len(functions) == len(runs):
            with contextlib.suppress(UnlikeError):
                kernel.function, kernel.is_for_all = merger.function([*functions.values()]), True
    return kernels
