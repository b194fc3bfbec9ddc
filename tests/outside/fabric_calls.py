"""Runs fabric_calls.cpp between two chips, and checks what arrives.

It uses only what Tenstorrent's own ttnn has too, so it also runs there, on a card of two chips or
on ttsim's model of one: `python fabric_calls.py FABRIC_1D`.
"""

import sys
from pathlib import Path

import numpy as np

import ttnn

ROWS, WORDS, CUT = 16, 64, 16


def _program(mesh, chip, tensors, semaphore, multicast):
    core = ttnn.CoreCoord(1, 2)
    cores = ttnn.CoreRangeSet([ttnn.CoreRange(core, core)])
    kernel = ttnn.KernelDescriptor(
        kernel_source=str(Path(__file__).resolve().with_suffix(".cpp")),
        core_ranges=cores,
        compile_time_args=ttnn.TensorAccessorArgs(tensors[0]).get_compile_time_args(),
        defines=[("MULTICAST", str(int(multicast)))],
        config=ttnn.WriterConfigDescriptor(),
    )
    page = ttnn.CBFormatDescriptor(buffer_index=0, data_format=ttnn.uint32, page_size=4 * WORDS)
    rows = ttnn.CBDescriptor(
        total_size=4 * WORDS * (ROWS + 1), core_ranges=cores, format_descriptors=[page]
    )
    program = ttnn.ProgramDescriptor(kernels=[kernel], semaphores=[], cbs=[rows])
    here, there = (mesh.get_fabric_node_id(ttnn.MeshCoordinate(0, c)) for c in (chip, 1 - chip))
    words = [each.buffer_address() for each in tensors]
    words += [ttnn.get_global_semaphore_address(semaphore), there.chip_id]
    words += ttnn.setup_routing_plane_connection(here, [there], [], program, 0, core)
    program.kernels[0].runtime_args[core.x][core.y] = words
    return program


def exchange(mesh, multicast):
    values = np.random.default_rng(0).integers(0, 2**31, (2, ROWS + 1, WORDS), np.uint32)
    tensors = [
        ttnn.from_buffer(
            buffer=array.ravel().tolist(),
            shape=(2 * (ROWS + 1), WORDS),
            dtype=ttnn.uint32,
            device=mesh,
            layout=ttnn.ROW_MAJOR_LAYOUT,
        )
        for array in (values, np.zeros_like(values))
    ]
    everywhere = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(3, 3))])
    semaphore = ttnn.create_global_semaphore(mesh, everywhere, 0)
    programs = ttnn.MeshProgramDescriptor()
    for chip in range(2):
        place = ttnn.MeshCoordinate(0, chip)
        program = _program(mesh, chip, tensors, semaphore, multicast)
        programs[ttnn.MeshCoordinateRange(place, place)] = program
    ttnn.generic_op(tensors, programs)

    for chip, shard in enumerate(ttnn.get_device_tensors(tensors[1])):
        expected = np.zeros((2 * (ROWS + 1), WORDS), np.uint32)
        expected[:ROWS] = values[1 - chip, :ROWS]
        expected[8:ROWS] = np.roll(expected[8:ROWS], -CUT, axis=1)
        expected[ROWS, 0:16:4] = 1000 * chip + np.arange(1, 5)
        expected[ROWS, 16:20] = (
            1 + 4 * 70110,
            ttnn.get_tt_fabric_max_payload_size_bytes(),
            ttnn.get_tt_fabric_packet_header_size_bytes(),
            chip,  # East, and west.
        )
        np.testing.assert_array_equal(np.array(shard.cpu().to_list(), np.uint32), expected)


def main(config):
    ttnn.set_fabric_config(getattr(ttnn.FabricConfig, config))
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
    try:
        for multicast in (False, True):
            exchange(mesh, multicast)
        print(
            f"{config}: headers of {ttnn.get_tt_fabric_packet_header_size_bytes()} bytes, all right"
        )
    finally:
        ttnn.close_mesh_device(mesh)
        ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)


if __name__ == "__main__":
    main(sys.argv[1])
