"""Receives that are waited for away from where they were posted, and receives into tensors."""

import numpy as np
import pytest

import tilewright
import ttl
from harness import data, download, fails_at, upload


@pytest.mark.parametrize("keeper", ["list", "group"])
def test_a_gather_posts_all_its_receives_before_it_waits(device, keeper):
    """The root releases its senders only after it has posted, so an early wait would deadlock."""

    @ttl.operation(grid=(4, 1))
    def gather(x, y):
        net = ttl.PipeNet([ttl.Pipe((source, 0), (0, 0)) for source in (3, 1, 2)])
        sent = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        parts = ttl.make_dataflow_buffer_like(x, shape=(1, 1), block_count=3)
        posted = ttl.Semaphore()

        @ttl.datamovement()
        def move():
            requests, group = [], ttl.GroupTransfer()
            keep = requests.append if keeper == "list" else group.add
            net.if_dst(lambda pipe: keep(ttl.copy(pipe, parts.reserve())))
            if net.is_dst():
                posted.get_remote_multicast((slice(1, 4), 0)).set(1)
            else:
                posted.wait_eq(1)
                ttl.copy(x[0, ttl.node(dims=1)], sent.reserve()).wait()
                net.if_src(lambda pipe: ttl.copy(sent.wait(), pipe).wait())
            for request in reversed(requests):
                request.wait()
            group.wait_all()

        @ttl.datamovement()
        def write():
            for column in range(net.destination_count()):
                ttl.copy(parts.wait(), y[0, column]).wait()

    x = data((1, 4))
    y = upload(data((1, 3), seed=1), device)
    gather(upload(x, device), y)
    np.testing.assert_array_equal(download(y), np.hstack([x[:, 96:], x[:, 32:96]]))


def test_all_nodes_exchange_into_a_tensor_with_one_trace(device):
    nodes = range(5)

    @ttl.operation(grid=(5, 1))
    def exchange(x, y):
        net = ttl.PipeNet([ttl.Pipe((a, 0), (b, 0)) for a in nodes for b in nodes if a < 4 - b % 2])
        blocks = ttl.make_dataflow_buffer_like(x, shape=(1, 2))

        @ttl.datamovement()
        def move():
            me, group = ttl.node(dims=1), ttl.GroupTransfer()

            def post(pipe):
                first = 2 * pipe.src[0]
                group.add(ttl.copy(pipe, y[me, first : first + 2], shape=(1, 2)))

            net.if_dst(post)
            ttl.copy(x[0, 2 * me : 2 * me + 2], blocks.reserve()).wait()
            with blocks.wait() as block:
                net.if_src(lambda pipe: ttl.copy(block, pipe).wait())
            group.wait_all()

    x = data((1, 10))
    y = upload(np.zeros((160, 256)), device)
    exchange(upload(x, device), y)
    expected = np.vstack([x[:, :256] * (np.arange(256) < 256 - 64 * (b % 2)) for b in nodes])
    np.testing.assert_array_equal(download(y), expected)
    assert tilewright.last_run().sources["move"].count("pipe_take(") == 1


@pytest.mark.parametrize("waits", [True, False])
def test_a_receive_that_data_chooses_is_awaited_after_its_branch(device, waits):
    @ttl.operation(grid=(2, 1))
    def swap_positive(flags, x, y):
        net = ttl.PipeNet([ttl.Pipe((n, 0), (1 - n, 0)) for n in (0, 1)])
        choice, mine, theirs = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(3))

        @ttl.datamovement()
        def move():
            me = ttl.node(dims=1)
            for turn in range(3):
                ttl.copy(flags[0, turn], choice.reserve()).wait()
                swaps = ttl.raw_element_read(choice.wait(), 0, 0) > 0
                ttl.copy(x[turn, me], mine.reserve()).wait()
                with mine.wait() as sent, theirs.reserve() as received:
                    request = None
                    if swaps:
                        request = ttl.copy(net.pipes[1 - me], received)
                    if request is None:
                        ttl.copy(x[turn, me], received).wait()
                    else:
                        net.if_src(lambda pipe, sent=sent: ttl.copy(sent, pipe).wait())
                    if request is not None and (waits or turn == 0):
                        request.wait()
                ttl.copy(theirs.wait(), y[turn, me]).wait()

    x = data((3, 2))
    y = upload(x * 0, device)
    swap_positive(upload(np.kron([[1, -1, 1]], np.ones((32, 32))), device), upload(x, device), y)
    swapped = np.roll(x, 32, axis=1)
    np.testing.assert_array_equal(download(y), np.vstack([swapped[:32], x[32:64], swapped[64:]]))


def test_the_block_that_wait_any_chooses_is_pushed_under_its_own_condition(device):
    @ttl.operation(grid=(3, 1))
    def in_order_of_arrival(x, y):
        pipes = [ttl.Pipe((source, 0), (0, 0)) for source in (1, 2)]
        sent, *landing = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(3))

        @ttl.datamovement()
        def move():
            if ttl.node(dims=1) == 0:
                blocks = [each.reserve() for each in landing]
                requests = tuple(map(ttl.copy, pipes, blocks))
                first = ttl.wait_any(requests).index()
                for position in (0, 1):
                    if first == position:
                        for column, n in enumerate((position, 1 - position)):
                            if column == 1:
                                requests[n].wait()
                            blocks[n].push()
                            ttl.copy(landing[n].wait(), y[0, column]).wait()
            for source, reads in ((1, 20), (2, 1)):
                if ttl.node(dims=1) == source:
                    with sent.reserve() as block:
                        for _ in range(reads):
                            ttl.copy(x[0, source], block).wait()
                    ttl.copy(sent.wait(), pipes[source - 1]).wait()

    x = data((1, 3))
    y = upload(data((1, 2), seed=1), device)
    in_order_of_arrival(upload(x, device), y)
    np.testing.assert_array_equal(download(y), np.hstack([x[:, 64:], x[:, 32:64]]))


def test_receives_of_a_loop_that_data_bounds_cannot_be_collected(device):
    @ttl.operation(grid=(1, 1))
    def unbounded(x):
        pipe = ttl.Pipe((0, 0), (0, 0))
        blocks = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def move():
            ttl.copy(x[0, 0], blocks.reserve()).wait()
            group = ttl.GroupTransfer()
            for _ in range(ttl.read_index(blocks.wait(), 0, 0)):
                group.add(ttl.copy(pipe, x[0, 0], shape=(1, 1)))
            group.wait_all()  # wait

    with fails_at("wait", "after a loop that has posted it", "the receive is posted here"):
        unbounded(upload(data((1, 1)), device))


@pytest.mark.parametrize(
    ("destination", "shape", "phrase"),
    [
        ((1, 0), (2, 2), "shape mismatch"),
        ((1, 0), (1, 2), "carries 4096 bytes of bfloat16"),
        ((slice(0, 2), 0), None, "a net that multicasts"),
    ],
)
def test_a_wrong_receive_into_a_tensor_is_refused(device, destination, shape, phrase):
    @ttl.operation(grid=(2, 1))
    def wrong(x):
        net = ttl.PipeNet([ttl.Pipe((0, 0), destination)])
        blocks = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def move():
            net.if_src(lambda pipe: ttl.copy(blocks.reserve(), pipe))
            net.if_dst(lambda pipe: ttl.copy(pipe, x[0, 0 : 1 + bool(shape)], shape=shape))  # here

    with fails_at("here", phrase):
        wrong(upload(data((1, 2)), device))
