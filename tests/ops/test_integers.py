"""Neither the library nor the host wraps or cuts an integer in silence."""

import numpy as np
import pytest
import torch

import tilewright
import ttnn

BIG = 2**24 + 1

pytestmark = pytest.mark.filterwarnings("ignore:(?s).*ttnn refuses this call")


def upload(values, dtype):
    return ttnn.from_numpy(np.array(values, dtype))


@pytest.mark.parametrize(
    "name", ["add", "subtract", "multiply", "maximum", "minimum", "bitwise_or"]
)
@pytest.mark.parametrize("order", [1, -1])
def test_mixed_integers_promote_as_in_pytorch(name, order):
    pair = [torch.tensor([1, 0, 255], dtype=torch.uint8), torch.tensor([1000, -5, BIG]).int()][
        ::order
    ]
    got = ttnn.to_torch(getattr(ttnn, name)(*map(ttnn.from_torch, pair)))
    torch.testing.assert_close(got, getattr(torch, name)(*pair))


def test_where_and_clamp_promote():
    mask, values = upload([1, 0], np.uint8), upload([1000, -5], np.int32)
    assert ttnn.to_numpy(ttnn.where(mask, mask, values)).tolist() == [1, -5]
    assert ttnn.to_numpy(ttnn.where(mask, 1000, -1)).tolist() == [1000, -1]
    assert ttnn.to_numpy(ttnn.clamp(mask, min=values)).tolist() == [1000, 0]
    assert ttnn.to_numpy(ttnn.lt(mask, 300)).tolist() == [1, 1]


@pytest.mark.parametrize(
    "call",
    [
        lambda u8, i32: ttnn.add(i32, upload([1], np.uint32)),
        lambda u8, i32: ttnn.add(upload([1], np.uint32), i32),
        lambda u8, i32: u8 + 300,
        lambda u8, i32: ttnn.maximum(u8, 300),
        lambda u8, i32: ttnn.where(u8, u8, -1),
        lambda u8, i32: ttnn.threshold(u8, 1, 300),
        lambda u8, i32: ttnn.relu_min(i32, 0.5),
        lambda u8, i32: ttnn.round(i32, -1),
        lambda u8, i32: ttnn.add_(u8, i32),
        lambda u8, i32: ttnn.multiply_(i32, 0.5),
        lambda u8, i32: ttnn.divide_(i32, 2),
        lambda u8, i32: ttnn.pow(i32, -1),
        lambda u8, i32: ttnn.pow(i32, i32),
        lambda u8, i32: ttnn.to_numpy(i32, np.uint8),
        lambda u8, i32: ttnn.to_torch(i32, torch.int16),
    ],
)
def test_what_would_not_fit_is_refused(call):
    with pytest.raises(tilewright.Error):
        call(upload([1], np.uint8), upload([BIG], np.int32))


@pytest.mark.parametrize("dtype", [np.int32, np.uint32])
@pytest.mark.parametrize(
    ("name", "parameters", "reference"),
    [
        ("round", (), lambda x: x),
        ("relu6", (), lambda x: x.clip(0, 6)),
        ("relu_min", (BIG,), lambda x: x.clip(BIG)),
        ("relu_max", (BIG,), lambda x: x.clip(0, BIG)),
        ("hardtanh", (2, BIG + 2), lambda x: x.clip(2, BIG + 2)),
        ("threshold", (BIG, 7), lambda x: np.where(x > BIG, x, 7)),
    ],
)
def test_functions_that_choose_keep_every_bit(name, parameters, reference, dtype):
    x = np.array([0, 3, BIG - 1, BIG, BIG + 1, 2**31 - 1, -1, -(2**31)]).astype(dtype)
    got = ttnn.to_numpy(getattr(ttnn, name)(ttnn.from_numpy(x), *parameters))
    assert (got.dtype, got.tolist()) == (dtype, reference(x).tolist())


@pytest.mark.parametrize(
    ("array", "dtype"),
    [
        (np.int32([-100]), ttnn.uint32),
        (np.uint32([2**31]), ttnn.int32),
        (np.int16([-1]), ttnn.uint16),
        (np.int8([-1]), ttnn.uint8),
        (np.float32([2**31]), ttnn.int32),
        (np.float32([1.5]), ttnn.int32),
        (np.float32([np.nan]), ttnn.uint8),
        (np.float64([1e300]), ttnn.float32),
        (np.float64([-1e300]), ttnn.bfloat16),
    ],
)
def test_an_upload_that_does_not_fit_is_refused(array, dtype):
    with pytest.raises(ValueError, match=r"do not fit|not a whole number"):
        ttnn.from_numpy(array, dtype)


@pytest.mark.parametrize("skip", [False, True])
def test_plus_one_may_leave_negative_entries(device, skip):
    values = np.array([0, 41, -1, -2, -(2**31), 2**31 - 2, 2**31 - 1, BIG], np.int32)
    x = ttnn.from_numpy(values, layout=ttnn.ROW_MAJOR_LAYOUT, device=device)
    ttnn.plus_one(x, skip_negative_entries=skip)
    step = [1, 1, 0, 0, 0, 1, 0, 1] if skip else 1
    np.testing.assert_array_equal(ttnn.to_numpy(x), values + np.int32(step))


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.uint16])
def test_division_is_exact(dtype):
    edges = [1, -1, 2, -7, 3, 2**31 - 1, -(2**31), 2**31 + 1, 2097153, BIG, 2021531526, 65535]
    rng = np.random.default_rng(0)
    values = np.append(edges, rng.integers(0, 2**32, 52) >> rng.integers(0, 31, 52) | 1)
    values = values.astype(dtype)
    a, b = np.meshgrid(values, values[values != 0])
    x, y = ttnn.from_numpy(a), ttnn.from_numpy(b)
    a, b = a.astype(np.int64), b.astype(np.int64)
    for got, expected in [
        (ttnn.floor_div(x, y), a // b),
        (ttnn.div(x, y, rounding_mode="trunc"), (a - np.fmod(a, b)) // b),
        (ttnn.div(x, 7, rounding_mode="floor"), a // 7),
        (ttnn.remainder(x, y), a % b),
        (ttnn.fmod(x, y), np.fmod(a, b)),
    ]:
        np.testing.assert_array_equal(ttnn.to_numpy(got), expected.astype(dtype), strict=True)


@pytest.mark.parametrize("exponent", [0, 1, 2.0, 13, 2**31 - 1])
def test_a_power_wraps(exponent):
    bases = [0, 1, -1, 3, -7, 46341, BIG]
    expected = [pow(base, int(exponent), 2**32) for base in bases]
    got = ttnn.to_numpy(ttnn.pow(upload(bases, np.int32), exponent))
    assert (got.dtype, got.view(np.uint32).tolist()) == (np.int32, expected)


def test_a_whole_float_is_added_as_an_integer():
    got = ttnn.to_numpy(upload([BIG], np.int32) + 2.0)
    assert (got.dtype, got.tolist()) == (np.int32, [BIG + 2])
