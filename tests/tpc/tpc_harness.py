"""Runs the kernels of cases.py, and short pieces of assembly."""

import tempfile
from pathlib import Path

import numpy as np

from cases import CASES
from tilewright import tpc

KERNELS = Path(__file__).with_name("kernels")
VENDOR = Path(__file__).with_name("vendor")
MARCHES = ("goya", "gaudi", "gaudi2", "gaudi3")
VENDOR_MARCHES = MARCHES[:3]  # Those for which vendor/ has the output of the vendor's tools.
LISTINGS = sorted(path.stem for path in VENDOR.glob("*.s"))  # "add_f32.gaudi.O2"
SLOTS = ("load", "spu", "vpu", "store")
NOP = "nop; nop; nop; nop\n"
END = 2 * NOP + "nop; halt; halt; nop\n" + 3 * NOP


def check_case(kernel, name, **options):
    """Runs a kernel on the case of that name, checks all that it gives, and returns the report."""
    case = CASES[name]()
    before = [arg.copy() if isinstance(arg, np.ndarray) else arg for arg in case.args]
    report = kernel.run(*case.args, index_space=case.index_space, **options)
    for position, got in enumerate(case.args):
        if position in case.expected:
            want = case.expected[position].astype(np.float64)
            np.testing.assert_allclose(got.astype(np.float64), want, case.rtol, case.atol)
        else:
            np.testing.assert_array_equal(got, before[position], f"argument {position} changed")
    assert report.printed == case.printed
    return report


def vendor_kernel(listing):
    return tpc.compile(VENDOR / f"{listing}.s", march=listing.split(".")[1])


def from_text(text, march="gaudi", suffix=".s", options=()):
    """A kernel from assembly or, with the suffix ".c", from TPC-C."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"kernel{suffix}")
        path.write_text(text)
        return tpc.compile(path, march, options)


def bundle(**slots):
    return "; ".join(slots.get(slot, "nop") for slot in SLOTS) + "\n"


def spaced(*instructions):
    """Takes "spu: add.i32 S0, S0, 1" and the like, and leaves room for every latency after each."""
    parts = (instruction.split(": ", 1) for instruction in instructions)
    return "".join(bundle(**{slot: text}) + 7 * NOP for slot, text in parts)
