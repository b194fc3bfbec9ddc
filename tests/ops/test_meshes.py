import pytest
import torch

import tilewright
import ttnn
from harness import fails_at
from metalium import cb, core_set

TILE = ttnn.TILE_LAYOUT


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
    with pytest.warns(tilewright.CheckWarning, match="the mesh has no fabric"):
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
@pytest.mark.usefixtures("older_metalium")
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


def test_bad_calls(mesh, device):
    x = ttnn.ones((32, 32), device=mesh)
    with fails_at("mixed", "ttnn.add", "must be on the device of the other arguments"):
        x + ttnn.ones((32, 32), device=device)  # mixed
    with fails_at("uneven", "(32, 32) cannot be cut into 6 equal shards"):
        ttnn.from_torch(whole(32, 32), mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))  # uneven
    ttnn.close_mesh_device(mesh)
    with fails_at("closed", "ttnn.exp", "closed"):
        ttnn.exp(x)  # closed


def sharded(x, mesh, dim=0, **keywords):
    mapper = ttnn.ShardTensorToMesh(mesh, dim)
    return ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, device=mesh, mesh_mapper=mapper, **keywords)


def joined(tensor, mesh, dim=0):
    return ttnn.to_torch(tensor, mesh_composer=ttnn.ConcatMeshToTensor(mesh, dim))


def test_a_launch_has_a_report_for_each_chip_on_any_number_of_threads(mesh, device, monkeypatch):
    x = torch.randn(6 * 64, 96, generator=torch.manual_seed(0)).bfloat16()
    alone = [ttnn.to_torch(ttnn.softmax(sharded(part, device), -1)) for part in x.chunk(6)]
    cycles = tilewright.last_run().cycles
    for threads in (1, 4, 7):
        monkeypatch.setenv("TILEWRIGHT_THREADS", str(threads))
        with tilewright.profile() as profile:
            y = ttnn.softmax(sharded(x, mesh), -1)
        assert torch.equal(joined(y, mesh), torch.cat(alone))
        chips = tilewright.last_run().chips
        assert [(each.device, each.cycles) for each in chips] == [(i, cycles) for i in range(6)]
        assert len(profile.launches) == 1
        assert "ttnn.softmax [6 chips]" in str(profile)
    assert mesh.num_program_cache_entries() == 1


def test_a_tensor_has_one_address_after_one_chip_has_allocated_alone(mesh):
    x = whole(6 * 32, 64)
    tensor = sharded(x, mesh, memory_config=ttnn.L1_MEMORY_CONFIG)
    alone = ttnn.neg(ttnn.get_device_tensors(tensor)[4])
    doubled = tensor + tensor
    assert {each.buffer_address() for each in ttnn.get_device_tensors(doubled)} == {
        alone.buffer_address() - 2048
    }
    assert torch.equal(joined(doubled, mesh), 2 * x)
    assert torch.equal(ttnn.to_torch(alone), -x[128:160])
    assert torch.equal(ttnn.to_torch(alone * doubled), -2 * x[128:160] ** 2)


def test_what_operations_do_on_the_host_reaches_every_chip(mesh):
    x = whole(6 * 32, 32)
    assert torch.equal(
        joined(ttnn.tril(sharded(x, mesh)), mesh), x.view(6, 32, 32).tril().view_as(x)
    )

    # A sum has 144 terms of at most 1, so it is exact in bfloat16.
    images, weights = whole(6, 8, 8, 16).sign(), whole(6 * 32, 16, 3, 3).sign()
    mapper = ttnn.ShardTensorToMesh(mesh, 0)
    y = ttnn.conv2d(
        input_tensor=ttnn.from_torch(images, device=mesh, mesh_mapper=mapper),
        weight_tensor=ttnn.from_torch(weights, mesh_mapper=mapper),
        device=mesh,
        in_channels=16,
        out_channels=32,
        batch_size=1,
        input_height=8,
        input_width=8,
        kernel_size=(3, 3),
        dtype=ttnn.float32,
    )
    for got, image, own in zip(shards_of(y), images, weights.chunk(6), strict=True):
        expected = torch.conv2d(image.permute(2, 0, 1).float(), own.float()).permute(1, 2, 0)
        assert torch.equal(got.reshape(expected.shape), expected)

    indices = torch.zeros(6, 32, dtype=torch.int32)
    indices[4, 7] = 32
    tokens = ttnn.from_torch(indices, ttnn.uint32, device=mesh, mesh_mapper=mapper)
    table = ttnn.from_torch(whole(32, 32), device=mesh)
    with fails_at("index", "32 at [0, 7] on chip 4"):
        ttnn.embedding(tokens, table)  # index


