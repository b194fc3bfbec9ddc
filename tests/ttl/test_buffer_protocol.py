"""`+=`, several live blocks, handles of copies, and the sharing of buffers."""

import re

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import compute_source, download, fails_at, integers, run_kernel, upload

SHAPE = (1, 3)
X = [integers(SHAPE, seed) for seed in range(6)]


@pytest.mark.parametrize("preset", [False, True])
def test_the_first_accumulation_overwrites_unless_there_was_a_store(preset, dtype):
    def body(feed, out):
        for _ in range(2):
            with out.reserve() as total:
                if preset:
                    total.store(ttl.block.fill(5, shape=SHAPE))
                for i in range(3):
                    with feed.wait() as x:
                        if i != 0:
                            total += x

    want = np.array([X[1] + X[2], X[4] + X[5]]) + 5 * preset
    np.testing.assert_array_equal(run_kernel(body, [X], SHAPE, dtype, results=2), want)


def test_a_reserved_block_can_be_read_back():
    def body(feed, out):
        with out.reserve() as total:
            for _ in range(3):
                total += feed.wait()
            total.store(total * 2)
            total += total + 1

    np.testing.assert_array_equal(run_kernel(body, [X[:3]], SHAPE)[0], 4 * sum(X[:3]) + 1)


def test_a_waited_block_can_be_replaced():
    def body(feed, other, out):
        with feed.wait() as w, other.wait() as x:
            w += x
            w.store(w * w)
            out.reserve().store(w)

    np.testing.assert_array_equal(run_kernel(body, [X[:1], X[1:2]], SHAPE)[0], (X[0] + X[1]) ** 2)


def test_a_sum_that_rounds_at_every_step_says_so():
    def run(side, **settings):
        def body(left, right, out):
            with out.reserve() as total:
                for _ in range(9):
                    total += left.wait() @ right.wait()  # sum

        eye = np.eye(32 * side)
        inputs = [[256 * eye] + [0.5 * eye] * 8, [eye] * 9]
        return run_kernel(body, inputs, (side, side), **settings)[0, 0, 0]

    assert run(2, options="--ttl-strict-f32-acc") == run(3, options="--ttl-strict-f32-acc") == 260
    with pytest.warns(UserWarning, match="'drain' is rounded to bfloat16 at every step"):
        assert run(3, options="--no-ttl-compiler-dfbs") == 256
    with fails_at("sum", "rounded to bfloat16"):
        run(3, options="--ttl-strict-f32-acc --no-ttl-compiler-dfbs")


@pytest.mark.parametrize("depth", [1, 3])
def test_a_compute_kernel_holds_several_blocks(depth):
    def body(feed, out):
        for _ in range(2):
            with feed.wait() as a, feed.wait() as b, feed.wait() as c:
                with out.reserve() as first, out.reserve() as second, out.reserve() as third:
                    third.store(a)
                    second.store(b - c)
                    first.store(c * 2)

    want = [value for a, b, c in (X[:3], X[3:]) for value in (2 * c, b - c, a)]
    np.testing.assert_array_equal(run_kernel(body, [X], SHAPE, results=6, depth=depth), want)


def move(device, read, write, block_count=3, **settings):
    @ttl.operation(grid=(1, 1), **settings)
    def operation(a, y):
        ring = ttl.make_dataflow_buffer_like(a, shape=SHAPE, block_count=block_count)

        @ttl.datamovement()
        def reader():
            read(a, ring)

        @ttl.datamovement()
        def writer():
            write(ring, y)

    x = np.concatenate(X)
    y = upload(0 * x, device)
    operation(upload(x, device), y)
    return download(y)


def write_rows(ring, y):
    for row in range(0, 6, 2):
        ttl.copy(ring.wait(), y[row, :])
        ttl.copy(ring.wait(), y[row + 1, :])


