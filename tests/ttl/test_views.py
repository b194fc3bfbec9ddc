"""`ttl.block.subview`."""

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from fabrics import collect, fabric_mesh, spread
from harness import data, download, fails_at, upload

subview = ttl.block.subview
X = data((2, 3, 4))


def run(body, x, result, grid=(1, 1)):
    device = ttnn.open_device()
    y = upload(np.zeros(result), device)
    ttl.operation(grid=grid)(body)(upload(x, device), y)
    return download(y)


def test_a_box_of_a_block_is_written_out(chip):
    def body(x, y):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(2, 3, 4))
        ttl.copy(x[:, :, :], dfb.reserve())
        with dfb.wait() as block:
            for n in range(2):
                box = subview(block, offsets=(1 - n, n, 1), shape=(1, 2, 3))
                ttl.copy(
                    subview(box, offsets=(0, 0, n), shape=(1, 2, 2)), y[0:2, 2 * n : 2 * n + 2]
                )
            ttl.copy(subview(block, offsets=(0, 2, 3), shape=(2, 1, 1)), y[0:2, 4])

    want = np.hstack([X[1, :64, 32:96], X[0, 32:, 64:], X[:, 64:, 96:].reshape(64, 32)])
    np.testing.assert_array_equal(run(body, X, want.shape), want)


def gather(step):
    def body(x, y):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(3, 4))
        with dfb.reserve() as block:
            group = ttl.GroupTransfer()
            for n in range(2):
                part = subview(block, offsets=(0, step * n), shape=(3, 2))
                group.add(ttl.copy(x[1 - n, :, 2 * n : 2 * n + 2], part))
            group.wait_all()
        ttl.copy(dfb.wait(), y[:, :])

    return run(body, X, (96, 128))


def test_copies_into_parts_are_in_flight_together():
    np.testing.assert_array_equal(gather(2), np.hstack([X[1, :, :64], X[0, :, 64:]]))
    assert tilewright.last_run().sources["move"].count("noc_async_read_barrier") == 1


def test_parts_that_overlap_or_overhang_are_found_as_the_kernel_runs():
    with pytest.raises(tilewright.Error, match="race"):
        gather(1)
    with pytest.raises(tilewright.Error, match="takes 2 from index 3 of dimension 1"):
        gather(3)


def test_rows_and_columns_of_a_row_major_block(device):
    @ttl.operation(grid=(1, 1))
    def crop(x, y):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(5, 20))
        ttl.copy(x[:, :], dfb.reserve())
        ttl.copy(subview(dfb.wait(), offsets=(2, 8), shape=(3, 12)), y[:, :])

    rows = np.arange(100, dtype=np.float32).reshape(5, 20)
    x, y = (
        ttnn.from_numpy(each, layout=ttnn.ROW_MAJOR_LAYOUT, device=device)
        for each in (rows, 0 * rows[:3, :12])
    )
    crop(x, y)
    np.testing.assert_array_equal(ttnn.to_numpy(y), rows[2:, 8:])


def test_each_receiver_is_sent_its_own_row():
    def body(x, y):
        net = ttl.PipeNet([ttl.Pipe((0, 0), (n, 0)) for n in (1, 2)])
        whole, row = (ttl.make_dataflow_buffer_like(x, shape=(n, 4)) for n in (3, 1))

        @ttl.datamovement()
        def send():
            if net.is_src():
                ttl.copy(x[1, :, :], whole.reserve())
                with whole.wait() as block:

                    def part(pipe):
                        view = subview(block, offsets=(3 - pipe.dst[0], 0), shape=(1, 4))
                        ttl.copy(view, pipe).wait()

                    net.if_src(part)

        @ttl.datamovement()
        def receive():
            def take(pipe):
                with row.reserve() as block:
                    ttl.copy(pipe, block).wait()
                ttl.copy(row.wait(), y[ttl.node(dims=1) - 1, :])

            net.if_dst(take)

    want = np.vstack([X[1, 64:], X[1, 32:64]])
    np.testing.assert_array_equal(run(body, X, want.shape, grid=(3, 1)), want)


def test_views_go_between_chips_in_two_phases():
    graph = ttl.TransferGraph.axis_neighbor(ttl.DeviceDomain((1, 2)), axis=1, wrap=True)
    net = ttl.PipeNet(graph=graph)
    kinds = ttl.KernelKind
    boundary = ttl.DFBReconfiguration((kinds.COMPUTE, kinds.DATA_MOVEMENT, ttl.PIPE_SOURCE_KERNEL))

    @ttl.operation(grid=(1, 1))
    def exchange(x, y):
        for phase in (0, 1):
            outgoing = ttl.make_dataflow_buffer_like(x, shape=(3, 4), block_count=1)
            incoming = ttl.make_dataflow_buffer_like(x, shape=(1, 4), block_count=1 + phase)

            def send(pipe, outgoing=outgoing, phase=phase):
                with outgoing.wait() as block:
                    ttl.copy(subview(block, offsets=(2 - phase, 0), shape=(1, 4)), pipe).wait()

            ttl.copy(x[:, :], outgoing.reserve())
            net.if_src(send)
            net.if_dst(lambda pipe, incoming=incoming: ttl.copy(pipe, incoming.reserve()).wait())
            ttl.copy(incoming.wait(), y[phase, :])
            if phase == 0:
                ttl.reconfigure_dfbs(boundary)

    with fabric_mesh((1, 2), "FABRIC_1D") as mesh:
        y = spread(0 * X[:, :64], mesh)
        exchange(spread(X, mesh), y)
        got = collect(y)
    np.testing.assert_array_equal(got, np.concatenate([X[::-1, 64:], X[::-1, 32:64]], axis=1))


MISUSES = {
    "takes 2 from index 2 of dimension 0": lambda b, y, p: subview(b, offsets=(2, 0), shape=(2, 1)),
    "takes 5 from index 0 of dimension 1": lambda b, y, p: subview(b, offsets=(0, 0), shape=(1, 5)),
    "has 2 dimensions": lambda b, y, p: subview(b, offsets=(0,), shape=(1, 1)),
    "tuple of integers": lambda b, y, p: subview(b, offsets=(0.5, 0), shape=(1, 1)),
    "from reserve": lambda b, y, p: subview(y[0, 0], offsets=(0, 0), shape=(1, 1)),
    "shape mismatch": lambda b, y, p: ttl.copy(subview(b, offsets=(0, 0), shape=(2, 1)), y[0, 0]),
    "in one piece": lambda b, y, p: ttl.copy(subview(b, offsets=(0, 0), shape=(2, 2)), p),
    "cannot copy": lambda b, y, p: ttl.copy(p, subview(b, offsets=(0, 0), shape=(1, 4))),
}


@pytest.mark.parametrize("phrase", MISUSES)
def test_misuse(phrase):
    def body(x, y):
        block = ttl.make_dataflow_buffer_like(x, shape=(3, 4)).reserve()
        MISUSES[phrase](block, y, ttl.Pipe((0, 0), (0, 0)))

    with pytest.raises(tilewright.Error, match=phrase):
        run(body, X, (32, 32))


def test_a_view_ends_with_its_block():
    def body(x, y):
        with ttl.make_dataflow_buffer_like(x, shape=(3, 4)).reserve() as block:
            part = subview(block, offsets=(1, 1), shape=(1, 1))
        ttl.copy(x[0, 0, 0], part)  # late

    with fails_at("late", "after it has been pushed"):
        run(body, X, (32, 32))
