"""Every operator and function on blocks, against PyTorch or NumPy."""

import operator
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import ttl
import ttnn
from harness import bf16, data, evaluate, integers

functional = torch.nn.functional
REFERENCES = {
    "recip": torch.reciprocal,
    "logp1": torch.log1p,
    "max": torch.maximum,
    "min": torch.minimum,
}
DOMAINS = {
    **dict.fromkeys(["sqrt", "rsqrt", "log", "recip", "pow", "logp1"], (0.1, 4)),
    **dict.fromkeys(["asin", "acos", "atanh"], (-0.95, 0.95)),
    "acosh": (1.1, 9),
    "tan": (-1.4, 1.4),
}
# name: (scalar parameters, the reference)
WITH_PARAMETERS = {
    "relu_max": ([2.0], lambda x, upper: x.clamp(0, upper)),
    "relu_min": ([1.5], lambda x, lower: x.clamp(min=lower)),
    "leaky_relu": ([0.25], functional.leaky_relu),
    "prelu": ([0.25], functional.leaky_relu),
    "elu": ([1.5], functional.elu),
    "celu": ([2.0, 0.5], lambda x, alpha, _: functional.celu(x, alpha)),
    "selu": ([], functional.selu),
    "softplus": ([2.0, 0.5, 6.0], lambda x, beta, _, limit: functional.softplus(x, beta, limit)),
    "hardtanh": ([-1.0, 2.0], functional.hardtanh),
    "clamp": ([-1.0, 2.0], torch.clamp),
    "round": ([1], lambda x, decimals: torch.round(x, decimals=decimals)),
    "threshold": ([1.0, 9.0], lambda x, limit, value: torch.where(x > limit, value, x)),
    "rsub": ([3.0], torch.rsub),
}
BINARY = [
    "add",
    "sub",
    "mul",
    "div",
    "pow",
    "remainder",
    "max",
    "min",
    "gt",
    "lt",
    "ge",
    "le",
    "eq",
    "ne",
]
#: Each of these has a test of its own.
OTHERS = [
    "reduce_sum",
    "reduce_max",
    "matmul",
    "topk",
    "typecast",
    "where",
    "mask",
    "mask_posinf",
    "transpose",
    "broadcast",
    "fill",
]
ELEMENTWISE = sorted(set(ttl.math.__all__) - set(OTHERS))


#: The chip's own errors where a result is small; see docs/reference/functions.md.
CHIPS_ERRORS = {"gelu": 1e-6, "hardsigmoid": 2**-24, "softplus": 0.0034}


def assert_rounded(got, want, dtype, steps=1, atol=1e-30):
    """Within `steps` roundings of bfloat16, or a few of float32."""
    rtol = steps * (2**-8 if dtype == ttnn.bfloat16 else 2**-21)
    np.testing.assert_allclose(got, want, rtol=rtol, atol=atol)


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_function_matches_pytorch(name):
    function = getattr(ttl.math, name)
    parameters, reference = WITH_PARAMETERS.get(name, ([], REFERENCES.get(name)))
    reference = reference or getattr(torch, name, None) or getattr(functional, name)
    inputs = [
        data((1, 1), seed, *DOMAINS.get(name, (-5, 5))) for seed in range(1 + (name in BINARY))
    ]
    inputs[-1][:4] = inputs[0][:4]  # So that equality occurs.
    want = reference(*map(torch.from_numpy, inputs), *parameters).double().numpy()
    got = evaluate(lambda *blocks: function(*blocks, *parameters), *inputs, dtype=ttnn.float32)
    assert_rounded(got, want, ttnn.float32, atol=CHIPS_ERRORS.get(name, 1e-30))


def test_the_manual_lists_every_function():
    manual = (Path(__file__).parents[2] / "docs/reference/language.md").read_text()
    assert set(ttl.math.__all__) <= set(re.findall(r"\w+", manual))


def test_selections(dtype):
    flags, a, b = abs(integers((1, 2), 0, 1)), data((1, 2), 1), data((1, 2), 2)
    np.testing.assert_array_equal(
        evaluate(ttl.block.where, flags, a, b, dtype=dtype), np.where(flags, a, b)
    )
    for function, value in ((ttl.block.mask, 0), (ttl.block.mask_posinf, np.inf)):
        np.testing.assert_array_equal(
            evaluate(function, a, flags, dtype=dtype), np.where(flags, value, a)
        )


def test_floor_division_is_exact_for_large_quotients():
    x = np.arange(128, 256, dtype=np.float64).repeat(8).reshape(32, 32)
    np.testing.assert_array_equal(evaluate(lambda a: a // 1, x), x)


@pytest.mark.parametrize("name", ["sum", "max"])
def test_leading_dimensions_are_reduced_squeezed_and_repeated(name, dtype):
    x = integers((3, 2, 1, 2))

    def formula(a):
        reduced = ttl.block.squeeze(getattr(ttl.math, f"reduce_{name}")(a, dims=[0]), dims=[0])
        return a - ttl.block.broadcast(ttl.block.unsqueeze(reduced * 2, [0]), [0], a.shape)

    np.testing.assert_array_equal(
        evaluate(formula, x, dtype=dtype), x - 2 * getattr(np, name)(x, axis=0)
    )


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b: (a + 2) * (3 - b) - 0.5,
        lambda a, b: 2 * a + b * 4 + (1 + a),
        lambda a, b: a / 4 + 8 / (abs(b) * 0 + 2),
        lambda a, b: -a + +b + a**0 + a**1 + b**2 + a**3,
        lambda a, b: a // 3 + a % 3 + b // -2 + b % -2,
        lambda a, b: (a > b) * 1 + (a <= 0) * 2 + (a == b) * 4 + (1 < b) * 8,  # noqa: SIM300
        lambda a, b: 2 ** abs(a) + np.float32(2) * b,
    ],
)
def test_operators_are_pythons(formula, dtype):
    a, b = integers((1, 2), 0, 5), integers((1, 2), 1, 5)
    np.testing.assert_array_equal(evaluate(formula, a, b, dtype=dtype), formula(a, b))


