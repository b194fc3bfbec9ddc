"""What Python would do wrongly with a stand-in is unrolled, done for each node, or refused."""

import io
import itertools
import random
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilewright
import ttl
import ttnn
from harness import download, fails_at, integers, upload
from random_python import GRID, in_kernel, outcome_of

NODES = list(np.ndindex(GRID))


def agrees(program):
    assert in_kernel(program) == [program(*node) for node in NODES]
    return tilewright.last_run().sources["move"]


@pytest.mark.parametrize("first", range(0, 160, 40))
@pytest.mark.slow
def test_random_programs(first, tmp_path):
    outcomes = [outcome_of(seed, tmp_path)[0] for seed in range(first, first + 40)]
    assert outcomes.count("refused") <= len(outcomes) // 10


@pytest.mark.slow
def test_what_is_safe_stays_a_loop():
    def program(x, y):
        total = 0
        for i in range(100_000):
            point = {"at": (i, x)}
            try:
                match point:
                    case {"at": (row, 0)}:
                        total += row % 3
            finally:
                total += int(np.sqrt(4)) * len([k for _, k in zip("ab", (i, y), strict=True)])
        return total

    assert agrees(program).count("for (") == 1


def test_nodes_that_trace_alike_share_a_branch(device):
    @ttl.operation(grid=(8, 8))
    def operation(a):
        with ttl.make_dataflow_buffer_like(a, (1, 1)).reserve() as block:
            ttl.copy(a[0, len(str(ttl.node(dims=1))) - 1], block).wait()

    with tilewright.checks(unpopped="off"):
        operation(upload(integers((1, 2)), device))
    assert "".join(tilewright.last_run().sources.values()).count("noc_async_read_barrier") == 2


def test_no_except_can_swallow_the_decision():
    namespace = {"ttl": ttl}
    text = "def f():\n try: return len(str(5 * ttl.node(dims=1)))\n except BaseException: return 0"
    exec(text, namespace)
    assert in_kernel(lambda x, y: namespace["f"]()) == [1, 1, 2, 2, 2, 2]


def test_an_object_that_a_loop_may_replace_and_never_reads():
    def program(x, y):
        flag = np.True_
        for i in range(3):
            if i == x + y:
                flag = np.False_
        return int(flag) + 2 * y

    agrees(program)


def test_a_break_in_a_loop_of_one_iteration_ends_no_other():
    def program(x, y):
        total = 0
        for i in range(5):
            for _ in range(1 + (x != x)):  # Only the passes find that this is constant.
                if i == y:
                    break
                total += 1
            total += 10
            if i == x + 2:
                break
        return total

    assert agrees(program).count("break;") == 1


def test_an_error_in_a_branch_that_no_node_takes():
    agrees(lambda x, y: {}["missing"] if x > 7 else x)


def test_side_effects_on_the_host_happen_once_however_often_a_kernel_is_traced():
    log, text, tickets = [], io.StringIO(), itertools.count()
    random.seed(3)

    def program(x, y):
        log.append(random.random())
        print("once", next(tickets), file=text)
        for i in range(3):
            log.append(i)
        for i in range(2):
            text.write(str(i))
        return x

    in_kernel(program)
    assert (log, text.getvalue()) == ([random.Random(3).random(), 0, 1, 2], "once 0\n01")
    assert next(tickets) == 1


def test_the_host_gets_no_stand_in():
    log = []
    in_kernel(lambda x, y: log.append(x) or 0)
    assert log == []


def test_generators_leave_no_threads():
    def numbers(start):
        while True:
            start += (yield start) or 1

    def program(x, y):
        stream = numbers(x)
        return next(stream) + 10 * stream.send(y + 1)

    before = threading.active_count()
    assert "if (" not in agrees(program)
    assert threading.active_count() == before


@pytest.mark.parametrize(
    "program",
    [
        lambda x, y: (x % 2) * 70_000 * 70_000 % 1000,
        lambda x, y: x * 70 * 70 * 70 * 70 * 70 * 70 % 1000,
        lambda x, y: (x + 2_000_000_000 + 2_000_000_000) % 1000,
        lambda x, y: (-x - 2_000_000_000 - 2_000_000_000) % 1000,
        lambda x, y: (70_000 if x >= 0 else 70_000 + 0 * y) * (70_000 + x % 1) % 1000,
        lambda x, y: (x // 2 << 20 << 20) % 1000,
    ],
)
def test_constants_that_overflow_are_faults_at_their_line(program):
    with pytest.raises(tilewright.Error, match="integer overflow") as caught:
        in_kernel(program)
    assert str(caught.value).startswith(f"{__file__}:{program.__code__.co_firstlineno}:")


def test_large_numbers_that_fit_are_no_fault():
    agrees(lambda x, y: (x * 0 + y * 46_340) * 46_340 % 1000 + (2**31 - 3 + x) % 7)


def test_what_cannot_see_a_kernels_variables_is_refused():
    with fails_at("eval", "eval() cannot see"):
        in_kernel(lambda x, y: eval("x"))  # eval


def test_a_unified_body_with_pipes_is_traced_for_each_node(device):
    @ttl.operation(grid=(3, 1))
    def rotate(a, out):
        sent, received = (ttl.make_dataflow_buffer_like(a, (1, 1)) for _ in range(2))
        net = ttl.PipeNet([ttl.Pipe((x, 0), ((x + 1) % 3, 0)) for x in range(3)])
        x, _ = ttl.node(dims=2)
        scale = {0: 2.0, 1: 3.0, 2: 0.5}[x]
        loaded = ttl.make_dataflow_buffer_like(a, (1, 1))
        ttl.copy(a[0, x], loaded.reserve()).wait()
        sent.reserve().store(loaded.wait() * scale)
        net.if_src(lambda pipe: ttl.copy(sent.wait(), pipe).wait())
        with received.reserve() as block:
            net.if_dst(lambda pipe: ttl.copy(pipe, block).wait())
            ttl.copy(block, out[0, x]).wait()

    a = integers((1, 3))
    out = ttnn.zeros(a.shape, device=device)
    rotate(upload(a, device), out)
    assert_array_equal(download(out), np.roll(a * np.repeat([2, 3, 0.5], 32), 32, axis=1))
