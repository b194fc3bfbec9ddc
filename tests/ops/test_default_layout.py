"""A tensor whose layout is left out is row-major, until a TT-Lang operation is given it."""

import pytest
import torch

import tilewright
import ttl
import ttnn

TILE, ROWS = ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT


def values(*shape):
    return torch.arange(torch.Size(shape).numel()).reshape(shape).remainder(251).bfloat16()


@ttl.operation(grid=(1, 1))
def negated(x, out):
    source = ttl.make_dataflow_buffer_like(x, shape=(1, 2))
    result = ttl.make_dataflow_buffer_like(out, shape=(1, 2))
    with source.reserve() as block:
        ttl.copy(x[0:1, 0:2], block).wait()
    with source.wait() as block, result.reserve() as negative:
        negative.store(-block)
    with result.wait() as block:
        ttl.copy(block, out[0:1, 0:2]).wait()


def test_the_defaults_are_ttnns(device):
    made = [
        ttnn.from_torch(values(2, 3)),
        ttnn.Tensor(values(2, 3)),
        ttnn.as_tensor(values(2, 3)),
        *(make((2, 3), device=device) for make in (ttnn.zeros, ttnn.ones, ttnn.empty)),
        ttnn.full((2, 3), 2.0, device=device),
        ttnn.arange(64, device=device),
    ]
    assert {tensor.layout for tensor in made} == {ROWS}
    assert ttnn.from_torch(values(2, 3), ttnn.bfloat8_b).layout == TILE
    assert ttnn.from_numpy(values(2, 3).float().numpy()).layout == TILE
    kinds = {torch.int64: ttnn.uint32, torch.int16: ttnn.uint16, torch.bool: ttnn.uint8}
    assert {kind: ttnn.from_torch(torch.ones(2, dtype=kind)).dtype for kind in kinds} == kinds
    with pytest.warns(tilewright.CheckWarning, match="-2 wraps around"):
        assert ttnn.from_torch(torch.tensor([1, -2])).to_list() == [1, -2]


@pytest.mark.parametrize("on_device", [True, False])
def test_an_operation_tiles_inputs_outputs_and_results_in_place(device, on_device):
    where = {"device": device} if on_device else {}
    x = ttnn.from_torch(values(20, 50), **where)
    derived = ttnn.relu(ttnn.reshape(x, (20, 50)))
    whole = ttnn.empty((1, 20, 50), **where)
    out = ttnn.reshape(whole, (20, 50))
    assert derived.layout == ROWS
    negated(derived, out)
    assert (derived.layout, out.layout, out.padded_shape, x.layout) == (TILE, TILE, (32, 64), ROWS)
    assert torch.equal(ttnn.to_torch(out), -values(20, 50))
    if on_device:
        assert torch.equal(ttnn.to_torch(whole)[0], -values(20, 50))


def test_tiling_needs_no_room_for_a_second_copy(device):
    x = ttnn.zeros((4096, 6144), device=device, memory_config=ttnn.L1_MEMORY_CONFIG)
    out = ttnn.ones((32, 64), device=device)
    negated(x, out)
    assert x.memory_config() == ttnn.L1_MEMORY_CONFIG and not ttnn.to_torch(out).any()


def test_a_layout_that_was_asked_for_stays(device):
    @ttl.operation(grid=(1, 1))
    def looks(a, b, c):
        assert {a.layout, b.layout, c.layout} == {ROWS}

        @ttl.datamovement()
        def idle():
            pass

    plain = ttnn.from_torch(values(32, 64), device=device)
    asked = ttnn.from_torch(values(32, 64), layout=ROWS, device=device)
    looks(asked, ttnn.zeros_like(asked), ttnn.to_layout(plain, ROWS))


def test_shards_meshes_and_later_writes_follow(device):
    place = ttnn.create_sharded_memory_config(
        (32, 64), ttnn.CoreGrid(x=2, y=1), ttnn.ShardStrategy.WIDTH
    )
    x = ttnn.from_torch(values(32, 64), device=device, memory_config=place)
    out = ttnn.zeros_like(x)
    negated(x, out)
    ttnn.copy_host_to_device_tensor(ttnn.from_torch(values(32, 64) + 1), x)
    negated(x, out)
    assert out.memory_config() == place
    assert torch.equal(ttnn.to_torch(out), -(values(32, 64) + 1))
    target = ttnn.zeros((32, 64), device=device)
    assert torch.equal(ttnn.to_torch(ttnn.neg(out, output_tensor=target)), values(32, 64) + 1)

    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
    x = ttnn.from_torch(values(64, 64), device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))
    out = ttnn.zeros_like(x)
    negated(x, out)
    assert out.layout == TILE
    assert torch.equal(out.to_torch(ttnn.ConcatMeshToTensor(mesh, 0)), -values(64, 64))


def test_within_a_trace_the_tiling_is_replayed(device):
    x = ttnn.from_torch(values(32, 64), device=device)
    out = ttnn.zeros((32, 64), device=device)
    negated(ttnn.abs(x), out)
    with tilewright.checks(card="off"):
        trace = ttnn.begin_trace_capture(device)
        negated(ttnn.abs(x), out)
        ttnn.end_trace_capture(device, trace)
    ttnn.copy_host_to_device_tensor(ttnn.from_torch(values(32, 64) - 100), x)
    ttnn.execute_trace(device, trace)
    assert torch.equal(ttnn.to_torch(out), -(values(32, 64) - 100).abs())
