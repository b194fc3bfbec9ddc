"""Tensors made from a shape."""

import numpy as np
import pytest
import torch

import tilewright
import ttnn
from harness import run_script


@pytest.mark.parametrize("make", [ttnn.rand, ttnn.zeros, ttnn.empty])
def test_defaults_and_positional_order(make, device):
    plain = make([3, 40])
    layout = ttnn.TILE_LAYOUT if make is ttnn.rand else ttnn.ROW_MAJOR_LAYOUT
    assert (plain.shape, plain.dtype, plain.layout) == ((3, 40), ttnn.bfloat16, layout)
    assert plain.device() is None
    settings = (ttnn.float32, ttnn.ROW_MAJOR_LAYOUT, device, ttnn.L1_MEMORY_CONFIG)
    made = make((3, 40), *settings)
    for tensor in (made, ttnn.zeros_like(made), ttnn.empty_like(made)):
        assert (tensor.dtype, tensor.layout, tensor.device(), tensor.memory_config()) == settings
    assert make((1, 1), dtype=torch.float32).dtype == ttnn.float32


def test_zeros(device):
    for tensor in (ttnn.zeros((2, 33)), ttnn.zeros_like(ttnn.rand((2, 33), device))):
        np.testing.assert_array_equal(ttnn.to_numpy(tensor, np.float32), np.zeros((2, 33)))


def test_rand_is_uniform_below_one_and_follows_torchs_seed(dtype):
    torch.manual_seed(1)
    first, second = (ttnn.to_numpy(ttnn.rand((256, 256), dtype), np.float64) for _ in range(2))
    assert first.min() >= 0 and first.max() < 1
    # A bin expects 8192 with a standard deviation of 85.
    np.testing.assert_allclose(np.histogram(first, 8, (0, 1))[0], 8192, atol=425)
    assert (first != second).any()
    torch.manual_seed(1)
    np.testing.assert_array_equal(ttnn.to_numpy(ttnn.rand((256, 256), dtype), np.float64), first)


def test_rand_takes_a_range_and_a_seed(device):
    def draw(seed):
        made = ttnn.rand((64, 64), device, low=-3, high=5, seed=seed)
        return ttnn.to_numpy(made, np.float64)

    assert -3 <= draw(7).min() < -2.9 and 4.9 < draw(7).max() < 5
    assert (draw(7) == draw(7)).all() and (draw(7) != draw(8)).any()


def test_rand_follows_numpys_seed_without_torch():
    source = """
import sys, numpy as np, ttnn
def draw(seed):
    np.random.seed(seed)
    return ttnn.to_numpy(ttnn.rand((4, 4), ttnn.open_device())).tobytes()
assert draw(1) == draw(1) != draw(2) and "torch" not in sys.modules
"""
    run = run_script("-c", source)
    assert (run.returncode, run.stderr) == (0, "")


@pytest.mark.parametrize(
    "arguments, message",
    [(((2.0, 2),), "'shape'"), (((2, -1),), "negative"), (((2, 2), "bf16"), "'dtype'")],
)
def test_errors_name_the_call(arguments, message):
    with pytest.raises(tilewright.Error, match=rf"ttnn\.empty: .*{message}"):
        ttnn.empty(*arguments)


def test_unreserved_l1(chip):
    expected = {"wormhole": 1464 * 1024 - 105_824, "blackhole": 1536 * 1024 - 111_744}
    assert ttnn.device.get_max_worker_l1_unreserved_size() == expected[chip]
