"""Pipes between chips."""

import json
import math
import random
import runpy

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from fabrics import collect, fabric_mesh, ring_of, rotation, spread
from harness import data, integers

FABRICS = [
    ("FABRIC_1D", (1, 4)),
    ("FABRIC_1D_RING", (1, 5)),
    ("FABRIC_1D_RING", (3, 3)),
    ("FABRIC_2D", (2, 3)),
    ("FABRIC_2D_TORUS_X", (2, 3)),
    ("FABRIC_2D_TORUS_XY", (3, 3)),
]


@ttl.operation(grid=lambda a, y, log, net, size, *_: size)
def fold(a, y, log, net, size, domain, rounds, width):
    """Each node folds what it receives, in a way that depends on the order. In the last round, it
    receives into the row of `log` that is named by the source."""
    outgoing = ttl.make_dataflow_buffer_like(a, shape=(1, width), block_count=1)
    incoming = ttl.make_dataflow_buffer_like(a, shape=(1, width), block_count=2)
    result = ttl.make_dataflow_buffer_like(y, shape=(1, width), block_count=1)
    nodes = size[0] * size[1]

    def own(tensor, row):
        first = width * ttl.node(dims=1)
        return tensor[row, first : first + width]

    @ttl.datamovement()
    def send():
        def each(pipe):
            ttl.copy(own(a, turn + pipe.destination_device_index), outgoing.reserve()).wait()
            ttl.copy(outgoing.wait(), pipe).wait()

        for turn in range(rounds + 1):  # noqa: B007
            net.if_src(each)

    @ttl.datamovement()
    def receive():
        def note(pipe):
            row = pipe.source_device_index * nodes + pipe.src[0] * size[1] + pipe.src[1]
            ttl.copy(pipe, own(log, row), shape=(1, width)).wait()

        for _ in range(rounds):
            net.if_dst(lambda pipe: ttl.copy(pipe, incoming.reserve()).wait())
        net.if_dst(note)
        ttl.copy(result.wait(), own(y, 0)).wait()

    @ttl.compute()
    def compute():
        total = ttl.block.fill(0, shape=(1, width))
        for _ in range(rounds * net.destination_count()):
            total = incoming.wait() - total
        result.reserve().store(-total if domain.current_index() % 2 == 1 else total)


def random_mappings(rng, shape, size, turns):
    """Each is its edges, and its pipes or None."""
    devices = list(np.ndindex(shape))
    nodes = list(np.ndindex(size))
    pairs = [(a, b) for a in devices for b in devices if a != b]
    pairs = [(a, b) for a, b in pairs if turns or a[0] == b[0] or a[1] == b[1]]
    routes = [(a, b) for a in nodes for b in nodes]
    return [
        (
            rng.sample(pairs, rng.randint(1, 8)),
            rng.sample(routes, min(len(routes), rng.randint(1, 4))) if rng.random() < 0.7 else None,
        )
        for _ in range(rng.randint(1, 3))
    ]


def check_random_net(seed):
    rng = random.Random(seed)
    config, shape = FABRICS[seed % len(FABRICS)]
    size, rounds, width = (
        (rng.randint(1, 3), rng.randint(1, 2)),
        rng.randint(1, 2),
        rng.randint(1, 5),
    )
    devices, nodes = math.prod(shape), list(np.ndindex(size))
    mappings = random_mappings(rng, shape, size, "2D" in config)
    domain = ttl.DeviceDomain(shape)
    net = ttl.PipeNet(
        mappings=[
            ttl.PipeMapping(
                graph=ttl.TransferGraph.edges(domain, edges),
                pipes=pipes and [ttl.Pipe(*ends) for ends in pipes],
            )
            for edges, pipes in mappings
        ]
    )
    a = integers((devices, rounds + devices, len(nodes) * width), seed, bound=1)

    def part(array, row, node):
        first = 32 * width * nodes.index(node)
        return array[32 * row : 32 * row + 32, first : first + 32 * width]

    totals = np.zeros((devices, 32, a.shape[-1]))
    logs = np.zeros((devices, 32 * devices * len(nodes), a.shape[-1]))
    for turn in range(rounds + 1):
        for edges, pipes in mappings:
            for source, far in (np.ravel_multi_index(np.transpose(edge), shape) for edge in edges):
                for src, dst in pipes or zip(nodes, nodes, strict=True):
                    sent = part(a[source], turn + far, src)
                    if turn < rounds:
                        part(totals[far], 0, dst)[:] = sent - part(totals[far], 0, dst)
                    else:
                        part(logs[far], source * len(nodes) + nodes.index(src), dst)[:] = sent
    totals[1::2] *= -1

    routers = ttnn.FabricRouterConfig()
    routers.max_packet_payload_size_bytes = rng.choice([1024, 4352, 6144])
    links = rng.choice([1, 2, None])
    with fabric_mesh(shape, config, num_planes=links, router_config=routers) as mesh:
        y, log = spread(totals * 0 + 9, mesh), spread(logs * 0, mesh)
        with tilewright.checks(all="error"):
            fold(spread(a, mesh), y, log, net, size, domain, rounds, width)
        np.testing.assert_array_equal(collect(y), totals)
        np.testing.assert_array_equal(collect(log), logs)


