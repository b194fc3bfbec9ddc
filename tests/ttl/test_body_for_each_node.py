"""Bodies that divide the work by `ttl.node()`, and handles of semaphores that a body makes."""

import contextlib
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilewright
import ttl
import ttnn
from harness import download, fails_at, integers, upload


@dataclass(frozen=True)
class Share:
    begin: int
    end: int

    def rows(self):
        return range(self.begin, self.end)


def with_min(node):
    begin, end = 2 * node, min(2 * node + 2, 7)
    return lambda: range(begin, end)


def with_a_remainder(node):
    each, extra = divmod(7, 6)
    if node < extra:
        rows = range(node * (each + 1), (node + 1) * (each + 1))
    else:
        rows = range(node * each + extra, (node + 1) * each + extra)
    return lambda: rows


def with_an_object(node):
    return (lambda share: lambda: share.rows())(Share(int(node * 7 / 6), int((node + 1) * 7 / 6)))


def with_containers(node):
    plan = {"bounds": [max(node, 0), SimpleNamespace(last=node)], "name": "plan"}
    extra = int(node == 5)
    return lambda rest=extra: range(plan["bounds"][0], plan["bounds"][1].last + 1 + rest)


def with_recursion(node):
    first, last = min(node, 9), 6 if node == 5 else node

    def rows(depth=1):
        return rows(depth - 1) if depth else range(first, last + 1)

    return rows


def with_lists_of_different_lengths(node):
    rows = [row for row in range(7) if row * 5 % 6 == node]
    return lambda: rows


def with_numpy(node):
    bounds = [2 * node, min(2 * node + 2, 7)]
    return lambda: range(*np.array(bounds).tolist())


def with_a_caught_error(node):
    rows = range(0)
    with contextlib.suppress(Exception):
        rows = range(int(str(node)), 7, 6)
    return lambda: rows


@pytest.mark.parametrize(
    ("divide", "is_one_code"),
    [
        *((each, True) for each in (with_min, with_a_remainder, with_an_object, with_containers)),
        (with_recursion, True),
        (with_a_caught_error, True),
        (with_lists_of_different_lengths, False),
        (with_numpy, False),
    ],
)
def test_each_row_is_moved_by_the_node_that_python_gives_it_to(device, divide, is_one_code):
    @ttl.operation(grid=(2, 3))
    def mark(x, y):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        node = ttl.node(dims=1)
        rows = divide(node)

        @ttl.datamovement()
        def move():
            for row in rows():
                ttl.copy(x[0, node], dfb.reserve())
                ttl.copy(dfb.wait(), y[0, row])

    a, y = integers((1, 6), bound=50), upload(np.zeros((32, 7 * 32)), device)
    mark(upload(a, device), y)
    owners = {row: node for node in range(6) for row in divide(node)()}
    assert_array_equal(download(y), np.hstack([np.hsplit(a, 6)[owners[row]] for row in range(7)]))
    assert (tilewright.last_run().sources["move"].count("cb_reserve_back") == 1) == is_one_code


def test_nodes_may_differ_in_their_buffers_floats_and_kernels(device):
    @ttl.operation(grid=(3, 1))
    def scale(x, y):
        node = ttl.node(dims=1)
        if node == 2:
            return
        part = slice(0, 1) if node == 0 else slice(1, 3)
        x_dfb, y_dfb = (ttl.make_dataflow_buffer_like(x, (1, node + 1)) for _ in range(2))
        factor = 1 / (node + 2) ** 2 if node == 0 else -2.0

        @ttl.datamovement()
        def move():
            ttl.copy(x[0, part], x_dfb.reserve())
            ttl.copy(y_dfb.wait(), y[0, part])

        @ttl.compute()
        def compute():
            y_dfb.reserve().store(x_dfb.wait() * factor)

    a = integers((1, 3))
    y = upload(a, device)
    scale(upload(a, device), y)
    assert_array_equal(download(y), a * np.repeat([0.25, -2, -2], 32))


def test_each_node_may_take_another_part_of_its_shard(device):
    @ttl.operation(grid=(2, 1))
    def pick(x, y):
        node = ttl.node(dims=1)
        dfb = ttl.make_tensor_backed_dfb(x, (1, 1), byte_offset=2048 * node)

        @ttl.datamovement()
        def move():
            dfb.publish()
            ttl.copy(dfb.wait(), y[0, node])

    a = integers((1, 4), bound=50)
    shards = ttnn.create_sharded_memory_config(
        a.shape, ttnn.CoreGrid(x=2, y=1), ttnn.ShardStrategy.WIDTH
    )
    y = upload(a[:, :64] * 0, device)
    pick(upload(a, device, memory_config=shards), y)
    assert_array_equal(download(y), np.hstack([a[:, :32], a[:, 96:]]))


