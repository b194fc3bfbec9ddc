"""Semaphores: one 32-bit word on each node, which data-movement kernels wait on and change."""

from __future__ import annotations

from typing import Any

from ttl._frontend import ir, placeholders, scalars
from ttl._frontend.declarations import declarations
from ttl._frontend.routes import rectangles_of
from ttl._frontend.scalars import Integer, Scalar

MOST_SEMAPHORES = 16

Corners = tuple[Integer, ...]  # The x and y of a rectangle's first node, and of its last.


def _word(value: Any) -> Integer:
    """An unsigned 32-bit value as the signed integer with the same bits."""
    if isinstance(value, Scalar):
        return value
    if not scalars.is_integer(value) or not 0 <= value < 2**32:
        raise ir.error(f"a semaphore holds an unsigned 32-bit integer, not {value!r}")
    return (int(value) + 2**31) % 2**32 - 2**31


class Semaphore:
    description = "a semaphore"

    def __init__(self, value: int = 0) -> None:
        declared = declarations("ttl.Semaphore")
        self._initial = _word(value).__index__() % 2**32

        def declare() -> tuple[int, ir.Symbol]:
            if len(declared.semaphores) == MOST_SEMAPHORES:
                raise ir.error(f"a node has only {MOST_SEMAPHORES} semaphores")
            self._symbol = ir.Symbol()
            declared.add_semaphore(self)
            return len(declared.semaphores) - 1, self._symbol

        self._id, self._symbol = declared.first_made("semaphore", declare)
        if declared.semaphores[self._id]._initial != self._initial:
            raise ir.error(
                "a semaphore starts with one value on all nodes", "call its set() in a kernel"
            )

    def _act(self, action: str, value: Any, *where: Integer) -> None:
        builder = ir.builder("a semaphore's method", "datamovement")
        builder.require_declared(self._symbol, "semaphore")
        operands = [scalars.int_value(x) for x in (_word(value), *where)]
        builder.transfer(
            "ttl.semaphore", operands, action=action, id=self._id, label=self._symbol.name
        )

    def wait_eq(self, value: int) -> None:
        self._act("wait_eq", value)

    def wait_ge(self, value: int) -> None:
        self._act("wait_ge", value)

    def set(self, value: int) -> None:
        self._act("set", value)

    def get_remote(self, node: Any) -> UnicastRemoteSemaphore:
        return UnicastRemoteSemaphore(self, node)

    def get_remote_multicast(self, node_range: Any = None) -> MulticastRemoteSemaphore:
        return MulticastRemoteSemaphore(self, node_range)


class MulticastRemoteSemaphore:
    """The word on several nodes. Setting it does not wait.

    A handle that an operation's body makes is checked where a kernel uses it, so the last node of
    a row may have one for a neighbour that does not exist."""

    def __init__(self, semaphore: Semaphore, nodes: Any) -> None:
        self._semaphore = semaphore
        self._nodes = tuple(nodes) if isinstance(nodes, list) else nodes
        self._found = self._find(self._nodes) if ir.in_kernel() else None

    def _find(self, nodes: Any) -> list[Corners]:
        parts = (slice(None),) * 2 if nodes is None else nodes
        if not isinstance(parts, tuple | list) or len(parts) != 2:
            rectangles = rectangles_of(parts, "the range of a semaphore", ir.here())
            return [(*first, *last) for first, last in rectangles]
        spans = []
        for part, size in zip(parts, ir.builder().grid, strict=True):
            low, stop = (part.start, part.stop) if isinstance(part, slice) else (part, part + 1)
            low, high = 0 if low is None else low, (size if stop is None else stop) - 1
            for value in (low, high, high - low):
                scalars.check(
                    value, 0, size - 1, "the range of a semaphore is empty or leaves the grid"
                )
            spans.append((low, high))
        return [(spans[0][0], spans[1][0], spans[0][1], spans[1][1])]

    def _rectangles(self) -> list[Corners]:
        ir.builder("a semaphore's method", "datamovement")
        return self._found or self._find(placeholders.evaluated(self._nodes))

    def _act(self, action: str, value: Any, *where: Integer) -> None:
        placeholders.evaluated(self._semaphore)._act(action, value, *where)

    def set(self, value: int) -> None:
        for corners in self._rectangles():
            self._act("set_remote", value, *corners)


class UnicastRemoteSemaphore(MulticastRemoteSemaphore):
    """The word on one node, which can also be added to atomically."""

    def _find(self, nodes: Any) -> list[Corners]:
        columns, rows = ir.builder().grid
        parts = nodes if isinstance(nodes, tuple | list) else (nodes,)
        if len(parts) not in (1, 2) or not all(map(scalars.is_integer, parts)):
            raise ir.error(f"a node is (x, y) or a number, not {nodes!r}")
        x, y = parts if len(parts) == 2 else divmod(parts[0], rows)
        for coordinate, size, axis in ((x, columns, "x"), (y, rows, "y")):
            scalars.check(coordinate, 0, size - 1, f"no node of the grid has {axis} = {{}}")
        return [(x, y, x, y)]

    def inc(self, value: int) -> None:
        self._act("inc_remote", value, *self._rectangles()[0][:2])
