import math

import pytest
import torch

import tilewright
import ttnn
from harness import fails_at


def whole(*shape):
    return torch.randint(-4, 5, shape, generator=torch.manual_seed(sum(shape))).bfloat16()


def shards_of(tensor):
    return [ttnn.to_torch(each) for each in ttnn.get_device_tensors(tensor)]


@pytest.fixture
def mesh(clean_settings):
    opened = ttnn.open_mesh_device(ttnn.MeshShape(2, 3))
    yield opened
    ttnn.close_mesh_device(opened)


def test_a_product_sharded_along_k_is_summed_by_all_reduce(mesh):
    a, b = whole(33, 240), whole(240, 70)
    left, right = (
        ttnn.from_torch(
            x, layout=ttnn.TILE_LAYOUT, device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, dim)
        )
        for x, dim in ((a, 1), (b, 0))
    )
    total = ttnn.all_reduce(ttnn.matmul(left, right, dtype=ttnn.float32))
    assert all(torch.equal(each, a.float() @ b.float()) for each in shards_of(total))


def test_sharded_rows_and_a_replicated_bias(mesh):
    x, bias = whole(6 * 35, 70), whole(70)
    rows = ttnn.from_torch(
        x, layout=ttnn.TILE_LAYOUT, device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0)
    )
    copies = ttnn.from_torch(
        bias, layout=ttnn.TILE_LAYOUT, mesh_mapper=ttnn.ReplicateTensorToMesh(mesh)
    )
    with tilewright.profile() as profile:
        y = rows + ttnn.to_device(copies, mesh)
    assert y.shape == (35, 70)
    assert torch.equal(ttnn.to_torch(y, mesh_composer=ttnn.ConcatMeshToTensor(mesh, 0)), x + bias)
    assert [row.device for row in profile.rows] == list(range(6))
    assert profile.cycles == profile.rows[0].cycles == tilewright.last_run().cycles
    with fails_at("one", "6 shards", "mesh_composer"):
        ttnn.to_torch(y)  # one


@pytest.mark.parametrize("layout", [ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT], ids=str)
@pytest.mark.parametrize("axis", [0, 1])
def test_collectives_along_one_axis_of_the_mesh(mesh, axis, layout):
    x = whole(2 * 33, 3 * 70)
    mapper = ttnn.ShardTensor2dMesh(mesh, (2, 3), (0, 1))
    tensor = ttnn.from_torch(x, layout=layout, device=mesh, mesh_mapper=mapper)
    composer = ttnn.ConcatMesh2dToTensor(mesh, (2, 3), (0, 1))
    assert torch.equal(ttnn.to_torch(tensor, mesh_composer=composer), x)

    total = ttnn.to_torch(ttnn.all_reduce(tensor, cluster_axis=axis), mesh_composer=composer)
    blocks = x.view(2, 33, 3, 70)
    assert torch.equal(total, blocks.sum(2 * axis, True).expand_as(blocks).reshape(x.shape))
    for index, each in enumerate(shards_of(ttnn.all_gather(tensor, axis, cluster_axis=axis))):
        assert torch.equal(each, x.chunk(2)[index // 3] if axis else x.chunk(3, 1)[index % 3])


def test_links_take_the_time_that_the_manual_gives(chip):
    """In a row of four, the link into an end carries three shards, and the longest route is 3."""
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 4))
    x = ttnn.from_torch(
        whole(1024, 256),
        layout=ttnn.TILE_LAYOUT,
        device=mesh,
        mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0),
    )
    with tilewright.profile() as profile:
        ttnn.all_gather(x, 0)
    rate, clock = {"wormhole": (12.5, 1.0), "blackhole": (50, 1.35)}[chip]
    links, *joins = profile.rows
    assert links.cycles == math.ceil((3 * 256 * 256 * 2 / rate + 3 * 650) * clock)
    assert profile.cycles == links.cycles + max(row.cycles for row in joins)


def test_bad_calls(mesh, device):
    x = ttnn.ones((32, 32), device=mesh)
    with fails_at("mixed", "ttnn.add: argument 2 must be on the mesh of the other arguments"):
        x + ttnn.ones((32, 32), device=device)  # mixed
    with fails_at("uneven", "(32, 32) cannot be cut into 6 equal shards"):
        ttnn.from_torch(whole(32, 32), mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))  # uneven
    with fails_at("alone", "ttnn.all_reduce: 'input_tensor' must be on a mesh"):
        ttnn.all_reduce(ttnn.ones((32, 32), device=device))  # alone
    with fails_at("axis", "'cluster_axis' must be 0, 1 or None, not 2"):
        ttnn.all_gather(x, 0, cluster_axis=2)  # axis
    ttnn.close_mesh_device(mesh)
    with fails_at("closed", "ttnn.exp", "closed"):
        ttnn.exp(x)  # closed
