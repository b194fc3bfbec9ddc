"""Importing this adds `ttnn.axpy`. Build it first:

cmake -B build -DTilewright_DIR="$(tilewright cmake-dir)" && cmake --build build
"""

from pathlib import Path

import tilewright
import ttnn

# [golden]
(operation,) = tilewright.load_operations(Path(__file__).parent / "build/ttnn_axpy.so")


def golden(x, y, alpha=1.0):
    return alpha * x.double() + y.double()


ttnn.attach_golden_function(operation, golden)
# [end]
