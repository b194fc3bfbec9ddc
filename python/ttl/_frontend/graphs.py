"""Transfer graphs: which devices of a domain send to which."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tilewright._errors import BadTypeError
from ttl._frontend import ir
from ttl._frontend.domains import (
    DeviceDomain,
    DeviceRange,
    DeviceRef,
    Point,
    index_of,
    integers,
    points_in,
)


class TransferEdge(NamedTuple):
    source: DeviceRef
    destination: DeviceRef


def _require_domain(domain: Any) -> DeviceDomain:
    if not isinstance(domain, DeviceDomain):
        raise ir.error(
            f"a transfer graph needs a ttl.DeviceDomain, not {domain!r}", "", BadTypeError
        )
    return domain


class _Component:
    """The dimensions within which a regular graph leads. The others stay as they are."""

    def __init__(self, domain: DeviceDomain, name: str | None) -> None:
        names = _require_domain(domain).component_names
        if name not in names and (name is not None or len(names) > 1):
            raise ir.error(f"component= must be one of {names}, not {name!r}")
        self._domain = domain
        self._position = 0 if name is None else names.index(name)
        self.name, self.extent = names[self._position], domain.components[self._position].extent

    def point(self, device: Any) -> Point:
        return DeviceDomain(self.extent, name=self.name).flattened_coordinates(device)

    def graph(self, destinations: Callable[[Point], Iterable[Point]]) -> TransferGraph:
        first = sum(len(each.extent) for each in self._domain.components[: self._position])
        end, whole = first + len(self.extent), self._domain.flattened_extent
        edges = [
            (index_of(source, whole), index_of((*source[:first], *far, *source[end:]), whole))
            for source in points_in(whole)
            for far in dict.fromkeys(destinations(source[first:end]))
            if far != source[first:end]
        ]
        return TransferGraph(self._domain, edges)

    def shifts(self, offsets: Sequence[Point], wrap: bool) -> TransferGraph:
        def destinations(source: Point) -> Iterator[Point]:
            for offset in offsets:
                moved = tuple(map(operator.add, source, offset))
                wrapped = tuple(map(operator.mod, moved, self.extent))
                if wrap or moved == wrapped:
                    yield wrapped

        graph = self.graph(destinations)
        if not graph._edges:
            raise ir.error(f"no device of {self._domain!r} has another at the offsets {offsets}")
        return graph


class TransferGraph:
    """Edges from one device to another, in order. Its class methods make one."""

    description = "a transfer graph"

    def __init__(self, domain: DeviceDomain, edges: Iterable[tuple[int, int]]) -> None:
        self.domain = domain
        self._edges = tuple(edges)  # By the devices' places in row-major order.

    def __repr__(self) -> str:
        return f"TransferGraph({self.domain!r}, {self._edges})"

    def iter_edges(self) -> Iterator[TransferEdge]:
        devices = list(self.domain.iter_device_refs())
        return (TransferEdge(devices[source], devices[far]) for source, far in self._edges)

    @classmethod
    def edges(cls, domain: DeviceDomain, edges: Iterable[tuple[Any, Any]]) -> TransferGraph:
        """The given pairs of a source and a destination."""
        _require_domain(domain)
        found: dict[tuple[int, int], None] = {}
        for edge in edges:
            if not isinstance(edge, tuple | list) or len(edge) != 2:
                raise ir.error(
                    f"an edge must be (source, destination), not {edge!r}", "", BadTypeError
                )
            if isinstance(edge[1], DeviceRange):
                raise ir.error(
                    "an edge to a ttl.DeviceRange is not supported: nothing multicasts to devices",
                    "give an edge to each device, as TransferGraph.scatter does",
                )
            source, destination = map(domain.index_order, edge)
            if source == destination or (source, destination) in found:
                raise ir.error(f"the edge {edge!r} is repeated, or leads to its own source")
            found[source, destination] = None
        if not found:
            raise ir.error("TransferGraph.edges needs at least one edge")
        return cls(domain, found)

    @staticmethod
    def axis_neighbor(
        domain: DeviceDomain,
        *,
        component: str | None = None,
        axis: int = 0,
        offset: int = 1,
        wrap: bool = False,
    ) -> TransferGraph:
        """From each device to the one that is `offset` further along an axis."""
        part = _Component(domain, component)
        axes = range(len(part.extent))
        if axis not in axes:
            raise ir.error(f"axis must be from 0 to {axes[-1]}, not {axis!r}")
        distance = integers([offset], "offset", least=1)[0]
        return part.shifts([tuple(distance * (each == axis) for each in axes)], wrap)

    @staticmethod
    def stencil(
        domain: DeviceDomain,
        *,
        offsets: Iterable[Sequence[int]],
        component: str | None = None,
        wrap: bool = False,
    ) -> TransferGraph:
        """From each device to those at the offsets."""
        part = _Component(domain, component)
        steps = [integers(offset, "a stencil's offset", least=None) for offset in offsets]
        for step in steps:
            if len(step) != len(part.extent) or not any(step) or steps.count(step) > 1:
                raise ir.error(
                    f"the offset {step} must have {len(part.extent)} dimensions, and be neither "
                    "zero nor repeated"
                )
        return part.shifts(steps, wrap)

    @staticmethod
    def gather(domain: DeviceDomain, root: Any, *, component: str | None = None) -> TransferGraph:
        """From every other device to `root`."""
        part = _Component(domain, component)
        target = part.point(root)
        return part.graph(lambda _: [target])

    @staticmethod
    def scatter(
        domain: DeviceDomain, source: Any, *, component: str | None = None
    ) -> TransferGraph:
        """From `source` to every other device."""
        part = _Component(domain, component)
        origin = part.point(source)
        return part.graph(lambda own: points_in(part.extent) if own == origin else [])

    @staticmethod
    def all_to_all(domain: DeviceDomain, *, component: str | None = None) -> TransferGraph:
        """From each device to every other."""
        part = _Component(domain, component)
        return part.graph(lambda _: points_in(part.extent))
