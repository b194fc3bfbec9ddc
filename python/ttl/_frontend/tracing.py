"""Traces a kernel: again whenever a loop needs other treatment, and for each node if need be."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from tilewright._errors import BadValueError, Error, Location
from ttl._frontend import control, effects, ir, native, placeholders, source, syntax, tables
from ttl._frontend.control import Decisions, Retrace
from ttl._frontend.declarations import Declarations
from ttl._frontend.functions import Function
from ttl._frontend.interpreter import MOST_STEPS, Interpreter
from ttl._frontend.kernels import Placement
from ttl._frontend.reach import Reach
from ttl._frontend.scalars import NeedsUnrolling
from ttl._frontend.snapshots import snapshot_of
from ttl._frontend.tables import AXES, Node

MOST_STEPS_OF_ALL_NODES = 10 * MOST_STEPS

Case = tuple[int | None, ...]  # The coordinates that are constants.


def _free_axes(case: Case) -> frozenset[Hashable]:
    return frozenset(axis for axis, value in zip(AXES, case, strict=True) if value is None)


class _SplitsError(Exception):
    """The kernel needs these coordinates as constants."""

    def __init__(self, axes: frozenset[Hashable]) -> None:
        self.axes = axes


@dataclass
class _Tracer:
    function: FunctionType
    role: str
    declared: Declarations
    arguments: tuple[Any, ...]
    keywords: Mapping[str, Any]
    by_node: Mapping[Node, FunctionType] | None

    def __post_init__(self) -> None:
        code = self.function.__code__
        self.definition = source.find_definition(self.function)
        self.location = Location(code.co_filename, code.co_firstlineno)
        if self.definition:
            self.location = syntax.location_of(self.definition.node, self.definition.file)
        self.history = effects.History()
        self.latest: Interpreter | None = None
        self.done: list[tuple[Case, ir.Builder]] = []
        self.placements: list[Placement] = []  # One for each trace in `done`.

    def _run(self) -> None:
        function, definition = self.function, self.definition
        if self.by_node is not None:
            if (node := placeholders.constant_node()) not in self.by_node:
                return
            function = self.by_node[node]
            definition = source.find_definition(function)
        if definition:
            Function.adopt(function, definition)(*self.arguments, **self.keywords)
        else:
            native.run(function, *self.arguments, **self.keywords)

    def _attempt(self, case: Case, decisions: Decisions) -> ir.Builder:
        if self.latest:
            self.latest.effects.undo()
        if self.role == "unified":
            self.declared.restart(keeps=bool(self.done))
        builder = ir.Builder(self.role, self.location, self.declared, case)
        builder.placement = self.placement = Placement()
        interpreter = self.latest = Interpreter(builder, decisions, self.history)
        try:
            with ir.building(builder):
                self._run()
        except Error:
            builder.raise_interruption()
            raise
        except Exception as failure:
            builder.raise_interruption()
            raise control.as_diagnostic(failure, builder.location) from None
        finally:
            unfinished = [generator.abandon() for generator in interpreter.generators]
        builder.raise_interruption()
        for error in filter(None, unfinished):
            raise error
        for held in builder.acquired.values():
            for block in held:
                block.references.check()
        return builder

    def _settle(self, case: Case, decisions: Decisions) -> ir.Builder:
        """Unrolls until the trace succeeds."""
        free = _free_axes(case)
        while True:
            try:
                return self._attempt(case, decisions)
            except NeedsUnrolling as request:
                decisions.cause = request.otherwise if request.is_failure else decisions.cause
                if loops := request.loops - decisions.unrolled - set(AXES):
                    decisions.unrolled |= loops
                elif request.loops & free:
                    raise _SplitsError(request.loops & free) from None
                else:
                    raise request.otherwise from None
            except Retrace:
                pass
            except ir.TooLargeError as error:
                raise decisions.cause or error from None

    def trace(self, case: Case, decisions: Decisions) -> None:
        try:
            self.done.append((case, self._settle(case, decisions)))
        except _SplitsError as request:
            for narrower in self._cases_within(case, request.axes):
                # With constant coordinates, a loop that was unrolled may be able to stay a loop.
                self.trace(narrower, Decisions(cause=decisions.cause))
            return
        self.placements.append(self.placement)
        self.history = effects.History(items=self.history.items)
        if sum(builder.interpreter.steps for _, builder in self.done) > MOST_STEPS_OF_ALL_NODES:
            raise BadValueError.at(
                self.location,
                f"tracing the kernel for each node takes more than {MOST_STEPS_OF_ALL_NODES} steps",
            )

    def _cases_within(self, case: Case, axes: frozenset[Hashable]) -> Iterator[Case]:
        sizes = *self.declared.grid, self.declared.devices
        choices = [
            range(size) if axis in axes else [value]
            for axis, size, value in zip(AXES, sizes, case, strict=True)
        ]
        return itertools.product(*choices)

    def _places_of(self, cases: list[Case]) -> set[Any]:
        return {
            (device, x, y)
            for case in cases
            for x, y, device in self._cases_within(case, _free_axes(case))
        }

    def remove_leaked_stand_ins(self) -> None:
        """Restores the host's objects in which the kernel has left run-time values."""
        assert self.latest
        for target, before in self.latest.effects.changed_outside():
            old = set(map(id, before.members))
            if Reach(x for x in snapshot_of(target).members if id(x) not in old).stand_ins:
                before.restore()

    def joined(self) -> ir.Builder:
        """One kernel, with a branch for each group of nodes whose traces are alike."""
        groups: dict[Hashable, tuple[ir.Builder, list[Case]]] = {}
        for case, traced in self.done:
            whole = ir.Op("", None, regions=[traced.body])
            key = (ir.structure_of(whole), *ir.symbols_in(whole)) if len(self.done) > 1 else None
            groups.setdefault(key, (traced, []))[1].append(case)
        if len(groups) == 1:
            return self.done[0][1]
        builder = ir.Builder(self.role, self.location, self.declared, (None, None, None))
        with ir.building(builder):
            for traced, cases in groups.values():
                control.when(
                    tables.among_places("is_case", self._places_of(cases)),
                    lambda: builder.take(traced),
                    frozenset(),
                )
        return builder


def trace(
    function: FunctionType,
    role: str,
    declared: Declarations,
    arguments: tuple[Any, ...] = (),
    keywords: Mapping[str, Any] | None = None,
    by_node: Mapping[Node, FunctionType] | None = None,
) -> ir.Builder:
    """With `by_node`, each node has the kernel that it gives, if any, in place of `function`."""
    tracer = _Tracer(function, role, declared, arguments, keywords or {}, by_node)
    if tracer.definition is None:
        declared.unread.append(function.__name__)
    try:
        tracer.trace((None, None, None), Decisions())
        tracer.remove_leaked_stand_ins()
        if role == "unified":
            declared.roles = Placement.settle(tracer.placements)
        return tracer.joined()
    except Error as failure:
        if tracer.latest:
            with contextlib.suppress(Error):
                tracer.latest.effects.undo()
        raise failure.with_traceback(None) from None
    except BaseException:
        if tracer.latest and role == "unified":  # The body may yet be run as plain Python.
            tracer.latest.effects.undo()
        raise
