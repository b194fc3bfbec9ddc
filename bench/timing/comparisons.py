"""Two pairs of designs that a clock must rank as every author of kernels knows them to rank."""

import numpy as np

import tilewright
import ttl
import ttnn

from .launch import tiles
from .matmuls import GridMatmul


def streaming_cycles(device: ttnn.Device, block_count: int) -> int:
    """One node takes 256 tiles from DRAM through an add and back, 8 at a time."""
    rows, columns = 32, 8

    @ttl.operation(grid=(1, 1))
    def double(x, y):
        x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, columns), block_count=block_count)
        y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, columns), block_count=block_count)

        @ttl.datamovement()
        def read():
            for row in range(rows):
                with x_dfb.reserve() as block:
                    ttl.copy(x[row, 0:columns], block).wait()

        @ttl.compute()
        def compute():
            for _ in range(rows):
                with x_dfb.wait() as block, y_dfb.reserve() as result:
                    result.store(block + block)

        @ttl.datamovement()
        def write():
            for row in range(rows):
                with y_dfb.wait() as block:
                    ttl.copy(block, y[row, 0:columns]).wait()

    double(tiles(device, rows, columns), tiles(device, rows, columns))
    return tilewright.last_run().cycles


def matmul_cycles(device: ttnn.Device, multicast: bool) -> int:
    """A bfloat16 matmul of 2048 x 2048 x 2048 on 8 x 8 nodes."""
    operand = np.ones((2048, 2048), np.float32)
    matmul = GridMatmul((8, 8), (8, 8), 8, (4, 2), multicast=multicast)
    cycles, _ = matmul.run(device, operand, operand)
    return cycles