@pytest.mark.parametrize("seed", range(len(FABRICS)))
def test_random_nets_agree_with_a_plain_model(chip, seed):
    check_random_net(seed + len(FABRICS) * (chip == "blackhole"))


def test_more_nodes_than_links_take_turns(chip):
    x = data((2, 24, 4))
    with fabric_mesh((1, 2), "FABRIC_1D") as mesh, tilewright.checks(all="error"):
        y = spread(x * 0, mesh)
        rotation(ring_of(2)[1], shape=(1, 2), grid=(6, 4))(spread(x, mesh), y)
        np.testing.assert_array_equal(collect(y), x[::-1])


def test_nodes_that_guards_exclude_take_no_share_of_a_link(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_KERNEL_DIR", str(tmp_path))
    domain, net = ring_of(2)

    @ttl.operation(grid=(3, 3))
    def guarded(x, y):
        blocks = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def move():
            column, row = ttl.node(dims=2)
            with blocks.reserve() as block:
                ttl.copy(x[0, 0], block).wait()
                is_data = ttl.raw_element_read(block, 0, 0) < 5
                if domain.is_current((0, 1)):
                    if is_data and (column + 1) % 3 == row and not column > 1:
                        net.if_src(lambda pipe: ttl.copy(block, pipe).wait())
                else:
                    for _ in range(row == column + 1):
                        net.if_dst(lambda pipe: ttl.copy(pipe, y[0, column]).wait())

    x = data((2, 1, 1))
    with fabric_mesh((1, 2)) as mesh, tilewright.checks(unpopped="off"):
        y = spread(np.zeros((2, 32, 64)), mesh)
        guarded(spread(x, mesh), y)
        np.testing.assert_array_equal(collect(y)[0], np.hstack([x[1], x[1]]))
    (listed,) = json.loads((tmp_path / "guarded/pipes.json").read_text())["mesh"]["nets"]
    assert listed["pipes"] == [[[1, 0, 1], [0, 0, 1]], [[1, 1, 2], [0, 1, 2]]]


def stream(links, senders, blocks=16):
    """The bytes for each cycle with which nodes of one chip send to their namesakes on another."""
    domain = ttl.DeviceDomain((1, 2))
    net = ttl.PipeNet(graph=ttl.TransferGraph.axis_neighbor(domain, axis=1))

    @ttl.operation(grid=(senders, 1))
    def repeat(x):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(4, 4), block_count=2)

        def send(pipe):
            ttl.copy(x[:, :], dfb.reserve()).wait()
            with dfb.wait() as block:
                for _ in range(blocks):
                    ttl.copy(block, pipe).wait()

        def receive(pipe):
            with dfb.reserve() as one, dfb.reserve() as two:
                requests = [ttl.copy(pipe, one), ttl.copy(pipe, two)]
                for turn in range(blocks):
                    requests[turn].wait()
                    if turn + 2 < blocks:
                        requests.append(ttl.copy(pipe, (one, two)[turn % 2]))

        @ttl.datamovement()
        def move():
            net.if_src(send)
            net.if_dst(receive)

    with fabric_mesh((1, 2), "FABRIC_1D", num_planes=links) as mesh:
        with tilewright.checks(unpopped="off"):
            repeat(spread(data((2, 4, 4)), mesh))
    return senders * blocks * 16 * 2048 / tilewright.last_run().cycles


