"""Step 3: the y = a - b of step 2, shared among a grid of nodes."""

import numpy as np

import tilewright
import ttl
import ttnn

ROWS, COLUMNS = 8, 12  # In tiles.
SIDE = 2  # Tiles on each side of a block.


# A grid is (columns, rows). Every node runs the same three kernels, with buffers of its own.
@ttl.operation(grid=(3, 2))
def subtract(a, b, y):
    width, height = ttl.grid_size(dims=2)
    rows, columns = ROWS // height, COLUMNS // width  # A node's share, in tiles.
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(SIDE, SIDE), block_count=2)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(SIDE, SIDE), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(SIDE, SIDE), block_count=2)

    @ttl.datamovement()
    def read():
        # Its coordinates are all that sets a node apart. x comes first, and picks the columns.
        node_x, node_y = ttl.node(dims=2)
        for row in range(node_y * rows, (node_y + 1) * rows, SIDE):
            for col in range(node_x * columns, (node_x + 1) * columns, SIDE):
                with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                    a_copy = ttl.copy(a[row : row + SIDE, col : col + SIDE], a_blk)
                    b_copy = ttl.copy(b[row : row + SIDE, col : col + SIDE], b_blk)
                    a_copy.wait()
                    b_copy.wait()

    @ttl.compute()
    def compute():
        for _ in range((rows // SIDE) * (columns // SIDE)):
            with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, y_dfb.reserve() as y_blk:
                y_blk.store(a_blk - b_blk)

    @ttl.datamovement()
    def write():
        # The shares do not overlap, so no node waits for another.
        node_x, node_y = ttl.node(dims=2)
        for row in range(node_y * rows, (node_y + 1) * rows, SIDE):
            for col in range(node_x * columns, (node_x + 1) * columns, SIDE):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row : row + SIDE, col : col + SIDE]).wait()


def main():
    device = ttnn.open_device(device_id=0)
    rng = np.random.default_rng(0)
    shape = (32 * ROWS, 32 * COLUMNS)
    a, b, y = (
        ttnn.from_numpy(rng.standard_normal(shape), dtype=ttnn.bfloat16, device=device)
        for _ in range(3)
    )

    subtract(a, b, y)

    a, b, y = (ttnn.to_numpy(tensor, np.float64) for tensor in (a, b, y))
    # The chip's difference is within one step of bfloat16, which has 8 significant bits.
    np.testing.assert_allclose(y, a - b, rtol=2**-7)
    print("matches NumPy")
    print(tilewright.last_run())
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
