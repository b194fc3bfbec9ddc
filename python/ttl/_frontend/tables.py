"""Run-time values that are constants of the node, or of an index: as arithmetic where a simple form
exists, and otherwise as a lookup."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ttl._frontend import ir, scalars
from ttl._frontend.scalars import Integer, Scalar

Node = tuple[int, int]
Place = tuple[int, int, int]  # A device's index, and a node of it.

#: Among the loops that a value depends on, these stand for the node's coordinates and its device.
AXES = ("x", "y", "device")


def coordinate(axis: int) -> Integer:
    builder = ir.builder("ttl.node")
    if (constant := builder.node[axis]) is not None:
        return constant
    return Scalar(
        builder.value("ttl.node", ir.INT, axis=axis),
        frozenset({AXES[axis]}),
        True,
        scalars.Linear(frozenset({(builder.atom(("node", axis)), 1)})),
        (0, max(builder.grid[axis] - 1, 1)),
    )


def this_node() -> tuple[Integer, Integer]:
    return coordinate(0), coordinate(1)


def this_device() -> Integer:
    builder = ir.builder()
    constant = builder.node[2] if builder.declared.devices > 1 else 0
    if constant is not None:
        return constant
    return Scalar(
        builder.value("ttl.device", ir.INT),
        frozenset({AXES[2]}),
        True,
        scalars.Linear(frozenset({(builder.atom("device"), 1)})),
        (0, builder.declared.devices - 1),
    )


def all_nodes() -> list[Node]:
    """The nodes of the grid, in the order of `ttl.node(dims=1)`."""
    columns, rows = ir.builder().grid
    return [(x, y) for x in range(columns) for y in range(rows)]


def lookup(name: str, table: Sequence[int], index: Integer) -> Integer:
    """`table[index]`. The index must be within the table."""
    if not isinstance(index, Scalar):
        return table[index]
    step = table[1] - table[0] if len(table) > 1 else 0
    if all(value == table[0] + step * position for position, value in enumerate(table)):
        result: Integer = index * step + table[0]
    else:
        operands = [scalars.int_value(index)]
        value = ir.builder().value("ttl.lookup", ir.INT, operands, table=tuple(table), name=name)
        result = Scalar(value, index.loops)
    if isinstance(result, Scalar):
        result = result.knowing(nonnegative=min(table) >= 0, span=scalars.span_of(0, 1, *table))
    return result


def by_node(name: str, values: Mapping[Node, int]) -> Integer:
    """This node's entry of `values`; unspecified on the nodes that have none."""
    x, y = this_node()
    (x0, y0), first = next(iter(values.items()))
    across, down = (values.get(node, first) - first for node in ((x0 + 1, y0), (x0, y0 + 1)))
    constant = first - across * x0 - down * y0
    if all(value == constant + across * i + down * j for (i, j), value in values.items()):
        result: Integer = x * across + y * down + constant
        return result
    return lookup(name, [values.get(node, 0) for node in all_nodes()], x * ir.builder().grid[1] + y)


def among(name: str, nodes: Collection[Node]) -> Any:
    """Whether this node is one of them."""
    if not nodes:
        return False
    spans = [(min(axis), max(axis)) for axis in zip(*nodes, strict=True)]
    if len(nodes) != (spans[0][1] - spans[0][0] + 1) * (spans[1][1] - spans[1][0] + 1):
        return by_node(name, {node: int(node in nodes) for node in all_nodes()}) != 0
    result: Any = True
    for own, (low, high), size in zip(this_node(), spans, ir.builder().grid, strict=True):
        if low == high and size > 1:
            tests = [own == low]
        else:
            tests = [own >= low] * (low > 0) + [own <= high] * (high < size - 1)
        for test in tests:
            result = test if result is True else result & test
    return result


def by_place(name: str, values: Mapping[Place, int]) -> Integer:
    """Like `by_node`, for a value that may depend on the device too."""
    builder = ir.builder()
    by_device: dict[int, dict[Node, int]] = {}
    for (device, x, y), value in values.items():
        if builder.node[2] in (None, device):
            by_device.setdefault(device, {})[x, y] = value
    if not by_device:
        return 0
    common = {node: value for own in by_device.values() for node, value in own.items()}
    if all(own.items() <= common.items() for own in by_device.values()):
        return by_node(name, common)
    devices = [by_device.get(device, {}) for device in range(builder.declared.devices)]
    if all(len(set(own.values())) <= 1 for own in devices):
        return lookup(name, [max(own.values(), default=0) for own in devices], this_device())
    nodes = all_nodes()
    rows: dict[tuple[int, ...], int] = {}  # Devices that are alike share one.
    starts = [
        rows.setdefault(tuple(own.get(node, 0) for node in nodes), len(rows) * len(nodes))
        for own in devices
    ]
    column, row_of_node = this_node()
    index = lookup("row_of_device", starts, this_device()) + column * builder.grid[1] + row_of_node
    return lookup(name, [value for row in rows for value in row], index)


def among_places(name: str, places: Collection[Place]) -> Any:
    """Whether this node of this device is one of them."""
    builder = ir.builder()
    count = builder.declared.devices
    own = {place for place in places if builder.node[2] in (None, place[0])}
    devices, nodes = {place[0] for place in own}, {place[1:] for place in own}
    if len(own) != len(devices) * len(nodes):
        everywhere = ((device, *node) for device in range(count) for node in all_nodes())
        return by_place(name, {place: int(place in own) for place in everywhere}) != 0
    on_node = among(name, nodes)
    if on_node is False or len(devices) == count or builder.node[2] is not None:
        return on_node
    if len(devices) == 1:
        on_device = this_device() == min(devices)
    else:
        on_device = (
            lookup(name, [int(each in devices) for each in range(count)], this_device()) != 0
        )
    return on_device if on_node is True else on_device & on_node
