"""Pipes and semaphores between nodes."""

import json
import random

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import download, fails_at, integers, upload


def tile(array, row, column):
    return array[32 * row : 32 * row + 32, 32 * column : 32 * column + 32]


@ttl.operation(grid=lambda a, y, pipes, size, rounds: size)
def fold(a, y, pipes, size, rounds):
    """Each node folds what it receives, in a way that depends on the order."""
    net = ttl.PipeNet([ttl.Pipe(src, dst) for src, dst in pipes])
    outgoing = ttl.make_dataflow_buffer_like(a, shape=(1, 1), block_count=1)
    incoming = ttl.make_dataflow_buffer_like(a, shape=(1, 1), block_count=2)
    result = ttl.make_dataflow_buffer_like(y, shape=(1, 1), block_count=1)

    @ttl.datamovement()
    def send():
        for turn in range(rounds):
            with outgoing.reserve() as block:
                ttl.copy(a[turn, ttl.node(dims=1)], block).wait()
            with outgoing.wait() as block:
                net.if_src(lambda pipe, block=block: ttl.copy(block, pipe).wait())

    @ttl.datamovement()
    def receive():
        for _ in range(rounds):
            net.if_dst(lambda pipe: ttl.copy(pipe, incoming.reserve()).wait())
        ttl.copy(result.wait(), y[0, ttl.node(dims=1)]).wait()

    @ttl.compute()
    def compute():
        total = ttl.block.fill(0, shape=(1, 1))
        for _ in range(rounds * net.destination_count()):
            total = incoming.wait() - total
        result.reserve().store(total)


def random_pipes(rng, size):
    def span(extent):
        start = rng.randrange(extent)
        return start if rng.random() < 0.4 else slice(start, rng.randint(start + 1, extent))

    def pipe():
        if rng.random() < 0.2:
            return rng.randrange(size[0] * size[1]), span(size[0] * size[1])
        return tuple(map(rng.randrange, size)), tuple(map(span, size))

    return [pipe() for _ in range(rng.randint(1, 9))]


def check_fold(pipes, size, rounds, **keywords):
    numbers = np.arange(size[0] * size[1]).reshape(size)

    def nodes(where):
        return np.ravel(numbers[where] if isinstance(where, tuple) else numbers.ravel()[where])

    x = integers((rounds, numbers.size))
    want = np.zeros((32, 32 * numbers.size))
    for turn in range(rounds):
        for src, dst in pipes:
            for node in nodes(dst):
                tile(want, 0, node)[:] = tile(x, turn, nodes(src)[0]) - tile(want, 0, node)

    device = ttnn.open_device()
    a, y = upload(x, device), upload(want + 1, device)
    fold(a, y, pipes, size, rounds, **keywords)
    np.testing.assert_array_equal(download(y), want)


@pytest.mark.parametrize("seed", range(12))
def test_random_nets_match_a_plain_model(chip, seed):
    rng = random.Random(seed)
    size = (9 if chip == "blackhole" else 4, rng.randint(1, 3))  # Blackhole's x jumps after 7.
    check_fold(random_pipes(rng, size), size, rounds=5)


def test_all_to_all_needs_one_semaphore_whatever_the_grid(monkeypatch, tmp_path):
    monkeypatch.setenv("TILEWRIGHT_KERNEL_DIR", str(tmp_path))
    for side in (2, 8):
        everyone = (slice(0, side), slice(0, side))
        pipes = [((x, y), everyone) for x in range(side) for y in range(side)]
        check_fold(pipes, (side, side), rounds=1)
        graph = json.loads((tmp_path / "fold/pipes.json").read_text())
        assert (graph["version"], graph["semaphores"], len(graph["pipes"])) == (1, [0], side**2)
    assert graph["pipes"][9].items() >= {"source": [1, 1], "buffers": ["incoming"]}.items()
    assert '#include "ttl/pipes.h"' in tilewright.last_run().sources["send"]


def test_arrivals_can_be_counted_in_scratch_memory():
    check_fold([((0, 0), (slice(0, 3), 0))], (3, 1), 3, options="--ttl-pipe-global-semaphores-only")


def test_a_pipe_launch_is_repeatable(monkeypatch):
    cycles = set()
    for threads in (1, 2, 4):
        monkeypatch.setenv("TILEWRIGHT_THREADS", str(threads))
        check_fold(random_pipes(random.Random(3), (4, 3)), (4, 3), rounds=7)
        cycles.add(tilewright.last_run().cycles)
    assert len(cycles) == 1


