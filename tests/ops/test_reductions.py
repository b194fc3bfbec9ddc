"""Reductions and normalisations: every axis, long lines, and values that naive forms get wrong."""

import itertools
import math

import pytest
import torch

import tilewright
import ttnn
from operands import INTEGERS, Maker, assert_matches, check, upload

AXES = [None, *(list(c) for n in (1, 2) for c in itertools.combinations(range(3), n))]


@pytest.mark.parametrize("dim", AXES, ids=str)
def test_every_choice_of_axes(device, dim):
    """Whole numbers add exactly, in any order."""
    x = Maker(device, ttnn.float32)(3, 70, 33, low=-900, high=-100, whole=True)
    values = ttnn.to_torch(x)
    for keepdim in (False, True):
        for ours, theirs in ((ttnn.sum, torch.sum), (ttnn.max, torch.amax)):
            expected = theirs(values, dim or [0, 1, 2], keepdim)
            assert torch.equal(ttnn.to_torch(ours(x, dim, keepdim)), expected)


@pytest.mark.parametrize("shape", [(1, 9001), (9001, 3), (300, 1, 2), (333, 777)], ids=str)
def test_long_lines_are_shared_between_cores(device, shape):
    x = Maker(device)(*shape, whole=True)
    with tilewright.profile() as profile:
        check(ttnn.sum, x, dtype=ttnn.float32, atol=0)
    assert profile.rows[0].report.nodes > 1
    check(ttnn.mean, x, shape.index(max(shape)))


@pytest.mark.parametrize("kind", INTEGERS, ids=str)
def test_integers(device, kind):
    high = {ttnn.int32: 2**31, ttnn.uint32: 2**32, ttnn.uint16: 2**16, ttnn.uint8: 2**8}[kind]
    x = Maker(device, kind)(33, 70, low=-high, high=high)
    for operation in (ttnn.sum, ttnn.max, ttnn.min):
        check(operation, x, -1, atol=0)


def test_a_nan_reaches_only_its_own_result(device):
    values = torch.rand(40, 40, generator=torch.manual_seed(0))
    values[3, 35], values[0, 9], values[7, 0], values[20, 1] = (
        math.nan,
        -math.nan,
        math.nan,
        math.inf,
    )
    x = upload(values, device, ttnn.float32)
    for dim in (0, 1):
        for ours, theirs in ((ttnn.sum, torch.sum), (ttnn.max, torch.amax), (ttnn.min, torch.amin)):
            actual = ttnn.to_torch(ours(x, dim))
            torch.testing.assert_close(actual, theirs(values, dim), equal_nan=True)


def test_a_negative_scalar_turns_the_order(device):
    check(ttnn.max, Maker(device)(33, 33), 0, scalar=-2.0)


@pytest.mark.parametrize("dim", range(3))
def test_softmax_of_large_values_along_any_axis(device, dtype, dim):
    x = Maker(device, dtype)(5, 33, 70, low=200, high=220)
    assert_matches(ttnn.softmax(x, dim), ttnn.to_torch(x).softmax(dim))


def test_a_line_that_does_not_fit_l1_is_streamed(device):
    make = Maker(device, ttnn.float32)
    x = make(2, 12001)
    for operation, keywords in ((ttnn.softmax, {}), (ttnn.layer_norm, {"weight": make(12001)})):
        check(operation, x, **keywords)
        assert tilewright.last_run().operation.factory == "Streaming"


@pytest.mark.parametrize("width", [20, 70, 150, 300])
def test_many_lines_on_each_core(device, width):
    make = Maker(device)
    x, residual = make(330, 3, width), make(330, 3, width)
    check(ttnn.rms_norm, x, weight=make(width), bias=make(width), residual_input_tensor=residual)
    check(ttnn.scale_mask_softmax, x, 0.3, make(3, width))


def test_layer_norm_of_a_small_spread_about_a_large_mean(device):
    """The mean is known to 2^-24 of 1000, and the spread is 0.3. E[x^2] - E[x]^2 would be noise."""
    x = Maker(device, ttnn.float32)(33, 70, low=1000, high=1001)
    expected = torch.nn.functional.layer_norm(ttnn.to_torch(x).double(), (70,), eps=1e-12)
    assert_matches(ttnn.layer_norm(x), expected.float(), atol=2e-3)