def test_a_data_movement_kernel_holds_two_blocks_round_the_end_of_the_ring(device):
    def read(a, ring):
        for row in range(0, 6, 2):
            with ring.reserve() as first, ring.reserve() as second:  # two
                ttl.copy(a[row + 1, :], second).wait()
                ttl.copy(a[row, :], first).wait()

    np.testing.assert_array_equal(move(device, read, write_rows), np.concatenate(X))
    with fails_at("two", "all of its blocks are held", "block_count"):
        move(device, read, write_rows, block_count=1)


def test_a_handle_or_a_slice_from_either_arm(device):
    def read(a, ring):
        for row in range(6):
            with ring.reserve() as block:
                if row % 2 == 0:
                    handle = ttl.copy(a[row + 1, :] if row else a[0, :], block)
                else:
                    handle = ttl.copy(a[row - 1, :], block)
                handle.wait()

    want = np.concatenate([X[row] for row in (0, 0, 3, 2, 5, 4)])
    np.testing.assert_array_equal(move(device, read, write_rows), want)


def test_a_group_of_transfers_has_one_barrier(device):
    def write(ring, y):
        with ring.wait() as block:
            group = ttl.GroupTransfer()
            for row in range(6):
                group.add(ttl.copy(block, y[row, :]))
            group.wait_all()

    got = move(device, lambda a, ring: ttl.copy(a[2, :], ring.reserve()), write)
    np.testing.assert_array_equal(got, np.concatenate([X[2]] * 6))
    assert tilewright.last_run().sources["writer"].count("barrier") == 1


def test_part_of_a_block_is_copied_to_another(device):
    def write(ring, y):
        with ring.wait() as first, ring.wait() as second:
            ttl.copy(first, second, byte_count=2048).wait()
            ttl.copy(second, y[0, :]).wait()

    def read(a, ring):
        for row in range(2):
            ttl.copy(a[row, :], ring.reserve())

    np.testing.assert_array_equal(
        move(device, read, write)[:32], np.hstack([X[0][:, :32], X[1][:, 32:]])
    )


def test_buffers_with_disjoint_lifetimes_share_an_index(device):
    @ttl.operation(grid=(1, 1))
    def chain(a, y):
        stages = [ttl.make_dataflow_buffer_like(a, shape=SHAPE) for _ in range(40)]

        @ttl.datamovement()
        def move():
            ttl.copy(a[0, :], stages[0].reserve())
            ttl.copy(stages[-1].wait(), y[0, :])

        @ttl.compute()
        def compute():
            for i in range(39):
                stages[i + 1].reserve().store(stages[i].wait() + 1)

    a, y = upload(X[0], device), upload(X[1], device)
    with pytest.warns(UserWarning, match="declares 40 buffers"):
        chain(a, y)
        with pytest.raises(tilewright.Error, match="needs 40 buffers"):
            chain(a, y, options="--no-ttl-reuse-user-dfbs")
    np.testing.assert_array_equal(download(y), X[0] + 39)
    assert "stages_38_ = " in compute_source()


def test_a_block_that_is_released_before_a_continue_or_renamed():
    def body(feed, out):
        total = ttl.block.fill(0, shape=SHAPE)
        for i in range(6):
            x = feed.wait()
            if i == 2:
                x.pop()
                continue
            total = total + x
            x.pop()
        out.reserve().store(total)

    def renaming(feed, out):
        for i in range(6):
            with feed.wait() as x:
                if i == 0:
                    total = x
                elif i != 2:
                    total = total + x
        out.reserve().store(total)

    np.testing.assert_array_equal(run_kernel(renaming, [X], SHAPE)[0], sum(X) - X[2])
    np.testing.assert_array_equal(run_kernel(body, [X], SHAPE)[0], sum(X) - X[2])


def test_an_addition_reaches_the_reserved_block_that_a_branch_chose():
    def body(feed, out):
        for i in range(2):
            x, first, second = feed.wait(), out.reserve(), out.reserve()
            first.store(x)
            second.store(x)
            chosen = first if i == 0 else second
            chosen += x

    got = run_kernel(body, [X[:2]], SHAPE, results=4, depth=2)
    np.testing.assert_array_equal(got, [2 * X[0], X[0], X[1], 2 * X[1]])


