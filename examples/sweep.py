"""Finds the fastest block shape, buffer depth and grid for y = a * b + a."""

import numpy as np

import tilewright
import ttl
import ttnn

TILES = 32  # Along each side of a tensor.


def build(block, depth, nodes):
    height, width = block

    @ttl.operation(grid=(nodes, 1))
    def multiply_add(a, b, y):
        a_dfb = ttl.make_dataflow_buffer_like(a, shape=block, block_count=depth)
        b_dfb = ttl.make_dataflow_buffer_like(b, shape=block, block_count=depth)
        y_dfb = ttl.make_dataflow_buffer_like(y, shape=block, block_count=depth)
        rows = height * nodes  # That all nodes cover in one turn.

        @ttl.datamovement()
        def read():
            for row in range(height * ttl.node(dims=1), TILES, rows):
                for col in range(0, TILES, width):
                    with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                        a_copy = ttl.copy(a[row : row + height, col : col + width], a_blk)
                        b_copy = ttl.copy(b[row : row + height, col : col + width], b_blk)
                        a_copy.wait()
                        b_copy.wait()

        @ttl.compute()
        def compute():
            for _ in range((TILES // rows) * (TILES // width)):
                with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, y_dfb.reserve() as y_blk:
                    y_blk.store(a_blk * b_blk + a_blk)

        @ttl.datamovement()
        def write():
            for row in range(height * ttl.node(dims=1), TILES, rows):
                for col in range(0, TILES, width):
                    with y_dfb.wait() as y_blk:
                        ttl.copy(y_blk, y[row : row + height, col : col + width]).wait()

    return multiply_add


def main():
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 32 * TILES, 32 * TILES))
    grid = {"block": [(1, 1), (1, 8), (4, 32)], "depth": [1, 2], "nodes": [8]}
    ranking = tilewright.sweep(build, grid, [a, b], a * b + a, dtype=ttnn.bfloat16)
    print(ranking)
    print("the best that matches NumPy is", ranking.best.parameters)


if __name__ == "__main__":
    main()
