"""Runs each program of bench/programs/ and prints its warm time as a multiple of PyTorch's.

Each program times itself and PyTorch in one process, and checks its result.
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path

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


def main(names: list[str]) -> None:
    programs = {
        path.stem: path for path in sorted(Path(__file__).with_name("programs").glob("[!_]*.py"))
    }
    if unknown := [name for name in names if name not in programs]:
        sys.exit(f"there is no benchmark '{unknown[0]}'; choose from {', '.join(programs)}")
    print(f"{'program':<18}{'first ms':>10}{'warm ms':>10}{'PyTorch ms':>12}{'ratio':>8}")
    ratios = []
    for name in names or programs:
        first, warm, torch = (1000 * seconds for seconds in measure(programs[name]).values())
        ratios.append(warm / torch)
        print(f"{name:<18}{first:>10.1f}{warm:>10.1f}{torch:>12.1f}{ratios[-1]:>8.2f}", flush=True)
    print(f"{'geometric mean':<50}{statistics.geometric_mean(ratios):>8.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
