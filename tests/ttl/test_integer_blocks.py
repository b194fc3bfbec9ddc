"""Blocks of integers mean what NumPy's arrays do, also at the limits of their types."""

import operator
import random

import numpy as np
import pytest

import ttl
import ttnn
from harness import bf16, compute_source, evaluate, fails_at, integers, run_kernel
from integer_formulas import FORMULAS, ON_ARRAYS, ON_BLOCKS, TYPES, on_both, operands


def assert_each_equal(got, expected):
    for number, (mine, theirs) in enumerate(zip(got, expected, strict=True)):
        np.testing.assert_array_equal(mine, theirs, f"formula {number}")


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("family", FORMULAS)
def test_operators_and_functions(family, name):
    assert_each_equal(*on_both(FORMULAS[family], name))


OPERATORS = ("add", "sub", "mul", "floordiv", "mod", "and_", "or_", "xor", "lshift", "rshift")
STEPS = [
    *(lambda m, x, y, z, k, name=name: getattr(operator, name)(x, y) for name in OPERATORS),
    *(lambda m, x, y, z, k, name=name: getattr(operator, name)(x, k) for name in OPERATORS),
    lambda m, x, y, z, k: m.truth(x < y, x) + z,
    lambda m, x, y, z, k: m.where(x >= k, y, z),
    lambda m, x, y, z, k: m.max(x, y) - m.min(y, z),
    lambda m, x, y, z, k: ~x,
    lambda m, x, y, z, k: m.row(x) ^ y,
    lambda m, x, y, z, k: m.where(m.cast(x, "float32") > m.cast(y, "float32"), y, z),
]


def random_formula(rng, size):
    """Its values are used again and again, so that DST must copy and spill them."""
    steps = [
        (
            rng.choice(STEPS),
            [rng.randrange(count) for _ in range(3)],
            rng.choice([1, 3, 8, 37, 255]),
        )
        for count in range(2, 2 + size)
    ]

    def formula(m, a, b, limits):
        values = [a, b]
        for step, places, number in steps:
            values.append(step(m, *[values[place] for place in places], number))
        total = values[-1]
        for value in values[-2::-1]:
            total = total * 3 + value
        return total

    return formula


@pytest.mark.parametrize("seed", range(8))
def test_random_programs(seed):
    rng = random.Random(seed)
    options = rng.choice(["", "--no-ttl-maximize-dst", "--ttl-separate-output-region"])
    formulas = [random_formula(rng, size) for size in (3, 14)]
    assert_each_equal(*on_both(formulas, TYPES[seed % 4], seed, options=options))


def test_floats_and_integers_are_spilled_side_by_side():
    def formula(m, a, b, limits):
        whole = [(a & 15) + 1]
        real = [m.cast(b & 7, "float32")]
        for _ in range(4):
            whole.append(whole[-1] * 3)
            real.append(real[-1] + m.cast(whole[-1], "float32"))
        total = real[-1]
        for x, y in zip(whole, real, strict=True):
            total = total + y * m.cast(x, "float32")
        return m.cast(total, "int32")

    assert_each_equal(*on_both([formula], "int32"))
    assert "spill_dfb" in compute_source()


@pytest.mark.parametrize(("name", "wide"), [("int32", True), ("uint16", True), ("uint16", False)])
def test_broadcasts_and_transposes(name, wide):
    x = operands(name)[0][:, :32]
    parts = {(0,): x[:1], (1,): x[:, :1], (0, 1): x[:1, :1]}

    def body(feed, out):
        with feed.wait() as block:
            for dims in parts:
                out.reserve().store(ttl.block.broadcast(block, dims=dims, shape=(1, 1)) - block)
            out.reserve().store(ttl.block.transpose(block) * block)

    got = run_kernel(body, [[x]], (1, 1), getattr(ttnn, name), results=4, fp32_dest_acc_en=wide)
    assert_each_equal(got, [*(part - x for part in parts.values()), x.T * x])


@pytest.mark.parametrize("name", TYPES)
def test_floats_are_truncated_and_stop_at_the_limits(name):
    x = np.resize([0.5, 1.5, 2.99, -0.99, -7.5, 255.9, 65535.5, 3e9, -3e9, 5e9, np.inf], (32, 32))
    dtype, limits = getattr(ttnn, name), np.iinfo(name)
    got = evaluate(lambda a: ttl.math.typecast(a, dtype), x, dtype=[ttnn.float32, dtype])
    np.testing.assert_array_equal(got, np.trunc(x).clip(limits.min, limits.max))


