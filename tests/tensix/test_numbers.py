"""Rounding, as the declared formats and the chip's registers round."""

import itertools
import operator

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import bf16, data, evaluate, run_kernel


def constant(value):
    return np.full((32, 32), value, np.float64)


def add(a, b, **settings):
    return evaluate(operator.add, constant(a), constant(b), **settings)[0, 0]


@pytest.mark.parametrize(("numerics", "tie"), [("", 258), ("chip", 258), ("fast", 256)])
def test_a_16_bit_dst_rounds_ties_away_unless_the_sums_are_the_hosts(monkeypatch, numerics, tie):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", numerics)
    assert (add(256, 1), add(258, 1)) == (tie, 260)


def test_an_unknown_arithmetic_is_refused(monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "quick")
    with pytest.raises(ValueError, match="must be chip, fast or exact, not 'quick'"):
        add(1, 1)


def test_the_arithmetic_changes_no_cycle_and_the_threads_no_bit(device, monkeypatch):
    rng = np.random.default_rng(0)
    a, b = (
        ttnn.from_numpy(rng.normal(size=(512, 512)), ttnn.bfloat16, device=device) for _ in "ab"
    )
    results, cycles = set(), set()
    for numerics, threads in itertools.product(("chip", "fast", "exact"), "125"):
        monkeypatch.setenv("TILEWRIGHT_NUMERICS", numerics)
        monkeypatch.setenv("TILEWRIGHT_THREADS", threads)
        product = ttnn.matmul(a, b, core_grid=ttnn.CoreGrid(y=4, x=4))
        cycles.add(tilewright.last_run().cycles)
        results.add(ttnn.to_numpy(product).tobytes())
        ttnn.deallocate(product)
    assert (len(results), len(cycles)) == (3, 1)


@pytest.mark.parametrize("numerics", ["chip", "fast"])
def test_a_wide_matmul_avoids_wormholes_fourth_phase(chip, monkeypatch, numerics):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", numerics)
    x = constant(1 + 2**-7)
    got = evaluate(operator.matmul, x, x * np.eye(32), dtype=ttnn.float32)[0, 0]
    assert got == (1 + 2**-6 if (chip, numerics) == ("wormhole", "chip") else (1 + 2**-7) ** 2)


def test_the_packer_rounds_ties_away_from_zero():
    assert add(256, 1, fp32_dest_acc_en=True) == 258
    assert add(-256, -1, fp32_dest_acc_en=True) == -258


def test_the_fpu_cuts_float32_to_tf32_and_the_sfpu_does_not():
    value = 1 + 2**-10 + 2**-11
    assert add(value, 0, dtype=ttnn.float32, options="--ttl-fpu-binary-ops") == 1 + 2**-10
    assert add(value, 0, dtype=ttnn.float32) == value
    assert add(value, 0, dtype=ttnn.float32, options="--no-ttl-fpu-binary-ops") == value


@pytest.mark.parametrize("function", [operator.add, operator.sub, operator.mul])
def test_float32_arithmetic_on_widened_operands_keeps_its_bits(function):
    def widened(x, y):
        return function(ttl.math.typecast(x, ttnn.float32), y)

    a, b = constant(1024 + 8), constant(0.25 + 2**-9)
    types = [ttnn.bfloat16, ttnn.bfloat16, ttnn.float32]
    got = evaluate(widened, a, b, dtype=types, math_fidelity="HiFi3")
    np.testing.assert_array_equal(got, function(a, b))


@pytest.mark.parametrize(
    ("fidelity", "product"),
    [("LoFi", 1), ("HiFi2", 1 + 2**-7), ("HiFi3", 1 + 2**-6), ("HiFi4", (1 + 2**-7) ** 2)],
)
def test_fidelity_drops_partial_products(fidelity, product):
    x = constant(1 + 2**-7)
    settings = {"dtype": ttnn.float32, "math_fidelity": fidelity, "options": "--ttl-fpu-binary-ops"}
    assert evaluate(operator.mul, x, x, **settings)[0, 0] == product
    assert evaluate(operator.matmul, x, x * np.eye(32), **settings)[0, 0] == product


def test_a_constant_is_rounded_to_a_16_bit_dst_and_not_cut():
    tenth, limit = bf16(constant(0.1)), bf16(constant(0.3))
    assert evaluate(lambda x: (x == 0.1) - (x > 0.1), tenth)[0, 0] == 1
    np.testing.assert_array_equal(evaluate(lambda x: ttl.math.clamp(x, 0.3, 2.0), tenth), limit)


def test_floor_division_of_bfloat16_is_numpys():
    a, b = data((1, 1), 0, -99, 99), data((1, 1), 1, 0.5, 2)
    np.testing.assert_array_equal(evaluate(operator.floordiv, a, b), a // b)


def test_denormals_are_flushed():
    assert evaluate(lambda x: x * 2**-10, constant(2.0**-120), dtype=ttnn.float32)[0, 0] == 0


@pytest.mark.parametrize("scaled", [False, True])
def test_a_carried_float32_value_keeps_all_its_bits(scaled):
    def body(feed, out):
        total = ttl.block.fill(1.0, shape=(1, 1))
        for _ in range(8):
            with feed.wait() as x:
                total = (total * 1.0 if scaled else total) + x
        with out.reserve() as result:
            result.store(total)

    got = run_kernel(body, [[constant(2**-20)] * 8], (1, 1), ttnn.float32)
    assert got[0, 0, 0] == 1 + 2**-17


@pytest.mark.parametrize("side", [1, 3])
def test_a_bfloat16_matmul_sums_in_float32_whatever_the_block_size(side):
    first, small = np.eye(32 * side) * 256, np.eye(32 * side) * 0.5

    def body(left, right, out):
        total = ttl.block.fill(0.0, shape=(side, side))
        for _ in range(9):
            with left.wait() as a, right.wait() as b:
                total += a @ b
        with out.reserve() as result:
            result.store(total)

    inputs = [[first] + [small] * 8, [np.eye(32 * side)] * 9]
    assert run_kernel(body, inputs, (side, side))[0, 0, 0] == 260
    with pytest.warns(UserWarning, match="rounded to bfloat16 at every step"):
        got = run_kernel(body, inputs, (side, side), options="--no-ttl-matmul-full-fp32")
    assert got[0, 0, 0] == 256
