"""Block values that outlive a pop, a branch or an iteration keep Python's meaning."""

import numpy as np
import pytest

import ttl
import ttnn
from harness import data, integers, run_kernel

SHAPE = (2, 3)


def blocks(count, shape=SHAPE):
    return [integers(shape, seed) for seed in range(count)]


def put(buffer, value):
    with buffer.reserve() as block:
        block.store(value)


@pytest.mark.parametrize("count", [0, 1, 5])
@pytest.mark.parametrize("factor", [None, -1])
def test_a_value_updated_in_a_loop(count, factor, dtype):
    inputs = blocks(count + 1)

    def body(feed, out):
        with feed.wait() as first:
            total = first * 2
        zero, _ = ttl.node(dims=2)  # So that the compiler cannot know the count.
        for _ in range(zero + count):
            with feed.wait() as x:
                total = total + x if factor is None else total * factor + x
        put(out, total)

    want = 2 * inputs[0]
    for x in inputs[1:]:
        want = want * (factor or 1) + x
    np.testing.assert_array_equal(run_kernel(body, [inputs], SHAPE, dtype)[0], want)


def test_a_sum_through_nested_loops_and_a_condition(dtype):
    inputs = blocks(12)

    def body(feed, out):
        for _ in range(2):
            total = ttl.block.fill(1, shape=SHAPE)
            for i in range(2):
                for j in range(3):
                    with feed.wait() as x:
                        if i != j:
                            total += x
            put(out, total)

    want = [1 + sum(inputs[start + n] for n in (1, 2, 3, 5)) for start in (0, 6)]
    np.testing.assert_array_equal(run_kernel(body, [inputs], SHAPE, dtype, results=2), want)


def test_values_that_replace_each_other():
    inputs = blocks(2)

    def body(feed, out):
        with feed.wait() as x:
            a = x + 0
        with feed.wait() as x:
            b = x + 0
        for _ in range(5):
            a, b = b, a + b
        put(out, a)
        put(out, b)

    x, y = inputs
    got = run_kernel(body, [inputs], SHAPE, results=2)
    np.testing.assert_array_equal(got, [3 * x + 5 * y, 5 * x + 8 * y])


def test_a_running_sum_that_is_read_in_each_iteration():
    inputs = blocks(4)

    def body(feed, out):
        total = ttl.block.fill(0, shape=SHAPE)
        for _ in range(4):
            with feed.wait() as x:
                total += x
            put(out, total)

    got = run_kernel(body, [inputs], SHAPE, results=4)
    np.testing.assert_array_equal(got, np.cumsum(inputs, axis=0))


def test_a_value_from_either_arm_of_a_branch():
    inputs = blocks(3)

    def body(feed, out):
        for i in range(3):
            with feed.wait() as x:
                if i == 0:
                    value = -x
                elif i == 1:
                    value = x
                else:
                    value = ttl.block.fill(7, shape=SHAPE)
            put(out, value + 1)

    want = [1 - inputs[0], 1 + inputs[1], 0 * inputs[2] + 8]
    np.testing.assert_array_equal(run_kernel(body, [inputs], SHAPE, results=3), want)


def test_a_value_first_assigned_in_a_loop_is_there_afterwards():
    inputs = blocks(3)

    def body(feed, out):
        for _ in range(3):
            with feed.wait() as x:
                latest = x * 3
        put(out, latest)

    np.testing.assert_array_equal(run_kernel(body, [inputs], SHAPE)[0], 3 * inputs[-1])


def test_a_carried_value_widens_in_nested_loops():
    narrow, wide = blocks(4), blocks(2)

    def body(first, second, out):
        total, zero = ttl.block.fill(0, shape=SHAPE), ttl.node(dims=1)
        for _ in range(zero + 2):
            for _ in range(zero + 2):
                total = total + first.wait()
            total = total + second.wait()
        put(out, total)

    got = run_kernel(body, [narrow, wide], SHAPE, [ttnn.bfloat16, ttnn.float32, ttnn.float32])
    np.testing.assert_array_equal(got[0], sum(narrow) + sum(wide))


def test_omitted_releases_follow_the_last_use():
    inputs = blocks(4)

    def body(feed, out):
        for _ in range(2):
            first = feed.wait() * 3
            second = feed.wait()
            out.reserve().store(first - second)

    want = [3 * inputs[0] - inputs[1], 3 * inputs[2] - inputs[3]]
    np.testing.assert_array_equal(run_kernel(body, [inputs], SHAPE, results=2), want)


@pytest.mark.parametrize("depth", [1, 2])
def test_online_softmax(depth, dtype):
    keys = [data((2, 1), seed) for seed in range(4)]
    query = data((1, 1), 9)

    def body(queries, feed, out):
        with queries.wait() as q:
            peak = ttl.block.fill(-1e30, shape=(1, 1))
            total = ttl.block.fill(0, shape=(1, 1))
            for _ in range(4):
                with feed.wait() as k:
                    scores = q @ ttl.block.transpose(k)
                highest = ttl.math.max(peak, ttl.math.reduce_max(scores, dims=[1]))
                weights = ttl.exp(scores - ttl.block.broadcast(highest, dims=[1], shape=(1, 2)))
                total = total * ttl.exp(peak - highest) + ttl.math.reduce_sum(weights, dims=[1])
                peak = highest
        put(out, ttl.math.log(total) + peak)

    got = run_kernel(body, [[query], keys], (1, 1), dtype, depth=depth)[0][:, 0]
    want = np.log(np.exp(query @ np.concatenate(keys).T).sum(axis=1))
    # Scores reach 8, where a step of bfloat16 is 2**-4 and one of TF32 is 2**-7.
    np.testing.assert_allclose(got, want, atol=2**-3 if dtype == ttnn.bfloat16 else 2**-6)


def test_a_sum_is_narrowed_with_a_warning_if_l1_has_no_room_for_float32():
    a, b = ([integers(shape, seed, 1) for seed in range(3)] for shape in ((4, 1), (1, 4)))

    def body(left, right, out):
        total = ttl.block.fill(0, shape=(4, 4))
        for _ in range(3):
            total += left.wait() @ right.wait()
        out.reserve().store(total)

    budget = (4 + 4 + 16 + 16) * 2048
    with pytest.warns(UserWarning, match="no room for another buffer of float32"):
        (got,) = run_kernel(body, [a, b], (4, 4), options=f"--ttl-l1-budget {budget}")
    np.testing.assert_array_equal(got, sum(x @ y for x, y in zip(a, b, strict=True)))


@pytest.mark.parametrize("reads_inside", [False, True])
def test_every_reference_to_a_waited_block_sees_what_a_loop_adds(reads_inside):
    def body(first, feed, out):
        w = first.wait()
        held = [w]
        for _ in range(3):
            if reads_inside:
                out.reserve().store(held[0])
            w += feed.wait()
        if not reads_inside:
            out.reserve().store(held[0])

    start, *terms = (integers((1, 1), seed) for seed in range(4))
    sums = np.cumsum([start, *terms], axis=0)
    got = run_kernel(body, [[start], terms], (1, 1), results=3 if reads_inside else 1)
    np.testing.assert_array_equal(got, sums[:3] if reads_inside else sums[3:])


def test_a_branch_on_the_node_shows_its_sum_to_every_reference():
    def body(feed, out):
        w = feed.wait()
        held = [w]
        if ttl.node(dims=1) == 0:
            w += 1
        out.reserve().store(held[0])

    x = integers((1, 1))
    np.testing.assert_array_equal(run_kernel(body, [[x]], (1, 1))[0], x + 1)
