"""The accesses and lookups that Gaudi2 adds, compiled from TPC-C and compared with NumPy."""

import ml_dtypes
import numpy as np
import pytest

import tilewright
from tpc_c_harness import kernel_of

each_march = pytest.mark.parametrize("march", ["gaudi2", "gaudi3"])
each_level = pytest.mark.parametrize("level", ["-O0", "-O2"])


def run(march, body, *flags, **arrays):
    tensors = ", ".join(f"tensor {name}" for name in arrays)
    source = f"void main({tensors}) {{ int5 at = {{0}}; {body} }}"
    kernel_of(source, march, *flags).run(*arrays.values())


def noise(dtype, count, seed=0):
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(seed).bytes(size), dtype).copy()


@each_march
@pytest.mark.parametrize("narrow, wide", [(8, 16), (8, 32), (16, 32)])
def test_an_unpacking_load_widens_and_a_packing_store_narrows(march, narrow, wide):
    lanes = 2048 // wide
    x, y = noise(f"u{narrow // 8}", 300), noise(f"u{wide // 8}", lanes, 1)
    widened, narrowed = np.zeros_like(y), np.zeros(lanes, x.dtype)
    vector = {8: "uchar256", 16: "ushort128", 32: "uint64"}
    body = f"""
    const {vector[narrow]} loaded =
        v_u{narrow}_ld_tnsr_b((int5){{5}}, x, SW_UNPACK | SW_UNPCK_{narrow}_TO_{wide});
    v_u{wide}_st_tnsr(at, widened, ({vector[wide]})loaded & {2**narrow - 1});
    v_u{narrow}_st_tnsr(at, narrowed, ({vector[narrow]})v_u{wide}_ld_tnsr_b(at, y),
                        SW_PACK | SW_PCK_{wide}_TO_{narrow});"""
    run(march, body, x=x, y=y, widened=widened, narrowed=narrowed)
    np.testing.assert_array_equal(widened, x[5:][:lanes])
    np.testing.assert_array_equal(narrowed, y.astype(x.dtype))


@each_march
def test_nibbles_unpack_low_half_first(march):
    x, out = noise(np.uint8, 128), np.zeros(256, np.uint8)
    load = "v_u8_ld_tnsr_b(at, x, SW_UNPACK | SW_UNPCK_4_TO_8)"
    run(march, f"v_u8_st_tnsr(at, out, {load} & 15);", x=x, out=out)
    np.testing.assert_array_equal(out, np.stack([x & 15, x >> 4], 1).ravel())


@each_march
@pytest.mark.parametrize(
    "tag, code, dtype",
    [
        ("f32", "FP32", np.float32),
        ("i16", "INT16", np.int16),
        ("f16", "FP16", np.float16),
        ("h8", "FP8_152", ml_dtypes.float8_e5m2),
    ],
)
def test_a_store_combines_with_what_is_there(march, tag, code, dtype):
    lanes = 256 // np.dtype(dtype).itemsize
    held, given = np.random.default_rng(2).normal(0, 40, (2, lanes)).astype(dtype)
    a, b = np.float64(held), np.float64(given)
    cases = {"ADD": a + b, "SUB": a - b, "MIN": np.fmin(a, b), "MAX": np.fmax(a, b)}
    cases["MAX_0_ADD"] = np.fmax(a + b, 0)
    words = [f"RMW_DT_{code} | RMW_OP_{name}" for name in cases] + ["RMW_TNSR_DT | RMW_OP_ADD"]
    body = "".join(
        f"v_{tag}_st_tnsr_rmw(at, out, v_{tag}_ld_tnsr_b(0, given), RMW_SET | {word}); at[1]++;"
        for word in words
    )
    out = np.tile(held, (len(words), 1))
    run(march, body, given=given, out=out)
    want = np.array([*cases.values(), a + b]).astype(dtype)
    np.testing.assert_array_equal(np.float64(out), np.float64(want))