def test_integers_round_to_the_even_bfloat16():
    x = np.arange(-512, 512).reshape(32, 32)
    types = [ttnn.int32, ttnn.bfloat16]
    got = evaluate(lambda a: ttl.math.typecast(a, ttnn.bfloat16), x, dtype=types)
    np.testing.assert_array_equal(got, bf16(x.astype(np.float32)))


def test_a_narrow_sum_wraps_before_it_is_stored_wider():
    a, b = operands("uint16")
    got = evaluate(operator.add, a, b, dtype=[ttnn.uint16, ttnn.uint16, ttnn.int32])
    np.testing.assert_array_equal(got, a + b)


def test_integers_choose_among_floats():
    places, x = np.arange(1024).reshape(32, 32), integers((1, 1))
    types = [ttnn.uint16, ttnn.bfloat16, ttnn.bfloat16]
    got = evaluate(lambda p, a: ttl.block.where(p % 3 > 0, a, -np.inf), places, x, dtype=types)
    np.testing.assert_array_equal(got, np.where(places % 3 > 0, x, -np.inf))


@pytest.mark.parametrize("name", ["int32", "uint32"])
def test_a_scalar_may_be_known_only_at_run_time(name):
    x = operands(name)[0]

    def step(m, total, block, i):
        return total + ((block >> i) ^ (i * 1000)) // (i + 1) + m.truth(block > i - 3, block)

    def body(feed, out):
        total = ttl.block.fill(5, shape=(1, 2))
        with feed.wait() as block:
            for i in range(40):
                total = step(ON_BLOCKS, total, block, i)
            out.reserve().store(total)

    expected = np.full_like(x, 5)
    for i in range(40):
        expected = step(ON_ARRAYS, expected, x, i)
    np.testing.assert_array_equal(run_kernel(body, [[x]], (1, 2), getattr(ttnn, name))[0], expected)
    assert compute_source().count("bitwise_xor_tile<") == 1


def test_floats_take_a_run_time_integer_too():
    def body(feed, out):
        with feed.wait() as block:
            for i in range(255, 260):
                out.reserve().store(ttl.math.max(block * i, ttl.block.fill(i, shape=(1, 1))))

    x = np.resize([0.0, 2.0], (32, 32))
    got = run_kernel(body, [[x]], (1, 1), results=5)
    np.testing.assert_array_equal(got[:, 0, 0], [255, 256, 256, 258, 260])
    np.testing.assert_array_equal(got[:, 0, 1], [510, 512, 512, 516, 516])
    assert compute_source().count("mul_unary_tile(") == 1


def on_uint16(function, **settings):
    return evaluate(function, abs(integers((1, 1))), dtype=ttnn.uint16, **settings)


def test_what_is_refused():
    with fails_at("large", "65536 is out of bounds for uint16"):
        on_uint16(lambda a: a + 65536)  # large
    with fails_at("fraction", "0.5 is not a whole number"):
        on_uint16(lambda a: a * 0.5)  # fraction
    with fails_at("quotient", "'div' on integers", "//"):
        on_uint16(lambda a: a / a)  # quotient
    with fails_at("zero", "division by zero"):
        on_uint16(lambda a: a % 0)  # zero
    with fails_at("shift", "a shift by -1 is negative"):
        on_uint16(lambda a: a << -1)  # shift
    with fails_at("product", "'matmul' on integers", "matrix unit"):
        on_uint16(lambda a: a @ a)  # product
    with fails_at("narrow", "needs a 32-bit DST"):
        on_uint16(lambda a: a < a, fp32_dest_acc_en=False)  # narrow
    with fails_at("fills", "give the fill a dtype"):
        on_uint16(lambda a: a + ttl.block.fill(1, shape=(1, 1)) / 2)  # fills
    with fails_at("floats", "the operator & takes blocks of integers"):
        evaluate(lambda a: a & a, integers((1, 1)))  # floats


def test_a_run_time_scalar_must_fit_too():
    def body(feed, out):
        with feed.wait() as block:
            for i in range(2):
                out.reserve().store(block + (i - 1))  # here

    with fails_at("here", "-1 is out of bounds for uint16"):
        run_kernel(body, [[np.zeros((32, 32))]], (1, 1), ttnn.uint16, results=2)