@pytest.mark.parametrize("value", [0.0, -2.5, 1e20, float("-inf")])
def test_fill(value, dtype):
    got = evaluate(lambda: ttl.block.fill(value, shape=(3, 4)), shape=(3, 4), dtype=dtype)
    assert (got == (bf16(value) if dtype == ttnn.bfloat16 else np.float32(value))).all()


@pytest.mark.parametrize("options", ["", "--no-ttl-block-matmul", "--no-ttl-maximize-dst"])
@pytest.mark.parametrize(("m", "k", "n"), [(1, 1, 1), (1, 4, 4), (3, 2, 5), (7, 1, 2)])
def test_matmul(m, k, n, dtype, options):
    a, b = integers((m, k), 0, 1), integers((k, n), 1, 1)
    got = evaluate(operator.matmul, a, b, shape=(m, n), dtype=dtype, options=options)
    np.testing.assert_array_equal(got, a @ b)


def test_batched_and_transposed_matmul():
    a, b = integers((3, 2, 2), 0, 1), integers((1, 3, 2), 1, 1)
    got = evaluate(lambda x, y: ttl.matmul(x, y, transpose_rhs=True), a, b, shape=(3, 2, 3))
    np.testing.assert_array_equal(got, a @ b.swapaxes(-1, -2))


def test_arithmetic_on_both_sides_of_a_matmul(dtype):
    a, b, scale, offset = (integers((2, 2), seed, 1) for seed in range(4))
    got = evaluate(
        lambda w, x, y, z: ttl.math.relu(y * (-w @ (x + y)) + z), a, b, scale, offset, dtype=dtype
    )
    np.testing.assert_array_equal(got, np.maximum(scale * (-a @ (b + scale)) + offset, 0))


@pytest.mark.parametrize("dims", [[0], [1], [0, 1], [-1]], ids=str)
@pytest.mark.parametrize("name", ["sum", "max"])
def test_reduction(name, dims, dtype):
    x = integers((2, 3), 0, 1) if name == "sum" else data((2, 3), 0, -9, -1)
    reduced = getattr(np, name)(x, axis=tuple(dims), keepdims=True)
    shape = tuple(-(-extent // 32) for extent in reduced.shape)
    want = np.zeros((32 * shape[0], 32 * shape[1]))
    want[: reduced.shape[0], : reduced.shape[1]] = reduced
    function = getattr(ttl.math, f"reduce_{name}")
    got = evaluate(lambda b: function(b, dims=dims, shape=shape), x, shape=shape, dtype=dtype)
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("options", ["", "--no-ttl-fpu-binary-ops"])
@pytest.mark.parametrize(("dims", "shape"), [([0], (1, 3)), ([1], (2, 1)), ([0, 1], (1, 1))])
def test_broadcast(dims, shape, dtype, options):
    x, small = integers((2, 3), 0, 3), integers(shape, 1, 3)

    def formula(a, b):
        wide = ttl.block.broadcast(b, dims=dims, shape=(2, 3))
        return (a - wide) + (wide - a * 2) * (wide * a) + (wide + a)

    wide = small[: 1 if 0 in dims else None, : 1 if 1 in dims else None]
    want = (x - wide) + (wide - x * 2) * (wide * x) + (wide + x)
    np.testing.assert_array_equal(evaluate(formula, x, small, dtype=dtype, options=options), want)


def test_transpose(dtype):
    x = data((2, 5))
    np.testing.assert_array_equal(evaluate(ttl.block.transpose, x, shape=(5, 2), dtype=dtype), x.T)


def test_everything_nests(dtype):
    q, k = integers((2, 1), 0, 1), integers((3, 1), 1, 1)

    def formula(a, b):
        scores = a @ ttl.block.transpose(b * 2)
        peak = ttl.math.reduce_max(scores, dims=[1], shape=(2, 1))
        shifted = scores - ttl.block.broadcast(peak + 1, dims=[1], shape=(2, 3))
        return ttl.block.transpose(shifted * 0.5)

    scores = q @ (2 * k).T
    want = (0.5 * (scores - scores.max(axis=1, keepdims=True) - 1)).T
    np.testing.assert_array_equal(evaluate(formula, q, k, shape=(3, 2), dtype=dtype), want)


def test_a_value_used_twice_survives_an_in_place_function(dtype):
    a, b = data((2, 2)), data((2, 2), 1)

    def silu_of_sum(x, y):
        total = x + y
        return total * ttl.math.sigmoid(total)

    got = evaluate(silu_of_sum, a, b, dtype=dtype)
    assert_rounded(got, (a + b) / (1 + np.exp(-(a + b))), dtype, steps=5)
