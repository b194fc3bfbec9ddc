"""The tile functions in the chip's arithmetic, against what Tenstorrent's simulator gave.

vectors/README.md says where the data come from, and docs/reference/functions.md explains each
exception.
"""

from pathlib import Path

import numpy as np
import pytest
from engines import compute_on

import tilewright
import ttl
import ttnn
from harness import run_kernel

VECTORS = Path(__file__).parent / "vectors"
ORDINARY = ["arithmetic", "exp_log", "trig", "rounding", "activations", "power_modulo"]
SPECIAL = ["special_binary1", "special_unary0", "special_unary1", "special_unary2"]
HEADERS = ["mask", "binary_max_min", "binary_bitwise_sfpu", "binary_shift", "binary_comp"]
HEADERS += [f"{op}_int_sfpu" for op in ("add", "sub", "mul")]

# In bfloat16, the recorded kernels computed these with the matrix unit.
ON_THE_FPU = ["a+b", "a-b", "a*b", "a*b+c", "a**3"]
# Where float32 results may be further than 2 units in the last place from the chip's.
MORE_UNITS = {"elu": 9, "celu": 9, "selu": 9}
ABSOLUTE = {"gelu": 1e-6, "softplus": 2.3e-4}


@pytest.fixture(autouse=True)
def chip_numerics(monkeypatch, clean_settings):
    """Many functions share each kernel, and results of every type one buffer."""
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "chip")
    with tilewright.checks(kernel_size_estimate="off", reinterpret="off"):
        yield


def floats(stored):
    return (stored.astype("u4") << 16).view("f4") if stored.dtype == np.uint16 else stored


def units_between(got, want, dtype):
    def rank(values):
        bits = values.astype("f4").view("i4").astype("i8")
        return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits) >> (16 * (dtype == ttnn.bfloat16))

    return abs(rank(got) - rank(want))


def results(groups, dtype, chip):
    """Each expression with its operands, our result and the chip's. They share a kernel."""
    data = np.load(VECTORS / "expressions.npz")
    cases = []
    for group in groups:
        prefix = f"{group}_{'f32' if dtype == ttnn.float32 else 'bf16'}."
        operands = {name: floats(data.get(prefix + name, data[prefix + "a"])) for name in "abc"}
        recorded = floats(data.get(f"{prefix}y_{chip}", data[prefix + "y"]))
        for text, want in zip(data[prefix + "expressions"], recorded, strict=True):
            if text not in ON_THE_FPU or dtype == ttnn.float32:
                cases.append((str(text), operands, want))

    names = {name: getattr(ttl.math, name) for name in ttl.math.__all__}
    formulas = [eval(f"lambda a, b, c: {text}", names) for text, _, _ in cases]

    def body(a, b, c, out):
        for formula in formulas:
            with a.wait() as x, b.wait() as y, c.wait() as z, out.reserve() as result:
                result.store(formula(x, y, z))

    inputs = [[np.resize(operands[name], (32, 32)) for _, operands, _ in cases] for name in "abc"]
    wide = dtype == ttnn.float32
    tiles = run_kernel(body, inputs, (1, 1), dtype, results=len(cases), fp32_dest_acc_en=wide)
    return [
        (*case[:2], got[: len(case[2])], case[2]) for case, got in zip(cases, tiles, strict=True)
    ]


def numpys(text, operands):
    """The recorded `//` and `%` are those of another formula."""
    with np.errstate(all="ignore"):
        return eval(text, {name: values.astype("f8") for name, values in operands.items()})


def test_ordinary_values_are_within_two_units_of_the_chips(chip, dtype):
    for text, operands, got, want in results(ORDINARY, dtype, chip):
        if "%" in text or "//" in text:
            want = numpys(text, operands)
        name = text.partition("(")[0] if dtype == ttnn.float32 else ""
        near = units_between(got, want, dtype) <= MORE_UNITS.get(name, 2)
        assert (near | (abs(got - want) <= ABSOLUTE.get(name, 0))).all(), text


def test_the_same_results_are_nan_or_infinite(dtype):
    for text, _, got, want in results(SPECIAL, dtype, "wormhole"):
        if "%" not in text and "//" not in text:
            finite = np.isfinite(got), np.isfinite(want)
            np.testing.assert_array_equal(*map(np.where, finite, (0, 0), (got, want)), text)


@pytest.mark.parametrize("name", ["float32", "bfloat16", "int32"])
def test_calls_give_the_chips_bits(chip, name):
    data = np.load(VECTORS / "calls.npz")
    calls, operands = data[f"{name}.calls"], data[f"{name}.operands"]
    cases = "".join(f"case {number}: {call}; break;\n" for number, call in enumerate(calls))
    body = f"""init_sfpu(0, 16);
        for (int n = 0; n < {len(calls)}; ++n)
            SECTION(1, copy_block(0, 0, 0, 2); switch (n) {{ {cases} }});"""
    wide = name != "bfloat16"
    words = np.int32 if name == "int32" else np.float32
    got = compute_on(
        [operands.view(words)],
        len(calls),
        body,
        [getattr(ttnn, name), ttnn.int32 if name == "int32" else ttnn.float32],
        fp32_dest_acc_en=wide,
        direct=[0] if wide else [],
        headers=HEADERS,
        raw=True,
    )
    for call, ours, theirs in zip(calls, got, data[f"{name}.{chip}"], strict=True):
        np.testing.assert_array_equal(ours.view(np.uint32), theirs, str(call))
