"""Prints how fast the simulators are, and how near the Tensix clock comes to published timings.

`timing` replays the measurements of bench/timing/, and `timing-rows` also lists every row.
`timing-fabric` and `timing-fabric-rows` do the same for the links between chips.
`timing-matmul` replays those of Tenstorrent's `ttnn.matmul` through ours.
Those whose names begin with `tpc-` are in tpc_kernels.py.
"""

import sys

import launches
import meshes
import operations
import scale

import tpc_kernels
from timing import fabric, replay

OTHERS = {
    "scale": scale.report,
    "meshes": meshes.report,
    "operations": operations.report,
    **tpc_kernels.BENCHMARKS,
}


def main(names: list[str]) -> None:
    usual = [*launches.PROGRAMS, *OTHERS, "timing-matmul", "timing", "timing-fabric"]
    choices = [*usual, "timing-rows", "timing-fabric-rows"]
    if unknown := [name for name in names if name not in choices]:
        sys.exit(f"there is no benchmark '{unknown[0]}'; choose from {', '.join(choices)}")
    names = names or usual
    if chosen := [name for name in names if name in launches.PROGRAMS]:
        launches.report(chosen)
    for name in names:
        if name in OTHERS:
            OTHERS[name]()
    if "timing-matmul" in names and not replay.report_library():
        sys.exit("ttnn.matmul is outside the limit that docs/reference/timing.md gives")
    for name, report in (("timing", replay.report), ("timing-fabric", fabric.report)):
        each_row = f"{name}-rows" in names
        if (each_row or name in names) and not report(each_row):
            sys.exit("the clock is outside the limits that docs/reference/timing.md gives")


if __name__ == "__main__":
    main(sys.argv[1:])
