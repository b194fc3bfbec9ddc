"""Prints how fast the simulators are, and how near the Tensix clock comes to published timings.

`timing` replays the measurements of bench/timing/, and `timing-rows` also lists every row.
`timing-matmul` replays those of Tenstorrent's `ttnn.matmul` through ours.
Those whose names begin with `tpc-` are in tpc_kernels.py.
"""

import sys

import launches
import meshes
import operations
import scale

import tpc_kernels
from timing import replay

OTHERS = {
    "scale": scale.report,
    "meshes": meshes.report,
    "operations": operations.report,
    **tpc_kernels.BENCHMARKS,
}


def main(names: list[str]) -> None:
    choices = [*launches.PROGRAMS, *OTHERS, "timing-matmul", "timing", "timing-rows"]
    if unknown := [name for name in names if name not in choices]:
        sys.exit(f"there is no benchmark '{unknown[0]}'; choose from {', '.join(choices)}")
    names = names or choices[:-1]
    if chosen := [name for name in names if name in launches.PROGRAMS]:
        launches.report(chosen)
    for name in names:
        if name in OTHERS:
            OTHERS[name]()
    if "timing-matmul" in names and not replay.report_library():
        sys.exit("ttnn.matmul is outside the limit that docs/reference/timing.md gives")
    if {"timing", "timing-rows"} & set(names) and not replay.report(
        each_row="timing-rows" in names
    ):
        sys.exit("the simulator's clock is outside the limits that docs/reference/timing.md gives")


if __name__ == "__main__":
    main(sys.argv[1:])
