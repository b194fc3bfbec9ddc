"""The SFPU calls that only hand-written kernels make, against NumPy."""

import math

import numpy as np
import pytest
from engines import compute_on
from numpy.testing import assert_allclose, assert_array_equal

import tilewright
import ttnn
from harness import bf16

HEADERS = ["atan2", "mask", "binary_max_min", "binary_bitwise_sfpu", "binary_shift", "binary_comp"]
HEADERS += [f"{op}_int_sfpu" for op in ("add", "sub", "mul")]
COMPARISONS = {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal}
COMPARISONS |= {"gt": np.greater, "ge": np.greater_equal}


@pytest.fixture
def accurate(monkeypatch, clean_settings):
    """The chip's approximations are the subject of tests/outside/test_functions.py."""
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "fast")


def bits(value):
    return int(np.float32(value).view(np.uint32))


def apply(calls, *operands, dtype=ttnn.float32, wide=True, **options):
    """Slot 0 after each of `calls`; the operands are in slots 0, 1, ..."""
    load = f"copy_block(0, 0, 0, {len(operands)})"
    body = "init_sfpu(0, 16);" + "".join(f"SECTION(1, {load}; {call});\n" for call in calls)
    options |= {"fp32_dest_acc_en": wide, "direct": [0] if wide else [], "headers": HEADERS}
    return compute_on([np.stack(operands)], len(calls), body, dtype, **options)


def call(name, *arguments, init=None):
    stem = name.partition("<")[0]
    options = name.removeprefix(stem) if stem in ("gelu_tile", "erf_tile") else ""
    return f"{init or stem + '_init' + options}(); {name}({', '.join(map(str, arguments))})"


def operand(seed):
    values = np.random.default_rng(seed).uniform(-3, 3, (32, 32)).astype(np.float32)
    values[seed::5, ::3] = 0
    return values.astype(np.float64)


@pytest.mark.usefixtures("older_metalium", "accurate")
def test_functions_of_floats():
    x, y = operand(0), operand(1)
    scalar = "binop_with_scalar_tile_init"
    cases = {
        call("erf_tile<false>", 0): np.vectorize(math.erf)(x),
        call("erfc_tile", 0): np.vectorize(math.erfc)(x),
        call("floor_tile_float32", 0, init="rounding_op_tile_init"): np.floor(x),
        call("mask_tile", 0, 1): np.where(y != 0, x, 0),
        call("mask_posinf_tile", 0, 1, init="mask_tile_init"): np.where(y != 0, x, np.inf),
        call("sinh_tile", 0): np.sinh(x),
        call("cosh_tile", 0): np.cosh(x),
        call("power_tile", 0, 3): x**3,
        call("power_tile", 0, bits(2)): x**2,
        call("div_unary_tile", 0, bits(1 / 4), init=scalar): x / 4,
        call("rsub_binary_tile", 0, 1, 0): y - x,
        call("atan2_binary_tile", 0, 1, 0): np.arctan2(x, y),
        call("logical_not_tile<DataFormat::Float32>", 0): x == 0,
        call("where_tile<DataFormat::Float32>", 1, 0, 1, 0): np.where(y != 0, x, y),
        call("copy_dest_values<DataFormat::Float32>", 1, 0): y,
        call("tanh_tile<true>", 0, init="tanh_tile_init<true>"): np.tanh(x),
        "exp_tile_init(); exp_tile(0); " + call("log_with_base_tile", 0, bits(2)): 2 * x,
        **{call(f"{name}z_tile", 0): f(x, 0) for name, f in COMPARISONS.items()},
    }
    for (text, want), got in zip(cases.items(), apply(cases, x, y), strict=True):
        # A few roundings to float32, of values up to about 30.
        assert_allclose(got, want.astype(float), rtol=2**-21, atol=2**-21, err_msg=text)


@pytest.mark.usefixtures("accurate")
def test_the_options_of_exp_and_the_faces_of_a_tile():
    x = operand(0)
    top, left = np.indices(x.shape) < 16
    half = "0x3F00"  # As bfloat16.
    cases = {
        f"exp_tile_init(); exp_tile<false, true>(0, VectorMode::RC, {half})": np.exp(x / 2),
        f"exp_tile_init(); exp_tile<false, false>(0, VectorMode::RC, {half})": np.exp(x),
        f"exp_tile_init<true, {bits(2)}, InputClamping::None>(); "
        "exp_tile<true, false, InputClamping::None>(0)": np.exp(2 * x),
        "exp_tile_init<true>(); exp_tile<true>(0)": np.exp(x),
        f"exp_tile_init<true, true, {bits(2)}>(); exp_tile<true, true>(0)": np.exp(2 * x),
        f"exp_tile_init(); exp_tile<false, true, true>(0, (int)VectorMode::C, {half})": np.where(
            left, np.exp(x / 2), x
        ),
        call("sigmoid_tile<VectorMode::R, true>", 0, init="sigmoid_tile_init<true>"): np.where(
            top, 1 / (1 + np.exp(-x)), x
        ),
        "exp_tile_init(); exp_tile(0); " + call("recip_tile", 0, "VectorMode::C"): np.exp(
            np.where(left, -x, x)
        ),
    }
    for (text, want), got in zip(cases.items(), apply(cases, x), strict=True):
        assert_allclose(got, want, rtol=2**-21, err_msg=text)


