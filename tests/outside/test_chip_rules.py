"""C++ that gives garbage on Tenstorrent's simulator is a fault, and what is right there passes."""

import numpy as np
import pytest
from engines import compute_on, tiles
from twins import twins

import tilewright
import ttl
import ttnn
from harness import compute_source, data, evaluate

WIDE = {"fp32_dest_acc_en": True}
START = "compute_kernel_hw_startup(0, 1, 16);\n"
ROW_SUM = "<PoolType::SUM, ReduceDim::REDUCE_ROW>"


def row_sum(x, scaler, types, before=""):
    body = f"""{START} {before} reduce_init{ROW_SUM}(0, 1, 16);
        SECTION(1, reduce_tile{ROW_SUM}(0, 1, 0, 0, 0)); // here
        reduce_uninit();"""
    return compute_on([x, scaler], 1, body, types, **WIDE)[0, :, 0]


@twins(r"\[format\]")
def test_a_row_sum_has_its_scaler_in_srca(broken):
    x, types = tiles(1), [ttnn.float32, ttnn.bfloat16, ttnn.float32]
    got = row_sum(x, np.ones_like(x), types, "" if broken else "reconfig_data_format(1, 0);")
    np.testing.assert_array_equal(got, x[0].sum(1))


def test_a_scaler_weighs_each_column():
    x, scaler = tiles(1), np.zeros((1, 32, 32))
    scaler[0, ::16] = np.arange(32) % 16
    got = row_sum(x, scaler, [ttnn.bfloat16, ttnn.bfloat16, ttnn.float32])
    np.testing.assert_array_equal(got, x[0] @ scaler[0, 0])


@twins("writes 16-bit rows")
def test_a_narrow_row_is_not_moved_into_a_wide_dst(chip, broken):
    rows = tiles(1)
    work = "add_bcast_rows_init(0, 1); add_tiles_bcast_rows(0, 1, 0, 0, 0)"
    if broken:
        work = "unary_bcast_init<BroadcastType::ROW>(1); unary_bcast<BroadcastType::ROW>(1, 0, 0)"
    got = compute_on([0 * rows, rows], 1, f"{START}SECTION(1, {work}); // here", **WIDE)
    np.testing.assert_array_equal(got[0], np.tile(rows[0, 0], (32, 1)))


@twins("the packer reads the upper half")
def test_uint16_is_not_packed_straight_from_a_wide_dst(broken):
    x = abs(tiles(1, bound=60000))
    body = f"{START}SECTION(1, copy_init(0); copy_tile(0, 0, 0)); // here"
    got = compute_on([x, x], 1, body, ttnn.uint16, fp32_dest_acc_en=broken)
    np.testing.assert_array_equal(got, x)


def test_the_packer_saturates_uint8():
    x = tiles(1, bound=400)
    body = f"{START}SECTION(1, copy_init(0); copy_tile(0, 0, 0));"
    got = compute_on([x, x], 1, body, [ttnn.int32, ttnn.int32, ttnn.uint8], **WIDE)
    np.testing.assert_array_equal(got, x.clip(0, 255))


@twins("is given a 32-bit format, and DST is 16 bits wide")
def test_a_call_names_a_format_as_wide_as_dst(broken):
    x = tiles(1)
    call = f"copy_dest_values<DataFormat::{'Int32' if broken else 'Float16_b'}>(1, 0)"
    work = f"copy_init(0); copy_tile(0, 0, 1); copy_dest_values_init(); {call}"
    np.testing.assert_array_equal(compute_on([x, x], 1, f"{START}SECTION(1, {work}); // here"), x)


@twins(r"ct_dim 2.*\[init-arguments\]")
def test_a_block_matmul_has_the_shape_of_its_init(broken):
    a, b = tiles(1), tiles(2, 1)
    body = f"""compute_kernel_hw_startup<SrcOrder::Reverse>(0, 1, 16);
        matmul_block_init(0, 1, false, {1 if broken else 2}, 1, 1);
        SECTION(2, matmul_block(0, 1, 0, 0, 0, false, 2, 1, 1)); // here"""
    got = compute_on([a, b], 2, body, ttnn.float32, **WIDE)
    np.testing.assert_array_equal(got, a @ b)


def test_a_function_has_the_template_arguments_of_its_init():
    work = "copy_init(0); copy_tile(0, 0, 0); gelu_tile_init<true>(); gelu_tile<false>(0)"
    with pytest.raises(tilewright.Error, match=r"different template arguments.*init-arguments"):
        compute_on([tiles(1)] * 2, 1, f"{START}SECTION(1, {work});")


@pytest.mark.parametrize(("dtype", "bits"), [(ttnn.uint8, 8), (ttnn.uint16, 16)])
@pytest.mark.parametrize("wide", [None, True])
def test_narrow_integers_wrap(dtype, bits, wide):
    a, b = np.random.default_rng(0).integers(0, 2**bits, (2, 32, 32))
    got = evaluate(lambda x, y: x * y - x - y, a, b, dtype=dtype, fp32_dest_acc_en=wide)
    np.testing.assert_array_equal(got, (a * b - a - b) % 2**bits)


def test_a_broadcast_leaves_a_matmul_its_wide_dst():
    x, w, bias = data((1, 8)), data((8, 1), 1), data((1, 1), 2)

    def linear(x, w, bias):
        return x @ w + ttl.block.broadcast(bias, dims=[0], shape=(1, 1))

    want = x @ w + bias[0]
    # One rounding to bfloat16, and the FPU's 11 bits over 256 products below 1.
    np.testing.assert_allclose(evaluate(linear, x, w, bias, shape=(1, 1)), want, 2**-8, 2**-7)
    assert "unary_bcast" not in compute_source()
