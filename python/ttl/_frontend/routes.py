"""Pipes as a program declares them, and their routes on one chip's grid."""

from __future__ import annotations

import operator
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from tilewright._errors import BadTypeError, BadValueError, Location
from ttl._frontend import ir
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
        self._crosses_devices = False  # It is part of a mapping.

    @property
    def src(self) -> Any:
        return self._given[0]

    @property
    def dst(self) -> Any:
        return self._given[1]

    @property
    def is_collective(self) -> bool:
        return any(isinstance(part, slice) for part in self._dst)

    @property
    def is_point_to_point(self) -> bool:
        return not self.is_collective

    def _ends(self) -> tuple[Node, list[Rectangle]]:
        """On the grid of the kernel being traced."""
        source = rectangles_of(self._src, "the source of a pipe", self._location)[0][0]
        return source, rectangles_of(self._dst, "the destination of a pipe", self._location)

    def __repr__(self) -> str:
        return f"Pipe({self._src}, {self._dst})"


@dataclass
class Route:
    """A pipe on this grid. Each of its rectangles is one `ttl.pipe` of the module."""

    pipe: Pipe
    source: Node
    ids: range
    receivers: dict[Node, int]  # The id by which each receives.


@dataclass
class PipeTable:
    declarations: list[ir.Op] = field(default_factory=list)
    _routes: dict[Hashable, Route] = field(default_factory=dict)

    def route(self, key: Hashable, pipe: Pipe) -> Route:
        if key not in self._routes:
            source, rectangles = pipe._ends()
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
            self._routes[key] = Route(pipe, source, ids, receivers)
        return self._routes[key]
