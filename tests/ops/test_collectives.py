"""The collectives, against PyTorch. Whole numbers make every sum exact, whatever its order."""

import random

import pytest
import torch

import tilewright
import ttnn
from harness import fails_at
from tilewright._overrides import overrides

Fabric = ttnn.FabricConfig
TYPES = {
    ttnn.bfloat16: torch.bfloat16,
    ttnn.bfloat8_b: torch.float32,
    ttnn.float32: torch.float32,
    ttnn.int32: torch.int32,
    ttnn.uint16: torch.int32,
}


@pytest.fixture
def open_mesh(clean_settings):
    opened = []

    def open_one(rows, columns, fabric=Fabric.FABRIC_1D):
        ttnn.set_fabric_config(fabric)
        opened.append(ttnn.open_mesh_device(ttnn.MeshShape(rows, columns)))
        return opened[-1]

    yield open_one
    for each in opened:
        ttnn.close_mesh_device(each)
    ttnn.set_fabric_config(Fabric.DISABLED)


def spread(mesh, values, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, **keywords):
    """The first two axes of `values` are the mesh's."""
    shards = [ttnn.from_torch(each, dtype, layout=layout) for each in values.flatten(0, 1)]
    return ttnn.to_device(ttnn.from_host_shards(shards, mesh.shape), mesh, **keywords)


def collected(tensor):
    return torch.stack([ttnn.to_torch(each).double() for each in ttnn.get_device_tensors(tensor)])


def whole_numbers(mesh, *shape):
    return torch.randint(0, 12, (*mesh.shape, *shape)).double()


def check(operation, mesh, values, *arguments, axis=None, given=None, **keywords):
    tensor = spread(mesh, values, **(given or {}))
    result = operation(tensor, *arguments, cluster_axis=axis, **keywords)
    expected = ttnn.get_golden_function(operation)(values, *arguments, cluster_axis=axis)
    assert (result.dtype, result.layout) == (tensor.dtype, tensor.layout)
    assert torch.equal(collected(result), expected.flatten(0, 1))


def test_the_golden_functions_on_two_chips():
    x = torch.tensor([[[[1.0, 2], [3, 4]], [[10, 20], [30, 40]]]])
    for operation, arguments, expected in [
        (ttnn.all_gather, [1], [[[1, 2, 10, 20], [3, 4, 30, 40]]] * 2),
        (ttnn.reduce_scatter, [1], [[[11], [33]], [[22], [44]]]),
        (
            ttnn.experimental.all_to_all_async_generic,
            [0, 1],
            [[[1], [3], [10], [30]], [[2], [4], [20], [40]]],
        ),
        (ttnn.mesh_partition, [0], [[[1, 2]], [[30, 40]]]),
    ]:
        assert ttnn.get_golden_function(operation)(x, *arguments).tolist() == [expected]


@pytest.mark.parametrize("seed", range(24))
def test_random_calls(open_mesh, seed):
    draw = random.Random(seed)
    torch.manual_seed(seed)
    fabric = [Fabric.FABRIC_1D, Fabric.FABRIC_1D_RING, Fabric.FABRIC_2D, Fabric.FABRIC_2D_TORUS_XY]
    mesh = open_mesh(
        *draw.choice([(1, 2), (1, 4), (5, 1), (2, 3), (4, 2), (1, 6)]), fabric[seed % 4]
    )
    long_axes = [axis for axis in (0, 1) if mesh.shape[axis] > 1]
    dtype = draw.choice([*TYPES])
    rows = dtype != ttnn.bfloat8_b and draw.random() < 0.3
    given = {
        "dtype": dtype,
        "layout": ttnn.ROW_MAJOR_LAYOUT if rows else ttnn.TILE_LAYOUT,
        "memory_config": draw.choice([ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG]),
    }
    for operation in (
        ttnn.all_gather,
        ttnn.reduce_scatter,
        ttnn.all_reduce,
        ttnn.mesh_partition,
        ttnn.experimental.all_to_all_async_generic,
    ):
        swaps = "all_to_all" in operation.__name__
        axis = draw.choice(long_axes if swaps else [None, *long_axes])
        shape = [draw.choice([1, 2]), draw.choice([1, 5, 32, 64]), draw.choice([7, 32, 96])]
        dims = [
            draw.randrange(-3, 3) for _ in range(0 if operation is ttnn.all_reduce else 1 + swaps)
        ]
        if dims and operation is not ttnn.all_gather:
            shape[dims[-1]] *= mesh.get_num_devices() if axis is None else mesh.shape[axis]
        routing = {
            "num_links": draw.choice([None, 1, 2]),
            "topology": draw.choice([None, ttnn.Topology.Linear, ttnn.Topology.Ring]),
        }
        values = whole_numbers(mesh, *shape).to(TYPES[dtype]).double()
        check(
            operation,
            mesh,
            values,
            *dims,
            axis=axis,
            given=given,
            **({} if operation is ttnn.mesh_partition else routing),
        )