@pytest.mark.parametrize("posts_first", [True, False])
def test_a_ring_must_post_before_it_sends(device, posts_first):
    @ttl.operation(grid=(3, 1))
    def rotate(a, y):
        ring = ttl.PipeNet([ttl.Pipe((x, 0), ((x + 1) % 3, 0)) for x in range(3)])
        own, other = (ttl.make_dataflow_buffer_like(a, shape=(1, 1)) for _ in range(2))

        @ttl.datamovement()
        def move():
            with own.reserve() as mine, other.reserve() as theirs:
                ttl.copy(a[0, ttl.node(dims=1)], mine).wait()

                def send():
                    ring.if_src(lambda pipe: ttl.copy(mine, pipe))  # send

                def exchange(pipe):
                    if not posts_first:
                        send()
                    request = ttl.copy(pipe, theirs)
                    if posts_first:
                        send()
                    request.wait()
                    ttl.copy(theirs, y[0, pipe.src[0]]).wait()

                ring.if_dst(exchange)

    x = integers((1, 3))
    a, y = upload(x, device), upload(0 * x, device)
    if posts_first:
        rotate(a, y)
        np.testing.assert_array_equal(download(y), x)
    else:
        with fails_at("send", "deadlock", "'own'", "posted a receive", "post before sending"):
            rotate(a, y)


def test_a_source_may_receive_into_the_block_that_it_sends(device):
    @ttl.operation(grid=(2, 2))
    def spread(a, y):
        net = ttl.PipeNet([ttl.Pipe((1, 0), (slice(None), slice(None)))])
        shared = ttl.make_dataflow_buffer_like(a, shape=(1, 1))

        @ttl.datamovement()
        def move():
            with shared.reserve() as block:
                if net.is_src():
                    ttl.copy(a[0, 0], block).wait()
                net.if_src(lambda pipe: ttl.copy(block, pipe).wait())
                net.if_dst(lambda pipe: ttl.copy(pipe, block).wait())
                ttl.copy(block, y[0, ttl.node(dims=1)]).wait()

    x = integers((1, 1))
    y = upload(np.zeros((32, 128)), device)
    spread(upload(x, device), y)
    np.testing.assert_array_equal(download(y), np.tile(x, 4))


@pytest.mark.parametrize("late", [1, 2])
@pytest.mark.usefixtures("unpopped_blocks")
def test_wait_any_gives_the_earlier_arrival(device, late):
    @ttl.operation(grid=(3, 1))
    def race(a, y):
        pipes = [ttl.Pipe((x, 0), (0, 0)) for x in (1, 2)]
        buffers = [ttl.make_dataflow_buffer_like(a, shape=(1, 1)) for _ in range(2)]

        @ttl.datamovement()
        def move():
            x = ttl.node(dims=1)
            if x == 0:
                with buffers[0].reserve() as first, buffers[1].reserve() as second:
                    ready = ttl.wait_any((ttl.copy(pipes[0], first), ttl.copy(pipes[1], second)))
                    if ready.index() == 0:
                        ttl.copy(first, y[0, 0]).wait()
                    else:
                        ttl.copy(second, y[0, 0]).wait()
            for source in (1, 2):
                if x == source:
                    with buffers[0].reserve() as block:
                        for _ in range(40 if source == late else 1):
                            ttl.copy(a[0, source], block).wait()
                        ttl.copy(block, pipes[source - 1])

    x = integers((1, 3))
    y = upload(np.zeros((32, 32)), device)
    race(upload(x, device), y)
    np.testing.assert_array_equal(download(y), tile(x, 0, 3 - late))


def test_ends_that_do_not_agree(device):
    @ttl.operation(grid=(2, 1))
    def operation(a, mistake):
        pipe = ttl.Pipe((0, 0), (2 if mistake == "grid" else 1, 0))  # grid
        small = ttl.make_dataflow_buffer_like(a, shape=(1, 1))
        other = ttl.make_dataflow_buffer_like(a, shape=(1, 2 if mistake == "size" else 1))

        @ttl.datamovement()
        def move():
            if ttl.node(dims=1) == 0 or mistake == "role":
                ttl.copy(small.reserve(), pipe)  # send
            if ttl.node(dims=1) == 1 and mistake != "alone":
                ttl.copy(pipe, other.reserve())  # receive

    a = upload(integers((1, 1)), device)
    with fails_at("grid", "outside the grid of 2 x 1"):
        operation(a, "grid")
    with fails_at("send", "can never meet its receive"):
        operation(a, "alone")
    with fails_at("send", "is not its source", "node (1, 0)"):
        operation(a, "role")
    with fails_at("receive", "4096 bytes", "2048 bytes"):
        operation(a, "size")