def test_too_few_shards_lie_on_the_first_devices(mesh):
    x, bias = whole(8, 32, 40), whole(40)
    on_host = ttnn.to_layout(ttnn.from_torch(x, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0)), TILE)
    y = ttnn.to_device(on_host, mesh) + ttnn.from_torch(bias, layout=TILE, device=mesh)
    assert y.shape == (2, 32, 40)
    assert [each.device for each in tilewright.last_run().chips] == [0, 1, 2, 3]
    assert torch.equal(joined(y, mesh), x + bias)


def test_configs_place_a_box_of_shards(mesh, tmp_path):
    x = whole(2 * 32, 40)
    box = ttnn.MeshShape(2, 2), ttnn.MeshCoordinate(0, 1)
    config = ttnn.MeshMapperConfig([ttnn.PlacementShard(0), ttnn.PlacementReplicate()], *box)
    on_host = ttnn.distribute_tensor(
        ttnn.from_torch(x, layout=TILE), ttnn.create_mesh_mapper(mesh, config)
    )
    ttnn.dump_tensor(tmp_path / "x.tensorbin", on_host)
    y = ttnn.neg(ttnn.load_tensor(tmp_path / "x.tensorbin", device=mesh))
    assert [each.device for each in tilewright.last_run().chips] == [1, 2, 4, 5]
    composer = ttnn.create_mesh_composer(mesh, ttnn.MeshComposerConfig(0, 1, *box))
    assert torch.equal(ttnn.aggregate_tensor(y.cpu(), composer).to_torch(), -x.repeat(1, 2))

    x = whole(2, 3, 32)
    tensor = ttnn.from_torch(
        x, device=mesh, mesh_mapper=ttnn.ShardTensor2dMesh(mesh, (2, 3), (0, 1))
    )
    with ttnn.distribute(ttnn.ConcatMesh2dToTensor(mesh, (2, 1), (0, 1))):
        assert torch.equal(ttnn.to_torch(tensor), x[:, :1])


def test_shards_are_taken_apart_and_put_together(mesh):
    parts = [whole(32, 32) + index for index in range(6)]
    on_host = ttnn.from_host_shards([ttnn.from_torch(x, layout=TILE) for x in parts], mesh.shape)
    tensor = ttnn.to_device(on_host, mesh)
    shards = ttnn.get_device_tensors(tensor)
    some = ttnn.combine_device_tensors(tensors=[shards[5], shards[1]])
    ttnn.neg(some, output_tensor=some)
    expected = [-x if index in (1, 5) else x for index, x in enumerate(parts)]
    assert torch.equal(joined(tensor, mesh), torch.cat(expected))
    assert ttnn.combine_device_tensors(tensors=shards).device() is mesh
    with fails_at("other", "different shards of one tensor"):
        ttnn.combine_device_tensors(tensors=[shards[0], ttnn.neg(shards[1])])  # other


