"""Calls a Gaudi2 kernel that expands 4-bit weights from PyTorch, through its glue.

    dequantize.py [LIBRARY]

Without a library, it first builds the one in this folder, which takes CMake and a C++ compiler.
"""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import torch

from tilewright import tpc

ROWS, COLUMNS, BLOCK, ZERO_POINT = 192, 1024, 256, 8


def build_and_load():
    tilewright = Path(sysconfig.get_path("scripts"), "tilewright")
    with tempfile.TemporaryDirectory() as folder:
        for command in [
            [tilewright, "tpc-cmake", "tpc.cmake"],
            ["cmake", "-C", "tpc.cmake", "-S", Path(__file__).resolve().parent, "-B", "."],
            ["cmake", "--build", "."],
        ]:
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return tpc.load_library(Path(folder, "libdequantize.so"))


library = tpc.load_library(sys.argv[1]) if sys.argv[1:] else build_and_load()
print("the library has", library.guids("gaudi2"))


@library.operator("example::dequantize", "dequantize_u4_bf16")
def dequantize(codes: torch.Tensor, scales: torch.Tensor, zero_point: int) -> torch.Tensor:
    return scales.new_empty(codes.shape[0], 2 * codes.shape[1])


torch.manual_seed(0)
blocks = torch.randn(ROWS, COLUMNS // BLOCK, BLOCK)
scales = (blocks.abs().amax(-1) / 7).bfloat16()
levels = (blocks / scales[..., None]).round().clamp(-8, 7)
low, high = (levels + ZERO_POINT).to(torch.uint8).chunk(2, -1)
codes = (low | high << 4).flatten(1)

weights = torch.ops.example.dequantize(codes, scales, ZERO_POINT)

# A level is exact in bfloat16, so both sides round the same product once.
assert torch.equal(weights, (levels.bfloat16() * scales[..., None]).flatten(1))
print("dequantize matches PyTorch")
