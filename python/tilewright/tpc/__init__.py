"""Compiles kernels for Intel's TPC, and runs them on the simulator.

See docs/reference/tpc-simulator.md, and tpc-host.md for libraries of kernels.
"""

from tilewright._boundary import guard_all
from tilewright.tpc._kernel import Kernel, compile, load
from tilewright.tpc._library import Library, load_library
from tilewright.tpc._report import Report

__all__ = ["Kernel", "Library", "Report", "compile", "load", "load_library"]
guard_all(globals(), __all__, "tilewright.tpc.")
