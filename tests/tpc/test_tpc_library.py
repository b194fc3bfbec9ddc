"""Holds the TPC-C library to the domains and error bounds that its manual states.

Run as a script, it measures the errors at many more points, for that manual.
"""

import re
import tempfile
from functools import cache
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from object_checker import listing_of, violations
from tilewright import tpc
from tpc_c_harness import succeed
from tpc_harness import MARCHES

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/reference/tpc-library.md").read_text()
TINY, HUGE = float(np.finfo(np.float32).tiny), float(np.finfo(np.float32).max)
REFERENCES = {
    "reciprocal": np.reciprocal,
    "div": np.divide,
    "mod": np.fmod,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "pow2": np.exp2,
    "pow": np.power,
    "recip": np.reciprocal,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}
VECTORS = {
    "f32": ("float64", np.float32),
    "bf16": ("bfloat128", ml_dtypes.bfloat16),
    "f16": ("half128", np.float16),
    "i32": ("int64", np.int32),
    "u32": ("uint64", np.uint32),
    "i16": ("short128", np.int16),
    "u16": ("ushort128", np.uint16),
    "i8": ("char256", np.int8),
    "u8": ("uchar256", np.uint8),
}


def rows_of(heading):
    text = MANUAL.split(f"## {heading}")[1].split("\n## ")[0]
    return [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| `")]


def domain_of(text):
    return [tuple(map(float, part.split(" to "))) for part in text.split("; ")]


FLOATS = {
    name: (domain_of(domain), float(bound.strip(" |")))
    for names, domain, bound, *_ in rows_of("Float functions")
    for name in re.findall(r"`(\w+)`", names)
}
BFLOATS = re.findall(r"`(\w+_bf16)`", MANUAL)
FIXED = rows_of("Fixed point")
REDUCTIONS = [
    (type_, op)
    for types, ops in rows_of("Reductions")
    for type_ in re.findall(r"`(\w+)`", types)
    for op in re.findall(r"`(\w+)`", ops)
]


def float_call(name):
    second = ", y" if len(FLOATS[name][0]) == 2 else ", v_f32_abs_b(x)" if "abs_in" in name else ""
    return "f32", f"{name}(x{second})"


def reduction_calls(type_, op):
    call = f"v_{type_}_reduce_{op}(x)"
    return [(type_, call + part) for part in ((".v1", ".v2") if "arg" in op else ("",))]


def fixed_call(call, exponent):
    return re.search(r"_(i\d+)\(", call)[1], re.sub(r"\be\b", f"({exponent})", call.strip("`"))


def checked_kernel(source, march, level="-O2", suffix=".c"):
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, f"kernel{suffix}"), Path(folder, "kernel.o")
        path.write_text(source)
        flags = [
            "-c",
            f"-march={march}",
            level,
            "-Wall",
            "-Werror",
            "-disable-lut-warn",
            "-o",
            output,
        ]
        succeed(*flags, path)
        assert violations(listing_of(output)) == []
        return tpc.load(output)


def has_type(march, type_):
    return type_ not in {"goya": ("bf16", "f16"), "gaudi": ("f16",)}.get(march, ())


@cache
def calls_on(march):
    calls = [float_call(name) for name in FLOATS]
    calls += [call for type_, op in REDUCTIONS for call in reduction_calls(type_, op)]
    calls += [("bf16", f"{name}(x)") for name in BFLOATS]
    if march == "goya":
        calls += [fixed_call(call, exponent) for call, _, exponent, _ in FIXED]
    return tuple(call for call in calls if has_type(march, call[0]))


def statement(call, place):
    type_, expression = call
    return f"""{{
        {VECTORS[type_][0]} x = v_{type_}_ld_tnsr_b(at, xs), y = v_{type_}_ld_tnsr_b(at, ys);
        (void)y;
        v_{type_}_st_tnsr({place}, results, ({VECTORS[type_][0]}){expression});
    }}
    """


