"""Passes a tensor's shards round a ring of four chips, with a hand-written kernel on each.

Let ring_shift.cpp wait for 2 at its end to see a deadlock, and each chip's line.
"""

from pathlib import Path

import numpy as np

import tilewright
import ttnn

CHIPS = 4


def ring_shift(source: ttnn.Tensor, mesh: ttnn.MeshDevice) -> ttnn.Tensor:
    result = ttnn.empty_like(source)
    core = ttnn.CoreCoord(0, 0)
    cores = ttnn.CoreRangeSet([ttnn.CoreRange(core, core)])
    semaphore = ttnn.create_global_semaphore(mesh, cores, 0)
    page = source.buffer_aligned_page_size()
    shared = [source.shape[0], page, source.buffer_address(), result.buffer_address()]
    shared.append(ttnn.get_global_semaphore_address(semaphore))

    kernel = ttnn.KernelDescriptor(
        kernel_source=str(Path(__file__).with_suffix(".cpp")),
        core_ranges=cores,
        compile_time_args=ttnn.TensorAccessorArgs(source).get_compile_time_args(),
        config=ttnn.WriterConfigDescriptor(),
    )
    rows = ttnn.CBDescriptor(8 * page, cores, [ttnn.CBFormatDescriptor(0, source.dtype, page)])
    programs = ttnn.MeshProgramDescriptor()
    for chip in range(CHIPS):
        here, there = ttnn.MeshCoordinate(0, chip), ttnn.MeshCoordinate(0, (chip + 1) % CHIPS)
        program = ttnn.ProgramDescriptor(kernels=[kernel], cbs=[rows])
        connection = ttnn.setup_fabric_connection(
            mesh.get_fabric_node_id(here), mesh.get_fabric_node_id(there), 0, program, core
        )
        program.kernels[0].runtime_args[core.x][core.y] = shared + connection
        programs[ttnn.MeshCoordinateRange(here, here)] = program
    return ttnn.generic_op([source, result], programs)


def main() -> None:
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D_RING)
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, CHIPS))
    values = np.random.default_rng(0).integers(0, 2**32, (CHIPS * 100, 1024), np.uint32)
    source = ttnn.from_numpy(
        values,
        layout=ttnn.ROW_MAJOR_LAYOUT,
        device=mesh,
        mesh_mapper=ttnn.ShardTensorToMesh(mesh, dim=0),
    )
    result = ring_shift(source, mesh)
    report = tilewright.last_run()
    shifted = ttnn.to_numpy(result, mesh_composer=ttnn.ConcatMeshToTensor(mesh, dim=0))
    np.testing.assert_array_equal(shifted, np.roll(values, 100, axis=0))
    print(f"each chip sent 400 KB in {report.cycles} cycles")
    for link in report.ethernet_links:
        print(f"chip {link.source} to chip {link.target}: busy for {link.load:.0%}")
    ttnn.close_mesh_device(mesh)


if __name__ == "__main__":
    main()
