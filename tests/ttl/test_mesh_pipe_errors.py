"""Races, deadlocks and impossible routes of pipes between chips."""

import pytest

import tilewright
import ttl
from fabrics import fabric_mesh, ring_of, rotation, spread
from harness import data, fails_at


@pytest.mark.parametrize("reads_before", [0, 30])
def test_a_race_between_chips_names_both_lines(reads_before):
    """The hasty read comes before the packet, or long after it."""
    _, net = ring_of(2)

    @ttl.operation(grid=(1, 1))
    def hasty(x, y):
        sent, read = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(2))

        @ttl.datamovement()
        def send():
            ttl.copy(x[0, 0], sent.reserve()).wait()
            net.if_src(lambda pipe: ttl.copy(sent.wait(), pipe).wait())

        @ttl.datamovement()
        def receive():
            def each(pipe):
                arrival = ttl.copy(pipe, y[0, 0], shape=(1, 1))
                with read.reserve() as block:
                    for _ in range(reads_before):
                        ttl.copy(x[0, 0], block).wait()
                    ttl.copy(y[0, 0], block).wait()
                arrival.wait()
                read.wait().pop()

            net.if_dst(each)

    with fabric_mesh((1, 2)) as mesh, pytest.raises(tilewright.Error, match="race") as caught:
        hasty(spread(data((2, 1, 1)), mesh), spread(data((2, 1, 1)), mesh))
    lines = "ttl.copy(sent.wait(), pipe)", "ttl.copy(y[0, 0], block)"
    for phrase in (*lines, "of chip 0", "of chip 1", "wait for the receive"):
        assert phrase in str(caught.value)


def test_a_deadlock_between_chips_names_both_lines():
    domain, net = ring_of(2)

    @ttl.operation(grid=(1, 1))
    def stubborn(x):
        blocks = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def move():
            with blocks.reserve() as block:
                ttl.copy(x[0, 0], block).wait()
                if domain.is_current((0, 0)):
                    net.if_src(lambda pipe: ttl.copy(block, pipe).wait())  # first
                else:
                    net.if_src(lambda other: ttl.copy(block, other).wait())
                net.if_dst(lambda pipe: ttl.copy(pipe, block).wait())

    phrases = [
        "deadlock: kernel 'move' on node (0, 0) of chip 0 waits to send a block of 'blocks' to",
        "node (0, 0) of chip 1 is at the pipe's other end, and waits to send",
        "a pipe stores nothing",
    ]
    with fabric_mesh((1, 2)) as mesh, fails_at("first", *phrases) as caught:
        stubborn(spread(data((2, 1, 1)), mesh))
    assert "ttl.copy(block, other)" in str(caught.value)


def test_a_receive_that_is_never_served_names_its_source():
    domain = ttl.DeviceDomain((1, 3))
    net = ttl.PipeNet([ttl.Pipe((1, 0), (0, 0))], graph=ttl.TransferGraph.gather(domain, (0, 0)))

    @ttl.operation(grid=(2, 1))
    def forgetful(x):
        blocks = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def move():
            with blocks.reserve() as block:
                ttl.copy(x[0, 0], block).wait()
                if domain.current_index() != 2:
                    net.if_src(lambda pipe: ttl.copy(block, pipe).wait())
                net.if_dst(lambda pipe: ttl.copy(pipe, block).wait())  # receive

    phrases = "from another chip", "(1, 0) of chip 2 is at the pipe's other end, and has ended"
    with fabric_mesh((1, 3)) as mesh, fails_at("receive", *phrases) as caught:
        forgetful(spread(data((3, 1, 1)), mesh))
    assert "of chip 1" not in str(caught.value)


@pytest.mark.parametrize(
    ("config", "shape", "phrase"),
    [
        ("DISABLED", (2, 2), "the mesh has no fabric"),
        ("FABRIC_1D", (2, 2), r"devices \(0, 0\) and \(1, 1\), and FABRIC_1D has no route"),
        ("FABRIC_2D", (1, 4), r"is for a mesh of \(2, 2\), and its tensors are on one of \(1, 4\)"),
    ],
)
def test_a_mesh_that_cannot_carry_the_net_is_refused(config, shape, phrase):
    edges = [((0, 0), (1, 1)), ((1, 1), (0, 0))]
    net = ttl.PipeNet(graph=ttl.TransferGraph.edges(ttl.DeviceDomain((2, 2)), edges))
    with fabric_mesh(shape, config) as mesh, pytest.raises(tilewright.Error, match=phrase):
        rotation(net)(spread(data((4, 1, 1)), mesh), spread(data((4, 1, 1)), mesh))
