"""Rounding, as the declared formats and the chip's registers round."""

import operator

import numpy as np
import pytest

import ttl
import ttnn
from harness import evaluate, run_kernel


def constant(value):
    return np.full((32, 32), value, np.float64)


def add(a, b, **settings):
    return evaluate(operator.add, constant(a), constant(b), **settings)[0, 0]


def test_a_16_bit_dst_rounds_to_nearest_even():
    assert (add(256, 1), add(258, 1)) == (256, 260)


def test_the_packer_rounds_ties_away_from_zero():
    assert add(256, 1, fp32_dest_acc_en=True) == 258
    assert add(-256, -1, fp32_dest_acc_en=True) == -258


def test_the_fpu_cuts_float32_to_tf32_and_the_sfpu_does_not():
    value = 1 + 2**-10 + 2**-11
    assert add(value, 0, dtype=ttnn.float32, options="--ttl-fpu-binary-ops") == 1 + 2**-10
    assert add(value, 0, dtype=ttnn.float32) == value
    assert add(value, 0, dtype=ttnn.float32, options="--no-ttl-fpu-binary-ops") == value


@pytest.mark.parametrize(
    ("fidelity", "product"),
    [("LoFi", 1), ("HiFi2", 1 + 2**-7), ("HiFi3", 1 + 2**-6), ("HiFi4", (1 + 2**-7) ** 2)],
)
def test_fidelity_drops_partial_products(fidelity, product):
    x = constant(1 + 2**-7)
    settings = {"dtype": ttnn.float32, "math_fidelity": fidelity, "options": "--ttl-fpu-binary-ops"}
    assert evaluate(operator.mul, x, x, **settings)[0, 0] == product
    assert evaluate(operator.matmul, x, x * np.eye(32), **settings)[0, 0] == product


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
