"""Scalar code means in a kernel what it means in Python: each case runs both ways."""

import heapq
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilewright
import ttl
import ttnn
from harness import download, upload

NODES = 6
TABLE = 256


def results_on_nodes(function):
    """`function(x) % TABLE` for each node x, read back as the tile that the node chose to copy."""
    device = ttnn.open_device()
    table = upload(np.repeat(np.arange(TABLE, dtype=np.float32), 32)[:, None], device)
    result = upload(np.zeros((32 * NODES, 1)), device)

    @ttl.operation(grid=(NODES, 1))
    def lookup(table, result):
        passing = ttl.make_dataflow_buffer_like(table, shape=(1, 1))

        @ttl.datamovement()
        def move():
            x, _ = ttl.node(dims=2)
            with passing.reserve() as block:
                ttl.copy(table[function(x) % TABLE, 0], block).wait()
                ttl.copy(block, result[x, 0]).wait()

    lookup(table, result)
    return download(result)[::32, 0].tolist()


CASES = []


def case(function):
    CASES.append(function)
    return function


@case
def division_rounds_down(x):
    return (x - 3) // 2 * 50 + (x - 3) % 4 * 7 + 7 // (x - 9) + x % -4 + divmod(-x, 3)[1]


@case
def bits(x):
    return ((x << 3) ^ (100 >> x) | (1 << x)) & ~x + (-x >> 1)


@case
def builtins(x):
    return min(x, 3) + 8 * max([x, 2, 1]) + abs(x - 4) + int(x > 2) + x**2 + sum([x, x])


@case
def short_circuits(x):
    return (x and 12 // x) + 16 * (x > 1 and x != 4) + 32 * (x == 0 or 6 % x == 0) + (x or 64)


@case
def comparisons(x):
    return (
        (1 < x <= 4) + 2 * (x in (0, 5)) + 4 * ((x, 1) == (2, 1)) + 8 * (not x) + 16 * any([x == 3])
    )


@case
def conditional_expression(x):
    a, b = (x, 1) if x % 2 else (7, x)
    return a * 10 + b


@case
def branches(x):
    value = 1
    if x < 2:
        value += 10
    elif x == 3:
        other = 5
        value = other * x
    return value


@case
def fibonacci(x):
    a, b = 0, 1
    for _ in range(x + 3):
        a, b = b, a + b
    return a


@case
def loop_variable_afterwards(x):
    i = 77
    for i in range(x, 2 * x):  # noqa: B007
        pass
    return i


@case
def steps(x):
    total = 0
    for i in range(20, x, -3):
        total += i
    for j in range(x, 17, x + 1):
        total += j
    return total


@case
def assignment_independent_of_the_old_value(x):
    last = 9
    for i in range(x):
        last = i * i
    return last


@case
def collatz(x):
    n, count = x + 3, 0
    while n != 1:
        n = 3 * n + 1 if n % 2 else n // 2
        count += 1
    return count


@case
def break_continue_and_else(x):
    total = 0
    for i in range(8):
        if i == x:
            continue
        for j in range(4):
            if j > i:
                break
            total += 1
        if i > 2 * x:
            break
    else:
        total += 100
    return total


@case
def early_returns(x):
    if x == 1:
        return 40
    for i in range(4):
        if i * 2 == x:
            return i + 10
    return x


@case
def lists_unroll_their_loops(x):
    weights = [3, 1, 4, 1]
    terms = []
    for i in range(len(weights)):
        terms.append(weights[i] * x + i)
    return sum(term * 2 for term in terms) + len({i: i for i in range(3)})


@case
def a_counter_that_becomes_an_index(x):
    count, scale = 0, 1.0
    for _ in range(3):
        count += 1
        scale *= 2
    return [x, 2 * x, 3 * x, 4 * x][count] + int(scale)


@case
def closures(x):
    total = 0

    def add(amount, times=2):
        nonlocal total
        total += amount * times

    for i in range(3):
        add(i + x)
    return (lambda *parts, last: sum(parts) + last)(total, 1, last=x)


@case
def none_before_the_first_iteration(x):
    best = None
    for i in range(3):
        best = x + i if best is None else best * 2
    return best


@case
def tables_ranges_and_identity(x):
    total = [3, 1, 4, 1, 5, 9][x - 2] + 16 * (x in range(1, 5, 2)) + 32 * ((x > 2) is True)
    for i in reversed(range(1, x + 3, 2)):
        total = total * 2 + i
    return total + (type(x) is int)


class Counter:
    def __init__(self):
        self.count = 0

    def __call__(self):
        self.count += 1
        return self.count


@case
def side_effects_happen_in_every_iteration(x):
    counter, heap, total = Counter(), [1, 2, 3], x
    for _ in range(3):
        total = total * 2 + counter()
    for _ in range(3):
        total = total * 2 + heapq.heappop(heap)
    return total + next(n for n in itertools.count(1) if n * n > 20)


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_meaning_is_pythons(function):
    assert results_on_nodes(function) == [function(x) % TABLE for x in range(NODES)]


OPERATORS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a % 50 * b % 1000,
    "//": lambda a, b: a // (b * 2 + 1),
    "%": lambda a, b: a % (b * 2 + 1),
    "&": lambda a, b: a & b,
    "^": lambda a, b: a ^ b,
    "<": lambda a, b: a < b,
    "or": lambda a, b: a or b,
    "and": lambda a, b: a and b,
    "min": lambda a, b: min(a, b),
}
trees = st.recursive(
    st.just("x") | st.integers(-9, 9),
    lambda inner: st.tuples(st.sampled_from(sorted(OPERATORS)), inner, inner),
    max_leaves=12,
)