def test_the_chip_opposite_on_a_torus_is_reached_both_ways(open_mesh):
    mesh = open_mesh(4, 4, Fabric.FABRIC_2D_TORUS_XY)
    for axis in 0, 1:
        operation = ttnn.experimental.all_to_all_async_generic
        check(operation, mesh, whole_numbers(mesh, 32, 128), 0, 1, axis=axis)


def test_rows_longer_than_a_packet_and_sharded_tensors(open_mesh, chip):
    mesh = open_mesh(1, 3)
    rows = {"dtype": ttnn.float32, "layout": ttnn.ROW_MAJOR_LAYOUT}
    check(ttnn.all_gather, mesh, whole_numbers(mesh, 2, 2501), 0, given=rows)
    place = ttnn.create_sharded_memory_config(
        (32, 192), ttnn.CoreGrid(y=1, x=6), ttnn.ShardStrategy.WIDTH
    )
    for operation, dims in (
        (ttnn.all_gather, [1]),
        (ttnn.reduce_scatter, [1]),
        (ttnn.all_reduce, []),
    ):
        check(operation, mesh, whole_numbers(mesh, 32, 192), *dims, given={"memory_config": place})


def test_small_tiles_are_moved_but_not_added(open_mesh):
    mesh = open_mesh(1, 3)
    values = whole_numbers(mesh, 4, 64)
    mapper, tile = ttnn.ShardTensorToMesh(mesh, 0), ttnn.Tile((2, 32))
    x = ttnn.from_torch(
        values[0].flatten(0, 1),
        ttnn.bfloat16,
        layout=ttnn.TILE_LAYOUT,
        device=mesh,
        mesh_mapper=mapper,
        tile=tile,
    )
    for dim in 0, 1:
        assert torch.equal(collected(ttnn.all_gather(x, dim))[2], torch.cat([*values[0]], dim))
    with fails_at("sum", "2 x 32"):
        ttnn.all_reduce(x)  # sum


def test_where_sums_are_rounded(open_mesh):
    """In bfloat16, 256 + 1 lies between two numbers. The first chip's sum ends with its own 256."""
    mesh = open_mesh(1, 5)
    values = torch.tensor([0, 1, 0.25, 0.75, 256]).view(1, 5, 1, 1).expand(1, 5, 32, 160)
    x = spread(mesh, values)
    wide = ttnn.WormholeComputeKernelConfig(fp32_dest_acc_en=True)
    assert collected(ttnn.all_reduce(x)).unique().tolist() == [258]
    assert collected(ttnn.reduce_scatter(x, 1, compute_kernel_config=wide)).unique().tolist() == [
        258
    ]
    rounded = collected(
        ttnn.reduce_scatter(spread(mesh, values.clamp(max=0.75) + (values > 1) * 255.25), 1)
    )
    assert rounded[0].unique().tolist() == [256]  # Each 0.75 or less is lost on the way.
    assert rounded[4].unique().tolist() == [258]


@pytest.mark.usefixtures("comparing")
def test_a_broadcast_and_single_sends(open_mesh):
    mesh = open_mesh(2, 3, Fabric.FABRIC_2D)
    values = whole_numbers(mesh, 40, 70)
    for axis in None, 0, 1:
        check(ttnn.broadcast, mesh, values, ttnn.MeshCoordinate(1, 1), axis=axis)
    x = spread(mesh, values)
    for rank, each in enumerate(ttnn.all_broadcast(x)):
        assert torch.equal(collected(each), values.flatten(0, 1)[rank].expand(6, 40, 70))
    for sender, receiver in ((0, 0), (0, 2)), ((1, 2), (0, 0)), ((1, 1), (1, 1)):
        target = spread(mesh, -values)
        ttnn.point_to_point(
            x, ttnn.MeshCoordinate(*sender), ttnn.MeshCoordinate(*receiver), output_tensor=target
        )
        expected = -values
        expected[receiver] = values[sender]
        assert torch.equal(collected(target), expected.flatten(0, 1))


def test_a_mesh_of_one_axis_and_a_fabric_of_neighbours(open_mesh):
    mesh = open_mesh(1, 3, Fabric.FABRIC_1D_NEIGHBOR_EXCHANGE)
    values = whole_numbers(mesh, 96, 32)
    x = spread(mesh, values)
    mesh.reshape(ttnn.MeshShape([3]))
    parts = ttnn.reduce_scatter(x, 0, cluster_axis=0)
    assert torch.equal(collected(parts), values[0].sum(0).view(3, 32, 32))
    assert torch.equal(collected(ttnn.mesh_partition(x, 0))[2], values[0, 2, 64:])
    with fails_at("far", "one whose routers forward packets"):
        ttnn.all_gather(x, 0)  # far


def test_a_cached_program_follows_the_chips_places(open_mesh):
    whole = open_mesh(2, 4, Fabric.FABRIC_2D)
    mesh = whole.create_submesh(ttnn.MeshShape(2, 2), ttnn.MeshCoordinate(0, 2))
    for _ in range(2):
        check(ttnn.all_gather, mesh, whole_numbers(mesh, 32, 32), 0)
        mesh.reshape(ttnn.MeshShape(1, 4))
        mesh.reshape(ttnn.MeshShape(2, 2))