def test_submeshes_work_side_by_side(mesh):
    columns = mesh.create_submeshes(ttnn.MeshShape(2, 1))
    assert [each.get_device_ids() for each in columns] == [[0, 3], [1, 4], [2, 5]]
    assert columns[2].get_fabric_node_id(ttnn.MeshCoordinate(1, 0)).chip_id == 5
    x = whole(64, 32)
    tensors = [sharded(x + index, column) for index, column in enumerate(columns)]
    with tilewright.profile() as profile:
        results = [ttnn.neg(tensor) for tensor in tensors]
    assert profile.cycles == tilewright.last_run().cycles
    for index, (result, column) in enumerate(zip(results, columns, strict=True)):
        assert torch.equal(joined(result, column), -(x + index))
    with fails_at("two", "on another device"):
        tensors[0] + tensors[1]  # two
    with fails_at("beyond", "a submesh of 2 x 2 at (0, 2) does not fit a mesh of 2 x 3"):
        mesh.create_submesh(ttnn.MeshShape(2, 2), ttnn.MeshCoordinate(0, 2))  # beyond
    ttnn.close_mesh_device(columns[0])
    assert mesh.get_submeshes() == columns[1:]
    assert torch.equal(joined(ttnn.neg(sharded(x[:6], mesh)), mesh), -x[:6])


def test_shapes(mesh, device):
    assert isinstance(device, ttnn.MeshDevice)
    assert device.get_device_id(ttnn.MeshCoordinate(0, 0)) == 0
    mesh.reshape(ttnn.MeshShape([6]))
    assert mesh.shape.dims() == 1
    places = ttnn.MeshCoordinateRange(mesh.shape)
    assert [mesh.get_device_id(place) for place in places] == list(range(6))
    with fails_at("size", "a mesh of 1 x 6 cannot become one of 2 x 2"):
        mesh.reshape(ttnn.MeshShape(2, 2))  # size
    with fails_at("rank", "more than two dimensions"):
        ttnn.open_mesh_device(ttnn.MeshShape(2, 2, 2))  # rank


def test_sub_devices_are_checked(mesh):
    left, right = (ttnn.SubDevice([core_set((x, 0))]) for x in range(2))
    mesh.load_sub_device_manager(mesh.create_sub_device_manager([left, right], 0))
    mesh.set_sub_device_stall_group([ttnn.SubDeviceId(1)])
    mesh.clear_loaded_sub_device_manager()
    with fails_at("gone", "1 is none of 1 sub-devices"):
        mesh.set_sub_device_stall_group([ttnn.SubDeviceId(1)])  # gone
    with fails_at("common", "a core in common"):
        mesh.create_sub_device_manager([left, left], 0)  # common


def test_comparison_mode_judges_each_chip(mesh, capsys):
    tensor = sharded(whole(6 * 32, 32), mesh)
    with ttnn.manage_config("enable_comparison_mode", True):
        ttnn.neg(tensor)
    assert "ttnn.neg matches its golden function: on device 5" in capsys.readouterr().err


COUNT = """
void kernel_main() {
  const auto out = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0));
  auto* counter = reinterpret_cast<volatile uint32_t*>(get_common_arg_val<uint32_t>(1));
  *counter = *counter + get_common_arg_val<uint32_t>(2);
  *reinterpret_cast<volatile uint32_t*>(get_write_ptr(0)) = *counter;
  noc_async_write_page(get_common_arg_val<uint32_t>(3), out, get_write_ptr(0));
  noc_async_write_barrier();
}
"""


def test_a_mesh_program_descriptor_gives_each_range_its_program(mesh):
    out = ttnn.zeros((1, 1), ttnn.uint32, ttnn.ROW_MAJOR_LAYOUT, mesh)
    core = core_set((0, 0))
    counter = ttnn.create_global_semaphore(mesh, core, 100)

    def counting(step, page=0):
        address = ttnn.get_global_semaphore_address(counter)
        kernel = ttnn.KernelDescriptor(
            kernel_source=COUNT,
            source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
            core_ranges=core,
            compile_time_args=ttnn.TensorAccessorArgs(out).get_compile_time_args(),
            common_runtime_args=[out.buffer_address(), address, step, page],
            config=ttnn.ReaderConfigDescriptor(),
        )
        return ttnn.ProgramDescriptor([kernel], [], [cb(0)])

    def box(first, last):
        return ttnn.MeshCoordinateRange(ttnn.MeshCoordinate(first), ttnn.MeshCoordinate(last))

    programs = ttnn.MeshProgramDescriptor({box((0, 1), (1, 1)): counting(1)})
    programs[box((1, 2), (1, 2))] = counting(20)
    assert joined(ttnn.generic_op([out, out], programs), mesh).tolist() == [
        [0], [101], [0], [0], [101], [120]
    ]  # fmt: skip
    ttnn.generic_op([out, out], counting(3))
    assert joined(out, mesh).flatten().tolist() == [103, 104, 103, 103, 104, 123]

    programs[box((1, 2), (1, 2))] = counting(20, page=9)
    with pytest.raises(tilewright.Error, match="chip 5"):
        ttnn.generic_op([out, out], programs)
    programs[box((1, 0), (1, 1))] = counting(1)
    with fails_at("twice", "the device at [1, 1] has two programs"):
        ttnn.generic_op([out, out], programs)  # twice
    outside = ttnn.MeshProgramDescriptor({box((2, 0), (2, 0)): counting(1)})
    with fails_at("outside", "a mesh of [2, 3] has no device at [2, 0]"):
        ttnn.generic_op([out, out], outside)  # outside