def test_the_kernels_mode_and_a_calls_options_choose_approximations(chip, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "chip")
    x = abs(operand(0)) + 0.1
    precise = "<ReciprocalDestAcc::FP32, ReciprocalApproxMode::Precise>"
    # Each with the true value, and the largest relative error that the manual gives.
    cases = {
        call("recip_tile", 0): (1 / x, 1e-4 if chip == "wormhole" else 0.0056),
        call(f"recip_tile{precise}", 0, init=f"recip_tile_init{precise}"): (1 / x, 2**-23),
        call("rsqrt_tile", 0): (x**-0.5, 8.8e-4),
        call("exp_tile", 0): (np.exp(x), 2**-22),
        call("exp_tile<true>", 0, init="exp_tile_init<true>"): (np.exp(x), 0.031),
    }
    results = apply(cases, x, math_approx_mode=True)
    for (text, (want, error)), got in zip(cases.items(), results, strict=True):
        assert error / 2 < abs(got / want - 1).max() < error * 1.05, text


def test_gelu_is_fast_by_default():
    def cycles(name):
        apply([call(name, 0)] * 4, operand(0))
        return tilewright.last_run().cycles

    assert cycles("gelu_tile") == cycles("gelu_tile<true>") < cycles("gelu_tile<false>") / 2


@pytest.mark.usefixtures("older_metalium")
def test_functions_of_int32():
    random = np.random.default_rng(0)
    x, y = random.integers(-(2**31), 2**31, (2, 32, 32)).astype(np.int32)
    x[::4, ::3] = 0
    by = random.integers(0, 32, (32, 32)).astype(np.int32)
    of, scalar = "<DataFormat::Int32>", "binop_with_scalar_tile_init"

    def bitwise(op):
        return call(f"bitwise_{op}_binary_tile{of}", 0, 1, 0, init="binary_bitwise_tile_init")

    def shift(way):
        return call(f"binary_{way}_shift_tile{of}", 0, 2, 0, init="binary_shift_tile_init")

    def int32(name, *arguments, init=None):
        return call(f"{name}_int32", 0, *arguments, init=init or f"{name}_init")

    cases = {
        call(f"add_int_tile{of}", 0, 1, 0): x + y,
        call(f"sub_int_tile{of}", 0, 1, 0): x - y,
        call(f"mul_int_tile{of}", 0, 1, 0): x * y,
        call("binary_max_int32_tile", 0, 1, 0): np.maximum(x, y),
        call("binary_min_int32_tile", 0, 1, 0): np.minimum(x, y),
        bitwise("and"): x & y,
        bitwise("or"): x | y,
        bitwise("xor"): x ^ y,
        shift("left"): x << by,
        shift("right"): x >> by,
        shift("logical_right"): (x.view(np.uint32) >> by.view(np.uint32)).view(np.int32),
        call("mul_int32_tile", 0, 2, 0): x * by,
        call("bitwise_or_uint32_binary_tile", 0, 2, 0, init="binary_bitwise_tile_init"): x | by,
        call("binary_left_shift_int32_tile", 1, 2, 0, init="binary_shift_tile_init"): y << by,
        call("where_int32_tile", 0, 2, 1, 0, init="where_tile_init"): np.where(x != 0, by, y),
        call("bitwise_not_tile", 0): ~x,
        call(f"logical_not_tile{of}", 0): x == 0,
        call(f"where_tile{of}", 0, 1, 2, 0): np.where(x != 0, y, by),
        call(f"fill_tile_int{of}", 0, -7, init="fill_tile_init"): np.full_like(x, -7),
        int32("abs_tile"): abs(x),
        int32("negative_tile"): -x,
        int32("relu_tile"): np.maximum(x, 0),
        int32("clamp_tile", -5, 2**30): np.clip(x, -5, 2**30),
        int32("add_unary_tile", 9, init=scalar): x + 9,
        int32("sub_unary_tile", 9, init=scalar): x - 9,
        call("unary_max_int32_tile", 0, -(2**28) - 1): np.maximum(x, -(2**28) - 1),
        call("unary_min_uint32_tile", 0, -9): np.minimum(x.view("u4"), 2**32 - 9).view("i4"),
        call("bitwise_xor_tile", 0, 0x1234): x ^ 0x1234,
        call("gt_int32_tile", 0, 1, 0): x > y,
        **{int32(f"{name}z_tile"): f(x, 0) for name, f in COMPARISONS.items()},
    }
    results = apply(cases, x, y, by, dtype=ttnn.int32)
    for (text, want), got in zip(cases.items(), results, strict=True):
        assert_array_equal(got, want, err_msg=text)