def test_senders_fill_their_links_and_are_spread_over_them():
    """A link of Wormhole carries 12.5 bytes in each simulated cycle."""
    assert stream(links=1, senders=1) > 0.8 * 12.5
    assert stream(links=2, senders=2) > 0.8 * 25


@pytest.mark.parametrize("kind", [ttnn.bfloat16, ttnn.float32, ttnn.bfloat8_b])
@pytest.mark.parametrize("memory", [ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG])
def test_a_ring_gathers_into_a_tensor_with_two_receives_outstanding(kind, memory):
    domain, net = ring_of(4)

    @ttl.operation(grid=(1, 1), device_domain=domain)
    def all_gather(x, y):
        blocks = ttl.make_dataflow_buffer_like(x, shape=(3, 1))

        def part(step, half):
            owner = (domain.current_index() + 4 - step) % 4
            return y[1:4, 2 * owner + half]

        @ttl.datamovement()
        def relay():
            for step in range(3):
                arrivals = ttl.GroupTransfer()
                for half in (0, 1):
                    region = part(step + 1, half)
                    net.if_dst(lambda p, g=arrivals, r=region: g.add(ttl.copy(p, r, shape=(3, 1))))
                for half in (0, 1):
                    with blocks.reserve() as block:
                        if step == 0:
                            ttl.copy(x[0:3, half], block).wait()
                            ttl.copy(block, part(0, half)).wait()
                        else:
                            ttl.copy(part(step, half), block).wait()
                    with blocks.wait() as block:
                        net.if_src(lambda pipe, block=block: ttl.copy(block, pipe).wait())
                arrivals.wait_all()

    x = integers((4, 3, 2), bound=7)
    with fabric_mesh((1, 4), "FABRIC_1D_RING") as mesh, tilewright.checks(all="error"):
        y = spread(np.zeros((4, 128, 256)), mesh, kind, memory_config=memory)
        all_gather(spread(x, mesh, kind), y)
        expected = np.pad(np.hstack(x), ((32, 0), (0, 0)))
        np.testing.assert_array_equal(collect(y), np.stack([expected] * 4))


def relay_round_a_ring(mesh, x, again=False):
    """Each chip sends before it has got to the receive that its predecessor's send needs."""
    domain, net = ring_of(3)

    @ttl.operation(grid=(2, 1))
    def relay(x, y):
        blocks = ttl.make_dataflow_buffer_like(x, shape=(1, 2))

        @ttl.datamovement()
        def move():
            lane, column = ttl.node(dims=1), 2 * domain.current_index()
            for step in range(2):
                with blocks.reserve() as block:
                    if step == 0:
                        ttl.copy(x[lane, 0:2], block).wait()
                    else:
                        ttl.copy(y[lane, column : column + 2], block).wait()
                net.if_src(lambda pipe: ttl.copy(blocks.wait(), pipe).wait())
                column = column if again and step == 1 else (column + 4) % 6
                region = y[lane, column : column + 2]
                net.if_dst(lambda pipe, region=region: ttl.copy(pipe, region).wait())

    y = spread(np.zeros((3, 64, 192)), mesh)
    relay(spread(x, mesh), y)
    return collect(y)


def test_receives_into_tiles_that_nothing_else_touches_are_posted_ahead():
    x = data((3, 2, 2))
    with fabric_mesh((1, 3), "FABRIC_1D_RING") as mesh, tilewright.checks(all="error"):
        expected = [np.hstack([x[n] * (n != chip) for n in range(3)]) for chip in range(3)]
        np.testing.assert_array_equal(relay_round_a_ring(mesh, x), expected)
        with pytest.raises(tilewright.Error, match="deadlock"):
            relay_round_a_ring(mesh, x, again=True)


@pytest.mark.parametrize("tile", [(1, 16), (8, 32)])
def test_small_tiles_are_received_into_a_tensor(tile):
    _, net = ring_of(2)

    @ttl.operation(grid=(1, 1))
    def swap(x, y):
        blocks = ttl.make_dataflow_buffer_like(x, shape=(3, 5))
        ttl.copy(x[:, :], blocks.reserve()).wait()
        net.if_src(lambda pipe: ttl.copy(blocks.wait(), pipe).wait())
        net.if_dst(lambda pipe: ttl.copy(pipe, y[:, :]).wait())

    x = data((2, 1, 5))[:, : 3 * tile[0], : 5 * tile[1]]
    with fabric_mesh((1, 2)) as mesh:
        source, y = (spread(each, mesh, tile=ttnn.Tile(tile)) for each in (x, x * 0))
        swap(source, y)
        np.testing.assert_array_equal(collect(y), x[::-1])