SIGNAL = """
#include "tt_metal/fabric/hw/inc/edm_fabric/edm_fabric_worker_adapters.hpp"
#include "tt_metal/fabric/hw/inc/packet_header_pool.h"

using namespace tt::tt_fabric;

void kernel_main() {
  const auto out = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0));
  const auto arrived = get_common_arg_val<uint32_t>(1);
  size_t next = 0;
  auto sender = WorkerToFabricEdmSender::build_from_args<ProgrammableCoreType::TENSIX>(next);
  auto* header = PacketHeaderPool::allocate_header();
  header->to_chip_unicast(1);
  header->to_noc_unicast_atomic_inc({get_noc_addr(arrived), get_common_arg_val<uint32_t>(2)});
  sender.open();
  sender.wait_for_empty_write_slot();
  sender.send_payload_flush_blocking_from_address(uint32_t(header), sizeof(*header));
  sender.close();
  noc_semaphore_wait_min(reinterpret_cast<volatile uint32_t*>(arrived), 1);
  noc_async_write(arrived, out.get_noc_addr(0), 4);
  noc_async_write_barrier();
}
"""


def test_a_submesh_uses_the_fabric_of_its_mesh_also_in_a_trace(clean_settings, request):
    request.addfinalizer(lambda: ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED))
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(2, 3))
    pair = mesh.create_submesh(ttnn.MeshShape(2, 1), ttnn.MeshCoordinate(0, 2))
    out = ttnn.zeros((1, 1), ttnn.uint32, ttnn.ROW_MAJOR_LAYOUT, pair)
    core, cores = ttnn.CoreCoord(0, 0), core_set((0, 0))
    arrived = ttnn.create_global_semaphore(pair, cores, 0)
    programs = ttnn.MeshProgramDescriptor()
    for place in ttnn.MeshCoordinateRange(pair.shape):
        program = ttnn.ProgramDescriptor()
        ends = map(pair.get_fabric_node_id, (place, ttnn.MeshCoordinate(1 - place[0], 0)))
        addresses = [out.buffer_address(), ttnn.get_global_semaphore_address(arrived)]
        kernel = ttnn.KernelDescriptor(
            kernel_source=SIGNAL,
            source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
            core_ranges=cores,
            compile_time_args=ttnn.TensorAccessorArgs(out).get_compile_time_args(),
            runtime_args=[(core, ttnn.setup_fabric_connection(*ends, 0, program, core))],
            common_runtime_args=[*addresses, pair.get_device_id(place)],
            config=ttnn.WriterConfigDescriptor(),
        )
        program.kernels.append(kernel)
        programs[ttnn.MeshCoordinateRange(place, place)] = program
    trace = ttnn.begin_trace_capture(pair)
    ttnn.generic_op([out, out], programs)
    ttnn.end_trace_capture(pair, trace)
    ttnn.execute_trace(pair, trace)
    assert joined(out, pair).flatten().tolist() == [5, 2]
    assert [each.device for each in tilewright.last_run().chips] == [2, 5]
