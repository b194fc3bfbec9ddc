"""y = relu(a @ b + bias), fused into one kernel on a 4 x 4 grid, and checked against NumPy."""

import numpy as np

import tilewright
import ttl
import ttnn

M, K, N = 512, 256, 512
GRID = 4
BLOCK = 2  # Tiles on each side of a block.


@ttl.operation(grid=(GRID, GRID))
def dense_relu(a, b, bias, y):
    rows, depth, columns = M // 32 // GRID, K // 32, N // 32 // GRID  # A node's share, in tiles.
    shape = (BLOCK, BLOCK)
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=shape, block_count=2)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=shape, block_count=2)
    bias_dfb = ttl.make_dataflow_buffer_like(bias, shape=shape, block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=shape, block_count=2)

    @ttl.datamovement()
    def read():
        node_x, node_y = ttl.node(dims=2)
        for row in range(node_y * rows, (node_y + 1) * rows, BLOCK):
            for col in range(node_x * columns, (node_x + 1) * columns, BLOCK):
                for k in range(0, depth, BLOCK):
                    with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                        a_copy = ttl.copy(a[row : row + BLOCK, k : k + BLOCK], a_blk)
                        b_copy = ttl.copy(b[k : k + BLOCK, col : col + BLOCK], b_blk)
                        a_copy.wait()
                        b_copy.wait()
                with bias_dfb.reserve() as bias_blk:
                    ttl.copy(bias[row : row + BLOCK, col : col + BLOCK], bias_blk).wait()

    @ttl.compute()
    def compute():
        for _ in range((rows // BLOCK) * (columns // BLOCK)):
            total = ttl.block.fill(0.0, shape=shape)
            for _ in range(depth // BLOCK):
                with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk:
                    total += a_blk @ b_blk
            with bias_dfb.wait() as bias_blk, y_dfb.reserve() as y_blk:
                y_blk.store(ttl.math.relu(total + bias_blk))

    @ttl.datamovement()
    def write():
        node_x, node_y = ttl.node(dims=2)
        for row in range(node_y * rows, (node_y + 1) * rows, BLOCK):
            for col in range(node_x * columns, (node_x + 1) * columns, BLOCK):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row : row + BLOCK, col : col + BLOCK]).wait()


def main():
    device = ttnn.open_device(device_id=0)
    rng = np.random.default_rng(0)
    a, b, bias, y = (
        ttnn.from_numpy(rng.standard_normal(shape), dtype=ttnn.bfloat16, device=device)
        for shape in [(M, K), (K, N), (M, N), (M, N)]
    )

    dense_relu(a, b, bias, y)

    a, b, bias, y = (ttnn.to_numpy(tensor, np.float64) for tensor in (a, b, bias, y))
    expected = np.maximum(a @ b + bias, 0)
    # The chip keeps about 11 bits of each product, and the last rounding is to bfloat16's 8.
    np.testing.assert_allclose(y, expected, rtol=2**-8, atol=2**-9 * K**0.5)
    print(f"matches NumPy; the largest error is {np.abs(y - expected).max():.3f}")
    print(tilewright.last_run())
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
