"""float32 arithmetic gives float32's result, and the sums of loops are kept in 32 bits."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilewright
import ttl
import ttnn
from harness import bf16, evaluate, fails_at, integers, run_kernel

A, B = np.random.default_rng(0).uniform(1, 5000, (2, 32, 64)).astype(np.float32)
ONES = np.ones((32, 32))
ONE = {"shape": (1, 1)}


def in_float32(function, *inputs, **settings):
    return evaluate(function, *inputs, dtype=ttnn.float32, **settings)


@pytest.mark.parametrize("function", [operator.add, operator.sub, operator.mul])
def test_float32_arithmetic(chip, function):
    assert_array_equal(in_float32(function, A, B), function(A, B))
    got = evaluate(function, A, bf16(B), dtype=[ttnn.float32, ttnn.bfloat16, ttnn.float32])
    assert_array_equal(got, function(A, bf16(B).astype(np.float32)))


@pytest.mark.parametrize(
    ("dims", "part"), [([-1], B[:, :1]), ([-2], B[:1, :32]), ([0, 1], B[:1, :1])]
)
def test_a_broadcast_operand_keeps_its_bits(chip, dims, part):
    got = in_float32(lambda a, b: a - ttl.block.broadcast(b, dims, **ONE), A[:, :32], B[:, :32])
    assert_array_equal(got, A[:, :32] - part)


def test_a_transposed_operand_keeps_its_bits(chip):
    assert_array_equal(in_float32(lambda a, b: a + ttl.block.transpose(b), A, B.T), A + B)


@pytest.mark.parametrize("staged", [False, True])
def test_a_block_that_a_matmul_reads_too_keeps_its_bits(staged):
    def function(a, zeros):
        x = -a if staged else a
        return x + x @ zeros

    a, zeros = A[:, :32], np.zeros((32, 32))
    assert_array_equal(in_float32(function, a, zeros), -a if staged else a)
    if not staged:
        with pytest.warns(tilewright.CheckWarning, match="cut to TF32(.|\\n)*no room"):
            assert (
                in_float32(function, a, zeros, options=f"--ttl-l1-budget {3 * 4096}") != a
            ).any()


def in_a_value(x, y):
    total = ttl.block.fill(0, **ONE)
    for _ in range(1000):
        total += x
    y.store(total)


def from_a_block(x, y):
    total = x
    for _ in range(999):
        total = total + x
    y.store(total)


def of_numbers(x, y):
    total = x * 2000
    for _ in range(1000):
        total -= 1
    y.store(total)


def rescaled(x, y):
    total = x * 0
    for _ in range(1000):
        total = total * x + x
    y.store(total)


def in_nested_loops_and_branches(x, y):
    total = x * 0
    for _ in range(50):
        for j in range(40):
            if j % 2:
                total = abs(total) + x
    y.store(total)


def in_two_values_by_turns(x, y):
    even, odd = x * 0, x * 0
    for _ in range(2000):
        even, odd = odd + x, even
    y.store(even)


def transposed_on_the_way(x, y):
    total = x * 0
    for _ in range(1000):
        total = ttl.block.transpose(total + x)
    y.store(total)


def broadcast_on_the_way(x, y):
    total = x * 0
    for _ in range(1000):
        total = ttl.block.broadcast(total + x, [-2], **ONE)
    y.store(total)


def moved_first_and_twice(x, y):
    total = x * 0
    for _ in range(1000):
        total = ttl.block.transpose(ttl.block.broadcast(total, [-1], **ONE)) + x
    y.store(total)


def moved_and_unrolled(x, y):
    total = x * 992
    for term in [x] * 8:
        total = ttl.block.transpose(total + term)
    y.store(total)


def unrolled(x, y):
    total = x * 992
    for term in [x] * 8:
        total += term
    y.store(total)


def in_the_reserved_block(x, y):
    for _ in range(1000):
        y += x


def in_the_reserved_block_unrolled(x, y):
    y.store(x * 1008)
    for term in [x] * 8:
        y -= term


def of_products(x, y):
    y.store(x * 992)
    for _ in range(8):
        y += (x / 32) @ x


SUMS = [in_a_value, from_a_block, of_numbers, rescaled, in_nested_loops_and_branches, unrolled]
SUMS += [in_the_reserved_block, in_the_reserved_block_unrolled, of_products]
SUMS += [in_two_values_by_turns, transposed_on_the_way, broadcast_on_the_way]
SUMS += [moved_first_and_twice, moved_and_unrolled]


def total_of(function, **settings):
    def body(feed, out):
        with feed.wait() as x, out.reserve() as y:
            function(x, y)

    return run_kernel(body, [[ONES]], (1, 1), **settings)[0, 3, 5]


@pytest.mark.parametrize("function", SUMS, ids=lambda function: function.__name__)
def test_a_sum_of_bfloat16_is_kept_in_32_bits(function):
    assert total_of(function) == 1000
    with pytest.warns(tilewright.CheckWarning, match="rounded to bfloat16 at every step"):
        assert total_of(function, fp32_dest_acc_en=False) != 1000


def pushed_in_either_arm(x, y, node):
    if node == 0:
        for _ in range(1000):
            y += x
        y.push()
    else:
        y.store(x)
        y.push()


def pushed_in_one_arm(x, y, node):
    y.store(x * 992)
    if node == 0:
        for _ in range(8):
            y += x
        y.push()


def pushed_on_the_last_turn(x, y, node):
    for turn in range(1000):
        y += x
        if turn == 999 + node:
            y.push()


@pytest.mark.parametrize(
    "function", [pushed_in_either_arm, pushed_in_one_arm, pushed_on_the_last_turn]
)
def test_a_sum_that_is_pushed_where_it_is_built(function):
    def body(feed, out):
        with feed.wait() as x:
            function(x, out.reserve(), ttl.node(dims=1))

    assert run_kernel(body, [[ONES]], (1, 1))[0, 3, 5] == 1000


def test_an_unrolled_sum_of_blocks_that_are_popped():
    def body(feed, out):
        total = ttl.block.fill(992, dtype=ttnn.bfloat16, **ONE)
        for _ in "unrolled":
            with feed.wait() as x:
                total = total + x
        out.reserve().store(total)

    assert run_kernel(body, [[ONES] * 8], (1, 1))[0, 0, 0] == 1000


@pytest.mark.parametrize("function", [in_a_value, rescaled, in_the_reserved_block])
def test_a_sum_warns_if_l1_has_no_room(function):
    pages = {in_a_value: 3, rescaled: 4, in_the_reserved_block: 2}[function]
    with pytest.warns(tilewright.CheckWarning, match="L1 has no room"):
        total_of(function, options=f"--ttl-l1-budget {pages * 2048}")


IN_PLACE = ["iadd", "isub", "imul", "itruediv", "ifloordiv", "imod", "ipow", "imatmul"]


@pytest.mark.parametrize("name", IN_PLACE)
@pytest.mark.parametrize("turns", [1, 2])
def test_an_operator_changes_a_reserved_block_under_every_name(name, turns):
    function = getattr(operator, name)

    def body(first, second, out):
        with first.wait() as a, second.wait() as b, out.reserve() as y:
            y.store(a)
            held = [y]
            for _ in range(turns):
                function(held[0], b)

    a, b = integers((1, 1), 0, 3), 2.0 ** np.random.default_rng(1).integers(0, 2, (32, 32))
    wanted = a.copy()
    for _ in range(turns):
        wanted = getattr(operator, name[1:])(wanted, b)
    assert_array_equal(run_kernel(body, [[a], [b]], (1, 1), ttnn.float32)[0], wanted)


def test_an_operator_on_a_waited_block_is_refused_only_if_another_name_is_read():
    def body(feed, out, reads_other):
        with feed.wait() as x:
            other = x
            x *= 3
            out.reserve().store(other if reads_other else x)  # stale

    a = integers((1, 1))
    assert_array_equal(run_kernel(lambda *b: body(*b, False), [[a]], (1, 1))[0], 3 * a)
    with fails_at("stale", "would not see what an in-place operator has done"):
        run_kernel(lambda *b: body(*b, True), [[a]], (1, 1))


@pytest.mark.parametrize("function", [operator.floordiv, operator.mod])
def test_division_agrees_with_numpy_at_zero_and_infinity(function):
    values = np.float32([0, -0.0, 3, -3, 0.5, -7.5, np.inf, -np.inf])
    a, b = np.meshgrid(np.tile(values, 4), np.tile(values, 4))
    with np.errstate(all="ignore"):
        assert_array_equal(in_float32(function, a, b), function(a, b))
        for number in (0.0, np.inf, -np.inf, 2.0):
            assert_array_equal(in_float32(lambda x: function(x, number), a), function(a, number))
            assert_array_equal(in_float32(lambda x: function(number, x), a), function(number, a))