@pytest.fixture
def comparing():
    with ttnn.manage_config("enable_comparison_mode", True):
        yield


@pytest.mark.usefixtures("comparing")
def test_the_asynchronous_forms(open_mesh):
    mesh = open_mesh(1, 4, Fabric.FABRIC_1D_RING)
    cores = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(7, 7))])
    words = [ttnn.create_global_semaphore(mesh, cores, 0) for _ in range(3)]
    values = whole_numbers(mesh, 1, 1, 128, 128)
    x, shards, experimental = spread(mesh, values), values[0], ttnn.experimental
    gathered = torch.cat([*shards], 3).expand(4, 1, 1, 128, 512)
    room = spread(mesh, torch.zeros(1, 4, 1, 1, 128, 512))
    for result in (
        experimental.all_gather_async(x, 3, words[:2], num_links=1),
        experimental.all_gather_async(
            x,
            persistent_output_buffer=None,
            dim=3,
            multi_device_global_semaphore=words[:2],
            barrier_semaphore=words[2],
            chunks_per_sync=10,
        ),
        experimental.all_gather_async(
            x, 3, 1, mesh, ttnn.Topology.Linear, words[:2], persistent_output_tensor=room
        ),
        room,
    ):
        assert torch.equal(collected(result), gathered)
    parts = experimental.reduce_scatter_minimal_async(x, dim=3, multi_device_global_semaphore=words)
    assert torch.equal(collected(parts), torch.stack(shards.sum(0).chunk(4, 3)))
    total = experimental.all_reduce_async(
        x, cluster_axis=1, mesh_device=mesh, math_op=ttnn.ReduceType.Sum
    )
    assert torch.equal(collected(total), shards.sum(0).expand_as(shards))
    room = spread(mesh, torch.zeros(1, 4, 1, 1, 512, 32))
    experimental.all_to_all_async(x, room, room, 2, 3, words[0])
    assert torch.equal(collected(room), torch.stack(torch.cat([*shards], 2).chunk(4, 3)))


def test_links_and_rings_save_the_time_that_they_should(open_mesh):
    """On a line the busiest link carries 7 shards, and on a ring 4."""
    mesh = open_mesh(1, 8, Fabric.FABRIC_1D_RING)
    x = spread(mesh, whole_numbers(mesh, 256, 512))

    def cycles(topology, links):
        with tilewright.profile() as profile:
            ttnn.all_gather(x, 0, topology=topology, num_links=links)
        return profile.cycles

    shard = 256 * 512 * 2 / 12.5  # At the link's nominal rate.
    for topology, links, shards in (
        (ttnn.Topology.Linear, 1, 7),
        (ttnn.Topology.Ring, 1, 4),
        (ttnn.Topology.Ring, 2, 2),
    ):
        assert shards * shard < cycles(topology, links) < 1.9 * shards * shard


def test_in_a_trace_and_on_a_submesh(open_mesh):
    mesh = open_mesh(2, 4, Fabric.FABRIC_1D_RING).create_submesh(
        ttnn.MeshShape(1, 3), ttnn.MeshCoordinate(1, 1)
    )
    x = spread(mesh, whole_numbers(mesh, 64, 96))
    ttnn.all_reduce(x)
    trace = ttnn.begin_trace_capture(mesh)
    y = ttnn.all_reduce(x)
    ttnn.end_trace_capture(mesh, trace)
    for _ in range(2):
        values = whole_numbers(mesh, 64, 96)
        ttnn.copy(spread(mesh, values), x)
        ttnn.execute_trace(mesh, trace)
        assert torch.equal(collected(y), values[0].sum(0).expand(3, 64, 96))


def test_under_the_other_checks_and_numerics(open_mesh, monkeypatch):
    mesh = open_mesh(1, 3)
    monkeypatch.setattr(overrides, "check_values", True)
    for numerics in "fast", "exact":
        monkeypatch.setenv("TILEWRIGHT_NUMERICS", numerics)
        check(ttnn.all_reduce, mesh, whole_numbers(mesh, 40, 70))


def test_bad_calls(open_mesh):
    mesh = open_mesh(2, 3)
    x = ttnn.ones((32, 32), layout=ttnn.TILE_LAYOUT, device=mesh)
    with fails_at("axis", "'cluster_axis' must be 0, 1 or None, not 2"):
        ttnn.all_gather(x, 0, cluster_axis=2)  # axis
    with fails_at("parts", "a multiple of 6 long along the axis that is cut, not 32"):
        ttnn.reduce_scatter(x, 0)  # parts
    with fails_at("links", "'num_links' must be at least 1, not 0"):
        ttnn.all_reduce(x, num_links=0)  # links
    with fails_at("both", "'cluster_axis' must be 0 or 1"):
        ttnn.experimental.all_to_all_async_generic(x, 0, 1)  # both
    with fails_at("shard", "on all chips of its mesh"):
        ttnn.all_reduce(ttnn.get_device_tensors(x)[0])  # shard
