"""The programs of bench/programs/ on Tilewright, on PyTorch and on upstream's Python simulator.

Each program times its own calls and PyTorch's, and checks its result. The ratio of the two is
taken within a process, since a shared machine changes its speed from one to the next.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAMS = {
    path.stem: path for path in sorted(Path(__file__).with_name("programs").glob("[!_]*.py"))
}
ROUNDS = 5
UPSTREAM = Path(__file__).parents[1] / "build/upstream"
UPSTREAM_PACKAGES = ["tt-lang-sim==1.1.6", "torch==2.13.0"]
TIME_IMPORT = "import time; t = time.perf_counter(); import torch; print(time.perf_counter() - t)"

Times = dict[str, float]


def install_upstream() -> Path:
    """It has its own `ttl` and `ttnn`, so it gets its own environment."""
    stamp = UPSTREAM / "installed.txt"
    if not stamp.exists() or stamp.read_text().split() != UPSTREAM_PACKAGES:
        print("installing", *UPSTREAM_PACKAGES, "into build/upstream", flush=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", UPSTREAM], check=True)
        subprocess.run([UPSTREAM / "bin/pip", "install", "--quiet", *UPSTREAM_PACKAGES], check=True)
        stamp.write_text(" ".join(UPSTREAM_PACKAGES))
    return UPSTREAM / "bin/tt-lang-sim"


def run(launcher: Path | str, numerics: str, program: Path, cache: str) -> Times:
    variables = os.environ | {
        "TILEWRIGHT_NUMERICS": numerics,
        "TILEWRIGHT_CACHE_DIR": cache,
        "PYTHONPATH": str(program.parent),
    }
    start = time.perf_counter()
    done = subprocess.run([launcher, program], stdout=subprocess.PIPE, env=variables, check=False)
    process_s = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{program.stem} failed under {launcher}")
    times = json.loads(done.stdout.splitlines()[-1])
    derived = {"process_s": process_s, "ratio": times["warm_s"] / times["torch_s"]}
    return {key: times[key] for key in ("first_s", "warm_s", "torch_s")} | derived


def measure(program: Path, upstream: Path) -> list[Times]:
    """Medians over processes: with an empty cache, a warm one, `fast`, and upstream's simulator."""
    ours = sys.executable
    kinds = (ours, "chip"), (ours, "chip"), (ours, "fast"), (upstream, "")
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as cache:
            rounds.append([run(*kind, program, cache) for kind in kinds])
    return [
        {key: statistics.median(times[key] for times in kind) for key in kind[0]}
        for kind in zip(*rounds, strict=True)
    ]


def row(name: str, *cells: object) -> None:
    text = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"{name:<18}" + "".join(f"{cell:>14}" for cell in text), flush=True)


def report(names: list[str]) -> None:
    upstream = install_upstream()
    print(f"{'':<18}{'warm call, ms':>56}{'x PyTorch':>28}{'upstream / us':>28}")
    row("", "chip", "fast", "PyTorch", "upstream", *["chip", "fast"] * 2)
    results, ratios = {}, []
    for name in names:
        cold, chip, fast, theirs = measure(PROGRAMS[name], upstream)
        results[name] = cold, chip, theirs
        speedups = (theirs["warm_s"] / ours["warm_s"] for ours in (chip, fast))
        ratios.append((chip["ratio"], fast["ratio"], *speedups))
        seconds = chip["warm_s"], fast["warm_s"], chip["torch_s"], theirs["warm_s"]
        row(name, *(1e3 * each for each in seconds), *ratios[-1])
    means = (f"{statistics.geometric_mean(each):.2f}" for each in zip(*ratios, strict=True))
    row("geometric mean", "", "", "", "", *means)

    importing = min(
        float(subprocess.check_output([sys.executable, "-c", TIME_IMPORT])) for _ in range(ROUNDS)
    )
    print(f"\n{'':<18}{'first call, ms':>28}{'whole process, ms':>42}")
    row("", "empty cache", "warm cache", "empty cache", "warm cache", "upstream")
    for name, kinds in results.items():
        firsts = (round(1e3 * times["first_s"]) for times in kinds[:2])
        row(name, *firsts, *(round(1e3 * times["process_s"]) for times in kinds))
    print(f"`import torch` takes {1e3 * importing:.0f} ms\n")
