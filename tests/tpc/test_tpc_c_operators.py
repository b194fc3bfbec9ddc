"""C's operators on scalars and vectors, and conversions, against NumPy."""

import itertools

import numpy as np
import pytest
from ml_dtypes import bfloat16

from tpc_c_harness import LANES, assert_rows, awkward, evaluate, kernel_of, vector_type
from tpc_harness import MARCHES

INTEGERS = [dtype for dtype in LANES if np.issubdtype(dtype, np.integer)]
each_march = pytest.mark.parametrize("march", MARCHES)
each_integer = pytest.mark.parametrize("dtype", INTEGERS)
both_files = pytest.mark.parametrize("vectors", [False, True], ids=["scalars", "vectors"])


def truncated(a, b):
    return np.sign(a) * np.sign(b) * (abs(a) // abs(b))


@both_files
@each_integer
def test_integer_operators(dtype, vectors):
    a, b = awkward(dtype, 1), awkward(dtype, 2)
    x, y, bits = a.astype(np.int64), b.astype(np.int64), 8 * a.itemsize
    true = -1 if vectors else 1
    cases = {
        "a + b": x + y,
        "3 - a": 3 - x,
        "-a": -x,
        "~a ^ (b | 5)": ~x ^ (y | 5),
        "a + a + a": 3 * x,
        f"a << (b & {bits - 1})": x << (y & (bits - 1)),
        f"a >> (b & {bits - 1})": x >> (y & (bits - 1)),
        "a >> 3": x >> 3,
        "a >> (count & 7 | 2)": x >> 2,
        "a < b": true * (x < y),
        "a >= 5": true * (x >= 5),
        "a > b ? a : b": np.maximum(x, y),
        "a == b ? a + a : b": np.where(x == y, 2 * x, y),
        "a < 0 ? -a : a": abs(x),
        "a > b ? a - b : a ^ a": np.maximum(x - y, 0),
        f"a << 3 | (a >> {bits - 3} & 7)": x << 3 | (x >> (bits - 3) & 7),
    }
    if bits == 32 or not vectors:
        cases["a * b"] = x * y
    assert_rows(cases, evaluate(cases, a, b, vectors=vectors), cases.values())


@each_march
@both_files
@each_integer
def test_integer_division(dtype, vectors, march):
    a, b = awkward(dtype, 3, 2048), awkward(dtype, 4, 2048)
    b[(b == 0) | ((a == np.iinfo(dtype).min) & (b.astype(np.int64) == -1))] = 7
    x = a.astype(np.int64)
    divisors = {"b": b.astype(np.int64), "3": 3, "7": 7, "16": 16, "100": 100}
    if np.iinfo(dtype).min < 0:
        divisors |= {"-8": -8, "-7": -7}
    cases = {}
    for text, y in divisors.items():
        cases |= {f"a / {text}": truncated(x, y), f"a % {text}": x - y * truncated(x, y)}
    assert_rows(cases, evaluate(cases, a, b, march, vectors=vectors), cases.values())


def flushed(values):
    return np.where(abs(values) < np.finfo(np.float32).tiny, np.copysign(0, values), values)


SPECIAL = np.float32([0, -0.0, np.inf, -np.inf, np.nan, 1, 3e38, -1.2e-38, 1e-41])


def floats(seed, size):
    """Every pair of special values, and then any bits."""
    values = np.random.default_rng(seed).integers(0, 2**32, size, np.uint32).view(np.float32)
    values[:81] = np.repeat(SPECIAL, 9) if seed % 2 else np.tile(SPECIAL, 9)
    return values


@each_march
@both_files
def test_float_division_rounds_as_ieee_does(vectors, march):
    a, b = floats(1, 1 << 17), floats(2, 1 << 17)
    # The hardest to round: significands near 1 and near 2.
    near = (np.arange(-32, 32, dtype=np.int32) + 0x40000000).view(np.float32)
    a[-4096:], b[-4096:] = np.repeat(near, 64), np.tile(-near, 64)
    with np.errstate(all="ignore"):
        x, y = flushed(a), flushed(b)
        want = [flushed(x / y), flushed(x / np.float32(7)), flushed(1 / y)]
    got = evaluate(["a / b", "a / 7", "1 / b"], a, b, march, vectors=vectors)
    np.testing.assert_array_equal(got, want)
    assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all()


@both_files
def test_float_comparisons_know_nan(vectors):
    a, b = floats(1, 512), floats(2, 512)
    a[abs(a) < 1e-38], b[abs(b) < 1e-38] = 0, 0
    no = "~" if vectors else "!"
    cases = {
        "a < b": a < b,
        "a != b": a != b,
        "2.0f >= a": a <= 2,
        f"{no}(a < b)": ~(a < b),
        "(a < b) | (a > b)": (a < b) | (a > b),
        "(a != a) | (b != b)": np.isnan(a) | np.isnan(b),
        "(a == __builtin_inff()) | (a != a) | (a == 0)": (a == np.inf) | np.isnan(a) | (a == 0),
    }
    got = evaluate(cases, a, b, vectors=vectors, result=np.int32)
    assert_rows(cases, abs(got), cases.values())


@both_files
@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
def test_floats_are_neither_reassociated_nor_fused(dtype, vectors):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(512).astype(dtype) for _ in range(2))
    big, three = ("1000.bf", "3.bf") if dtype is bfloat16 else ("1000.f", "3.f")
    cases = {
        f"(a + {big}) - {big}": (a + dtype(1000)) - dtype(1000),
        "a * b + a": a * b + a,
        f"{three} - a": dtype(3) - a,
        "-a": -a,
        f"a / {three}": a / dtype(3),
    }
    assert_rows(cases, evaluate(cases, a, b, vectors=vectors), cases.values())


