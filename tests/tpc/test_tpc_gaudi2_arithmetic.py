"""The types and arithmetic that came with Gaudi2, from TPC-C, against NumPy and ml_dtypes."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo, float8_e4m3, float8_e5m2

from tpc_c_harness import LANES, assert_rows, awkward, evaluate, kernel_of, vector_type

each_march = pytest.mark.parametrize("march", ["gaudi2", "gaudi3"])
FLOATS = (np.float32, bfloat16, np.float16, float8_e4m3, float8_e5m2)
SIZE = 256


def sample(dtype, seed, spread=4):
    if dtype not in FLOATS:
        return awkward(dtype, seed, SIZE)
    rng = np.random.default_rng(seed)
    return (rng.normal(size=SIZE) * 2.0 ** rng.integers(-spread, spread + 1, SIZE)).astype(dtype)


def on_tuples(march, result, expressions, **arrays):
    """Each expression of 256 lanes, with the registers of every tuple one after another."""

    def moves(dtype, name, text):
        count = np.dtype(dtype).itemsize
        members = [name] if count == 1 else [f"{name}.v{i + 1}" for i in range(count)]
        return "".join(
            f"at[0] = {i * SIZE // count}; " + text.format(LANES[dtype][0], member)
            for i, member in enumerate(members)
        )

    body = "".join(
        f"{vector_type(x.dtype.type, SIZE)} {name};"
        + moves(x.dtype.type, name, f"{{1}} = v_{{0}}_ld_tnsr_b(at, in_{name});\n")
        for name, x in arrays.items()
    )
    for expression in expressions:
        statement = expression if ";" in expression else f"r = {expression};"
        body += statement + moves(result, "r", "v_{}_st_tnsr(at, out, {});\n") + "at[1]++;"
    tensors = "".join(f"tensor in_{name}, " for name in arrays)
    text = f"""void main({tensors}tensor out) {{
      int5 at = {{0}};
      {vector_type(result, SIZE)} r = {{0}};
      {body}
    }}"""
    out = np.zeros((len(expressions), SIZE), result)
    kernel_of(text, march).run(*arrays.values(), out, index_space=(1,))
    return out


def spread_over(values, registers):
    """A widening instruction puts lane i into register i modulo their count."""
    return values.reshape(-1, registers).T.ravel()


def converted(values, dtype):
    wide = values.astype(np.float64)
    if dtype in FLOATS:
        with np.errstate(over="ignore"):
            return wide.astype(dtype)
    return np.clip(np.rint(wide), np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


@pytest.mark.parametrize("source", LANES, ids=lambda dtype: LANES[dtype][0])
def test_every_conversion_rounds_and_keeps_the_order_of_lanes(source):
    a = sample(source, 1)
    for place, target in enumerate(LANES):
        if target is source or not (source in FLOATS or target in FLOATS):
            continue
        name = f"convert_{vector_type(source, SIZE)}_to_{vector_type(target, SIZE)}"
        march = ("gaudi2", "gaudi3")[place % 2]
        got = on_tuples(march, target, [f"{name}(a, SW_LINEAR | SW_RHNE)"], a=a)
        assert_rows([name], got, [converted(a, target)])


@pytest.mark.parametrize("dtype", [np.float16, float8_e4m3, float8_e5m2])
def test_overflow_is_infinite_unless_it_is_clipped(dtype):
    a = sample(np.float32, 2, spread=20)
    name = f"convert_float256_to_{vector_type(dtype, SIZE)}"
    calls = [f"{name}(a, SW_LINEAR{more})" for more in ("", " | SW_CLIP_FP")]
    most = float(finfo(dtype).max)
    want = [converted(a, dtype), converted(a.clip(-most, most), dtype)]
    assert_rows(calls, on_tuples("gaudi2", dtype, calls, a=a), want)


@each_march
@pytest.mark.parametrize("vectors", [False, True])
def test_half_has_operators(march, vectors):
    a, b = sample(np.float16, 3, 7), sample(np.float16, 4, 7)
    most = "v_f16_max_b(a, b)" if vectors else "(a > b ? a : b)"
    whole = "v_f16_nearbyint_b(a, SW_RD)" if vectors else "s_f16_nearbyint(a, SW_RD)"
    with np.errstate(over="ignore"):
        want = {"a + b": a + b, "a - b": a - b, "a * b": a * b, "-a": -a, "a * 1.5h": a * 1.5}
    want |= {most: np.maximum(a, b), whole: np.floor(a)}
    assert_rows(want, evaluate(want, a, b, march, vectors=vectors), want.values())


@each_march
@pytest.mark.parametrize("dtype", [float8_e4m3, float8_e5m2])
def test_8_bit_floats_are_compared_and_multiplied(march, dtype):
    a, b, t = sample(dtype, 5), sample(dtype, 6), LANES[dtype][0]
    x, y = a.astype(np.float32), b.astype(np.float32)
    want = {
        f"v_{t}_min_b(a, b)": np.minimum(x, y),
        f"v_{t}_abs_b(a)": abs(x),
        f"v_{t}_nearbyint_b(a, SW_RZ)": np.trunc(x),
        f"v_{t}_sel_less_{t}_b(a, b, b, a)": np.maximum(x, y),
    }
    assert_rows(want, on_tuples(march, dtype, want, a=a, b=b), want.values())
    c, product = sample(np.float32, 7), spread_over(x * y, 4)
    want = {
        f"v_{t}_mul_acc32_b(a, b)": product,
        f"v_{t}_mac_acc32_b(a, b, c, SW_NEG)": c - product,
        f"v_{t}_madd_acc32_b(a, b, c)": c + product,
    }
    assert_rows(want, on_tuples(march, np.float32, want, a=a, b=b, c=c), want.values())


@each_march
def test_floats_are_issued_in_pairs(march):
    a, b, c = (np.rint(16 * sample(np.float32, seed, 2)) for seed in (8, 9, 10))
    x, y, z = a[:128], b[:128], c[:128]
    want = {
        "v_f32_add_x2_b(p, b.v1, b.v2)": x + y,
        "v_f32_sub_x2_b(p, b.v1, b.v2)": x - y,
        "v_f32_mul_x2_b(p, b.v1, b.v2)": x * y,
        "v_f32_mul_x2_svv_b(3, b.v1, b.v2)": 3 * y,
        "v_f32_mac_x2_b(p, b.v1, b.v2, q)": z + x * y,
        "v_f32_madd_x2_b(p, b.v1, q, b.v2, SW_NEG)": z - x * y,
        "v_f32_madd_x2_vvsv_b(p, b.v1, 0.5f, b.v2)": 0.5 + x * y,
    }
    frame = (
        "{{ float128 p = {{a.v1, a.v2}}, q = {{c.v1, c.v2}}, s = {}; r.v1 = s.v1; r.v2 = s.v2; }}"
    )
    got = on_tuples(march, np.float32, [frame.format(call) for call in want], a=a, b=b, c=c)
    assert_rows(want, got[:, :128], want.values())


@each_march
@pytest.mark.parametrize(("dtype", "wide"), [(np.int8, np.int32), (np.uint8, np.uint32)])
def test_products_of_bytes_are_summed(march, dtype, wide):
    a, b, zero, c = sample(dtype, 11), sample(dtype, 12), sample(dtype, 14), sample(wide, 13)
    x, y, z = (spread_over(one.astype(np.int64), 4) for one in (a, b, zero))
    t, limits = LANES[dtype][0], np.iinfo(wide)
    want = {
        f"v_{t}_mul_b(a, b)": x * y,
        f"v_{t}_mac_b(a, b, c, SW_SAT)": np.clip(c + x * y, limits.min, limits.max),
        f"v_{t}_madd_b(a, b, c)": c + x * y,
        f"v_{t}_mac_x2_b(a, b, zero, zero, c)": c + x * y + z * z,
    }
    assert_rows(want, on_tuples(march, wide, want, a=a, b=b, c=c, zero=zero), want.values())


@each_march
@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int16, np.uint8])
def test_scalars_are_divided_by_one_instruction(march, dtype):
    a, b = awkward(dtype, 15), awkward(dtype, 16)
    b[(b == 0) | (b.astype(np.int64) == -1)] = 7
    rest = np.fmod(a.astype(np.int64), b)
    want = {"a / b": (a - rest) // b, "a % b": rest}
    assert_rows(want, evaluate(want, a, b, march), want.values())


@each_march
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_nibbles_are_widened_and_narrowed(march, dtype):
    a, u = sample(dtype, 17), "u" if dtype is np.uint8 else ""
    t, pair = LANES[dtype][0], f"{u}char512"
    widen = f"v_convert_{t[0]}4_to_{t}_all_b(a{{}})"
    narrow = f"v_convert_{u}int8_to_{t[0]}4_all_b({widen.format('')}, 0)"
    calls = [
        f"{{ {pair} p = {widen.format(order)}; r = p.v{member}; }}"
        for order in ("", ", SW_LINEAR")
        for member in (1, 2)
    ]
    low, high = (a << 4).astype(dtype) >> 4, a >> 4
    want = [low, high, *np.stack([low, high], 1).reshape(2, -1), a]
    assert_rows([*calls, narrow], on_tuples(march, dtype, [*calls, narrow], a=a), want)
