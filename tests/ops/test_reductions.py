"""Reductions and scans: every axis, long lines, and values that naive forms get wrong."""

import itertools
import math

import pytest
import torch
from shard_configs import cores, shards

import tilewright
import ttnn
from operands import INTEGERS, Maker, check, upload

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
def test_integers(device, older_metalium, kind):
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


def test_a_product_of_integers_wraps_and_draws_the_warning(device):
    x = Maker(device, ttnn.int32)(3, 40, low=-9, high=9)
    with pytest.warns(tilewright.CheckWarning, match="prod takes only"):
        check(ttnn.prod, x * 2 + 1, -1, atol=0)


def test_only_the_given_cores_work(device):
    x = Maker(device, ttnn.float32)(40, 3000, whole=True)
    with tilewright.timeline():
        check(ttnn.sum, x, -1, sub_core_grids=cores(3, 2, left=4, top=5), atol=0)
    busy = {each.node for each in tilewright.last_run().processors if each.busy}
    assert busy == set(itertools.product(range(4, 7), range(5, 7)))


def test_a_16_bit_dst_rounds_the_running_sum(device):
    """256 + 1 is not a bfloat16."""
    values = torch.ones(9, 32, 32)
    values[0] = 256
    x = upload(values, device)
    keywords = {"sub_core_grids": cores(1, 1)}
    assert ttnn.to_torch(ttnn.sum(x, 0, **keywords)).unique() == 264
    keywords["compute_kernel_config"] = ttnn.WormholeComputeKernelConfig(fp32_dest_acc_en=False)
    assert ttnn.to_torch(ttnn.sum(x, 0, **keywords)).unique() == 256


def test_either_layout_of_the_result(device):
    x = Maker(device, ttnn.float32)(3, 70, 33, whole=True)
    for dim, keepdim in itertools.product(range(3), (False, True)):
        result = check(ttnn.sum, x, dim, keepdim, output_layout=ttnn.ROW_MAJOR_LAYOUT, atol=0)
        assert result.layout == ttnn.ROW_MAJOR_LAYOUT


def test_rows_are_reduced_and_scanned_in_their_shards(device):
    memory = shards("BLOCK", cores(3, 2), (64, 64))
    x = Maker(device, ttnn.float32, memory_config=memory)(90, 150, whole=True)
    check(ttnn.sum, x, -1, True, memory_config=ttnn.L1_MEMORY_CONFIG, atol=0)
    assert check(ttnn.cumsum, x, -1, atol=0).memory_config() == memory


@pytest.mark.parametrize("dim", [0, -1, None])
def test_a_small_spread_about_a_large_mean(device, dim):
    """The mean is known to 2^-24 of 1000, and the spread is 0.3. E[x^2] - E[x]^2 would be noise."""
    x = Maker(device, ttnn.float32)(40, 3, 700, low=1000, high=1001)
    check(ttnn.var, x, dim, correction=False, scalar=-3.0, atol=0, rtol=1e-5)
    check(ttnn.std, x, dim, scalar=-3.0, atol=0, rtol=1e-5)


@pytest.mark.parametrize("dim", range(3))
def test_argmax_gives_the_first_of_equals(device, dim):
    values = torch.randint(-9, -5, (35, 40, 70), generator=torch.manual_seed(0)).float()
    values[1], values[2, 3, 4:6], values[3, 5, 66] = -math.inf, -math.nan, math.nan
    values[4, 7, 8:10] = torch.tensor([-0.0, 0.0])
    x = upload(values, device, ttnn.float32)
    for keepdim in (False, True):
        assert check(ttnn.argmax, x, dim, keepdim, atol=0).layout == ttnn.ROW_MAJOR_LAYOUT


@pytest.mark.parametrize("layout", [ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT], ids=str)
def test_argmax_of_a_vocabulary_is_one_launch_on_many_cores(device, layout):
    values = torch.randn(1, 1, 20_001, generator=torch.manual_seed(0))
    for place in (20_000, 12_345, 1057):
        values[..., place] = 9
        x = upload(values, device, layout=layout)
        with tilewright.profile() as profile:
            assert ttnn.argmax(x, -1).item() == place
        (launch,) = profile.rows
        assert launch.report.nodes > 4


def test_argmax_of_long_rows_needs_no_reshape(device):
    x = Maker(device, layout=ttnn.ROW_MAJOR_LAYOUT)(3, 7, 2500)
    with tilewright.profile() as profile:
        check(ttnn.argmax, x, -1, atol=0)
    assert len(profile.rows) == 1


def test_argmax_of_all_integers(device):
    make = Maker(device, ttnn.uint32, layout=ttnn.ROW_MAJOR_LAYOUT)
    check(ttnn.argmax, make(5, 7, 99, high=2**32), atol=0)


@pytest.mark.parametrize("shape", [(70, 3, 2), (2, 700, 3), (2, 3, 700)], ids=str)
def test_scans_across_cores_in_both_directions(device, shape):
    x = Maker(device, ttnn.float32)(*shape, low=-900, high=900, whole=True)
    for backwards in (False, True):
        check(ttnn.cumsum, x, shape.index(max(shape)), reverse_order=backwards, atol=0)
        assert tilewright.last_run().nodes > 2


def test_a_scan_converts_first(device):
    x = upload(torch.tensor([0.75, 1.5, -2.5, 3.75]), device)
    assert ttnn.to_torch(ttnn.cumsum(x, 0, dtype=ttnn.int32)).tolist() == [0, 1, -1, 2]