@each_march
@each_level
def test_direct_accesses_go_by_byte_addresses(march, level):
    x, out = noise(np.int32, 200), np.zeros(100, np.int32)
    body = """
    const uint32_t_pair_t from = get_addr(gen_addr((int5){7}, x)), to = get_addr(gen_addr(at, out));
    v_i32_st_tnsr_direct(to.v1 + 12, to.v2, v_i32_ld_tnsr_direct_b(from.v1 + 40, from.v2));"""
    run(march, body, level, x=x, out=out)
    np.testing.assert_array_equal(out, np.concatenate([[0] * 3, x[17:81], [0] * 33]))


@each_march
def test_a_direct_access_outside_every_array_is_a_fault(march):
    body = """
    const uint32_t_pair_t to = get_addr(gen_addr(at, out));
    v_i32_st_tnsr_direct(to.v1 + 4, to.v2, 1);"""
    with pytest.raises(tilewright.Error, match="reaches byte 259 of argument 0"):
        run(march, body, out=np.zeros(64, np.int32))


@each_march
@each_level
def test_incrementing_accesses_walk_along_a_tensor(march, level):
    x, out = noise(np.int32, 40) >> 2, np.zeros(20, np.int32)
    body = """
    __global int *from = gen_addr(at, x), *to = gen_addr(at, out);
    for (int i = 0; i < get_dim_size(out, 0); i++)
      s_i32_st_g_inc(&to, s_i32_ld_g_inc(&from, SW_INC_8) + i, SW_INC_4);"""
    run(march, body, level, x=x, out=out)
    np.testing.assert_array_equal(out, x[::2] + np.arange(20))


@each_march
def test_a_scalar_store_writes_one_element_inside_the_tensor(march):
    out = np.arange(12, dtype=np.int16).reshape(3, 4)
    want = out.copy()
    want[2, 1], want[0, 3] = -7, 103
    body = """
    s_i16_st_tnsr_s((int5){1, 2}, out, -7);
    s_i16_st_tnsr_s((int5){4, 1}, out, -9);
    s_i16_st_tnsr_s_rmw((int5){3}, out, 100, RMW_SET | RMW_DT_INT16 | RMW_OP_ADD);"""
    run(march, body, out=out)
    np.testing.assert_array_equal(out, want)


@each_level
def test_squeezing_stores_leave_no_gaps(level):
    x, out = noise(np.int32, 3 * 64).reshape(3, 64), np.zeros(200, np.int32)
    body = """
    reset_sqz_cntr(1, 0);
    for (; at[1] < get_dim_size(x, 1); at[1]++) {
      const int64 row = v_i32_ld_tnsr_b(at, x);
      v_i32_st_tnsr_sqz((int5){2}, out, 1, row, 0, from_bool64(v_i32_cmp_grt_b(row, 0)));
    }"""
    run("gaudi2", body, level, x=x, out=out)
    np.testing.assert_array_equal(np.trim_zeros(out[2:], "b"), x[x > 0])
    assert not out[:2].any()


@each_march
@pytest.mark.parametrize("entries, size_code", [(32, 3), (64, 2), (128, 1), (256, 0)])
def test_a_users_table_of_words(march, entries, size_code):
    table = np.random.default_rng(3).normal(size=64 + entries).astype(np.float32)
    indices, out = noise(np.uint32, 64) % entries, np.zeros((2, 64), np.float32)
    body = f"""
    set_lut_{entries}(table);
    for (; at[1] < 2; at[1]++)
      v_f32_st_tnsr(at, out, v_f32_lookup(v_u32_ld_tnsr_b(0, indices), at[1] << 2 | {size_code},
                                          SW_LUT_PTR, 0));"""
    run(march, body, table=table, indices=indices, out=out)
    np.testing.assert_array_equal(out, [table[indices], table[64 + indices]])


