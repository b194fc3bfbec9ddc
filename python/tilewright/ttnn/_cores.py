"""Rectangles and sets of cores, and how work is dealt out over them. x is the column."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise
from numbers import Integral
from typing import NamedTuple

from tilewright._errors import BadTypeError, BadValueError
from tilewright.ttnn._checks import require


class CoreCoord(NamedTuple):
    x: int
    y: int


def _require_count(function: str, argument: str, value: object, least: int) -> None:
    if not isinstance(value, Integral):
        raise BadTypeError.here(
            f"ttnn.{function}: '{argument}' must be an integer, not {type(value).__name__}"
        )
    if int(value) < least:
        raise BadValueError.here(
            f"ttnn.{function}: '{argument}' must be at least {least}, not {value}"
        )


@dataclass(frozen=True, kw_only=True)
class CoreGrid:
    """A size: x columns by y rows."""

    x: int
    y: int

    def __post_init__(self) -> None:
        _require_count("CoreGrid", "x", self.x, 1)
        _require_count("CoreGrid", "y", self.y, 1)

    @property
    def num_cores(self) -> int:
        return self.x * self.y


@dataclass(frozen=True, order=True)
class CoreRange:
    """A rectangle that includes both of its corners."""

    start: CoreCoord
    end: CoreCoord

    def __post_init__(self) -> None:
        start = require("CoreRange", "start", self.start, CoreCoord)
        end = require("CoreRange", "end", self.end, CoreCoord)
        for axis, first, last in zip("xy", start, end, strict=True):
            _require_count("CoreRange", f"start.{axis}", first, 0)
            _require_count("CoreRange", f"end.{axis}", last, first)

    def grid_size(self) -> CoreCoord:
        return CoreCoord(self.end.x - self.start.x + 1, self.end.y - self.start.y + 1)

    def num_cores(self) -> int:
        width, height = self.grid_size()
        return width * height

    def contains(self, core: CoreCoord | CoreRange) -> bool:
        if isinstance(core, CoreRange):
            return self.contains(core.start) and self.contains(core.end)
        return self.start.x <= core.x <= self.end.x and self.start.y <= core.y <= self.end.y

    def _overlaps(self, other: CoreRange) -> bool:
        corner = CoreCoord(*map(max, self.start, other.start))
        return self.contains(corner) and other.contains(corner)

    def _core(self, number: int, row_wise: bool) -> CoreCoord:
        width, height = self.grid_size()
        x, y = (number % width, number // width) if row_wise else divmod(number, height)
        return CoreCoord(self.start.x + x, self.start.y + y)

    def _cover(self, first: int, stop: int, row_wise: bool) -> Iterator[CoreRange]:
        """Cores first to stop - 1 as rectangles: the end of a line, whole lines, a beginning."""
        line = self.grid_size()[0 if row_wise else 1]
        cuts = {first, first + -first % line, stop - stop % line, stop}
        kept = sorted(cut for cut in cuts if first <= cut <= stop)
        for begin, end in pairwise(kept):
            yield CoreRange(self._core(begin, row_wise), self._core(end - 1, row_wise))


@dataclass(frozen=True, init=False)
class CoreRangeSet:
    """Rectangles that do not overlap. A list keeps its order; a set is sorted by x, then y."""

    _ranges: tuple[CoreRange, ...]

    def __init__(self, core_ranges: Iterable[CoreRange]) -> None:
        if not isinstance(core_ranges, Iterable):
            raise BadTypeError.here(
                "ttnn.CoreRangeSet needs a list or a set of ttnn.CoreRange, "
                f"not {type(core_ranges).__name__}"
            )
        ranges = [require("CoreRangeSet", "core_ranges[i]", r, CoreRange) for r in core_ranges]
        if isinstance(core_ranges, set | frozenset):
            ranges.sort()
        for a, b in combinations(ranges, 2):
            if a._overlaps(b):
                raise BadValueError.here(f"ttnn.CoreRangeSet: {a} overlaps {b}")
        object.__setattr__(self, "_ranges", tuple(ranges))

    def ranges(self) -> list[CoreRange]:
        return list(self._ranges)

    def num_cores(self) -> int:
        return sum(r.num_cores() for r in self._ranges)

    def size(self) -> int:
        """The number of ranges."""
        return len(self._ranges)

    def empty(self) -> bool:
        return not self._ranges

    def contains(self, core: CoreCoord) -> bool:
        return any(r.contains(core) for r in self._ranges)

    def merge(self, other: CoreRangeSet) -> CoreRangeSet:
        require("CoreRangeSet.merge", "other", other, CoreRangeSet)
        return _covering({*self.cores(True), *other.cores(True)})

    def subtract(self, other: CoreRangeSet) -> CoreRangeSet:
        require("CoreRangeSet.subtract", "other", other, CoreRangeSet)
        return _covering({*self.cores(True)} - {*other.cores(True)})

    def _intersects(self, other: CoreRangeSet) -> bool:
        return any(a._overlaps(b) for a in self._ranges for b in other._ranges)

    def bounding_box(self) -> CoreRange:
        if not self._ranges:
            raise BadValueError.here("an empty ttnn.CoreRangeSet has no bounding box")
        xs, ys = zip(*(corner for r in self._ranges for corner in (r.start, r.end)), strict=True)
        return CoreRange(CoreCoord(min(xs), min(ys)), CoreCoord(max(xs), max(ys)))

    def cores(self, row_wise: bool) -> list[CoreCoord]:
        """Range after range; within one, x runs fastest if `row_wise`, else y."""
        return [r._core(i, row_wise) for r in self._ranges for i in range(r.num_cores())]

    def _slice(self, first: int, stop: int, row_wise: bool) -> CoreRangeSet:
        """The set of `cores(row_wise)[first:stop]`."""
        pieces: list[CoreRange] = []
        for r in self._ranges:
            size = r.num_cores()
            pieces += r._cover(max(first, 0), min(stop, size), row_wise)
            first, stop = first - size, stop - size
        return CoreRangeSet(pieces)

    def __repr__(self) -> str:
        return f"CoreRangeSet({self.ranges()})"


def _covering(cores: set[CoreCoord]) -> CoreRangeSet:
    """Each rectangle grows from the first core that is left: to the right, then downward."""
    ranges = []
    while cores:
        left, top = right, bottom = min(cores, key=lambda core: (core.y, core.x))
        while (right + 1, top) in cores:
            right += 1
        while all((x, bottom + 1) in cores for x in range(left, right + 1)):
            bottom += 1
        ranges.append(CoreRange(CoreCoord(left, top), CoreCoord(right, bottom)))
        cores = cores - {*CoreRangeSet(ranges[-1:]).cores(True)}
    return CoreRangeSet(ranges)


def as_core_range_set(function: str, grid: object) -> CoreRangeSet:
    """A size stands for the rectangle of that size at the origin."""
    if isinstance(grid, CoreCoord | CoreGrid):
        _require_count(function, "core_grid.x", grid.x, 1)
        _require_count(function, "core_grid.y", grid.y, 1)
        return CoreRangeSet([CoreRange(CoreCoord(0, 0), CoreCoord(grid.x - 1, grid.y - 1))])
    return require(function, "core_grid", grid, CoreRangeSet)


def corerange_to_cores(
    core_range_set: CoreRangeSet, max_cores: int | None = None, row_wise: bool = False
) -> list[CoreCoord]:
    cores = require("corerange_to_cores", "core_range_set", core_range_set, CoreRangeSet)
    return cores.cores(row_wise)[:max_cores]


def num_cores_to_corerangeset(
    target_num_cores: int, grid_size: CoreCoord | CoreGrid, row_wise: bool = False
) -> CoreRangeSet:
    """The first cores of a grid, column by column unless `row_wise`."""
    name = "num_cores_to_corerangeset"
    cores = as_core_range_set(name, grid_size)
    _require_count(name, "target_num_cores", target_num_cores, 0)
    if target_num_cores > cores.num_cores():
        raise BadValueError.here(
            f"ttnn.{name}: 'target_num_cores' is {target_num_cores}, "
            f"but the grid has {cores.num_cores()}"
        )
    return cores._slice(0, target_num_cores, row_wise)


def num_cores_to_corerangeset_in_subcoregrids(
    start_core: CoreCoord,
    target_num_cores: int,
    sub_core_grids: CoreRangeSet,
    row_wise: bool = False,
) -> CoreRangeSet:
    """So many cores of a set, from `start_core` on."""
    name = "num_cores_to_corerangeset_in_subcoregrids"
    cores = require(name, "sub_core_grids", sub_core_grids, CoreRangeSet).cores(row_wise)
    _require_count(name, "target_num_cores", target_num_cores, 0)
    first = cores.index(start_core) if start_core in cores else len(cores)
    if first + max(target_num_cores, 1) > len(cores):
        raise BadValueError.here(
            f"ttnn.{name}: 'sub_core_grids' does not have {target_num_cores} cores "
            f"from {start_core} on"
        )
    return sub_core_grids._slice(first, first + target_num_cores, row_wise)


def split_work_to_cores(
    core_grid: CoreCoord | CoreGrid | CoreRangeSet, units_to_divide: int, row_wise: bool = False
) -> tuple[int, CoreRangeSet, CoreRangeSet, CoreRangeSet, int, int]:
    """Deals units out as evenly as possible; the first cores get the larger share.

    Returns the number of cores used, their set, the two groups, and the units for each core of
    either group. An even split leaves the second group empty, with 0 units.
    """
    cores = as_core_range_set("split_work_to_cores", core_grid)
    _require_count("split_work_to_cores", "units_to_divide", units_to_divide, 0)
    if not cores.num_cores():
        raise BadValueError.here("ttnn.split_work_to_cores: 'core_grid' has no cores")
    used = min(cores.num_cores(), units_to_divide)
    share, extra = divmod(units_to_divide, max(used, 1))
    boundary = extra or used
    return (
        used,
        cores._slice(0, used, row_wise),
        cores._slice(0, boundary, row_wise),
        cores._slice(boundary, used, row_wise),
        share + 1 if extra else share,
        share if extra else 0,
    )
