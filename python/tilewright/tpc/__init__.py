"""Compiles kernels for Intel's TPC, and runs them on the simulator.

See docs/reference/tpc-simulator.md.
"""

from tilewright._boundary import guard_all
from tilewright.tpc._kernel import Kernel, compile, load
from tilewright.tpc._report import Report

__all__ = ["Kernel", "Report", "compile", "load"]
guard_all(globals(), __all__, "tilewright.tpc.")
