"""Sorting, and elements that are taken or put by their indices. All of it is exact."""

import math

import pytest
import torch

import tilewright
import ttnn
from operands import Maker, check, upload

ROWS = ttnn.ROW_MAJOR_LAYOUT


@pytest.mark.parametrize("shape", [(1, 9001), (3, 700), (130, 65)], ids=str)
def test_a_sort_is_stable_however_it_is_shared(device, shape):
    x = Maker(device, layout=ROWS)(*shape, low=-40, high=40, whole=True)
    for descending in (False, True):
        check(ttnn.sort, x, -1, descending, atol=0)


def test_special_values_have_pytorchs_order(device):
    values = torch.tensor([1e-3, math.nan, 0.0, -math.inf, -0.0, -math.nan, math.inf, -7.5, 0.0])
    ordered, indices = ttnn.sort(upload(values, device, ttnn.float32, layout=ROWS))
    expected = values.sort(stable=True)
    torch.testing.assert_close(ttnn.to_torch(ordered), expected.values, equal_nan=True)
    assert ttnn.to_torch(indices).tolist() == expected.indices.tolist()


@pytest.mark.parametrize(
    ("shape", "descending"),
    [
        ((2, 35, 20), True),
        ((67, 100), False),
        ((9, 400), True),
        ((3, 1024), False),
        ((2, 2100), True),
    ],
    ids=str,
)
def test_tiles_are_sorted_in_runs_of_any_length(device, shape, descending):
    check(ttnn.sort, Maker(device)(*shape, low=-40, high=40, whole=True), -1, descending, atol=0)


@pytest.mark.parametrize(("width", "k"), [(40, 40), (5001, 50)])
def test_special_values_in_tiles(device, width, k):
    """The padding of the tiles holds what would win."""
    special = torch.tensor(
        [math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0, 1e-40, -1e-40, 2.0]
    )
    picks = torch.randint(len(special), (9, width), generator=torch.Generator().manual_seed(0))
    picks[1:5] = picks[1:5].clamp(min=2)
    picks[5], picks[6], picks[7] = 1, 3, picks[7].clamp(4, 7)
    values = special[picks].bfloat16()
    for largest in (True, False):
        fill = math.inf if largest else -math.inf
        x = ttnn.from_torch(values, layout=ttnn.TILE_LAYOUT, device=device, pad_value=fill)
        best, indices = map(ttnn.to_torch, ttnn.topk(x, k, largest=largest))
        expected = values.sort(descending=largest, stable=True)
        assert indices.tolist() == expected.indices[:, :k].tolist()
        torch.testing.assert_close(best, expected.values[:, :k], equal_nan=True, atol=0, rtol=0)


def test_a_core_has_several_rows_in_turn(device):
    x = Maker(device)(3, 45, 1100, low=-300, high=300)
    values, _ = check(ttnn.topk, x, 12, atol=0)
    check(ttnn.min, values, -1, atol=0)  # Nothing has written the padding.


def test_rows_and_other_axes_are_tiled_for_a_sort(device):
    check(ttnn.sort, Maker(device, layout=ROWS)(17, 90), atol=0)
    check(ttnn.sort, Maker(device)(2, 90, 5), 1, atol=0)


def test_integers_along_another_axis(device):
    check(ttnn.sort, Maker(device, ttnn.int32)(33, 2, 3, low=-(2**31), high=2**31), 0, atol=0)


@pytest.mark.parametrize(("width", "k"), [(70_001, 32), (5000, 3000), (300, 1)])
def test_topk_of_a_long_row(device, width, k):
    x = Maker(device)(1, width, low=-900, high=900)
    check(ttnn.topk, x, k, atol=0)
    check(ttnn.topk, x, k, largest=False, atol=0)


def test_topk_of_a_rising_row(device):
    """Every element displaces one that was kept."""
    check(ttnn.topk, upload(torch.arange(2000.0).expand(70, -1), device, ttnn.float32), 50, atol=0)


def test_topk_with_labels_into_given_tensors(device):
    make = Maker(device)
    x, labels = make(3, 70), make(3, 70, high=60_000, dtype=ttnn.uint16)
    expected = check(ttnn.topk, x, 5, indices_tensor=labels, atol=0)
    targets = make(3, 5), make(3, 5, dtype=ttnn.uint16)
    ttnn.topk(x, 5, indices_tensor=labels, output_tensor=targets)
    for target, each in zip(targets, expected, strict=True):
        assert torch.equal(ttnn.to_torch(target), ttnn.to_torch(each))


@pytest.mark.parametrize(
    ("shape", "dim", "wanted"),
    [((3, 70_001), 1, (2, 200)), ((2, 50), 1, (2, 9001)), ((5, 6, 7), 1, (4, 9, 3))],
    ids=str,
)
def test_gather(device, shape, dim, wanted):
    make = Maker(device, layout=ROWS)
    index = make(*wanted, high=shape[dim], dtype=ttnn.uint32)
    check(ttnn.gather, make(*shape), dim, index, atol=0)


@pytest.mark.parametrize("reduce", [None, "add", "multiply", "amax"])
def test_scatter_with_repeated_indices(device, reduce):
    make = Maker(device, ttnn.float32, layout=ROWS)
    x, source = make(3, 2, 9001, whole=True), make(4, 2, 2600, whole=True)
    index = make(2, 1, 2500, high=9001, dtype=ttnn.uint32)
    check(ttnn.scatter, x, -1, index, source, reduce=reduce, atol=0)


@pytest.mark.parametrize("bad", [70, -1])
def test_an_index_beyond_its_axis_is_an_error(device, bad):
    x = Maker(device, layout=ROWS)(1, 70)
    index = upload(torch.tensor([[3, bad]]), device, ttnn.int32, layout=ROWS)
    for call in (lambda: ttnn.gather(x, 1, index), lambda: ttnn.scatter(x, 1, index, x)):
        with pytest.raises(
            tilewright.Error, match=f"'index' holds {bad}, and must be from 0 to 69"
        ):
            call()


REFUSED = {
    "'k' must be from 1 to 70": lambda x, index: ttnn.topk(x, 71),
    "'index' must be of dtype uint32": lambda x, index: ttnn.gather(x, 0, x),
    "that of 'input', except along 'dim'": lambda x, index: ttnn.gather(x, 1, index),
    "that of 'src'": lambda x, index: ttnn.scatter(x, 0, index, x),
}


@pytest.mark.parametrize("phrase", REFUSED)
def test_what_is_refused(device, phrase):
    make = Maker(device)
    with pytest.raises(ValueError, match=phrase):
        REFUSED[phrase](make(3, 70), make(4, 5, dtype=ttnn.uint32))
