"""Posts receives from other devices when their kernel begins, where nobody can tell.

A sender then never waits for a round trip, nor for its receiver to get to the receive, which a ring
that relays what it has received relies on. It is done for a tensor if, on each device, every tile
is received at most once, and is otherwise touched only by its receiver, and only afterwards.
"""

from __future__ import annotations

import contextlib
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ttl._frontend import guards, ir, scalars, tables
from ttl._frontend.control import repeat
from ttl._frontend.declarations import Declarations
from ttl._frontend.guards import UnknownCourseError
from ttl._frontend.scalars import Integer
from ttl._frontend.tables import Place

MOST_MAILBOXES = 1024  # Of one node, at 16 bytes each.
_MOST_TILES = 1 << 20

Post = tuple[int, ...]  # An end, and the starts of a slice.


class _Plan(NamedTuple):
    posts: dict[Any, dict[Place, list[Post]]]  # By net.
    depth: int


def _is_receive(op: ir.Op) -> bool:
    return op.name == "ttl.receive_slice" and "net" in op.attributes


def _plan(kernel: ir.Op, accesses: list[ir.Op], shape: tuple[int, int, int]) -> _Plan:
    posts: dict[Any, dict[Place, list[Post]]] = {}
    owners: dict[tuple[int, ...], Place | None] = {}  # By device and tile; None if not received.
    ends: Counter[tuple[Place, int]] = Counter()
    visits = 0
    for op, place, operands in guards.executions(kernel, shape, set(accesses)):
        extents: Any = op.attributes["extents"]
        starts: Any = operands[1 : 1 + len(extents)]
        end, receives = operands[0], _is_receive(op)
        if None in starts or (receives and end is None):
            raise UnknownCourseError
        if receives and end is not None:
            posts.setdefault(op.attributes["net"], {}).setdefault(place, []).append((end, *starts))
            ends[place, end] += 1
        spans = (range(start, start + n) for start, n in zip(starts, extents, strict=True))
        for tile in itertools.product([place[0]], *spans):
            visits += 1
            clashes = tile in owners if receives else owners.get(tile) not in (None, place)
            if clashes or visits > _MOST_TILES:
                raise UnknownCourseError
            owners.setdefault(tile, place if receives else None)
    return _Plan(posts, max(ends.values(), default=0))


def _post_all(model: ir.Op, posts: dict[Place, list[Post]], depth: int) -> None:
    """Emits a loop over this node's posts."""
    devices = range(ir.builder().declared.devices)
    rows = {
        (device, *node): tuple(posts.get((device, *node), ()))
        for device in devices
        for node in tables.all_nodes()
    }
    firsts: dict[tuple[Post, ...], int] = {}  # Nodes that are alike share theirs.
    table: list[Post] = []
    for row in dict.fromkeys(rows.values()):
        firsts[row] = len(table)
        table += row

    def post(index: Integer) -> None:
        columns = (tables.lookup("posts", column, index) for column in zip(*table, strict=True))
        kept = {k: v for k, v in model.attributes.items() if k not in ("ttl.rank", "ttl.posted")}
        operands = list(map(scalars.int_value, columns))
        ir.builder().value(model.name, ir.TRANSFER, operands, **kept, **{"ttl.ahead": depth})

    repeat(
        tables.by_place("first_post", {place: firsts[row] for place, row in rows.items()}),
        tables.by_place("end_of_posts", {k: firsts[row] + len(row) for k, row in rows.items()}),
        post,
    )


def _accesses_to(tensor: ir.Symbol, kernel: ir.Op, everything: list[ir.Op]) -> list[ir.Op]:
    """All in the operation, if they are of the kind that can be followed."""
    accesses = [op for op in everything if any(x is tensor for x in op.attributes.values())]
    receives = {op.attributes["net"]: op for op in accesses if _is_receive(op)}
    results = {op.results[0] for op in accesses if _is_receive(op)}

    def kind(op: ir.Op) -> tuple[Any, ...]:
        return tuple(op.attributes.get(name) for name in ("tensor", "extents", "tag"))

    def differs(op: ir.Op) -> bool:
        model = receives.get(op.attributes.get("net"))
        if model and op.name != "ttl.send" and kind(op) != (*kind(model)[:2], None):
            return True
        return op.name == "ttl.ready" and op.operands[0] in results

    if (
        any(op.name not in ("ttl.copy", "ttl.receive_slice") for op in accesses)
        or len({op.attributes.get("ttl.role", "reader") for op in accesses}) > 1
        or not set(accesses) <= set(guards.ops_within(kernel))
        or any(map(differs, everything))
    ):
        raise UnknownCourseError
    return accesses


def post_ahead(kernels: Sequence[ir.Op], declared: Declarations) -> None:
    if not declared.mesh_nets.ends:
        return
    everything = [op for kernel in kernels for op in guards.ops_within(kernel)]
    backing = {buffer._backing[0] for buffer in declared.buffers if buffer._backing}
    for kernel, tensor in itertools.product(kernels, declared.tensors):
        receives = [
            op
            for op in guards.ops_within(kernel)
            if _is_receive(op) and op.attributes["tensor"] is tensor._symbol
        ]
        if not receives or tensor._position in backing or not kernel.location:
            continue
        with contextlib.suppress(UnknownCourseError):
            accesses = _accesses_to(tensor._symbol, kernel, everything)
            plan = _plan(kernel, accesses, (declared.devices, *declared.grid))
            if plan.depth * declared.mesh_nets.ends > MOST_MAILBOXES:
                continue
            builder = ir.Builder("datamovement", kernel.location, declared, (None, None, None))
            with ir.building(builder):
                for net, posts in plan.posts.items():
                    model = next(op for op in receives if op.attributes["net"] == net)
                    builder.location = model.location or kernel.location
                    _post_all(model, posts, plan.depth)
            for op in receives:
                op.attributes["ttl.posted"] = None
            kernel.regions[0].ops[:0] = builder.body.ops[:-1]