@each_march
def test_a_users_table_of_coefficients_has_ten_triples_to_a_line(march):
    table = np.random.default_rng(4).normal(size=(4, 32)).astype(np.float32)
    indices, out = noise(np.uint32, 64) % 32, np.zeros((3, 64), np.float32)
    body = """
    set_lut_32(table);
    const uint64 which = v_u32_ld_tnsr_b(at, indices);
    const float128 upper = v_f32_lookup_2c(which, 3, SW_LUT_PTR, (float128){0});
    v_f32_st_tnsr(at, out, v_f32_lookup_1c(which, 3, SW_LUT_PTR, 0));
    v_f32_st_tnsr((int5){0, 1}, out, upper.v1);
    v_f32_st_tnsr((int5){0, 2}, out, upper.v2);"""
    run(march, body, table=table, indices=indices, out=out)
    np.testing.assert_array_equal(out, table[:, :30].reshape(40, 3)[indices].T)


@each_march
def test_a_users_table_of_16_bit_pairs(march):
    table = noise(np.uint16, 2 * 256).reshape(256, 2)
    indices, out = noise(np.uint16, 128, 5) % 256, np.zeros((2, 128), np.uint16)
    body = """
    set_lut_256(table);
    const bfloat256 pair =
        v_bf16_lookup_2c(v_u16_ld_tnsr_b(at, indices), 0, SW_BV16 | SW_LUT_PTR, (bfloat256){0});
    v_bf16_st_tnsr(at, out, pair.v1);
    v_bf16_st_tnsr((int5){0, 1}, out, pair.v2);"""
    run(march, body, table=table, indices=indices, out=out)
    np.testing.assert_array_equal(out, table[indices].T)


@pytest.mark.parametrize(
    "setup, words", [("", "call set_lut_32"), ("set_lut_32(table);", "beyond the end of its")]
)
def test_a_lookup_outside_a_users_table_is_a_fault(setup, words):
    body = f"{setup} v_f32_st_tnsr(at, out, v_f32_lookup(20, 3, SW_LUT_PTR, 0));"
    with pytest.raises(tilewright.Error, match=words):
        run("gaudi2", body, table=np.zeros(16, np.float32), out=np.zeros(64, np.float32))


@each_march
@pytest.mark.parametrize(
    "tag, vector, dtype, shift, of_c1_c2, of_c0",
    [("bf16", "bfloat", ml_dtypes.bfloat16, 4, 403, 406), ("f16", "half", np.float16, 7, 387, 394)],
)
def test_a_built_in_16_bit_table_gives_reciprocals(
    march, tag, vector, dtype, shift, of_c1_c2, of_c0
):
    x = (1 + np.arange(128) / 128).astype(dtype)
    out = np.zeros_like(x)
    body = f"""
    const {vector}128 value = v_{tag}_ld_tnsr_b(at, x);
    const ushort128_{vector}128_pair_t piece =
        v_{tag}_get_lut_entry_and_interval_start_b(value, {shift});
    const {vector}256 c = v_{tag}_lookup_2c(piece.v1, {of_c1_c2}, SW_BV16, ({vector}256){{0}});
    const {vector}128 c0 = v_{tag}_lookup_1c(piece.v1, {of_c0}, SW_BV16, 0), d = value - piece.v2;
    v_{tag}_st_tnsr(at, out, v_{tag}_mac_b(v_{tag}_mac_b(c.v2, d, c.v1), d, c0));"""
    run(march, body, x=x, out=out)
    # Half a unit for C0 and half for the last sum; the results' unit is eps / 2.
    atol = 0.6 * float(ml_dtypes.finfo(dtype).eps)
    np.testing.assert_allclose(np.float64(out), 1 / np.float64(x), 0, atol)


@each_march
def test_a_stray_option_of_a_tuple_conversion_is_ignored(march):
    x, out = noise(np.uint32, 64) >> 8, np.zeros(64, np.float32)
    body = """
    const uint64 v = v_u32_ld_tnsr_b(at, x);
    v_f32_st_tnsr(at, out, convert_uint256_to_float256((uint256){v, v, v, v}, 1).v3);"""
    run(march, body, "-w", x=x, out=out)
    np.testing.assert_array_equal(out, x)
