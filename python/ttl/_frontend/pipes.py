"""Pipes between nodes.

A callback of `if_src` or `if_dst` is traced once for all pipes of its net: under a condition on the
node if no node has two of them, and otherwise in a loop over this node's. Only a callback that
needs its pipe to be a constant is traced for each.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tilewright._errors import BadTypeError, BadValueError, Location
from ttl._frontend import ir, scalars, tables
from ttl._frontend.blocks import describe
from ttl._frontend.control import repeat, when
from ttl._frontend.scalars import Integer, Scalar
from ttl._frontend.tables import Node

MOST_PIPES = 4096

Rectangle = tuple[Node, Node]  # The first node and the last.
Coordinates = tuple[Any, ...]


def _coordinates(value: Any, what: str) -> Coordinates:
    def checked(part: Any) -> int | slice:
        if not isinstance(part, slice):
            if operator.index(part) < 0:
                raise ir.error(f"{what} has a negative coordinate: {value!r}")
            return operator.index(part)
        start, stop = (x if x is None else operator.index(x) for x in (part.start, part.stop))
        if part.step not in (None, 1):
            raise ir.error(f"a slice in {what} must have step 1, not {part.step}")
        if (start or 0) < 0 or (stop is not None and stop <= (start or 0)):
            raise ir.error(f"a slice in {what} needs 0 <= start < stop, and is {start}:{stop}")
        return slice(start, stop)

    parts = value if isinstance(value, tuple | list) else (value,)
    if not 1 <= len(parts) <= 2:
        raise ir.error(f"{what} must be (x, y) or a node's number, not {value!r}")
    try:
        return tuple(map(checked, parts))
    except TypeError:
        raise ir.error(
            f"{what} must be made of integers, not {value!r}", "", BadTypeError
        ) from None


def rectangles_of(coordinates: Any, what: str, location: Location | None) -> list[Rectangle]:
    """A range of node numbers may take three: part of a column, whole columns, and another part."""
    columns, rows = ir.builder().grid
    parts = _coordinates(coordinates, what)
    spans = []
    for part, size in zip(
        parts, (columns, rows) if len(parts) == 2 else (columns * rows,), strict=True
    ):
        low, stop = (
            (part.start or 0, part.stop or size) if isinstance(part, slice) else (part, part + 1)
        )
        if stop > size or low >= size:
            raise BadValueError.at(
                location, f"{what}, {coordinates!r}, lies outside the grid of {columns} x {rows}"
            )
        spans.append((low, stop - 1))
    if len(spans) == 2:
        return [((spans[0][0], spans[1][0]), (spans[0][1], spans[1][1]))]
    (x0, y0), (x1, y1) = (divmod(number, rows) for number in spans[0])
    if x0 == x1:
        return [((x0, y0), (x1, y1))]
    head = [((x0, y0), (x0, rows - 1))] if y0 > 0 else []
    tail = [((x1, 0), (x1, y1))] if y1 < rows - 1 else []
    left, right = x0 + len(head), x1 - len(tail)
    return head + ([((left, 0), (right, rows - 1))] if left <= right else []) + tail


def _nodes_in(rectangle: Rectangle) -> list[Node]:
    (x0, y0), (x1, y1) = rectangle
    return [(x, y) for x in range(x0, x1 + 1) for y in range(y0, y1 + 1)]


class Pipe:
    """From the node `src` to `dst`: a node, or a rectangle given with slices. It stores nothing."""

    description = "a pipe"

    def __init__(self, src: Any, dst: Any) -> None:
        self._src = _coordinates(src, "the source of a pipe")
        self._dst = _coordinates(dst, "the destination of a pipe")
        if any(isinstance(part, slice) for part in self._src):
            raise ir.error(f"the source of a pipe must be one node, not {src!r}")
        self._given = src, dst
        self._location = ir.here()
        self._owner: tuple[Hashable, int] | None = None

    @property
    def src(self) -> Any:
        return self._given[0]

    @property
    def dst(self) -> Any:
        return self._given[1]

    def __repr__(self) -> str:
        return f"Pipe({self._src}, {self._dst})"


@dataclass
class _Route:
    """A pipe on this grid. Each of its rectangles is one `ttl.pipe` of the module."""

    pipe: Pipe
    source: Node
    ids: range
    receivers: dict[Node, int]  # The id by which each receives.


@dataclass
class PipeTable:
    declarations: list[ir.Op] = field(default_factory=list)
    _routes: dict[Hashable, _Route] = field(default_factory=dict)

    def route(self, key: Hashable, pipe: Pipe) -> _Route:
        if key not in self._routes:
            source = rectangles_of(pipe._src, "the source of a pipe", pipe._location)[0][0]
            rectangles = rectangles_of(pipe._dst, "the destination of a pipe", pipe._location)
            ids = range(len(self.declarations), len(self.declarations) + len(rectangles))
            if ids.stop > MOST_PIPES:
                raise ir.error(f"an operation cannot have more than {MOST_PIPES} pipes")
            receivers: dict[Node, int] = {}
            for number, (first, last) in zip(ids, rectangles, strict=True):
                self.declarations.append(
                    ir.Op(
                        "ttl.pipe",
                        pipe._location,
                        attributes={"id": number, "source": source, "first": first, "last": last},
                    )
                )
                receivers |= dict.fromkeys(_nodes_in((first, last)), number)
            self._routes[key] = _Route(pipe, source, ids, receivers)
        return self._routes[key]


class PipeEnd:
    """What a callback gets: the `position`-th of some routes, which one being known at run time."""

    description = "a pipe"

    def __init__(
        self, routes: Sequence[_Route], position: Integer, sends: bool, row: Integer = 0
    ) -> None:
        self._routes = routes
        self._position = position
        self._sends = sends
        self._row = row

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

    def receive(self, slot: ir.Value, **attributes: ir.Attribute) -> ir.Value:
        end = self._require(sends=False)
        operands = [slot, scalars.int_value(end._row)]
        candidates = end._candidates()
        return ir.builder().transfer(
            "ttl.receive", operands, ir.TRANSFER, candidates=candidates, **attributes
        )[0]


def _checked_end(route: _Route, sends: bool) -> PipeEnd:
    nodes = [route.source] if sends else list(route.receivers)
    verb, role = ("sends to", "source") if sends else ("receives from", "destination")
    failure = (
        f"this node {verb} {route.pipe!r}, but is not its {role}; guard it with the net's roles"
    )
    scalars.check(tables.among("on_pipe", nodes), 1, 1, failure)
    return PipeEnd(
        [route], 0, sends, 0 if sends else tables.by_node("pipe_of_node", route.receivers)
    )


def end_of(pipe: Pipe | PipeEnd, sends: bool) -> PipeEnd:
    if isinstance(pipe, PipeEnd):
        return pipe
    return _checked_end(ir.builder().pipes.route(pipe._owner or repr(pipe), pipe), sends)


def _ignore(result: object) -> None:
    pass


class PipeNet:
    """Pipes that are served together."""

    description = "a net of pipes"

    def __init__(self, pipes: Iterable[Pipe]) -> None:
        self._pipes = tuple(pipes)
        if not self._pipes:
            raise ir.error("a PipeNet needs at least one pipe")
        for pipe in self._pipes:
            if not isinstance(pipe, Pipe):
                raise ir.error(
                    f"a PipeNet is made of pipes, not {describe(pipe)}", "", BadTypeError
                )
        self._identity: Hashable = self
        if ir.in_kernel():
            self._identity = ir.builder().declared.first_made(repr(self._pipes), lambda: self)
        for index, pipe in enumerate(self._pipes):
            pipe._owner = pipe._owner or (self._identity, index)

    @property
    def pipes(self) -> tuple[Pipe, ...]:
        return self._pipes

    def _routes(self) -> list[_Route]:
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

    def is_src(self) -> Any:
        return tables.among("is_source", self._roles(sends=True))

    def is_dst(self) -> Any:
        return tables.among("is_destination", self._roles(sends=False))

    def is_active(self) -> Any:
        return tables.among("is_active", self._roles(sends=True) | self._roles(sends=False))

    def destination_count(self) -> Integer:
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
        key = interpreter.key_of_call()
        routes, roles = self._routes(), self._roles(sends)
        pairs = [(node, position) for node, positions in roles.items() for position in positions]
        rows = [routes[position].receivers.get(node, 0) for node, position in pairs]

        def call(position: Integer, row: Integer) -> None:
            if isinstance(position, Scalar):
                position = position.knowing(loops=position.loops | {key})
            own = routes if isinstance(position, Scalar) else [routes[position]]
            end = PipeEnd(own, position if isinstance(position, Scalar) else 0, sends, row)
            interpreter.called_back(lambda: _ignore(interpreter.invoke(callback, end)))

        def where(nodes: dict[Node, int], own_rows: dict[Node, int]) -> None:
            when(
                tables.among("has_pipe", nodes),
                lambda: call(
                    tables.by_node("pipe_of_node", nodes), tables.by_node("row_of_node", own_rows)
                ),
                frozenset({key}),
            )

        if key in interpreter.decisions.unrolled:
            for position, route in enumerate(routes):
                own = {route.source: 0} if sends else route.receivers
                where(dict.fromkeys(own, position), own)
        elif len(pairs) == len(roles):
            where(dict(pairs), {node: row for (node, _), row in zip(pairs, rows, strict=True)})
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
