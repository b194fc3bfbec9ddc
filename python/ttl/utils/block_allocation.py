"""Divides work among the nodes of a grid.

Grids and coordinates are plain tuples that end in (row, column), the reverse of ttnn's (x, y).
A range is a pair of corners, both included.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tilewright._errors import BadValueError
from tilewright.ttnn import CoreCoord, CoreRangeSet, split_work_to_cores
from tilewright.ttnn._cores import as_core_range_set

Coordinate = tuple[int, ...]
Range = tuple[Coordinate, Coordinate]

_L1_TILES = 400  # For the output block and two blocks of each input.
_DST_TILES = 8


class MatmulParams(NamedTuple):
    """In tiles: a node's block of the output, and the part of it that is computed at a time."""

    block_h: int
    block_w: int
    subblock_h: int
    subblock_w: int


def _cores(grid: Sequence[int]) -> CoreRangeSet:
    if not grid or min(grid) < 1 or any(extent != 1 for extent in grid[:-2]):
        raise BadValueError.here(
            f"{tuple(grid)} is not the grid of one device",
            "extents are positive, and only the last two may exceed 1",
        )
    rows, columns = (1, *grid)[-2:]
    return as_core_range_set("split_work_to_cores", CoreCoord(columns, rows))


def _ranges(cores: CoreRangeSet, rank: int) -> list[Range]:
    def coordinate(core: CoreCoord) -> Coordinate:
        return ((0,) * rank + (core.y, core.x))[-rank:]

    return [(coordinate(r.start), coordinate(r.end)) for r in cores.ranges()]


def get_number_of_nodes(grid: Sequence[int]) -> int:
    return math.prod(grid)


def get_number_of_nodes_from_ranges(ranges: Iterable[Range]) -> int:
    return sum(
        math.prod(last - first + 1 for first, last in zip(start, end, strict=True))
        for start, end in ranges
    )


def num_nodes_to_grid_ranges(
    start_coord: Sequence[int],
    target_num_nodes: int,
    grid_size: Sequence[int],
    row_wise: bool = True,
) -> list[Range]:
    """The ranges of `target_num_nodes` consecutive nodes, along rows or down columns."""
    cores = _cores(grid_size)
    row, column = (0, 0, *start_coord)[-2:]
    columns, rows = cores.bounding_box().grid_size()
    first = row * columns + column if row_wise else column * rows + row
    stop = first + target_num_nodes
    if not cores.contains(CoreCoord(column, row)) or not first <= stop <= cores.num_cores():
        raise BadValueError.here(
            f"the grid {tuple(grid_size)} does not have {target_num_nodes} nodes "
            f"from {tuple(start_coord)} on"
        )
    return _ranges(cores._slice(first, stop, row_wise), len(grid_size))


def split_work_to_nodes(
    grid_size: Sequence[int], units_to_divide: int, row_wise: bool = True
) -> tuple[int, list[Range], list[Range], int, int]:
    """`ttnn.split_work_to_cores` in tuples: nodes used, two groups, and each group's share."""
    used, _, group_1, group_2, share_1, share_2 = split_work_to_cores(
        _cores(grid_size), units_to_divide, row_wise
    )
    rank = len(grid_size)
    return used, _ranges(group_1, rank), _ranges(group_2, rank), share_1, share_2


def _divisors(number: int, most: int) -> list[int]:
    return [d for d in range(1, min(number, most) + 1) if number % d == 0]


def _has_prime_factor_above(number: int, limit: int) -> bool:
    for factor in range(2, limit + 1):
        while number % factor == 0:
            number //= factor
    return number > 1


def get_large_matmul_params(
    Mt: int, Nt: int, num_nodes_y: int, num_nodes_x: int, in0_block_w: int
) -> MatmulParams:
    """Cuts an Mt x Nt output into equal blocks, at most one a node; all zeros if none fits L1.

    `in0_block_w` is the depth of the input blocks. The narrowest block wins, then the tallest.
    If a prime factor of Mt is too large to spread over the rows of nodes, it is the shortest,
    then the widest.
    """
    if min(Mt, Nt, num_nodes_y, num_nodes_x, in0_block_w) < 1:
        raise BadValueError.here("get_large_matmul_params: every argument must be at least 1")
    blocks = [
        (h, w)
        for h in _divisors(Mt, _L1_TILES)
        for w in _divisors(Nt, _L1_TILES)
        if Mt <= h * num_nodes_y
        and Nt <= w * num_nodes_x
        and h * w + 2 * in0_block_w * (h + w) <= _L1_TILES
    ]
    if not blocks:
        return MatmulParams(0, 0, 0, 0)
    if _has_prime_factor_above(Mt, num_nodes_y):
        height, width = min(blocks, key=lambda block: (block[0], -block[1]))
    else:
        height, width = min(blocks, key=lambda block: (block[1], -block[0]))
    # The fullest DST wins, then the squarest subblock, then the taller.
    subblocks = [
        (h, w) for h in _divisors(height, _DST_TILES) for w in _divisors(width, _DST_TILES // h)
    ]
    return MatmulParams(height, width, *max(subblocks, key=lambda s: (s[0] * s[1], min(s), s[0])))
