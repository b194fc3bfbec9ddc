"""Device domains: the devices of a mesh as an operation names them."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tilewright._errors import BadTypeError
from ttl._frontend import ir, tables
from ttl._frontend.scalars import Integer

MOST_DEVICES = 256

Point = tuple[int, ...]


def integers(value: Any, what: str, least: int | None = 0) -> Point:
    """One integer or a sequence of them, as a tuple."""
    try:
        parts = list(value) if hasattr(value, "__iter__") else [value]
        if not parts or any(isinstance(part, bool) for part in parts):
            raise TypeError
        point = tuple(map(operator.index, parts))
    except TypeError:
        raise ir.error(f"{what} must be integers, not {value!r}", "", BadTypeError) from None
    if least is not None and min(point) < least:
        raise ir.error(f"{what} must be at least {least}, not {value!r}")
    return point


def points_in(extent: Sequence[int]) -> Iterator[Point]:
    return itertools.product(*map(range, extent))


class DeviceRef:
    """One device: its coordinates in each component of a domain, in order or by name."""

    def __init__(self, *coordinates: Any, **named: Any) -> None:
        if bool(coordinates) == bool(named):
            raise ir.error("a DeviceRef takes coordinates either by position or by name")
        self.component_names = tuple(named)
        self.coordinates = tuple(
            integers(each, "a device's coordinates") for each in coordinates or named.values()
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceRef) and self.coordinates == other.coordinates

    def __hash__(self) -> int:
        return hash(self.coordinates)

    def __repr__(self) -> str:
        labels = [f"{name}=" for name in self.component_names] or [""] * len(self.coordinates)
        return f"DeviceRef({', '.join(map('{}{}'.format, labels, self.coordinates))})"


@dataclass(frozen=True)
class DeviceRange:
    """The devices from `lo` up to `hi`, which is not among them."""

    lo: DeviceRef
    hi: DeviceRef


@dataclass(frozen=True)
class DomainComponent:
    name: str
    extent: Point


class DeviceDomain:
    """A box of devices. Its extents must be those of the mesh on which an operation runs."""

    description = "a device domain"

    def __init__(self, extent: Sequence[int], *, name: str = "device") -> None:
        self._set({name: extent})

    @classmethod
    def product(cls, **components: DeviceDomain | Sequence[int]) -> DeviceDomain:
        """A domain whose dimensions are grouped under names, in the mesh's order."""
        if not components:
            raise ir.error("DeviceDomain.product needs at least one component")
        domain = cls.__new__(cls)
        domain._set(
            {k: v.shape if isinstance(v, DeviceDomain) else v for k, v in components.items()}
        )
        return domain

    def _set(self, extents: dict[str, Sequence[int]]) -> None:
        self.components = tuple(
            DomainComponent(name, integers(extent, "the extents of a device domain", least=1))
            for name, extent in extents.items()
        )
        self.component_names = tuple(extents)
        self.flattened_extent = tuple(n for each in self.components for n in each.extent)
        if math.prod(self.flattened_extent) > MOST_DEVICES:
            raise ir.error(f"a device domain can have at most {MOST_DEVICES} devices")

    @property
    def shape(self) -> Point:
        if len(self.components) > 1:
            raise ir.error(f"{self!r} is a product, and so has no single shape")
        return self.flattened_extent

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceDomain) and self.components == other.components

    def __hash__(self) -> int:
        return hash(self.components)

    def __repr__(self) -> str:
        if len(self.components) == 1:
            return f"DeviceDomain({self.flattened_extent})"
        parts = (f"{each.name}={each.extent}" for each in self.components)
        return f"DeviceDomain.product({', '.join(parts)})"

    def flattened_coordinates(self, device: Any) -> Point:
        """A device's coordinates in the mesh."""
        given = device if isinstance(device, DeviceRef) else DeviceRef(device)
        parts = given.coordinates
        if given.component_names:
            by_name = dict(zip(given.component_names, parts, strict=True))
            matches = by_name.keys() == set(self.component_names)
            parts = tuple(by_name[name] for name in self.component_names) if matches else ()
        point = tuple(itertools.chain(*parts))
        if [len(part) for part in parts] != [len(each.extent) for each in self.components] or any(
            map(operator.ge, point, self.flattened_extent)
        ):
            hint = "name it with a ttl.DeviceRef" if len(self.components) > 1 else ""
            raise ir.error(f"{device!r} is no device of {self!r}", hint)
        return point

    def iter_device_refs(self) -> Iterator[DeviceRef]:
        """All devices, in row-major order."""
        each = [points_in(component.extent) for component in self.components]
        return (DeviceRef(*parts) for parts in itertools.product(*each))

    def index_order(self, device: Any) -> int:
        """A device's place in row-major order."""
        return index_of(self.flattened_coordinates(device), self.flattened_extent)

    def current_index(self) -> Integer:
        """In a kernel, its own device's place in row-major order."""
        ir.builder("DeviceDomain.current_index()").declared.use_domain(self)
        return tables.this_device()

    def is_current(self, device: Any) -> Any:
        """In a kernel, whether it runs on this device."""
        return self.current_index() == self.index_order(device)


def index_of(point: Sequence[int], extent: Sequence[int]) -> int:
    index = 0
    for coordinate, size in zip(point, extent, strict=True):
        index = index * size + coordinate
    return index


class MeshProgramPlacement:
    """The devices from `start` through `end`, by their coordinates in the mesh."""

    def __init__(self, start: Any, end: Any = None) -> None:
        self.start = integers(start, "the start of a placement")
        self.end = self.start if end is None else integers(end, "the end of a placement")
        if len(self.start) != len(self.end) or any(map(operator.gt, self.start, self.end)):
            raise ir.error(f"a placement cannot go from {self.start} through {self.end}")

    def __repr__(self) -> str:
        return f"MeshProgramPlacement({self.start}, {self.end})"


def placements_of(given: Any) -> tuple[MeshProgramPlacement, ...]:
    if given is None:
        return ()
    if not isinstance(given, list | tuple) or not given:
        raise ir.error(
            f"mesh_program_placements must be a list of devices or placements, not {given!r}",
            "",
            BadTypeError,
        )
    return tuple(
        each if isinstance(each, MeshProgramPlacement) else MeshProgramPlacement(each)
        for each in given
    )


def devices_in(placements: Sequence[MeshProgramPlacement], extent: Point) -> list[int]:
    """By their places in row-major order."""
    found: set[int] = set()
    for each in placements:
        if len(each.end) != len(extent) or any(map(operator.ge, each.end, extent)):
            raise ir.error(f"{each!r} lies outside the mesh of {extent}")
        spans = (range(low, high + 1) for low, high in zip(each.start, each.end, strict=True))
        own = {index_of(point, extent) for point in itertools.product(*spans)}
        if own & found:
            raise ir.error(f"{each!r} overlaps an earlier one of mesh_program_placements")
        found |= own
    return sorted(found)
