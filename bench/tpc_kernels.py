"""The TPC half: the simulator's speed, our compiler's code against the vendor's, and its time.

The kernels, their cases and the vendor's listings are those of the tests.
"""

import contextlib
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/tpc"))

from cases import CASES
from measured_loops import MEASURED, simulated_cycles
from tilewright import tpc
from tpc_harness import KERNELS, VENDOR_MARCHES, check_case, vendor_kernel

ROUNDS = 7
SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "geometric mean": statistics.geometric_mean,
    "best": min,
    "worst": max,
}


def best_time(action: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def print_speeds() -> None:
    print("TPC simulator, on the vendor's Gaudi listings with checks on")
    titles = ("bundles", "1 thread ms", "M bundles/s", "all threads ms", "NumPy ms", "ratio")
    print(f"{'kernel':<22}" + "".join(f"{title:>16}" for title in titles))
    for name, size, space, model in [
        ("add_f32", 2048, (2048 // 64, 2048), np.add),
        ("matmul_f32", 512, (512 // 64, 512 // 4), np.matmul),
    ]:
        a, b, got, want = np.random.default_rng(0).standard_normal((4, size, size), np.float32)
        kernel = vendor_kernel(f"{name}.gaudi.O2")

        def run() -> tpc.Report:
            return kernel.run(a, b, got, index_space=space)

        with mock.patch.dict(os.environ, TILEWRIGHT_THREADS="1"):
            alone = best_time(run)
        together, numpy = best_time(run), best_time(lambda: model(a, b, out=want))
        bundles = run().bundles
        # The products are summed in another order, and partial sums reach about 100.
        np.testing.assert_allclose(got, want, atol=0 if model is np.add else 5e-4, rtol=0)
        figures = (
            1e3 * alone,
            bundles / alone / 1e6,
            1e3 * together,
            1e3 * numpy,
            together / numpy,
        )
        cells = "".join(f"{figure:>16.1f}" for figure in figures)
        print(f"{f'{name} {size}x{size}':<22}{bundles:>16,}{cells}", flush=True)
    print()


def print_ratios(figure: str) -> None:
    """Of `cycles` or `bundles`. Each kernel runs its test case as one box."""
    print(f"{figure.title()} at -O2: ours, the vendor's, and their ratio")
    print(f"{'kernel':<22}" + "".join(f"{march:>27}" for march in VENDOR_MARCHES))
    ratios: dict[str, list[float]] = {march: [] for march in VENDOR_MARCHES}
    for name, case in CASES.items():
        row = f"{name:<22}"
        for march in VENDOR_MARCHES:
            if march not in case().marches:
                row += " " * 27
                continue
            kernels = tpc.compile(KERNELS / f"{name}.c", march), vendor_kernel(f"{name}.{march}.O2")
            with contextlib.redirect_stdout(io.StringIO()):
                ours, theirs = (getattr(check_case(kernel, name), figure) for kernel in kernels)
            ratios[march].append(ours / theirs)
            row += f"{ours:>11,}{theirs:>9,}{ours / theirs:>7.2f}"
        print(row, flush=True)
    for title, summary in SUMMARIES.items():
        print(f"{title:<22}" + "".join(f"{summary(each):>27.2f}" for each in ratios.values()))
    print()


def print_card_times() -> None:
    print("Cycles for a vector on Gaudi2: a card's, and those of a like loop here")
    print(f"{'kernel':<22}{'card':>10}{'here':>10}{'error':>10}{'pipelined':>12}")
    for name, loop in MEASURED.items():
        here, pipelined = simulated_cycles(name), simulated_cycles(name, pipelines=True)
        error = here / loop.cycles - 1
        print(f"{name:<22}{loop.cycles:>10.2f}{here:>10.2f}{error:>10.0%}{pipelined:>12.2f}")
    print()


def repeated(copies: int) -> str:
    """The softmax kernel, with the body of `main` so many times over."""
    head, body = (KERNELS / "softmax_f32.c").read_text().split("void main(")
    parameters, body = body.split("{", 1)
    return f"{head}void main({parameters}{{\n{('{' + body) * copies}}}\n"


def plain_c(lines: int) -> str:
    function = """void scale{0}(const float* in, float* out, int rows, int columns) {{
  for (int row = 0; row < rows; row++) {{
    float most = in[row * columns];
    for (int column = 1; column < columns; column++)
      most = in[row * columns + column] > most ? in[row * columns + column] : most;
    for (int column = 0; column < columns; column++)
      out[row * columns + column] = in[row * columns + column] / most + {0};
  }}
}}

"""
    return "".join(function.format(i) for i in range(max(lines // function.count("\n"), 1)))


def print_compile_times() -> None:
    tool = str(Path(sys.executable).with_name("tpc-clang"))

    def time_of(text: str, *command: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "source.c").write_text(text)
            arguments = [*command, "-O2", "-c", "source.c"]
            return 1e3 * best_time(lambda: subprocess.run(arguments, cwd=folder, check=True))

    typical = repeated(1)
    lines = typical.count("\n")
    long = next(text for n in range(10, 99) if (text := repeated(n)).count("\n") >= 10 * lines)
    ours, longer = (time_of(text, tool, "-march=gaudi") for text in (typical, long))
    clang = time_of(plain_c(lines), "clang-22")
    print("Time to compile at -O2")
    print(f"clang-22, {lines} lines of plain C: {clang:.0f} ms")
    print(f"tpc-clang, softmax_f32, as long: {ours:.0f} ms, {ours / clang:.2f} times that")
    print(f"tpc-clang, ten times as long: {longer:.0f} ms, {longer / ours:.1f} times softmax_f32\n")


BENCHMARKS: dict[str, Callable[[], None]] = {
    "tpc-speed": print_speeds,
    "tpc-cycles": partial(print_ratios, "cycles"),
    "tpc-bundles": partial(print_ratios, "bundles"),
    "tpc-card": print_card_times,
    "tpc-compile": print_compile_times,
}
