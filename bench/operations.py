"""How near the library's operations come to what the chip allows, on the shapes of models.

The bound of a call is the longer of the time that its tensors need through DRAM, once each, and the
time of its arithmetic, both at the chip's peak rates. A call is within the limit if it takes at
most 2.5 times that, plus the cycles of a launch that copies one tile.

Each file of operation_shapes/ has CASES, from a label to a function. That takes `Operands` and
returns the operation, its arguments and its keywords. The bound comes from the performance model of
the call's largest launch, so that a launch which only prepares another adds nothing to it. If one
launch reads the input and another writes the result, the function also returns a tensor whose copy
moves as many bytes, and the bound is that copy's.
"""

import runpy
from pathlib import Path

import numpy as np

import tilewright
import ttnn

LIMIT = 2.5
FAMILIES = sorted(Path(__file__).with_name("operation_shapes").glob("*.py"))


class Operands:
    """Makes tensors of normal numbers, which are tiled bfloat16 in DRAM unless told otherwise."""

    def __init__(self, device: ttnn.Device) -> None:
        self.device = device
        self.random = np.random.default_rng(0)

    def __call__(self, *shape: int, dtype: ttnn.DataType = ttnn.bfloat16, **options) -> ttnn.Tensor:
        return self.of(self.random.standard_normal(shape, np.float32), dtype, **options)

    def of(self, values: np.ndarray, dtype: ttnn.DataType, **options) -> ttnn.Tensor:
        return ttnn.from_numpy(values, dtype, device=self.device, **options)


def measure(operands: Operands, case) -> tuple[int, int]:
    """The cycles of the call, and its bound."""
    operation, arguments, keywords, *copied = case(operands)
    with tilewright.profile() as profile:
        operation(*arguments, **keywords)
    if copied:
        return profile.cycles, measure(operands, lambda _: (ttnn.clone, copied, {}))[1]
    return profile.cycles, max((row.ideal_cycles or 0 for row in profile.rows), default=0)


def report(families: tuple[str, ...] = ()) -> None:
    operands = Operands(ttnn.open_device(l1_small_size=1 << 15))
    fixed, _ = measure(operands, lambda t: (ttnn.clone, [t(32, 32)], {}))
    print(f"A launch's fixed cost is {fixed:,} cycles; the ratio leaves it out.")
    print(f"{'call':58}{'cycles':>12}{'bound':>12}{'ratio':>7}")
    for family in FAMILIES:
        if families and family.stem not in families:
            continue
        for label, case in runpy.run_path(str(family))["CASES"].items():
            cycles, bound = measure(operands, case)
            ratio = max(cycles - fixed, 0) / max(bound, 1)
            verdict = "  over the limit" * (ratio > LIMIT)
            print(f"{label:58}{cycles:12,}{bound:12,}{ratio:7.2f}{verdict}")
