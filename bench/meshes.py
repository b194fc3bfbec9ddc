"""How the host's time and memory grow with the number of chips, for the same work on each.

Each measurement has a process of its own, which runs this file on one thread.
"""

import json
import os
import resource
import subprocess
import sys
import time

import numpy as np
from scale import resident_mb

import ttnn
from timing.launch import buffer, core_set, kernel, rectangle

MESH = (4, 8)
NODES = rectangle(8, 8)
PAGES = 512
CASES = {
    "blocks": {"ROWS": 2, "COLUMNS": 4, "DEPTH": 4, "STEPS": 4},
    "tiles": {"ROWS": 1, "COLUMNS": 1, "DEPTH": 1, "STEPS": 64},
}


def program_of(case: str, tensors: list[ttnn.Tensor]) -> ttnn.ProgramDescriptor:
    rows, columns, depth, _ = CASES[case].values()
    nodes, sizes = dict.fromkeys(NODES, ()), CASES[case] | {"PAGES": PAGES}
    addresses = [each.buffer_address() for each in tensors]
    pages = 2 * rows * depth, 2 * depth * columns, rows * columns
    return ttnn.ProgramDescriptor(
        [
            kernel(
                "mesh_work", nodes, ttnn.ReaderConfigDescriptor(), tensors[0], addresses, **sizes
            ),
            kernel("mesh_work", nodes, ttnn.ComputeConfigDescriptor(), COMPUTE=1, **sizes),
        ],
        [],
        [buffer(index, NODES, count) for index, count in enumerate(pages)],
    )


def in_rings(
    case: str, tensors: list[ttnn.Tensor], arrived: ttnn.GlobalSemaphore
) -> ttnn.MeshProgramDescriptor:
    """Each row of the mesh is a ring."""
    mesh, core = tensors[0].device(), ttnn.CoreCoord(0, 0)
    programs = ttnn.MeshProgramDescriptor()
    for place in ttnn.MeshCoordinateRange(mesh.shape):
        east = ttnn.MeshCoordinate(place[0], (place[1] + 1) % mesh.shape[1])
        program = program_of(case, tensors)
        ends = map(mesh.get_fabric_node_id, (place, east))
        words = {(0, 0): ttnn.setup_fabric_connection(*ends, 0, program, core)}
        config, common = ttnn.WriterConfigDescriptor(), [ttnn.get_global_semaphore_address(arrived)]
        program.kernels.append(
            kernel("mesh_work", words, config, None, common, RING=1, **CASES[case])
        )
        programs[ttnn.MeshCoordinateRange(place, place)] = program
    return programs


def measure(case: str, rows: int, columns: int, together: int) -> dict[str, float]:
    if together:
        ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D_RING)
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(rows, columns))
    values = np.random.default_rng(0).uniform(-1, 1, (32, 32 * PAGES)).astype(np.float32)
    tensors = [ttnn.from_numpy(values, ttnn.bfloat16, device=mesh) for _ in range(2)]
    arrived = ttnn.create_global_semaphore(mesh, core_set([(0, 0)]), 0)
    program = in_rings(case, tensors, arrived) if together else program_of(case, tensors)
    seconds = []
    for _ in range(4 if rows * columns > 1 else 16):
        ttnn.reset_global_semaphore_value(arrived, 0)
        start = time.process_time()
        ttnn.generic_op(tensors, program)
        seconds.append(time.process_time() - start)
    tensors_mb = rows * columns * len(tensors) * PAGES * 2048 / 1e6
    return {
        "seconds": float(np.median(seconds[1:])),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6 - tensors_mb,
        "idle_mb": resident_mb() - tensors_mb,
    }


def in_new_process(*arguments: object) -> dict[str, float]:
    command = [sys.executable, __file__, *map(str, arguments)]
    environment = os.environ | {"TILEWRIGHT_THREADS": "1", "TILEWRIGHT_CHECKS": "card=off"}
    return json.loads(subprocess.check_output(command, env=environment))


def report() -> None:
    chips = MESH[0] * MESH[1]
    print(f"{f'{chips} chips':<20}{'x time':>8}{'peak MB a chip':>16}{'idle MB a chip':>16}")
    for case in CASES:
        # Only these two processes load the compiler.
        in_new_process(case, 1, 1, 0)
        in_new_process(case, 1, 3, 1)
        one = in_new_process(case, 1, 1, 0)
        for together, manner in enumerate(("apart", "together")):
            many = in_new_process(case, *MESH, together)
            peak, idle = ((many[key] - one[key]) / (chips - 1) for key in ("peak_mb", "idle_mb"))
            slower = many["seconds"] / one["seconds"]
            print(f"{f'{case}, {manner}':<20}{slower:>8.1f}{peak:>16.1f}{idle:>16.1f}", flush=True)
    print()


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], *map(int, sys.argv[2:]))))