def value_of(tree, x):
    if isinstance(tree, tuple):
        return OPERATORS[tree[0]](value_of(tree[1], x), value_of(tree[2], x))
    return x - 2 if tree == "x" else tree


@settings(max_examples=60)
@given(trees)
@pytest.mark.slow
def test_random_integer_expressions(tree):
    def function(x):
        return value_of(tree, x)

    assert results_on_nodes(function) == [function(x) % TABLE for x in range(NODES)]


def test_a_long_loop_stays_a_loop():
    results_on_nodes(lambda x: fibonacci(x % 2))
    assert tilewright.last_run().sources["move"].count("for (") == 1


def test_names_that_cpp_would_reject():
    def function(x):
        new, größe, get_write_ptr, ASSERT, _ = x + 1, x * 2, x + 3, x + 4, x + 5
        return new * größe + get_write_ptr * ASSERT + _

    assert results_on_nodes(function) == [function(x) for x in range(NODES)]


def test_grid_functions(chip):
    device = ttnn.open_device()
    size = device.compute_with_storage_grid_size()
    assert (size.x, size.y) == {"wormhole": (8, 8), "blackhole": (13, 10)}[chip]
    count = size.x * size.y
    table = upload(np.repeat(np.arange(count, dtype=np.float32), 32)[:, None], device)
    result = upload(np.zeros((32 * size.y, 32 * size.x)), device)

    @ttl.operation(grid="full")
    def number_nodes(table, result):
        assert (ttl.grid_size(dims=1), ttl.grid_size(dims=3)) == (count, (size.x, size.y, 1))
        passing = ttl.make_dataflow_buffer_like(table, shape=(1, 1))

        @ttl.datamovement()
        def move():
            x, y, z = ttl.node(dims=3)
            with passing.reserve() as block:
                ttl.copy(table[ttl.node(dims=1), z], block).wait()
                ttl.copy(block, result[y, x]).wait()

    number_nodes(table, result)
    want = np.arange(count).reshape(size.x, size.y).T
    np.testing.assert_array_equal(download(result)[::32, ::32], want)
