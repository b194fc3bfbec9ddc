"""Sets of cores, and splitting work over them."""

from collections import Counter

import pytest

import tilewright
import ttnn


def box(x0, y0, x1, y1):
    return ttnn.CoreRange(ttnn.CoreCoord(x0, y0), ttnn.CoreCoord(x1, y1))


def test_a_set_lists_its_cores_range_by_range():
    cores = ttnn.CoreRangeSet([box(4, 0, 4, 0), box(1, 2, 2, 3)])
    assert cores.cores(row_wise=True) == [(4, 0), (1, 2), (2, 2), (1, 3), (2, 3)]
    assert cores.cores(row_wise=False) == [(4, 0), (1, 2), (1, 3), (2, 2), (2, 3)]
    assert cores.num_cores() == 5
    assert cores.bounding_box() == box(1, 0, 4, 3)
    assert cores.contains(ttnn.CoreCoord(2, 3)) and not cores.contains(ttnn.CoreCoord(3, 3))
    assert ttnn.CoreRangeSet(set(cores.ranges())).ranges() == cores.ranges()[::-1]
    assert {cores: 1}[ttnn.CoreRangeSet(cores.ranges())] == 1


@pytest.mark.parametrize("row_wise", [True, False])
@pytest.mark.parametrize("ranges", [[box(0, 0, 3, 2)], [box(1, 1, 3, 4), box(5, 0, 6, 1)]])
def test_work_is_split_as_cards_are_dealt(ranges, row_wise):
    grid = ttnn.CoreRangeSet(ranges)
    order = grid.cores(row_wise)
    for units in range(50):
        dealt = Counter(order[unit % len(order)] for unit in range(units))
        count, used, more, fewer, high, low = ttnn.split_work_to_cores(grid, units, row_wise)
        assert (count, used.cores(row_wise)) == (len(dealt), list(dealt))
        shares = [(c, high) for c in more.cores(row_wise)] + [
            (c, low) for c in fewer.cores(row_wise)
        ]
        assert shares == list(dealt.items())


@pytest.mark.parametrize("grid", [ttnn.CoreCoord(4, 3), ttnn.CoreGrid(y=3, x=4)])
def test_a_size_is_split_down_columns_into_few_rectangles(grid):
    _, used, more, fewer, *_ = ttnn.split_work_to_cores(grid, 16)
    assert used.ranges() == [box(0, 0, 3, 2)]
    assert more.ranges() == [box(0, 0, 0, 2), box(1, 0, 1, 0)]
    assert fewer.ranges() == [box(1, 1, 1, 2), box(2, 0, 3, 2)]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: box(2, 0, 1, 0), "'end.x' must be at least 2, not 1"),
        (lambda: ttnn.CoreRange((0, 0), (1, 1)), "'start' must be a ttnn.CoreCoord"),
        (lambda: ttnn.CoreRangeSet([box(1, 0, 1, 2), box(0, 1, 2, 1)]), "overlaps"),
        (lambda: ttnn.CoreRangeSet([]).bounding_box(), "no bounding box"),
        (lambda: ttnn.CoreGrid(x=0, y=1), "'x' must be at least 1"),
        (lambda: ttnn.split_work_to_cores(ttnn.CoreCoord(2, 2), 1.5), "must be an integer"),
        (lambda: ttnn.split_work_to_cores(ttnn.CoreRangeSet([]), 1), "has no cores"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(tilewright.Error, match=message):
        call()