def test_uint16_fits_a_16_bit_dst_and_wraps_there():
    x, y = np.random.default_rng(0).integers(0, 2**16, (2, 32, 32)).astype(np.uint16)
    of = "<DataFormat::UInt16>"
    halve = call(f"fill_tile_int{of}", 1, 1, init="fill_tile_init") + "; "
    halve += call(f"binary_right_shift_tile{of}", 0, 1, 0, init="binary_shift_tile_init")
    calls = [f"{call(f'add_int_tile{of}', 0, 1, 0)}; {halve}"]
    assert_array_equal(apply(calls, x, y, dtype=ttnn.uint16, wide=False)[0], (x + y) >> 1)


FORMATS = {ttnn.float32: "Float32", ttnn.bfloat16: "Float16_b", ttnn.int32: "Int32"}
FORMATS |= {ttnn.uint32: "UInt32", ttnn.uint16: "UInt16", ttnn.uint8: "UInt8"}


@pytest.mark.parametrize(
    ("source", "target", "values", "want"),
    [
        (ttnn.float32, ttnn.int32, [2.9, -2.9, 3e9, -3e9], [2, -2, 2**31 - 1, -(2**31)]),
        (ttnn.float32, ttnn.uint32, [2.9, -2.9, 3e9, 5e9], [2, 0, 3e9, 2**32 - 1]),
        (ttnn.bfloat16, ttnn.uint16, [2.5, 2.25, -1, 2**17], [3, 2, 0, 2**16 - 1]),
        (ttnn.float32, ttnn.uint8, [2.9, 257, -1, 255], [2, 1, 255, 255]),
        (ttnn.float32, ttnn.bfloat16, [257, 259, -1.5, 0], [256, 260, -1.5, 0]),
        (ttnn.bfloat16, ttnn.float32, [258, -1.5, 0, 3], [258, -1.5, 0, 3]),
        (ttnn.int32, ttnn.float32, [-3, 2**24 + 1, 257, 0], [-3, 2**24, 257, 0]),
        (ttnn.int32, ttnn.bfloat16, [-3, 513, 259, 0], [-3, 512, 260, 0]),
        (ttnn.uint32, ttnn.float32, [2**32 - 256, 1, 0, 7], [2**32 - 256, 1, 0, 7]),
        (ttnn.uint16, ttnn.int32, [65535, 1, 0, 7], [65535, 1, 0, 7]),
        (ttnn.int32, ttnn.uint16, [-1, 70000, 9, 0], [0, 65535, 9, 0]),
    ],
)
def test_typecast(source, target, values, want):
    codes = ", ".join(f"uint32_t(DataFormat::{FORMATS[each]})" for each in (source, target))
    cast = call(f"typecast_tile<{codes}>", 0, init=f"typecast_tile_init<{codes}>")
    got = apply([cast], np.resize(values, (32, 32)), dtype=[source, target])
    assert_array_equal(got[0], np.resize(want, (32, 32)))


def test_rand_is_uniform_and_follows_its_seed():
    draw = f"rand_tile(0, {bits(-2)}, {bits(6)})"
    calls = [f"rand_tile_init(5); {draw}", draw, f"rand_tile_init(6); {draw}"]
    got = apply([*calls, calls[0]], operand(0))
    assert_array_equal(got[0], got[3])
    assert len(np.unique(got[:3])) > 3060
    # By Dvoretzky-Kiefer-Wolfowitz, 3072 uniform samples stray further once in 10,000 times.
    quantiles = (np.sort(got[:3], None) + 2) / 6
    assert np.abs(quantiles - np.linspace(0, 1, 3072)).max() < 0.04
    narrow = apply(calls[:1], operand(0), dtype=ttnn.bfloat16, wide=False)
    assert_array_equal(narrow[0], bf16(got[0]))
