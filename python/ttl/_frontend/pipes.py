"""Pipes between nodes.

A callback of `if_src` or `if_dst` is traced once for all pipes of its net: under a condition on the
node if no node has two of them, and otherwise in a loop over this node's. Only a callback that
needs its pipe to be a constant is traced for each. One that only cannot stand in a loop is traced
for a node's first pipe, for its second, and so on.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from tilewright._errors import BadTypeError
from ttl._frontend import ir, placeholders, scalars, tables
from ttl._frontend.blocks import describe
from ttl._frontend.control import repeat, when
from ttl._frontend.graphs import TransferGraph
from ttl._frontend.mesh_pipes import MeshNet, MeshPipeEnd, PipeMapping, mappings_of
from ttl._frontend.routes import Pipe, Route
from ttl._frontend.scalars import Integer, Scalar
from ttl._frontend.tables import Node


class PipeEnd:
    """What a callback gets: the `position`-th of some routes, which one being known at run time."""

    description = "a pipe"

    def __init__(
        self,
        routes: Sequence[Route],
        position: Integer,
        sends: bool,
        row: Integer = 0,
        rank: int | None = None,
    ) -> None:
        self._routes = routes
        self._position = position
        self._sends = sends
        self._row = row
        self._rank = rank  # Among the node's own, if that is known.

    def _column(self, name: str, values: Iterable[int]) -> Integer:
        return tables.lookup(name, list(values), self._position)

    def _far_end(self, given: list[Any], name: str) -> Any:
        if all(value == given[0] for value in given):
            return given[0]
        if all(scalars.is_integer(value) for value in given):
            return self._column(name, given)
        if all(isinstance(value, tuple) and len(value) == len(given[0]) for value in given):
            return tuple(self._far_end(list(axis), name) for axis in zip(*given, strict=True))
        if all(isinstance(value, slice) for value in given):
            return slice(*self._far_end([(value.start, value.stop) for value in given], name))
        return given[self._position]

    @property
    def src(self) -> Any:
        return self._far_end([route.pipe.src for route in self._routes], "sources")

    @property
    def dst(self) -> Any:
        return self._far_end([route.pipe.dst for route in self._routes], "destinations")

    @property
    def source_device_index(self) -> Integer:
        raise ir.error("only a pipe of a net with a graph has devices at its ends")

    destination_device_index = source_device_index

    def _require(self, sends: bool) -> PipeEnd:
        """A callback may use its pipe from the other end too, on a node that is at both."""
        return (
            self
            if sends == self._sends
            else _checked_end(self._routes[operator.index(self._position)], sends)
        )

    def _candidates(self) -> tuple[int, ...]:
        return tuple(row for route in self._routes for row in route.ids)

    def send(self, slot: ir.Value, *within: ir.Value, **attributes: ir.Attribute) -> None:
        end = self._require(sends=True)
        first = end._column("first_pipes", (route.ids.start for route in end._routes))
        count = end._column("pipe_parts", (len(route.ids) for route in end._routes))

        def part(offset: Integer) -> None:
            operands = [slot, scalars.int_value(first + offset), *within]
            ir.builder().transfer("ttl.send", operands, candidates=end._candidates(), **attributes)

        repeat(0, count, part)

    def source(self) -> tuple[ir.Value, dict[str, ir.Attribute]]:
        """The operand and the attributes by which a receive names this pipe."""
        end = self._require(sends=False)
        rank = {} if end._rank is None else {"ttl.rank": end._rank}
        return scalars.int_value(end._row), {"candidates": end._candidates(), **rank}


def _checked_end(route: Route, sends: bool) -> PipeEnd:
    nodes = [route.source] if sends else list(route.receivers)
    verb, role = ("sends to", "source") if sends else ("receives from", "destination")
    failure = (
        f"this node {verb} {route.pipe!r}, but is not its {role}; guard it with the net's roles"
    )
    scalars.check(tables.among("on_pipe", nodes), 1, 1, failure)
    return PipeEnd(
        [route], 0, sends, 0 if sends else tables.by_node("pipe_of_node", route.receivers)
    )


def end_of(pipe: Pipe | PipeEnd | MeshPipeEnd, sends: bool) -> PipeEnd | MeshPipeEnd:
    if not isinstance(pipe, Pipe):
        return pipe
    if pipe._crosses_devices and not pipe._owner:
        raise ir.error(
            f"{pipe!r} stands for a pipe on every edge of its net's graph",
            "use the pipe that if_src or if_dst passes to its callback",
        )
    return _checked_end(ir.builder().pipes.route(pipe._owner or repr(pipe), pipe), sends)


def _ignore(result: object) -> None:
    pass


class PipeNet:
    """Pipes that are served together. With `graph` or `mappings`, they lead between devices."""

    description = "a net of pipes"

    def __init__(
        self,
        pipes: Iterable[Pipe] | None = None,
        *,
        graph: TransferGraph | None = None,
        mappings: Iterable[PipeMapping] | None = None,
    ) -> None:
        self.mappings = mappings_of(pipes, graph, mappings)
        self.graph = self.mappings[0].graph if len(self.mappings) == 1 else None
        self._location = ir.here()
        self._pipes = () if self.mappings else tuple(pipes or ())
        if not self._pipes and not self.mappings:
            raise ir.error("a PipeNet needs at least one pipe")
        for pipe in self._pipes:
            if not isinstance(pipe, Pipe):
                raise ir.error(
                    f"a PipeNet is made of pipes, not {describe(pipe)}", "", BadTypeError
                )
        self._identity: Hashable = placeholders.shared(repr(self._pipes or self.mappings), self)
        for index, pipe in enumerate(self._pipes):
            pipe._owner = pipe._owner or (self._identity, index)

    @property
    def pipes(self) -> tuple[Pipe, ...]:
        return self.mappings[0].pipes if self.graph else self._pipes

    def _on_mesh(self) -> MeshNet:
        table = ir.builder("a PipeNet's method").declared.mesh_nets
        net: MeshNet = table.net(self._identity, self.mappings, self._location)
        return net

    def _routes(self) -> list[Route]:
        table = ir.builder("a PipeNet's method").pipes
        return [
            table.route((self._identity, index), pipe) for index, pipe in enumerate(self._pipes)
        ]

    def _roles(self, sends: bool) -> dict[Node, list[int]]:
        """For each node that has the role: the pipes, by position."""
        roles: dict[Node, list[int]] = {}
        for position, route in enumerate(self._routes()):
            for node in [route.source] if sends else route.receivers:
                roles.setdefault(node, []).append(position)
        return dict(sorted(roles.items()))

    def _has_role(self, name: str, *sides: bool) -> Any:
        if self.mappings:
            net = self._on_mesh()
            return tables.among_places(name, {place for side in sides for place in net.ends[side]})
        return tables.among(name, {node: None for side in sides for node in self._roles(side)})

    def is_src(self) -> Any:
        return self._has_role("is_source", True)

    def is_dst(self) -> Any:
        return self._has_role("is_destination", False)

    def is_active(self) -> Any:
        return self._has_role("is_active", True, False)

    def destination_count(self) -> Integer:
        if self.mappings:
            return self._on_mesh().count(sends=False)
        roles = self._roles(sends=False)
        return tables.by_node(
            "pipes_ending_here", {n: len(roles.get(n, ())) for n in tables.all_nodes()}
        )

    def if_src(self, callback: Callable[[Any], object]) -> None:
        """Calls back for each pipe that starts at this node, in the net's order."""
        with ir.builder("if_src", "datamovement").on_thread("writer"):
            self._for_each(callback, sends=True)

    def if_dst(self, callback: Callable[[Any], object]) -> None:
        """Calls back for each pipe that ends at this node, in the net's order."""
        builder = ir.builder("if_dst", "datamovement")
        with builder.on_thread(builder.thread or "reader"):
            self._for_each(callback, sends=False)

    def _for_each(self, callback: Callable[[Any], object], sends: bool) -> None:
        interpreter = ir.builder().interpreter

        def visit(end: PipeEnd | MeshPipeEnd) -> None:
            interpreter.called_back(lambda: _ignore(interpreter.invoke(callback, end)))

        if self.mappings:
            self._on_mesh().for_each(visit, sends, interpreter.key_of_call())
        else:
            self._for_each_route(visit, sends, interpreter.key_of_call())

    def _for_each_route(self, visit: Callable[[PipeEnd], None], sends: bool, key: Hashable) -> None:
        unrolled = ir.builder().interpreter.decisions.unrolled
        choice = key, "pipe"  # As a loop that is unrolled to make the pipe a constant.
        routes, roles = self._routes(), self._roles(sends)
        pairs = [(node, position) for node, positions in roles.items() for position in positions]
        rows = [routes[position].receivers.get(node, 0) for node, position in pairs]

        def call(position: Integer, row: Integer, rank: int | None = None) -> None:
            if isinstance(position, Scalar):
                position = position.knowing(loops=position.loops | {choice})
                visit(PipeEnd(routes, position, sends, row, rank))
            else:
                visit(PipeEnd([routes[position]], 0, sends, row))

        def where(positions: dict[Node, int], rank: int | None = None) -> None:
            own_rows = {node: routes[at].receivers.get(node, 0) for node, at in positions.items()}
            when(
                tables.among("has_pipe", positions),
                lambda: call(
                    tables.by_node("pipe_of_node", positions),
                    tables.by_node("row_of_node", own_rows),
                    rank,
                ),
                frozenset({choice}),
            )

        if choice in unrolled:
            for position, route in enumerate(routes):
                where(dict.fromkeys([route.source] if sends else route.receivers, position))
        elif key in unrolled or len(pairs) == len(roles):
            for rank in range(max(map(len, roles.values()))):
                where({node: own[rank] for node, own in roles.items() if rank < len(own)}, rank)
        else:
            starts, total = {}, 0
            for node in tables.all_nodes():
                starts[node] = total
                total += len(roles.get(node, ()))
            ends = {node: start + len(roles.get(node, ())) for node, start in starts.items()}
            positions = [position for _, position in pairs]
            repeat(
                tables.by_node("first_of_node", starts),
                tables.by_node("end_of_node", ends),
                lambda i: call(
                    tables.lookup("pipes_by_node", positions, i),
                    tables.lookup("rows_by_node", rows, i),
                ),
                key,
            )