@cache
def kernel_of_loops(march, calls):
    loop = "for (int5 at = get_index_space_offset(); at[1] < end[1]; at[1]++)"
    cases = (f"if (which == {n}) {loop} {statement(call, 'at')}" for n, call in enumerate(calls))
    source = f"""
    void main(tensor xs, tensor ys, tensor results, int which) {{
        const int5 end = get_index_space_offset() + get_index_space_size();
        {"".join(cases)}
    }}"""
    return checked_kernel(source, march)


def evaluate(march, call, x, y=None):
    """Twelve calls share a kernel, since compiling takes longer than running."""
    position = calls_on(march).index(call)
    kernel = kernel_of_loops(march, calls_on(march)[position - position % 12 :][:12])
    lanes = 256 // x.itemsize
    xs, ys = (np.resize(v, (-(-x.size // lanes), lanes)) for v in (x, x if y is None else y))
    results = np.empty_like(xs)
    kernel.run(xs, ys, results, position % 12, index_space=(1, len(xs)))
    return results.ravel()[: x.size].reshape(x.shape)


def flushed(x):
    return np.where(np.abs(x) < TINY, np.copysign(0, x), x)


def reference(name, *arguments):
    stem = name.removeprefix("v_").split("_")[0]
    function = REFERENCES.get(stem) or getattr(np, re.sub("^a", "arc", stem))
    with np.errstate(all="ignore"):
        return flushed(function(*(flushed(argument.astype(np.float64)) for argument in arguments)))


def ulps(got, want):
    """Infinite where a NaN, an infinity or a zero is wanted and something else came."""
    with np.errstate(all="ignore"):
        want = np.where(np.abs(want) > HUGE, want * np.inf, want)
        error = np.abs(flushed(got) - want) / 2.0 ** (np.floor(np.log2(np.abs(want))) - 23)
    is_same = (flushed(got) == want) | (np.isnan(got) & np.isnan(want))
    return np.where(is_same, 0, np.nan_to_num(error, nan=np.inf, posinf=np.inf))


def sample(rng, low, high, count):
    """Half even in value, over a range that shrinks for some of them; half even in the bits."""
    even = rng.uniform(max(low, -1e4), min(high, 1e4), count // 2)
    even *= rng.choice([1, 1, 1e-1, 1e-3], even.size)
    least, most = np.float32([max(low, TINY), high]).view(np.int32)
    spread = rng.integers(least, most, count // 2, np.int32).view(np.float32)
    spread *= rng.choice(np.float32([1, -1 if low < 0 else 1]), spread.size)
    points = rng.permutation(np.concatenate([even, spread]))
    inside = (points >= low) & (points <= high)
    return np.where(inside, points, np.resize(points[inside], count)).astype(np.float32)


def worst_error(march, name, count, seed=0):
    rng = np.random.default_rng(seed)
    arguments = [sample(rng, low, high, count) for low, high in FLOATS[name][0]]
    return ulps(evaluate(march, float_call(name), *arguments), reference(name, *arguments)).max()


def worst_fixed_error(call, domain, exponent):
    call, ((low, high),), scale = (
        fixed_call(call, exponent),
        domain_of(domain),
        2.0 ** int(exponent),
    )
    limits = np.iinfo(VECTORS[call[0]][1])
    x = np.arange(limits.min, limits.max + 1).astype(limits.dtype)
    x = x[(x * scale >= low) & (x * scale <= high)]
    want = reference(call[1], x * scale) * (limits.max + 1)
    return np.abs(evaluate("goya", call, x) - want).max()


@pytest.mark.parametrize("march", MARCHES)
@pytest.mark.parametrize("name", FLOATS)
def test_a_function_keeps_its_bound(march, name):
    assert worst_error(march, name, 2**15) <= FLOATS[name][1]


@pytest.mark.parametrize("march", MARCHES)
@pytest.mark.parametrize("name", [name for name in FLOATS if "fast" not in name])
def test_special_values_give_what_c_gives(march, name):
    sizes = [0, TINY / 4, TINY, 1e-20, 0.5, 1, 2, 2.5, 3, 87.33654, 87.33655, 88.72283, 88.72284]
    sizes += [89.415985, 89.41599, 126, 128, 2**24 + 2, 2**126, 2**127, HUGE, np.inf, np.nan]
    values = np.float32(sizes + [-size for size in sizes])
    arguments = [grid.ravel() for grid in np.meshgrid(*[values] * len(FLOATS[name][0]))]
    want = reference(name, *arguments)
    if re.match("v_(sin|cos|tan)_", name):
        want[np.abs(values) >= 2**24] = np.nan
    if name == "v_mod_f32":
        x, y = ((argument.view(np.int32) >> 23) & 0xFF for argument in arguments)
        want[x - y > 42] = np.nan
    got = evaluate(march, float_call(name), *arguments)
    is_wrong = (ulps(got, want) > FLOATS[name][1]) | (
        (np.signbit(got) != np.signbit(want)) & ~np.isnan(want)
    )
    assert np.column_stack([*arguments, got])[is_wrong].tolist() == []


@pytest.mark.parametrize("march", [march for march in MARCHES if has_type(march, "bf16")])
@pytest.mark.parametrize("name", BFLOATS)
def test_a_bfloat16_function_is_rounded_once_for_every_argument(march, name):
    x = np.arange(2**16, dtype=np.uint16).view(ml_dtypes.bfloat16)
    got = evaluate(march, ("bf16", f"{name}(x)"), x).astype(np.float32)
    # Half a unit for the rounding, and a few of float32's units, which are 2**16 times smaller.
    assert ulps(got, reference(name, x.astype(np.float32))).max() / 2**16 <= 0.501


def test_exact_results_are_exact():
    counts = np.arange(1, 4096, dtype=np.float32)
    exponents = np.arange(-126, 127, dtype=np.float32)
    for name, x, want in [
        ("v_sqrt_f32", counts**2, counts),
        ("v_pow2_f32", exponents, 2**exponents),
        ("v_log2_f32", 2**exponents, exponents),
        ("v_reciprocal_f32", 2**exponents, 2**-exponents),
        ("v_exp_f32", counts * 0, counts**0),
        ("v_cos_f32", counts * 0, counts**0),
        ("v_tanh_f32", counts + 8, counts**0),
    ]:
        np.testing.assert_array_equal(evaluate("gaudi", float_call(name), x), want, name)


@pytest.mark.parametrize("name", ["v_sin_f32", "v_cos_f32", "v_tan_cephes_f32"])
def test_the_bound_holds_where_the_reduction_cancels_most(name):
    x = (np.arange(1, 5215) * np.pi / 2).astype(np.float32)
    assert ulps(evaluate("gaudi", float_call(name), x), reference(name, x)).max() <= FLOATS[name][1]


def test_pow_holds_where_the_exponent_magnifies_the_logarithms_error_most():
    rng = np.random.default_rng(5)
    x = rng.uniform(0.7, 1.42, 2**16).astype(np.float32)
    y = (rng.uniform(-125, 127, x.size) / np.log2(x.astype(np.float64))).astype(np.float32)
    got = evaluate("gaudi", float_call("v_pow_f32"), x, y)
    assert ulps(got, reference("pow", x, y)).max() <= FLOATS["v_pow_f32"][1]


@pytest.mark.parametrize("name", ["v_sin_f32", "v_cos_f32"])
def test_waves_hold_far_out_and_never_pass_one(name):
    far = np.random.default_rng(1).uniform(-(2**22), 2**22, 2**16)
    x = np.concatenate([far, np.arange(2**16) * np.pi / 2]).astype(np.float32)
    got = evaluate("gaudi", float_call(name), x)
    assert np.abs(got - reference(name, x)).max() <= 2e-7
    assert np.abs(got).max() == 1
    assert evaluate("gaudi", float_call(name), np.float32([2**23])) == 0


@pytest.mark.parametrize("call, domain, exponent, bound", FIXED, ids=lambda text: text[:12])
def test_a_fixed_point_function_keeps_its_bound(call, domain, exponent, bound):
    assert worst_fixed_error(call, domain, exponent) <= float(bound)


@pytest.mark.parametrize(
    "march, type_, op",
    [(march, *row) for march in MARCHES for row in REDUCTIONS if has_type(march, row[0])],
)
def test_a_reduction_combines_the_lanes_in_the_stated_order(march, type_, op):
    rng, dtype = np.random.default_rng(2), np.dtype(VECTORS[type_][1])
    lanes = np.arange(256 // dtype.itemsize)
    if "f" in type_:
        x = rng.normal(1, 1, (300, lanes.size)).astype(dtype)
    else:
        x = np.frombuffer(rng.bytes(300 * 256), dtype).reshape(300, -1).copy()
    if "arg" in op:
        x[::2] = rng.integers(-20, 20, x[::2].shape)  # For ties.
        lane, value = (evaluate(march, call, x) for call in reduction_calls(type_, op))
        assert (lane.view(np.uint32) == getattr(np, op)(x, axis=1, keepdims=True)).all()
        assert (value == getattr(np, op[3:])(x, axis=1, keepdims=True)).all()
        return
    combine = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}[op[-3:]]
    want = x
    for distance in (64, 128, 32, 1, 2, 4, 8, 16):
        if distance >= dtype.itemsize:
            want = combine(want, want[:, lanes ^ distance // dtype.itemsize])
    np.testing.assert_array_equal(evaluate(march, *reduction_calls(type_, op), x), want)


def test_scalar_division_is_within_one_ulp():
    source = """
    void main(tensor rows) {
        for (int5 at = {0}; at[1] < 500; at[1]++) {
            const int5 next = {1, 0, 0, 0, 0};
            __global float *x = gen_addr(at, rows), *y = gen_addr(at + next, rows);
            *x = s_div_fast_f32(*x, *y, 1.0f / *y);
        }
    }"""
    rows = np.random.default_rng(3).normal(0, 100, (500, 2)).astype(np.float32)
    want = reference("div", *rows.T)
    checked_kernel(source, "gaudi").run(rows, index_space=(1,))
    assert ulps(rows[:, 0], want).max() <= 1


@pytest.mark.parametrize("level, suffix", [("-O0", ".c"), ("-O1", ".cpp")])
def test_the_bits_depend_on_neither_the_level_nor_the_language(level, suffix):
    calls = [call for call in calls_on("goya") if call[0] == "f32"]
    statements = (f"row[1] = {n}; {statement(call, 'row')}" for n, call in enumerate(calls))
    source = f"""
    void main(tensor xs, tensor ys, tensor results) {{
        int5 at = {{0}}, row = {{0}};
        {"".join(statements)}
    }}"""
    x, y = np.random.default_rng(4).uniform(0.1, 3, (2, 64)).astype(np.float32)
    results = np.empty((len(calls), 64), np.float32)
    checked_kernel(source, "goya", level, suffix).run(x, y, results, index_space=(1,))
    for call, got in zip(calls, results, strict=True):
        assert got.tobytes() == evaluate("goya", call, x, y).tobytes(), call


def test_the_manual_names_every_public_function():
    source = "".join(path.read_text() for path in (ROOT / "device/tpc/library").glob("*.h"))
    defined = set(re.findall(r"^static inline \w+ (?!__)(\w+)\(", source, re.MULTILINE))
    listed = {
        *FLOATS,
        *BFLOATS,
        "s_div_fast_f32",
        *(f"v_{type_}_reduce_{op}" for type_, op in REDUCTIONS),
    }
    assert defined == listed | {re.search(r"\w+", row[0])[0] for row in FIXED}


if __name__ == "__main__":
    for name in FLOATS:
        errors = (worst_error(MARCHES[seed % len(MARCHES)], name, 2**19, seed) for seed in range(8))
        print(f"{name:28} {max(errors):.3f}", flush=True)
    for call, domain, exponent, _ in FIXED:
        print(f"{call.split('(')[0][1:]:28} {worst_fixed_error(call, domain, exponent):.3f}")
