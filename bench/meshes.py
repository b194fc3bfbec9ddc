"""How the host's time and memory grow with the number of chips, for the same work on each.

Each measurement has a process of its own, which runs this file on one thread.
"""

import importlib
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import ml_dtypes
import numpy as np
from scale import resident_mb

import ttnn
from tilewright import _launch

MESH = (4, 8)
SIZE = 1024
# The operation and the number of its tensors.
CASES = {"fma_blocks": ("fma", 4), "matmul_tiles": ("matmul", 3)}


def run_together(chips: int) -> None:
    """Makes every launch keep its chips on one clock, as it does when they exchange packets."""
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_2D)
    apart = _launch.launch
    _launch.launch = lambda device, program, *rest: apart(device, [program] * chips, *rest)


def measure(name: str, rows: int, columns: int, together: int) -> dict[str, float]:
    sys.path.insert(0, str(Path(__file__).with_name("programs")))
    program = importlib.import_module(name)
    vars(program).update(SIZE=SIZE, TILES=SIZE // 32, SPAN=SIZE // 32 // program.GRID)
    operation, count = CASES[name]
    chips = rows * columns
    if together:
        run_together(chips)
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(rows, columns))
    values = np.random.default_rng(0).uniform(-1, 1, (SIZE, SIZE)).astype(ml_dtypes.bfloat16)
    tensors = [ttnn.from_numpy(values, device=mesh) for _ in range(count)]
    seconds = []
    for _ in range(4 if chips > 1 else 16):
        start = time.process_time()
        getattr(program, operation)(*tensors)
        seconds.append(time.process_time() - start)
    tensors_mb = chips * count * values.nbytes / 1e6
    return {
        "seconds": float(np.median(seconds[1:])),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6 - tensors_mb,
        "idle_mb": resident_mb() - tensors_mb,
    }


def in_new_process(*arguments: object) -> dict[str, float]:
    command = [sys.executable, __file__, *map(str, arguments)]
    environment = os.environ | {"TILEWRIGHT_THREADS": "1"}
    return json.loads(subprocess.check_output(command, env=environment))


def report() -> None:
    chips = MESH[0] * MESH[1]
    print(f"{f'{chips} chips':<26}{'x time':>8}{'peak MB a chip':>16}{'idle MB a chip':>16}")
    for name in CASES:
        in_new_process(name, 1, 1, 0)  # Only this process loads the compilers.
        one = in_new_process(name, 1, 1, 0)
        for together, manner in enumerate(("apart", "together")):
            many = in_new_process(name, *MESH, together)
            peak, idle = ((many[key] - one[key]) / (chips - 1) for key in ("peak_mb", "idle_mb"))
            slower = many["seconds"] / one["seconds"]
            print(f"{f'{name}, {manner}':<26}{slower:>8.1f}{peak:>16.1f}{idle:>16.1f}", flush=True)
    print()


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], *map(int, sys.argv[2:]))))
