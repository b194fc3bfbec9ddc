"""Operands are mostly small whole numbers, so that sums are exact and the result is rounded once.

That needs a 32-bit DST, or sums that stay below 256.
"""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import tilewright
import ttnn
from operands import Maker, assert_matches, check

EXTENTS = st.sampled_from([1, 31, 33, 70, 300, 515])
SIGNS = {"low": -1.0, "high": 2.0, "whole": True}  # Sums of 515 products stay far below 256.
WIDE = ttnn.WormholeComputeKernelConfig(
    math_fidelity=ttnn.MathFidelity.HiFi3, fp32_dest_acc_en=True
)


@settings(max_examples=15)
@given(
    EXTENTS, EXTENTS, EXTENTS, st.booleans(), st.booleans(), st.integers(1, 8), st.integers(1, 8)
)
def test_shapes_transposes_and_grids(m, k, n, flip_a, flip_b, x, y):
    make = Maker(ttnn.open_device())
    a = make(*((k, m) if flip_a else (m, k)), **SIGNS)
    b = make(*((n, k) if flip_b else (k, n)), **SIGNS)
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
def test_vectors_and_batches_as_in_pytorch(chip, dtype, left, right, older_metalium):
    make = Maker(ttnn.open_device(), dtype)
    a, b = make(*left, whole=True), make(*right, whole=True)
    assert torch.equal(ttnn.to_torch(a @ b), ttnn.to_torch(a) @ ttnn.to_torch(b))


def test_long_sums_stay_in_float32(device):
    make = Maker(device)
    a, b = make(300, 6001, low=0, whole=True), make(6001, 290, low=0, whole=True)
    check(ttnn.matmul, a, b, dtype=ttnn.float32, atol=0)


@pytest.mark.parametrize("activation", ["gelu", "silu", "mish"])
@pytest.mark.parametrize("bias", [(70,), (33, 1), (33, 70)], ids=str)
def test_biases_and_activations(device, bias, activation):
    make = Maker(device)
    a, b, c = make(33, 5, whole=True), make(5, 70, whole=True), make(*bias)
    plain = torch.addmm(*(ttnn.to_torch(each).double() for each in (c, a, b)))
    expected = getattr(torch.nn.functional, activation)(plain).bfloat16()
    result = ttnn.linear(a, b, bias=c, activation=activation, compute_kernel_config=WIDE)
    assert_matches(result, expected)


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


@pytest.mark.parametrize(
    ("left", "right", "keywords", "fidelity", "wide"),
    [
        (ttnn.bfloat16, ttnn.bfloat8_b, {}, "HiFi2", False),
        (ttnn.bfloat16, ttnn.bfloat16, {"core_grid": ttnn.CoreGrid(x=2, y=1)}, "LoFi", False),
        (ttnn.bfloat8_b, ttnn.bfloat8_b, {}, "LoFi", False),
        (ttnn.float32, ttnn.bfloat16, {}, "HiFi2", True),
        (ttnn.float32, ttnn.float32, {}, "HiFi3", True),
    ],
)
def test_the_defaults_are_ttnns(device, left, right, keywords, fidelity, wide):
    """They were read from ttnn 0.81.1, on Wormhole."""
    make = Maker(device)
    a, b = make(40, 200, dtype=left), make(200, 64, dtype=right)

    def is_default(fidelity, wide):
        config = ttnn.WormholeComputeKernelConfig(
            math_fidelity=ttnn.MathFidelity[fidelity], fp32_dest_acc_en=wide, packer_l1_acc=not wide
        )
        stated = ttnn.matmul(a, b, compute_kernel_config=config, **keywords)
        return ttnn.to_torch(stated).equal(ttnn.to_torch(ttnn.matmul(a, b, **keywords)))

    assert is_default(fidelity, wide)
    assert not is_default(fidelity, not wide)
    assert not is_default("HiFi2" if fidelity == "LoFi" else "LoFi", wide)


@pytest.mark.parametrize(
    ("m", "k", "n", "tuned", "error"),
    [
        (128, 128, 128, False, 0.00565),
        (32, 576, 192, False, 0.00765),
        (64, 1024, 64, False, 0.01005),
        (64, 256, 128, True, 0.02543),
    ],
)
def test_the_error_is_that_of_ttnn(device, m, k, n, tuned, error):
    """The figures are those of ttnn 0.81.1 on ttsim, for the same operands."""

    def normal(seed, *shape):
        values = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
        values = (values.view(np.uint32) & 0xFFFF0000).view(np.float32)
        return values, ttnn.from_numpy(values, ttnn.bfloat16, device=device)

    (a, left), (b, right), (c, bias) = normal(1, m, k), normal(2, k, n), normal(3, 1, n)
    config = ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
        (2, 2), 2, 1, 2, per_core_M=1, per_core_N=2, transpose_mcast=False
    )
    result = ttnn.linear(left, right, **({"bias": bias, "program_config": config} if tuned else {}))
    exact = a.astype(np.float64) @ b + c * tuned
    ours = np.linalg.norm(ttnn.to_numpy(result, np.float64) - exact) / np.linalg.norm(exact)
    assert ours == pytest.approx(error, abs=5e-6)


def test_an_activation_that_ttnn_has_no_name_for_draws_a_warning(device):
    a = Maker(device)(32, 32, **SIGNS)
    with pytest.warns(tilewright.CheckWarning, match="no activation named 'neg'"):
        check(ttnn.matmul, a, a, activation="neg")


def test_a_bias_of_higher_rank_raises_the_results(device):
    make = Maker(device)
    a, b = make(32, 64, **SIGNS), make(64, 32, **SIGNS)
    assert check(ttnn.linear, a, b, bias=make(1, 1, 1, 32, **SIGNS)).shape == (1, 1, 32, 32)
    assert check(ttnn.linear, a, b, bias=make(3, 32, 32, **SIGNS)).shape == (3, 32, 32)


def test_row_major_operands_work_and_draw_a_warning(device):
    make = Maker(device, layout=ttnn.ROW_MAJOR_LAYOUT)
    with pytest.warns(tilewright.CheckWarning, match="must be tiled"):
        result = check(ttnn.matmul, make(33, 70, **SIGNS), make(70, 5, **SIGNS))
    assert result.layout == ttnn.TILE_LAYOUT


def test_compute_kernel_configs_have_ttnns_defaults(device):
    def fields(config):
        return config.math_fidelity.name, config.math_approx_mode, config.packer_l1_acc

    plain = ttnn.types.BlackholeComputeKernelConfig()
    assert isinstance(plain, ttnn.DeviceComputeKernelConfig)
    assert fields(plain) == ("Invalid", True, False)
    initial = ttnn.init_device_compute_kernel_config
    assert fields(initial(device.arch(), packer_l1_acc=True)) == ("LoFi", True, True)
    assert fields(initial(device.arch(), plain, packer_l1_acc=True)) == fields(plain)
