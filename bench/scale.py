"""How time and memory grow with the work, and with the number of launches.

Each measurement has a process of its own, which runs this file.
"""

import importlib
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import ml_dtypes
import numpy as np

import ttnn

# The operation, its tensors, the power of the size that its work is, and sizes that differ tenfold.
CASES = {
    "fma_tiles": ("fma", 4, 2, (3072, 9728)),
    "matmul_tiles": ("matmul", 3, 3, (1536, 3328)),
}
LAUNCHES = 1000


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def measure(name: str, size: int, launches: int) -> dict[str, float]:
    sys.path.insert(0, str(Path(__file__).with_name("programs")))
    program = importlib.import_module(name)
    vars(program).update(SIZE=size, TILES=size // 32, SPAN=size // 32 // program.GRID)
    operation, count, *_ = CASES[name]
    device = ttnn.open_device()
    row = np.random.default_rng(0).uniform(-1, 1, size).astype(ml_dtypes.bfloat16)
    tensors = [ttnn.from_numpy(np.tile(row, (size, 1)), device=device) for _ in range(count)]
    seconds, resident = [], []
    for _ in range(launches):
        start = time.perf_counter()
        getattr(program, operation)(*tensors)
        seconds.append(time.perf_counter() - start)
        resident.append(resident_mb())
    return {
        "seconds": min(seconds),
        "tensors_mb": count * 2 * size**2 / 1e6,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
        "growth_mb": resident[-1] - resident[launches // 10],
    }


def in_new_process(name: str, size: int, launches: int) -> dict[str, float]:
    command = [sys.executable, __file__, name, str(size), str(launches)]
    return json.loads(subprocess.check_output(command))


def report() -> None:
    print(f"{'scale':<18}{'x work':>10}{'x time':>10}{'tensors MB':>12}{'peak MB':>10}")
    for name, (_, _, power, sizes) in CASES.items():
        small, large = (in_new_process(name, size, 5) for size in sizes)
        work, slower = (sizes[1] / sizes[0]) ** power, large["seconds"] / small["seconds"]
        memory = f"{large['tensors_mb']:>12.0f}{large['peak_mb']:>10.0f}"
        print(f"{name:<18}{work:>10.1f}{slower:>10.1f}{memory}", flush=True)
    growth = in_new_process("fma_tiles", 1024, LAUNCHES + LAUNCHES // 9)["growth_mb"]
    print(f"{LAUNCHES} launches grow the process by {growth:.1f} MB\n")


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], *map(int, sys.argv[2:]))))
