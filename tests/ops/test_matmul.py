"""Operands are small whole numbers, so every sum is exact and the result is rounded once."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import tilewright
import ttnn
from operands import Maker, assert_matches, check

EXTENTS = st.sampled_from([1, 31, 33, 70, 300, 515])


@settings(max_examples=25)
@given(
    EXTENTS, EXTENTS, EXTENTS, st.booleans(), st.booleans(), st.integers(1, 8), st.integers(1, 8)
)
def test_shapes_transposes_and_grids(m, k, n, flip_a, flip_b, x, y):
    make = Maker(ttnn.open_device())
    a = make(*((k, m) if flip_a else (m, k)), whole=True)
    b = make(*((n, k) if flip_b else (k, n)), whole=True)
    settings = {"transpose_a": flip_a, "transpose_b": flip_b, "core_grid": ttnn.CoreGrid(y=y, x=x)}
    check(ttnn.linear, a, b, bias=make(n, whole=True), atol=0, **settings)
    assert tilewright.last_run().nodes <= x * y


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((70,), (70,)),
        ((70,), (3, 70, 33)),
        ((3, 33, 70), (70,)),
        ((2, 1, 33, 70), (3, 70, 31)),
        ((150, 5, 40), (150, 40, 7)),
    ],
    ids=str,
)
def test_vectors_and_batches_as_in_pytorch(chip, dtype, left, right):
    make = Maker(ttnn.open_device(), dtype)
    a, b = make(*left, whole=True), make(*right, whole=True)
    assert torch.equal(ttnn.to_torch(a @ b), ttnn.to_torch(a) @ ttnn.to_torch(b))


def test_long_sums_stay_in_float32(device):
    make = Maker(device)
    a, b = make(300, 6001, low=0, whole=True), make(6001, 290, low=0, whole=True)
    bias = make(290, low=-7000, high=-5000, whole=True)
    check(ttnn.linear, a, b, bias=bias, activation="relu", dtype=ttnn.float32, atol=0)


@pytest.mark.parametrize("activation", ["gelu", "silu", "mish"])
@pytest.mark.parametrize("bias", [(70,), (33, 1), (33, 70)], ids=str)
def test_biases_and_activations(device, bias, activation):
    make = Maker(device)
    a, b, c = make(33, 5, whole=True), make(5, 70, whole=True), make(*bias)
    plain = torch.addmm(*(ttnn.to_torch(each).double() for each in (c, a, b)))
    expected = getattr(torch.nn.functional, activation)(plain).bfloat16()
    assert_matches(ttnn.linear(a, b, bias=c, activation=activation), expected)


def test_block_float_weights(device):
    make = Maker(device)
    check(ttnn.matmul, make(33, 70, whole=True), make(70, 40, whole=True, dtype=ttnn.bfloat8_b))


def test_a_large_product_comes_near_its_ideal(device):
    a = ttnn.rand((2048, 2048), device=device)
    cycles = []
    for fidelity in (ttnn.MathFidelity.HiFi4, ttnn.MathFidelity.HiFi2):
        config = ttnn.WormholeComputeKernelConfig(math_fidelity=fidelity)
        ttnn.matmul(a, a, compute_kernel_config=config)
        run = tilewright.last_run()
        assert run.operation.ideal_cycles <= run.cycles < 3 * run.operation.ideal_cycles
        cycles.append(run.cycles)
    assert cycles[1] < cycles[0]


@pytest.mark.parametrize("result", [ttnn.bfloat16, ttnn.float32])
def test_wormhole_leaves_out_the_fourth_phase(chip, result):
    make = Maker(ttnn.open_device())
    a, b = make(40, 70), make(70, 33)

    def product(fidelity=None):
        config = fidelity and ttnn.WormholeComputeKernelConfig(math_fidelity=fidelity)
        return ttnn.to_torch(ttnn.matmul(a, b, dtype=result, compute_kernel_config=config))

    three, four = product(ttnn.MathFidelity.HiFi3), product(ttnn.MathFidelity.HiFi4)
    assert not three.equal(four)
    assert product().equal(three if chip == "wormhole" else four)


def test_compute_kernel_configs_have_ttnns_defaults(device):
    def fields(config):
        return config.math_fidelity.name, config.math_approx_mode, config.packer_l1_acc

    plain = ttnn.types.BlackholeComputeKernelConfig()
    assert isinstance(plain, ttnn.DeviceComputeKernelConfig)
    assert fields(plain) == ("Invalid", True, False)
    initial = ttnn.init_device_compute_kernel_config
    assert fields(initial(device.arch(), packer_l1_acc=True)) == ("LoFi", True, True)
    assert fields(initial(device.arch(), plain, packer_l1_acc=True)) == fields(plain)
