"""Prints how fast the simulator is, and how near its clock comes to published timings.

Each program of bench/programs/ times itself and PyTorch in one process, and checks its result.
`timing` replays the measurements of bench/timing/, and `timing-rows` also lists every row.
Those whose names begin with `tpc-` are in tpc_kernels.py.
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from timing import replay
from tpc_kernels import BENCHMARKS

ROUNDS = 3


def measure(program: Path) -> dict[str, float]:
    """The best of each time over several processes."""
    rounds = []
    for _ in range(ROUNDS):
        run = subprocess.run([sys.executable, program], stdout=subprocess.PIPE, check=False)
        if run.returncode != 0:
            sys.exit(f"{program.stem} failed")
        rounds.append(json.loads(run.stdout.splitlines()[-1]))
    return {key: min(times[key] for times in rounds) for key in ("first_s", "warm_s", "torch_s")}


def print_speeds(programs: list[Path]) -> None:
    print(f"{'program':<18}{'first ms':>10}{'warm ms':>10}{'PyTorch ms':>12}{'ratio':>8}")
    ratios = []
    for program in programs:
        first, warm, torch = (1000 * seconds for seconds in measure(program).values())
        ratios.append(warm / torch)
        times = f"{first:>10.1f}{warm:>10.1f}{torch:>12.1f}"
        print(f"{program.stem:<18}{times}{ratios[-1]:>8.2f}", flush=True)
    print(f"{'geometric mean':<50}{statistics.geometric_mean(ratios):>8.2f}\n")


def main(names: list[str]) -> None:
    programs = {
        path.stem: path for path in sorted(Path(__file__).with_name("programs").glob("[!_]*.py"))
    }
    choices = [*programs, *BENCHMARKS, "timing", "timing-rows"]
    if unknown := [name for name in names if name not in choices]:
        sys.exit(f"there is no benchmark '{unknown[0]}'; choose from {', '.join(choices)}")
    names = names or [*programs, *BENCHMARKS, "timing"]
    if chosen := [programs[name] for name in names if name in programs]:
        print_speeds(chosen)
    for name in names:
        if name in BENCHMARKS:
            BENCHMARKS[name]()
    if {"timing", "timing-rows"} & set(names) and not replay.report(
        each_row="timing-rows" in names
    ):
        sys.exit("the simulator's clock is outside the limits that docs/timing.md gives")


if __name__ == "__main__":
    main(sys.argv[1:])