@pytest.mark.parametrize("expected", [18, 19])
def test_semaphores_make_a_barrier(chip, expected):
    """After the barrier, each node reads what its neighbour wrote before it."""

    @ttl.operation(grid=(9 if chip == "blackhole" else 6, 2 if chip == "blackhole" else 3))
    def exchange(a, middle, y):
        arrived, released = ttl.Semaphore(), ttl.Semaphore(5)
        passing = ttl.make_dataflow_buffer_like(a, shape=(1, 1))
        me = ttl.node(dims=1)

        @ttl.datamovement()
        def idle():
            pass

        @ttl.datamovement()
        def move():
            with passing.reserve() as block:
                for _ in range(me + 1):
                    ttl.copy(a[0, me], block).wait()
                ttl.copy(block, middle[0, me]).wait()
                arrived.get_remote((1, 1)).inc(1)
                if ttl.node(dims=2) == (1, 1):
                    arrived.wait_ge(expected)  # wait
                    released.get_remote_multicast().set(7)
                released.wait_eq(7)
                ttl.copy(middle[0, (me + 1) % 18], block).wait()
                ttl.copy(block, y[0, me]).wait()

    device = ttnn.open_device()
    x = integers((1, 18))
    tensors = [upload(values, device) for values in (x, 0 * x, 0 * x)]
    if expected == 18:
        exchange(*tensors)
        np.testing.assert_array_equal(download(tensors[2]), np.roll(x, -32, axis=1))
    else:
        with fails_at("wait", "deadlock", "'arrived' to reach 19, and it holds 18"):
            exchange(*tensors)


def test_a_loopback_source_receives_although_another_node_relays_in_place(device):
    @ttl.operation(grid=(3, 1))
    def relay(a, y):
        net = ttl.PipeNet([ttl.Pipe((0, 0), (slice(0, 2), 0)), ttl.Pipe((1, 0), (2, 0))])
        first, passed = (ttl.make_dataflow_buffer_like(a, shape=(1, 1)) for _ in range(2))

        @ttl.datamovement()
        def start():
            if ttl.node(dims=1) == 0:
                with first.reserve() as block:
                    ttl.copy(a[0, 0], block).wait()
                    net.if_src(lambda pipe: ttl.copy(block, pipe).wait())

        @ttl.datamovement()
        def forward():
            with passed.reserve() as block:
                net.if_dst(lambda pipe: ttl.copy(pipe, block).wait())
                if ttl.node(dims=1) == 1:
                    net.if_src(lambda pipe: ttl.copy(block, pipe).wait())
                ttl.copy(block, y[0, ttl.node(dims=1)]).wait()

    x = integers((1, 1))
    y = upload(np.zeros((32, 96)), device)
    relay(upload(x, device), y)
    np.testing.assert_array_equal(download(y), np.tile(x, 3))


@pytest.mark.usefixtures("unpopped_blocks")
def test_one_loopback_in_place_and_then_between_blocks(device):
    @ttl.operation(grid=(2, 1))
    def share(a, y):
        net = ttl.PipeNet([ttl.Pipe((0, 0), (slice(0, 2), 0))])
        outgoing, incoming = (ttl.make_dataflow_buffer_like(a, shape=(1, 1)) for _ in range(2))

        def send(row, block):
            ttl.copy(a[row, 0], block).wait()
            net.if_src(lambda pipe: ttl.copy(block, pipe).wait())

        @ttl.datamovement()
        def move():
            with incoming.reserve() as block:
                send(0, block)
                net.if_dst(lambda pipe: ttl.copy(pipe, block).wait())

            def exchange(pipe):
                request = ttl.copy(pipe, incoming.reserve())
                send(1, outgoing.reserve())
                request.wait()

            net.if_dst(exchange)
            for row in range(2):
                ttl.copy(incoming.wait(), y[row, ttl.node(dims=1)]).wait()

    x = integers((2, 1))
    y = upload(np.zeros((64, 64)), device)
    share(upload(x, device), y)
    np.testing.assert_array_equal(download(y), np.tile(x, 2))


def test_a_stream_that_needs_a_deeper_buffer(device):
    @ttl.operation(grid=(2, 1))
    def stream(a, y, depth):
        net = ttl.PipeNet([ttl.Pipe((0, 0), (1, 0))])
        outgoing = ttl.make_dataflow_buffer_like(a, shape=(1, 1))
        incoming = ttl.make_dataflow_buffer_like(a, shape=(1, 1), block_count=depth)

        @ttl.datamovement()
        def send():
            if net.is_src():
                for row in range(3):
                    with outgoing.reserve() as block:
                        ttl.copy(a[row, 0], block).wait()
                    net.if_src(lambda pipe: ttl.copy(outgoing.wait(), pipe).wait())

        @ttl.datamovement()
        def receive():
            for _ in range(3):
                net.if_dst(lambda pipe: ttl.copy(pipe, incoming.reserve()).wait())
            if net.is_dst():
                for row in range(3):
                    ttl.copy(incoming.wait(), y[row, 0]).wait()

    x = integers((3, 1))
    a, y = upload(x, device), upload(0 * x, device)
    with pytest.raises(tilewright.Error, match="deadlock") as caught:
        stream(a, y, 2)
    assert "'send' on node (0, 0) waits to send a block of 'outgoing'" in str(caught.value)
    assert "node (1, 0) waits for room in 'incoming', which holds 2 of 2" in str(caught.value)
    stream(a, y, 3)
    np.testing.assert_array_equal(download(y), x)