@each_march
def test_scalar_casts(march):
    a = awkward(np.int32, 5)
    u = a.view(np.uint32)
    cases = {"a": a, "(unsigned)a": u, "(short)a": np.int16(a), "(unsigned char)a": np.uint8(a)}
    cases["(bool)a"] = a != 0
    assert_rows(cases, evaluate(cases, a, a, march, result=np.float32), cases.values())
    x = np.float32(u // 256 * 256) / np.float32(1.0003)
    cases = {"(unsigned)a": np.uint32(np.rint(x)), "(int)(a / -4)": np.int32(np.rint(x / -4))}
    assert_rows(cases, evaluate(cases, x, x, march, result=np.uint32), cases.values())


def test_builtins_and_the_idioms_that_llvm_finds():
    a, b = awkward(np.uint32, 1), awkward(np.uint32, 2)
    x, y = a.astype(object), b.astype(object)
    cases = {
        "__builtin_popcount(a)": [n.bit_count() for n in x],
        "__builtin_clz(a | 1)": [32 - (n | 1).bit_length() for n in x],
        "__builtin_ctz(a | 1u << 31)": [((n | 2**31) & -(n | 2**31)).bit_length() - 1 for n in x],
        "__builtin_bswap32(a)": a.byteswap(),
        "a + b < a ? ~0u : a + b": np.minimum(x + y, 2**32 - 1),
        "(a > b) - (a < b)": np.sign(x - y) % 2**32,
        "a != 0 && a * b / a != b": x * y >= 2**32,
        "a << (b & 31) | a >> (-b & 31)": (x << (y & 31) | x >> (-y & 31)) % 2**32,
    }
    assert_rows(cases, evaluate(cases, a, b), cases.values())


def converted(values, dtype):
    """Rounded to nearest even, and saturated."""
    wide = values.astype(np.float64)
    if dtype is bfloat16:  # In one step: ml_dtypes would round to a float first.
        fraction, exponent = np.frexp(wide)
        return np.ldexp(np.rint(fraction * 256) / 256, exponent).astype(dtype)
    if dtype is np.float32:
        return wide.astype(dtype)
    return np.clip(np.rint(wide), np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def members(dtype, name):
    count = np.dtype(dtype).itemsize
    return [name] if count == 1 else [f"{name}.v{index + 1}" for index in range(count)]


@pytest.mark.parametrize(
    "march, source, target",
    [
        (march, *pair)
        for march in MARCHES[:3]
        for pair in itertools.permutations([np.float32, bfloat16, *INTEGERS], 2)
        if march != "goya" or bfloat16 not in pair
    ],
)
def test_whole_tuples_convert_interleaved_or_in_order(march, source, target):
    if source in INTEGERS:
        values = awkward(source, 1, 256)
    else:
        values = (awkward(np.int32, 1, 256) * np.tile([0.5, 3.0], 128)).astype(source)
    before, after = np.dtype(source).itemsize, np.dtype(target).itemsize
    first, second = vector_type(source, 256), vector_type(target, 256)
    text = f"void main(tensor in, tensor out) {{ {first} x; {second} y; int5 at = 0;"
    for member in members(source, "x"):
        text += f"{member} = v_{LANES[source][0]}_ld_tnsr_b(at, in); at[0] += {256 // before};"
    for row, options in enumerate(["SW_RHNE", "SW_RHNE | SW_LINEAR"]):
        text += f"y = convert_{first}_to_{second}(x, {options}); at = (int5){{0, {row}}};"
        for member in members(target, "y"):
            text += f"v_{LANES[target][0]}_st_tnsr(at, out, {member}); at[0] += {256 // after};"
    got = np.zeros((2, 256), target)
    kernel_of(text + "}", march).run(values, got, index_space=(1,))

    want = dealt = converted(values, target)
    if after > before:
        dealt = want.reshape(before, -1, after // before).transpose(0, 2, 1).ravel()
    elif after < before:
        dealt = want.reshape(after, before // after, -1).transpose(0, 2, 1).ravel()
    assert_rows(["interleaved", "in order"], got, [dealt, want])


@each_march
@both_files
def test_conversions_with_a_work_around(march, vectors):
    a = np.float32([1e10, -1e10, 32767.4, 126.5, -2.5, 2.0**-32, -(2.0**-32), 0.5] * 8)
    call = "v_f32_nearbyint_b" if vectors else "s_f32_nearbyint"
    cases = {f"{call}(a)": np.rint(a), f"{call}(a, SW_RU)": np.ceil(a)}
    assert_rows(cases, evaluate(cases, a, a, march, vectors=vectors), cases.values())
    narrowed = "v_convert_i16_to_f32_b(v_convert_f32_to_i16_b(a, 0, 0, 0))"
    got = evaluate(
        [narrowed if vectors else "s_convert_f32_to_i16(a)"], a, a, march, vectors=vectors
    )
    np.testing.assert_array_equal(got[0], converted(a, np.int16))


def test_operators_follow_the_rounding_mode_that_a_kernel_sets():
    a, b = np.float32([1, -1, 3] * 8), np.float32([1e-10] * 24)
    cases = ["(set_csr_value(2), a + b)", "(set_csr_value(3), a + b)", "(set_csr_value(0), a + b)"]
    assert_rows(cases, evaluate(cases, a, b), [np.nextafter(a, np.float32(9)), a, a])