def test_an_addition_to_a_waited_block_is_seen_through_its_other_names():
    def add(block, value):
        block += ttl.block.fill(value, shape=SHAPE)

    def body(feed, out):
        with feed.wait() as block:
            for _ in range(3):
                add(block, 2)
            out.reserve().store(block)

    np.testing.assert_array_equal(run_kernel(body, [X[:1]], SHAPE)[0], X[0] + 6)


def test_the_older_release_takes_the_oldest_block():
    def body(feed, out):
        first, second = feed.wait(), feed.wait()
        out.reserve().store(first - second)
        out.push()
        feed.pop()
        feed.pop()

    np.testing.assert_array_equal(run_kernel(body, [X[:2]], SHAPE, depth=2)[0], X[0] - X[1])


def test_a_group_that_outlives_the_blocks_of_a_loop(device):
    @ttl.operation(grid=(1, 1))
    def relay(a, y):
        buffer = ttl.make_dataflow_buffer_like(a, shape=(1, 1), block_count=4)
        group = ttl.GroupTransfer()
        for row in range(4):
            group.add(ttl.copy(a[row, 0], buffer.reserve()))
        if ttl.node(dims=1) == 0:
            group.wait_all()
        else:
            group.wait_all()
        for row in range(4):
            ttl.copy(buffer.wait(), y[row, 0]).wait()

    x = integers((4, 1))
    y = upload(0 * x, device)
    relay(upload(x, device), y)
    np.testing.assert_array_equal(download(y), x)


def test_a_byte_count_leaves_out_the_padding_of_rows(device):
    @ttl.operation(grid=(1, 1))
    def relay(a, y):
        first, second = (ttl.make_dataflow_buffer_like(a, shape=(4, 16)) for _ in range(2))
        ttl.copy(a[0:4, 0:16], first.reserve()).wait()
        ttl.copy(first.wait(), second.reserve(), byte_count=4 * 16 * 2).wait()
        ttl.copy(second.wait(), y[0:4, 0:16]).wait()

    x = np.arange(64.0).reshape(4, 16)
    a, y = (
        ttnn.from_numpy(v, ttnn.bfloat16, layout=ttnn.ROW_MAJOR_LAYOUT, device=device)
        for v in (x, -x)
    )
    relay(a, y)
    np.testing.assert_array_equal(download(y), x)


def test_an_unsigned_element_is_never_read_as_negative(device):
    @ttl.operation(grid=(1, 1))
    def read(a):
        block = ttl.make_dataflow_buffer_like(a, shape=(1, 1)).reserve()
        ttl.copy(a[0, 0], block).wait()
        value = ttl.raw_element_read(block, 0, 0)  # read
        ttl.raw_element_write(block, 0, 1, value // 2)

    with fails_at("read", "too large"):
        read(upload(np.full((32, 32), 3_000_000_000), device, ttnn.uint32))


def test_each_stage_of_a_shared_scratch_buffer_is_pushed_before_its_wait(device):
    @ttl.operation(grid=(1, 1))
    def two_stages(a, y):
        feed, out = (ttl.make_dataflow_buffer_like(a, shape=(1, 1)) for _ in range(2))
        scratch = ttl.make_dataflow_buffer_like(a, shape=(1, 1), block_count=1)
        ttl.copy(a[0, 0], feed.reserve())
        x = feed.wait()
        for row, reduce in enumerate((ttl.math.reduce_sum, ttl.math.reduce_max)):
            scratch.reserve().store(reduce(x, dims=[1], shape=(1, 1)))
            out.reserve().store(scratch.wait())
            ttl.copy(out.wait(), y[row, 0])

    x = integers((1, 1))
    y = upload(np.zeros((64, 32)), device)
    two_stages(upload(x, device), y)
    np.testing.assert_array_equal(download(y)[:, 0], [*x.sum(1), *x.max(1)])
    events = re.findall(r"cb_(\w+)\(scratch", compute_source())
    assert events == ["reserve_back", "push_back", "wait_front", "pop_front"] * 2