def test_kernels_of_different_definitions_share_the_bodys_pipes(device):
    @ttl.operation(grid=(2, 1))
    def relay(x, y):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        net = ttl.PipeNet([ttl.Pipe((0, 0), (1, 0))])
        if ttl.node(dims=1) == 0:

            @ttl.datamovement()
            def send():
                ttl.copy(x[0, 0], dfb.reserve())
                net.if_src(lambda pipe: ttl.copy(dfb.wait(), pipe))

        else:

            @ttl.datamovement()
            def receive():
                net.if_dst(lambda pipe: ttl.copy(pipe, dfb.reserve()))
                ttl.copy(dfb.wait(), y[0, 0])

    a = integers((1, 1))
    y = upload(a * 0, device)
    relay(upload(a, device), y)
    assert_array_equal(download(y), a)


@pytest.mark.parametrize("following", [lambda x: x + 1, lambda x: min(x + 1, 99)])
def test_a_handle_for_the_next_node_orders_a_chain(device, following):
    """Without the semaphores, the race detector would stop it."""

    @ttl.operation(grid=(4, 1))
    def shift(x):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        turn, done = ttl.Semaphore(), ttl.Semaphore()
        column, row = ttl.node(dims=2)
        neighbour = turn.get_remote((following(column), row))
        earlier = done.get_remote_multicast((slice(0, column), 0))

        @ttl.datamovement()
        def move():
            if column > 0:
                turn.wait_eq(1)
            ttl.copy(x[0, column], dfb.reserve())
            ttl.copy(dfb.wait(), x[0, column + 1]).wait()
            if column < 3:
                neighbour.inc(1)
                done.wait_eq(1)
            else:
                earlier.set(1)

    a = integers((1, 5))
    x = upload(a, device)
    shift(x)
    assert_array_equal(download(x), np.tile(a[:, :32], 5))


def test_a_handle_outside_the_grid_fails_where_it_is_used(device):
    @ttl.operation(grid=(2, 1))
    def operation(x):
        handle = ttl.Semaphore().get_remote((2, 0))

        @ttl.datamovement()
        def signal():
            handle.inc(1)  # use

    with fails_at("use", "no node of the grid has x = 2"):
        operation(upload(integers((1, 1)), device))


def test_a_difference_that_is_left_outside_the_body_is_refused(device):
    outside = SimpleNamespace()

    @ttl.operation(grid=(2, 1))  # body
    def operation(x):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        outside.column = min(ttl.node(dims=1), 1)

        @ttl.datamovement()
        def read():
            ttl.copy(x[0, outside.column], dfb.reserve())

    with fails_at("body", "leaves different values in a SimpleNamespace from outside"):
        operation(upload(integers((1, 2)), device))


def test_an_error_of_one_nodes_run_names_that_node(device):
    @ttl.operation(grid=(2, 2))
    def operation(x):
        ttl.make_dataflow_buffer_like(x, (1, 1), max(0, 3 - ttl.node(dims=1)))  # count

        @ttl.compute()
        def compute():
            pass

    with fails_at("count", "block_count", "running for node (1, 1)"):
        operation(upload(integers((1, 1)), device))


def test_a_body_without_tensors_or_kernels_still_has_its_assertions_checked():
    @ttl.operation(grid=(2, 2))
    def operation(limit):
        assert ttl.node(dims=1) < limit  # assertion

    operation(4)
    with fails_at("assertion", "fails"):
        operation(3)


def test_a_changing_number_may_be_divided_among_the_nodes(device):
    @ttl.operation(grid=(3, 1))
    def copy(x, y, count):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        each = -(-count // 3)
        begin = each * ttl.node(dims=1)
        end = min(begin + each, count)

        @ttl.datamovement()
        def move():
            for column in range(begin, end):
                ttl.copy(x[0, column], dfb.reserve())
                ttl.copy(dfb.wait(), y[0, column])

    a, programs = integers((1, 13), bound=50), set()
    for count in (4, 5, 7, 8, 13):
        y = ttnn.zeros(a.shape, device=device)
        copy(upload(a, device), y, count)
        assert_array_equal(download(y), a * (np.arange(13 * 32) < 32 * count))
        programs.add(repr(tilewright.last_run().sources))
    assert len(programs) == 2


def test_nodes_may_choose_among_buffers_that_look_alike(device):
    @ttl.operation(grid=(2, 1))
    def choose(x, y):
        both = [ttl.make_dataflow_buffer_like(x, (1, 1)) for _ in range(2)]
        node = ttl.node(dims=1)
        own, other = both[node % 2], both[1 - node % 2]

        @ttl.datamovement()
        def move():
            for i in range(2):
                ttl.copy(x[0, i], both[i].reserve())
            ttl.copy(own.wait(), y[0, node])
            ttl.copy(other.wait(), y[1, node])

    values = integers((1, 2))
    y = upload(np.zeros((64, 64)), device)
    choose(upload(values, device), y)
    assert_array_equal(download(y), np.vstack([values, np.roll(values, 32, 1)]))


def test_a_semaphore_has_one_first_value(device):
    @ttl.operation(grid=(2, 1))
    def chain(x):
        token = ttl.Semaphore(1 if ttl.node(dims=1) == 0 else 0)  # first

        @ttl.datamovement()
        def take():
            token.wait_eq(1)

    with fails_at("first", "a semaphore starts with one value on all nodes"):
        chain(upload(integers((1, 1)), device))
