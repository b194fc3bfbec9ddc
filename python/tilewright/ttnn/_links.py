"""Moves pages between the devices of a mesh, and times that.

docs/reference/meshes.md gives the model.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from tilewright import _profile, _trace
from tilewright.ttnn._mesh import MeshDevice
from tilewright.ttnn._tensor import Tensor

Place = tuple[int, int]


def _route(source: Place, target: Place) -> Iterator[tuple[Place, Place]]:
    """Along the row, and then along the column."""
    row, column = source
    while (row, column) != target:
        before = row, column
        if column != target[1]:
            column += 1 if target[1] > column else -1
        else:
            row += 1 if target[0] > row else -1
        yield before, (row, column)


class Exchange:
    """Messages that are all under way at once."""

    def __init__(self, mesh: MeshDevice) -> None:
        self._mesh = mesh
        self._loads: Counter[tuple[Place, Place]] = Counter()
        self._hops = 0

    def _place(self, tensor: Tensor) -> Place:
        return divmod(tensor._native.chosen_chips[0], self._mesh.shape[-1])

    def send(self, source: Tensor, pages: range, targets: Sequence[tuple[Tensor, int]]) -> None:
        """Each target is a tensor and its first page. A link carries the pages only once."""
        routes = [list(_route(self._place(source), self._place(each))) for each, _ in targets]
        size = len(pages) * source.buffer_page_size()
        self._loads.update({link: size for route in routes for link in route})
        self._hops = max([self._hops, *map(len, routes)])
        for target, first in targets:
            target._native.copy_pages(first, source._native, pages.start, len(pages))

    def finish(self, name: str) -> None:
        chip = self._mesh._native.chip
        busiest = max(self._loads.values(), default=0)
        streaming = busiest / chip.link_gigabytes_per_second * chip.clock_ghz
        cycles = math.ceil(streaming + self._hops * chip.link_nanoseconds * chip.clock_ghz)
        report = _trace.Report.between_chips(name, chip.name, chip.clock_ghz, cycles)
        operation = _trace.Operation()
        operation.name, operation.device_operation, operation.cache_hit = name, "Links", True
        operation.attributes = f"busiest_link_bytes={busiest}, hops={self._hops}"
        operation.ideal_bandwidth_cycles = math.ceil(streaming)
        report.operation = operation
        _profile.after_launch([report])
