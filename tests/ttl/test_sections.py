"""The shape of the emitted compute code: sections, phases, and what the options change."""

import re

import numpy as np
import pytest

import dst_checker
import tilewright
import ttl
import ttnn
from harness import bf16, compute_source, data, evaluate, integers, run_kernel

MODES = [(False, False, 8), (False, True, 16), (True, False, 4), (True, True, 8)]


def sections(capacity, inputs, tiles):
    return dst_checker.run(compute_source(), dst_checker.Terms(), capacity, inputs, tiles).sections


def tiles_per_section(capacity, inputs, tiles):
    return [len(section["packed"]) for section in sections(capacity, inputs, tiles)]


@pytest.mark.parametrize(("wide", "full_sync", "capacity"), MODES)
@pytest.mark.parametrize("extra", [0, 1])
def test_a_section_holds_as_many_tiles_as_fit(wide, full_sync, capacity, extra):
    a, b = (integers((1, capacity + extra), seed) for seed in range(2))
    got = evaluate(lambda x, y: x + y, a, b, fp32_dest_acc_en=wide, dst_full_sync_en=full_sync)
    np.testing.assert_array_equal(got, a + b)
    assert tiles_per_section(capacity, 2, capacity + extra) == [capacity] + [1] * extra


def test_tiles_share_sections_across_rows():
    a, b = data((3, 3)), data((3, 3), 1)
    np.testing.assert_array_equal(evaluate(ttl.math.max, a, b), np.maximum(a, b))
    assert tiles_per_section(8, 2, 9) == [4, 4, 1]


def test_without_maximize_dst_each_tile_has_a_section():
    evaluate(lambda x: -x, data((2, 2)))
    fused = tilewright.last_run().cycles
    evaluate(lambda x: -x, data((2, 2)), options="--no-ttl-maximize-dst")
    assert tiles_per_section(8, 1, 4) == [1] * 4
    assert tilewright.last_run().cycles != fused


def test_fpu_binary_ops_chooses_the_engine():
    a, b = data((1, 1)), data((1, 1), 1)
    on_fpu = evaluate(lambda x, y: x * y, a, b)
    assert "mul_tiles(" in compute_source()
    on_sfpu = evaluate(lambda x, y: x * y, a, b, options="--no-ttl-fpu-binary-ops")
    assert "mul_binary_tile(" in compute_source()
    assert "mul_tiles(" not in compute_source()
    np.testing.assert_array_equal(on_sfpu, bf16(a * b))
    # The FPU rounds by half a step in each of four phases.
    np.testing.assert_allclose(on_fpu, a * b, rtol=2**-6)


def test_a_separate_output_region_lies_after_the_inputs():
    evaluate(ttl.math.min, data((1, 2)), data((1, 2), 1), options="--ttl-separate-output-region")
    assert sections(8, 2, 2) == [{"loaded": [0, 1, 2, 3], "packed": [4, 5]}]


def test_max_leaves_its_operands_alone():
    a, b = integers((1, 1)), integers((1, 1), 1)

    def spread(x, y):
        x, y = -x, -y
        return ttl.math.max(x, y) - ttl.math.min(x, y)

    np.testing.assert_array_equal(evaluate(spread, a, b), abs(a - b))
    assert "copy_dest_values" not in compute_source()


def test_a_copy_has_one_barrier_for_the_whole_block():
    evaluate(lambda x: x, data((4, 4)))
    source = tilewright.last_run().sources["read"]
    (page,) = re.findall(r"^( *)noc_async_read_page", source, re.MULTILINE)
    (barrier,) = re.findall(r"^( *)noc_async_read_barrier", source, re.MULTILINE)
    assert len(page) == len(barrier) + 8  # Two loops deeper.


@pytest.mark.parametrize(("side", "in_dst"), [(2, True), (3, False)])
def test_a_sum_of_products_stays_in_dst_if_it_fits(side, in_dst):
    a = [integers((side, 1), seed, 1) for seed in range(3)]
    b = [integers((1, side), seed + 3, 1) for seed in range(3)]

    def body(left, right, out):
        total = ttl.block.fill(0, shape=(side, side))
        for _ in range(3):
            with left.wait() as x, right.wait() as y:
                total += x @ y
        with out.reserve() as result:
            result.store(total)

    got = run_kernel(body, [a, b], (side, side))[0]
    np.testing.assert_array_equal(got, sum(x @ y for x, y in zip(a, b, strict=True)))
    assert ("pack_reconfig_l1_acc" not in compute_source()) == in_dst


def test_mixed_formats_are_reconfigured():
    a, b = data((1, 2)), data((1, 2), 1)
    types = [ttnn.bfloat16, ttnn.float32, ttnn.float32]
    got = evaluate(lambda x, y: ttl.math.max(x, y) * ttl.math.min(y, x), a, b, dtype=types)
    np.testing.assert_array_equal(got, a * b)