def test_a_unified_body_gathers_with_the_device_as_a_constant():
    domain = ttl.DeviceDomain.product(row=(2,), column=(2,))
    net = ttl.PipeNet(graph=ttl.TransferGraph.gather(domain, 1, component="column"))
    factors = {0: 2.0, 1: 3.0, 2: 5.0, 3: 7.0}

    @ttl.operation(grid=(1, 1))
    def scale_and_gather(x, y):
        given, scaled = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(2))
        if net.is_src():
            ttl.copy(x[0, 0], given.reserve()).wait()
            scaled.reserve().store(given.wait() * factors[domain.current_index()])
        net.if_src(lambda pipe: ttl.copy(scaled.wait(), pipe).wait())
        net.if_dst(lambda pipe: ttl.copy(pipe, y[0, 0]))

    x = integers((4, 1, 1))
    with fabric_mesh((2, 2)) as mesh:
        y = spread(x * 0, mesh)
        scale_and_gather(spread(x, mesh), y)
        np.testing.assert_array_equal(collect(y), [0 * x[0], 2 * x[0], 0 * x[0], 5 * x[2]])


def test_only_the_placed_devices_run_and_others_forward():
    domain = ttl.DeviceDomain((1, 4))
    net = ttl.PipeNet(graph=ttl.TransferGraph.edges(domain, [((0, 3), (0, 0))]))

    def make(placements):
        @ttl.operation(grid=(1, 1), device_domain=domain, mesh_program_placements=placements)
        def mark(x, y):
            blocks = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

            @ttl.datamovement()
            def move():
                with blocks.reserve() as block:
                    ttl.copy(x[0, 0], block).wait()
                    net.if_src(lambda pipe: ttl.copy(block, pipe).wait())
                    net.if_dst(lambda pipe: ttl.copy(pipe, block).wait())
                ttl.copy(blocks.wait(), y[0, 0]).wait()

        return mark

    x = data((4, 1, 1))
    with fabric_mesh((1, 4), "FABRIC_1D") as mesh:
        y = spread(x * 0, mesh)
        make([(0, 0), ttl.MeshProgramPlacement((0, 2), (0, 3))])(spread(x, mesh), y)
        np.testing.assert_array_equal(collect(y), [x[3], 0 * x[0], x[2], x[3]])
        with pytest.raises(ValueError, match="ends on device 3, which is not among"):
            make([(0, 0)])(y, y)


def test_a_launcher_is_exported_for_the_mesh(tmp_path, monkeypatch):
    monkeypatch.setenv("TTLANG_EMIT_RUNNER", str(tmp_path / "runner.py"))
    monkeypatch.setenv("TILEWRIGHT_KERNEL_DIR", str(tmp_path))
    monkeypatch.setenv("TTLANG_COMPILE_ONLY", "1")
    x = data((3, 6, 2))
    with fabric_mesh((1, 3)) as mesh:
        source, y = spread(x, mesh), spread(x * 0, mesh)
        rotation(ring_of(3)[1], grid=(3, 2))(source, y)
        runner = runpy.run_path(str(tmp_path / "runner.py"))
        runner["run"]([source, y])
        np.testing.assert_array_equal(collect(y), np.roll(x, 1, axis=0))
    assert runner["FORMAT_VERSION"] == 2
    assert "import tilewright" not in (text := (tmp_path / "runner.py").read_text())
    assert "from tilewright" not in text
    graph = json.loads((tmp_path / "rotate/pipes.json").read_text())
    (net,) = graph["mesh"]["nets"]
    assert (graph["version"], graph["mesh"]["shape"], len(net["pipes"])) == (2, [1, 3], 18)
    assert [[2, 1, 0], [0, 1, 0]] in net["pipes"]


def test_pipes_use_the_fabric_of_their_own_mesh(clean_settings):
    with fabric_mesh((1, 3)) as mesh:
        with fabric_mesh((2, 2), "FABRIC_1D"):
            pass
        shards = [data((1, 1), seed) for seed in range(3)]
        x, y = spread(shards, mesh), spread(shards, mesh)
        rotation(ring_of(3)[1])(x, y)
        np.testing.assert_array_equal(collect(y), np.roll(shards, 1, 0))
